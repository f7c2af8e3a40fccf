//! The API on systems that have no sandbox: `Sandbox::open` refuses, so the other types have no values.

use std::convert::Infallible;
use std::time::Duration;

use tempfile::TempPath;

use crate::{Fault, Settings};

const REASON: &str = "Python's sandbox needs Linux on x86-64 or ARM64: run the worker in a Linux container";

#[derive(Clone)]
pub struct Sandbox(Infallible);

pub struct Interpreter(Infallible);

impl Sandbox {
    pub async fn open(_settings: Settings) -> Result<Sandbox, String> {
        Err(REASON.to_owned())
    }

    pub fn interpreter(&self, _dataset: Option<TempPath>) -> Interpreter {
        match self.0 {}
    }
}

impl Interpreter {
    pub async fn run(&self, _code: &str, _timeout: Duration, _max_bytes: usize) -> Result<String, Fault> {
        match self.0 {}
    }
}

pub fn launcher_main() -> ! {
    eprintln!("{REASON}");
    std::process::exit(1)
}
