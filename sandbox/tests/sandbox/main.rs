//! The sandbox with a real Python. Guards are tried only on files, listeners and processes that the test makes.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, reason = "tests")]

mod answers;
mod guards;
mod isolation;
mod lifetime;
mod limits;
mod opening;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rowcall_sandbox::{Fault, Interpreter, Sandbox, Settings};

const PATIENCE: Duration = Duration::from_secs(120);

fn python() -> PathBuf {
    std::env::var_os("ROWCALL_TEST_PYTHON").expect("scripts/test sets ROWCALL_TEST_PYTHON").into()
}

fn settings() -> Settings {
    let launcher = std::env::var_os("ROWCALL_TEST_LAUNCHER");
    Settings {
        launcher: launcher.unwrap_or(env!("CARGO_BIN_EXE_rowcall-test-launcher").into()).into(),
        launcher_arguments: Vec::new(),
        python: Some(python()),
        memory_bytes: 256 << 20,
    }
}

fn dataset(lines: &str) -> Option<tempfile::TempPath> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(lines.as_bytes()).unwrap();
    Some(file.into_temp_path())
}

async fn interpreter(lines: &str) -> Interpreter {
    Sandbox::open(settings()).await.unwrap().interpreter(dataset(lines))
}

async fn answer(interpreter: &Interpreter, code: &str) -> String {
    interpreter.run(code, PATIENCE, 10_000).await.unwrap_or_else(|fault| panic!("{code}\n{fault:?}"))
}

async fn complaint(interpreter: &Interpreter, code: &str) -> String {
    match interpreter.run(code, PATIENCE, 10_000).await {
        Err(Fault::Tell(text)) => text,
        other => panic!("{code}\n{other:?}"),
    }
}

async fn until<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let wait = async {
        loop {
            match look() {
                Some(found) => return found,
                None => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        }
    };
    tokio::time::timeout(PATIENCE, wait).await.unwrap()
}

/// Code that says where it is, by a file named for its process, and waits for a file named `go`.
const WAIT: &str = "
import os, time
open('closed-first', 'w').close()
os.rename('closed-first', f'{os.getpid()}.pid')
while not os.path.exists('go'):
    time.sleep(0.01)
";

async fn host_folder(interpreter: &Interpreter) -> PathBuf {
    answer(interpreter, "import os; os.path.dirname(os.getcwd())").await.into()
}

/// The process and the scratch folder of each call that is in `WAIT`.
fn waiting(host_folder: &Path) -> Vec<(u32, PathBuf)> {
    let list = |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let call = |file: PathBuf| {
        Some((file.file_name()?.to_str()?.strip_suffix(".pid")?.parse().ok()?, file.parent()?.to_owned()))
    };
    list(host_folder).flat_map(|scratch| list(&scratch)).filter_map(call).collect()
}
