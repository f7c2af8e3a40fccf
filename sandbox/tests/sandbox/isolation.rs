use std::fs;
use std::sync::Arc;
use std::time::Duration;

use rowcall_sandbox::Sandbox;
use tokio::task::JoinSet;

use crate::{WAIT, answer, complaint, dataset, host_folder, interpreter, settings, until, waiting};

#[tokio::test]
async fn every_call_starts_clean() {
    let python = interpreter("[\"n\"]\n[1]\n[2]").await;
    let spoil = "dataset.loc[0, 'n'] = 9; left = 1; pd.spoiled = True; open('file', 'w').close(); dataset.n.sum()";
    assert_eq!(answer(&python, spoil).await, "11");
    let look = "import os; dataset.n.sum(), 'left' in globals(), hasattr(pd, 'spoiled'), os.listdir()";
    assert_eq!(answer(&python, look).await, "(3, False, False, [])");
    for random in ["np.random.rand()", "import random; random.random()"] {
        assert_ne!(answer(&python, random).await, answer(&python, random).await);
    }
}

#[tokio::test]
async fn a_call_cannot_open_the_files_of_one_that_is_running() {
    let python = interpreter("[]").await;
    let folder = host_folder(&python).await;
    let pry = async {
        let (process, scratch) = until(|| waiting(&folder).pop()).await;
        for attempt in [
            format!("open({:?})", scratch.join(format!("{process}.pid"))),
            format!("open({:?}, 'w')", scratch.join("go")),
            format!("open({:?}, 'w')", folder.join("rowcall_call.py")),
            format!("import os; os.listdir({scratch:?})"),
            format!("import os; os.readlink('/proc/{process}/cwd')"),
            format!("import os; os.kill({process}, 9)"),
        ] {
            assert!(complaint(&python, &attempt).await.contains("PermissionError"), "{attempt}");
        }
        answer(&python, "import os\nfor n in range(64):\n  try: os.write(n, bytes(16))\n  except OSError: pass").await;
        fs::write(scratch.join("go"), "").unwrap();
    };
    let code = format!("{WAIT}'mine'");
    assert_eq!(tokio::join!(answer(&python, &code), pry).0, "mine");
}

#[tokio::test]
async fn calls_at_once_get_their_own_answers_from_their_own_datasets() {
    let sandbox = Sandbox::open(settings()).await.unwrap();
    let pythons = [0, 1].map(|n| Arc::new(sandbox.interpreter(dataset(&format!("[\"n\"]\n[{n}]")))));
    let mut calls = JoinSet::new();
    for call in 0..60 {
        let python = pythons[call % 2].clone();
        calls.spawn(async move {
            let code = format!("print({call}); dataset.n += 10; dataset.n[0]");
            assert_eq!(answer(&python, &code).await, format!("{call}\n{}", 10 + call % 2));
        });
    }
    calls.join_all().await;
}

#[tokio::test]
async fn a_call_waits_for_a_core_without_using_up_its_time() {
    let python = Arc::new(interpreter("[]").await);
    let folder = host_folder(&python).await;
    let cores = std::thread::available_parallelism().unwrap().get();
    let mut busy = JoinSet::new();
    for _ in 0..cores {
        let python = python.clone();
        busy.spawn(async move { answer(&python, WAIT).await });
    }
    until(|| (waiting(&folder).len() == cores).then_some(())).await;
    let timeout = Duration::from_secs(3);
    let mut extra = std::pin::pin!(python.run("1", timeout, 100));
    assert!(tokio::time::timeout(timeout + timeout / 10, &mut extra).await.is_err());
    busy.shutdown().await;
    assert_eq!(extra.await.unwrap(), "1");
}
