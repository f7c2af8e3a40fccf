//! Finding and running the outside programs that tests need.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;

/// Where `name` is: on PATH, or where scripts/test and Debian put servers, so that a plain `cargo test` works too.
pub(crate) fn find(name: &str) -> PathBuf {
    let path = env::var_os("PATH").unwrap_or_default();
    let tools = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/tools");
    let prefixes = [tools.as_path(), Path::new("/usr/lib/postgresql")].map(fs::read_dir);
    let installed = prefixes.into_iter().flatten().flatten().flatten().map(|prefix| prefix.path().join("bin"));
    env::split_paths(&path)
        .chain(installed)
        .map(|folder| folder.join(name))
        .find(|program| program.is_file())
        .unwrap_or_else(|| panic!("{name} is not installed: run scripts/test, which installs what the tests need"))
}

/// The Python that has the packages of requirements-dev.txt.
pub fn python() -> PathBuf {
    let installed = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/tools/venv/bin/python");
    env::var_os("ROWCALL_TEST_PYTHON").map_or_else(installed, PathBuf::from)
}

/// Runs `command` to its end, and gives what it printed without the last line break, or why it failed.
pub(crate) fn try_run(command: &mut Command) -> Result<String, String> {
    let output = command.stdin(Stdio::null()).output().unwrap_or_else(|error| panic!("start {command:?}: {error}"));
    let stdout = String::from_utf8_lossy(&output.stdout);
    if output.status.success() {
        Ok(stdout.strip_suffix('\n').unwrap_or(&stdout).to_owned())
    } else {
        Err(format!("{command:?} failed: {stdout}{}", String::from_utf8_lossy(&output.stderr)))
    }
}

#[track_caller]
pub(crate) fn run(command: &mut Command) -> String {
    match try_run(command) {
        Ok(stdout) => stdout,
        Err(why) => panic!("{why}"),
    }
}

pub(crate) fn throwaway_folder() -> TempDir {
    TempDir::with_prefix("rowcall-test-").expect("create a temporary folder")
}

/// The folder that all of this user's test processes share.
pub(crate) fn cache_folder() -> PathBuf {
    let folder = env::temp_dir().join(format!("rowcall-testkit-{}", rustix::process::geteuid().as_raw()));
    fs::create_dir_all(&folder).expect("create the test cache folder");
    folder
}
