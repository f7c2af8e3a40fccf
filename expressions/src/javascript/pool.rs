//! Codes in child processes, one request each, so that a child's death is laid to the right code.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use rowcall_children::{self as children, Pool};
use serde_json::{Map, Value};

use super::{evaluate, export, quickjs};

const TIME_LIMIT: Duration = Duration::from_secs(3);

static POOL: Pool = Pool::new(TIME_LIMIT);

/// A code, its globals, and the bytes that its value may take.
type Request = (String, Map<String, Value>, usize);
/// The value, and the bytes that are left.
type Answer = Result<(Value, usize), String>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The index of the first code that failed, and why.
    Code(usize, String),
    /// The child could not be started, so the same call may work later.
    Ours(String),
}

/// Runs codes. All engines of a process share their children.
#[derive(Clone, Debug)]
pub struct Engine {
    program: PathBuf,
    arguments: Vec<OsString>,
}

impl Engine {
    /// The command must end up in [`child_main`]. It starts with no environment, so `program` is a full path.
    pub fn new(program: PathBuf, arguments: Vec<OsString>) -> Self {
        Self { program, arguments }
    }

    /// The value of each code. Blocks. The codes share one limit of result size.
    pub fn run(&self, codes: &[&str], globals: &Map<String, Value>) -> Result<Vec<Value>, Fault> {
        let mut room = export::MAX_BYTES;
        let mut values = Vec::new();
        for (index, code) in codes.iter().enumerate() {
            // Other nodes' outputs can be large, and most codes name one or two.
            let all = code.contains("globalThis");
            let named: BTreeMap<_, _> = globals.iter().filter(|(name, _)| all || code.contains(*name)).collect();
            let answer: Answer = match POOL.ask(&self.program, &self.arguments, &(code, named, room)) {
                Ok(answer) => answer,
                Err(children::Fault::Late) => Err(format!("the code ran for more than {TIME_LIMIT:?}")),
                Err(children::Fault::Crashed) => Err("the code crashed JavaScript, maybe for lack of memory".into()),
                Err(children::Fault::Start(error)) => {
                    return Err(Fault::Ours(format!(
                        "cannot start {} for JavaScript: {error}",
                        self.program.display()
                    )));
                }
            };
            let (value, left) = answer.map_err(|message| Fault::Code(index, message))?;
            values.push(value);
            room = left;
        }
        Ok(values)
    }
}

/// Runs codes for the parent process until that goes away.
pub fn child_main() -> ! {
    let mut is_used = false;
    children::serve(move |(code, globals, mut room): Request| -> Answer {
        let value = evaluate(&code, &globals, &mut room);
        // An earlier code may have leaked the memory. The pool asks a fresh child.
        if is_used && value.as_ref().is_err_and(|message| message.starts_with(&quickjs::out_of_memory())) {
            std::process::exit(1);
        }
        is_used = true;
        Ok((value?, room))
    })
}
