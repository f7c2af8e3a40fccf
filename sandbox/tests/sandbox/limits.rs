use std::time::Duration;

use rowcall_sandbox::{Fault, MAX_DATASET_BYTES, Sandbox};

use crate::{PATIENCE, answer, complaint, interpreter, settings};

#[tokio::test]
async fn time_is_limited() {
    let python = interpreter("[]").await;
    let told = Fault::Tell("so far\nThe code passed the time limit of 2s.".to_owned());
    let run = async |code| python.run(code, Duration::from_secs(2), 100).await.unwrap_err();
    let busy = run("print('so far')\nwhile True: pass");
    let silent = run("import os, time; print('so far'); os.closerange(0, 3); time.sleep(1000)");
    assert_eq!(tokio::join!(busy, silent), (told.clone(), told));
}

#[tokio::test]
async fn memory_is_limited() {
    let python = interpreter("[]").await;
    assert_eq!(answer(&python, "len(bytearray(200 << 20))").await, "209715200");
    for code in [
        "bytearray(300 << 20)",
        "np.ones(40_000_000)",
        "import mmap; mmap.mmap(-1, 300 << 20)",
        "pd.Series(['x' * 1000] * 1000).str.repeat(400)",
        "kept = [str(n) * 20 for n in range(4_000_000)]",
    ] {
        let text = complaint(&python, code).await;
        assert!(text.ends_with("The code passed the memory limit of 256 MiB."), "{code}\n{text}");
    }
}

#[tokio::test]
async fn output_is_limited() {
    let python = interpreter("[]").await;
    assert_eq!(python.run("print('가' * 33, end='a')", PATIENCE, 100).await.unwrap().len(), 100);
    let told = format!("{}\nThe output passed the limit of 100 bytes. Print less.", "가".repeat(15));
    for code in ["while True: print('가', end='')", "import os; os.write(1, '가'.encode() * 20 + b'\\xff' * 20);"] {
        assert_eq!(python.run(code, PATIENCE, 100).await, Err(Fault::Tell(told.clone())));
    }
}

#[tokio::test]
async fn scratch_files_are_limited() {
    let python = interpreter("[]").await;
    assert_eq!(answer(&python, "open('file', 'wb').write(bytes(60 << 20))").await, "62914560");
    let prelude =
        "import ctypes, os, time\ndef fill(name):\n  f = open(name, 'w+b'); f.write(bytes(40 << 20)); return f";
    for code in [
        "open('file', 'wb').write(bytes(65 << 20))",
        "fill('a'); fill('b')",
        "for n in range(300): open(str(n), 'w').close()\ntime.sleep(100)",
        "a = fill('a'); os.remove('a'); b = fill('b'); os.remove('b'); time.sleep(100)",
        "for name in 'ab':\n  with fill(name) as f: ctypes.CDLL(None).mmap(None, 1, 1, 1, f.fileno(), None)\n  \
         os.remove(name)\ntime.sleep(100)",
    ] {
        let text = complaint(&python, &format!("{prelude}\n{code}")).await;
        assert!(text.ends_with("The code passed the limit of 64 MiB in 256 files."), "{code}\n{text}");
    }
}

#[tokio::test]
async fn code_and_datasets_are_limited() {
    let sandbox = Sandbox::open(settings()).await.unwrap();
    let python = sandbox.interpreter(None);
    assert_eq!(answer(&python, &format!("len('{}')", "x".repeat(1_000_000))).await, "1000000");
    assert_eq!(complaint(&python, &"#".repeat(2 << 20)).await, "The code is longer than the limit of 1 MiB.");
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(MAX_DATASET_BYTES + 1).unwrap();
    let text = complaint(&sandbox.interpreter(Some(file.into_temp_path())), "1").await;
    assert_eq!(text, "The dataset is too large for Python: the limit is 512 MiB.");
}
