use std::fs;
use std::path::Path;

use rowcall_sandbox::Fault;
use tokio::process::Command;

use crate::{PATIENCE, WAIT, answer, host_folder, interpreter, until, waiting};

fn status(process: u32, field: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    Some(status.lines().find_map(|line| line.strip_prefix(field))?.trim().to_owned())
}

fn parent(process: u32) -> u32 {
    status(process, "PPid:").unwrap().parse().unwrap()
}

async fn gone(process: u32, folder: &Path) {
    let dead = || status(process, "State:").is_none_or(|state| state.starts_with('Z'));
    until(|| (dead() && !folder.exists()).then_some(())).await;
}

#[tokio::test]
async fn dropping_a_call_or_the_interpreter_leaves_nothing() {
    let python = interpreter("[]").await;
    let folder = host_folder(&python).await;
    let (host, (process, scratch)) = tokio::select! {
        text = answer(&python, WAIT) => panic!("{text}"),
        call = until(|| waiting(&folder).pop().map(|call| (parent(call.0), call))) => call,
    };
    gone(process, &scratch).await;
    assert_eq!(host_folder(&python).await, folder);
    drop(python);
    gone(host, &folder).await;
}

#[tokio::test]
async fn a_killed_host_takes_its_calls_along_and_is_replaced() {
    let python = interpreter("[\"n\"]\n[7]").await;
    let folder = host_folder(&python).await;
    let kill = async {
        let (process, _) = until(|| waiting(&folder).pop()).await;
        let code = format!("import os; os.kill({}, 9)", parent(process));
        assert!(Command::new(crate::python()).args(["-c", &code]).status().await.unwrap().success());
        process
    };
    let (outcome, process) = tokio::join!(python.run(WAIT, PATIENCE, 100), kill);
    assert!(matches!(&outcome, Err(Fault::Retry(text)) if text.contains("Python was killed")), "{outcome:?}");
    gone(process, &folder).await;
    assert_eq!(answer(&python, "dataset.n[0]").await, "7");
}

#[tokio::test]
async fn a_damaged_dataset_is_our_fault() {
    let outcome = interpreter("[\"n\"]\n[7").await.run("1", PATIENCE, 100).await;
    assert!(matches!(&outcome, Err(Fault::Retry(text)) if text.contains("JSONDecodeError")), "{outcome:?}");
}

#[tokio::test]
async fn sigkill_of_rowcall_leaves_no_process_or_file() {
    const AS_ROWCALL: &str = "ROWCALL_TEST_AS_ROWCALL";
    if std::env::var_os(AS_ROWCALL).is_some() {
        panic!("{}", answer(&interpreter("[]").await, WAIT).await);
    }
    let temporary = tempfile::tempdir().unwrap();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.arg("sigkill_of_rowcall").env(AS_ROWCALL, "yes").env("TMPDIR", temporary.path());
    let mut rowcall = command.stdout(std::process::Stdio::null()).kill_on_drop(true).spawn().unwrap();
    let files = || fs::read_dir(temporary.path()).unwrap().flatten().map(|entry| entry.path());
    let (process, scratch) = until(|| files().find_map(|folder| waiting(&folder).pop())).await;
    let host = parent(process);
    rowcall.kill().await.unwrap();
    gone(process, &scratch).await;
    gone(host, scratch.parent().unwrap()).await;
    assert_eq!(files().count(), 0);
}
