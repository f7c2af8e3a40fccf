//! One child, as its parent holds it. Dropping it kills it.

use std::{
    ffi::OsString,
    io::{self, BufRead, BufReader, Read, Write},
    os::{
        fd::OwnedFd,
        unix::{net::UnixStream, process::CommandExt},
    },
    path::Path,
    process::{Child, Command, Stdio},
    time::Duration,
};

use serde::de::DeserializeOwned;

use crate::READY;

const START_LIMIT: Duration = Duration::from_secs(120);
const MAX_ANSWER_BYTES: u64 = 32 << 20;

pub struct Process {
    command: (OsString, Vec<OsString>),
    child: Child,
    socket: BufReader<UnixStream>,
}

impl Process {
    /// The child's standard input is a socket that carries both directions, so what a library prints does no harm.
    pub fn start(program: &Path, arguments: &[OsString]) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let child = Command::new(program)
            .args(arguments)
            .env_clear()
            // Or Ctrl-C would reach it, and read as the request's crash.
            .process_group(0)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let mut process = Self { command: (program.into(), arguments.into()), child, socket: BufReader::new(ours) };
        if process.line(START_LIMIT)? != READY {
            return Err(io::Error::other("it did not say that it is ready"));
        }
        Ok(process)
    }

    pub fn runs(&self, program: &Path, arguments: &[OsString]) -> bool {
        self.command.0 == program && self.command.1 == arguments
    }

    /// Past the limit, the error's kind is `WouldBlock`.
    pub fn ask<A: DeserializeOwned>(&mut self, line: &str, limit: Duration) -> io::Result<A> {
        self.socket.get_ref().set_write_timeout(Some(limit))?;
        self.socket.get_ref().write_all(line.as_bytes())?;
        Ok(serde_json::from_str(&self.line(limit)?)?)
    }

    fn line(&mut self, limit: Duration) -> io::Result<String> {
        self.socket.get_ref().set_read_timeout(Some(limit))?;
        let mut line = String::new();
        (&mut self.socket).take(MAX_ANSWER_BYTES).read_line(&mut line)?;
        Ok(line)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
