use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rowcall_sandbox::{Sandbox, Settings};

use crate::{answer, complaint, python, settings};

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    assert!(output.status.success(), "{text}\n{}", String::from_utf8_lossy(&output.stderr));
    text
}

/// Copies the tests' Python, with pandas and without Arrow, and returns a shim that starts the copy.
fn copy_python(prefix: &Path) -> PathBuf {
    output(Command::new(python()).args(["-c", include_str!("copy_python.py")]).arg(prefix)).into()
}

async fn refusal(settings: Settings) -> String {
    Sandbox::open(settings).await.err().unwrap()
}

#[tokio::test]
async fn a_refusal_gives_the_cause_and_the_remedy() {
    let folder = tempfile::tempdir().unwrap();
    let missing = folder.path().join("missing");
    let text = refusal(Settings { python: Some(missing.clone()), ..settings() }).await;
    assert!(text.contains("missing cannot be used (No such file") && text.contains("install Python 3.10"), "{text}");

    output(Command::new(python()).args(["-m", "venv", "--without-pip"]).arg(folder.path()));
    let text = refusal(Settings { python: Some(folder.path().join("bin/python")), ..settings() }).await;
    assert!(text.contains("(it has no pandas): install"), "{text}");

    let text = refusal(Settings { launcher: missing, ..settings() }).await;
    assert!(text.contains("does not run in the sandbox (") && text.contains("missing: No such file"), "{text}");
}

#[tokio::test]
async fn a_python_in_a_projects_folder_does_not_open_the_project() {
    let project = tempfile::tempdir().unwrap();
    let shim = copy_python(project.path());
    let sandbox = Sandbox::open(Settings { python: Some(shim), ..settings() }).await.unwrap();
    let python = sandbox.interpreter(crate::dataset("[\"n\",\"글\"]\n[\"4\",\"가\"]"));
    assert_eq!(answer(&python, "dataset.to_dict('list')").await, "{'n': [4], '글': ['가']}");
    for secret in [".env", "bin/secret", "lib/secret", "editable/secret.py"].map(|name| project.path().join(name)) {
        fs::write(&secret, "secret").unwrap();
        assert!(complaint(&python, &format!("open({secret:?})")).await.contains("PermissionError"), "{secret:?}");
    }
    let overwrite = format!("assert pd.__file__.startswith({:?}); open(pd.__file__, 'a')", project.path());
    assert!(complaint(&python, &overwrite).await.contains("PermissionError"));
}

/// Everything is copied, because that user may not be able to enter the folders of root's Python or of the build.
#[test]
fn the_guards_hold_for_a_user_who_is_not_root() {
    const NOBODY: u32 = 65534;
    let folder = tempfile::tempdir_in("/tmp").unwrap();
    fs::set_permissions(folder.path(), Permissions::from_mode(0o755)).unwrap();
    let [tests, launcher] = ["tests", "launcher"].map(|name| folder.path().join(name));
    // Not by `fs::copy`: a fork in another test could keep the file open for writing, and then it cannot be run.
    output(Command::new("install").arg(std::env::current_exe().unwrap()).arg(&tests));
    output(Command::new("install").arg(settings().launcher).arg(&launcher));
    let mut command = Command::new(tests);
    command.arg("guards::").current_dir(folder.path()).env_clear();
    command.env("ROWCALL_TEST_PYTHON", copy_python(folder.path())).env("ROWCALL_TEST_LAUNCHER", launcher);
    if folder.path().metadata().unwrap().uid() == 0 {
        command.uid(NOBODY).gid(NOBODY);
    }
    let report = output(&mut command);
    assert!(report.contains("test guards::other_processes_are_out_of_reach ... ok"), "{report}");
}
