//! Runs untrusted Python, with one dataset as a pandas DataFrame, in an operating-system sandbox. Where no sandbox
//! can be had, `Sandbox::open` says why, and nothing runs.
//!
//! An `Interpreter` keeps a host: a confined Python that has loaded pandas and the dataset. For each call the host
//! forks a process, which confines itself further and only then reads the code. Code and output pass over a socket of
//! the call's own, never through the host, so the memory that a call inherits holds nothing of another call.

use std::ffi::OsString;
use std::path::PathBuf;

cfg_select! {
    all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")) => {
        mod linux;
        pub use self::linux::{Interpreter, Sandbox, launcher_main};
    }
    _ => {
        mod elsewhere;
        pub use self::elsewhere::{Interpreter, Sandbox, launcher_main};
    }
}

/// What the model is told about the tool, whose one argument is `code`.
pub const DESCRIPTION: &str = "Runs Python code. The whole primary dataset is the pandas DataFrame `dataset`, and \
    pandas and numpy are imported as `pd` and `np`. Columns of plain numbers are numeric; others, such as dates, \
    \"1,500\" or \"00123\", are text. Returns what the code prints, and the value of its last expression or of the \
    variable `result`. Every call starts afresh: variables, files and changes to `dataset` are not kept. There is no \
    network, no other dataset or file, and no subprocess, thread or plot. Time, memory and output are limited, so \
    print summaries and not whole tables.";

pub const DEFAULT_MEMORY_BYTES: u64 = 1 << 30;
/// The largest dataset file that an interpreter loads.
pub const MAX_DATASET_BYTES: u64 = 512 << 20;

#[derive(Clone, Debug)]
pub struct Settings {
    /// With `launcher_arguments`, a command that ends up in `launcher_main` without forking. It gets no environment.
    pub launcher: PathBuf,
    pub launcher_arguments: Vec<OsString>,
    /// `None` is `python3` on `PATH`.
    pub python: Option<PathBuf>,
    /// For one call, beyond Python and the dataset.
    pub memory_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// For the model: the output so far, then the traceback or the limit that was passed.
    Tell(String),
    /// Not the code's fault. The next call starts a new host.
    Retry(String),
}
