//! The parent's side: at most one child a core for all datasets together, kept for the next document.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    num::NonZero,
    os::{
        fd::OwnedFd,
        unix::{net::UnixStream, process::CommandExt},
    },
    path::{self, Path},
    process::{Child, Command, Stdio},
    sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use super::{Answer, Failure, Parser, READY, Request};
use crate::{Fault, document::Outline};

const TIME_LIMIT: Duration = Duration::from_secs(120);
const MAX_ANSWER_BYTES: u64 = 4 << 20;

static POOL: Mutex<Pool> = Mutex::new(Pool { idle: Vec::new(), busy: 0 });
static FREED: Condvar = Condvar::new();

struct Pool {
    idle: Vec<Process>,
    busy: usize,
}

pub fn max_processes() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));
    *CORES
}

fn pool() -> MutexGuard<'static, Pool> {
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The right to run one child.
struct Turn(Option<Process>);

impl Turn {
    fn wait() -> Self {
        let full = |pool: &mut Pool| pool.busy >= max_processes();
        let mut pool = FREED.wait_while(pool(), full).unwrap_or_else(PoisonError::into_inner);
        pool.busy += 1;
        Self(pool.idle.pop())
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut pool = pool();
        pool.busy -= 1;
        pool.idle.extend(self.0.take());
        FREED.notify_one();
    }
}

impl Parser {
    /// Writes the pages of `original` to `pages`. The inner error says why the document cannot be read.
    pub(crate) fn parse(&self, original: &Path, pages: &Path) -> Result<Result<Outline, String>, Fault> {
        self.parse_within(&Request { original: path::absolute(original)?, pages: path::absolute(pages)? }, TIME_LIMIT)
    }

    fn parse_within(&self, request: &Request, limit: Duration) -> Result<Result<Outline, String>, Fault> {
        let mut turn = Turn::wait();
        loop {
            let used = turn.0.take().filter(|process| process.parser == *self);
            let is_fresh = used.is_none();
            let mut process = used.map_or_else(|| Process::start(self), Ok).map_err(|error| {
                Fault::Retry(format!("cannot start the document parser {}: {error}", self.program.display()))
            })?;
            match process.ask(request, limit) {
                Ok(answer) => {
                    turn.0 = Some(process);
                    return match answer {
                        Ok(outline) => Ok(Ok(outline)),
                        Err(Failure::Unreadable(why)) => Ok(Err(why)),
                        Err(Failure::Disk(error)) => Err(io::Error::other(error).into()),
                    };
                }
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    return Ok(Err(format!("reading the file took more than {} seconds", limit.as_secs())));
                }
                Err(_) if is_fresh => {
                    return Ok(Err("the file is damaged, or too large: it crashed the parser".to_owned()));
                }
                // A used child may have died of something else, so only a fresh one's death is the document's fault.
                Err(_) => {}
            }
        }
    }
}

struct Process {
    parser: Parser,
    child: Child,
    socket: BufReader<UnixStream>,
}

impl Process {
    /// The child's standard input is a socket that carries both directions, so what a library prints does no harm.
    fn start(parser: &Parser) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let child = Command::new(&parser.program)
            .args(&parser.arguments)
            .env_clear()
            // Or Ctrl-C would reach it, and read as the document's crash.
            .process_group(0)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let mut process = Self { parser: parser.clone(), child, socket: BufReader::new(ours) };
        if process.line(TIME_LIMIT)? != READY {
            return Err(io::Error::other("it did not say that it is ready"));
        }
        Ok(process)
    }

    fn ask(&mut self, request: &Request, limit: Duration) -> io::Result<Answer> {
        self.socket.get_ref().write_all((serde_json::to_string(request)? + "\n").as_bytes())?;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parser_that_never_answers_costs_only_its_document() {
        let arguments = vec!["-c".into(), "echo ready >&0; read request; read never".into()];
        let parser = Parser { program: "/bin/sh".into(), arguments };
        let request = Request { original: "a.pdf".into(), pages: "a".into() };
        let why = parser.parse_within(&request, Duration::from_millis(50)).unwrap().err().unwrap();
        assert!(why.contains("took more than"), "{why}");
        let pool = pool();
        assert_eq!((pool.busy, pool.idle.len()), (0, 0));
    }
}
