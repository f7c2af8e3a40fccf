//! Child processes for work that may crash, hang or outgrow its memory, which then costs only the request in hand.
//!
//! The parent asks through a [`Pool`] and the child answers in [`serve`], a line of JSON each way. A request may be
//! sent twice. A child is no sandbox: it runs as its parent's user.

mod child;
mod pool;
mod process;

use std::io;

pub use child::serve;
pub use pool::{Pool, max_processes};

/// Why a request has no answer.
#[derive(Debug)]
pub enum Fault {
    /// No child could be started, which is not the request's fault.
    Start(io::Error),
    /// The child passed the time limit, and was killed.
    Late,
    /// A child that had done nothing else died of the request.
    Crashed,
}

/// The child's first line.
const READY: &str = "ready\n";
