//! Asks a Python where its parts are. This is the only Python that runs outside the sandbox, and it runs only
//! `installation.py`.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::process::Command;

const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Deserialize, Serialize)]
pub struct Installation {
    /// The interpreter itself, not a shim.
    pub executable: PathBuf,
    /// `sys.path`, without folders that `PYTHONPATH` or an editable install adds.
    pub modules: Vec<PathBuf>,
    /// Where libpython is, if it is a library.
    pub library_folder: Option<PathBuf>,
    /// The files and folders that Python needs.
    pub readable: Vec<PathBuf>,
}

impl Installation {
    pub async fn find(python: &Path) -> Result<Installation, String> {
        let unusable = |cause: &str| {
            format!("{} cannot be used ({cause}): install Python 3.10 or later with pandas", python.display())
        };
        let mut command = Command::new(python);
        command.args(["-E", "-c", include_str!("../../python/installation.py")]).stdin(Stdio::null());
        let output = tokio::time::timeout(TIMEOUT, command.kill_on_drop(true).output())
            .await
            .map_err(|_| unusable("it does not answer"))?
            .map_err(|error| unusable(&error.to_string()))?;
        if !output.status.success() {
            return Err(unusable(&last_line(&output.stderr).unwrap_or(output.status.to_string())));
        }
        serde_json::from_str(&last_line(&output.stdout).unwrap_or_default()).map_err(|_| unusable("it is not Python"))
    }
}

/// Of a traceback, this is the error.
pub fn last_line(output: &[u8]) -> Option<String> {
    String::from_utf8_lossy(output).trim_end().lines().next_back().map(str::to_owned)
}
