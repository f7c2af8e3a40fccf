//! A client of MCP servers, over a command's standard streams or streamable HTTP, with the handshake or without.
//!
//! A `Server` is one connection that any number of callers share, and that is made again when it is lost. A call is
//! sent a second time only if it was certainly not carried out; every other failure is a `Fault` that says which it is.

mod child;
mod connection;
mod environment;
mod fault;
mod http;
mod output;
mod server;
mod transport;

pub use fault::Fault;
pub use output::{File, Output};
pub use server::{Server, Tool};
pub use transport::Transport;

/// Of one message from a server.
const MOST_MESSAGE_BYTES: usize = 16 << 20;
