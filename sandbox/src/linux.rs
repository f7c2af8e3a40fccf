//! The sandbox on Linux: Landlock decides which files open, and seccomp which system calls work. Neither needs a
//! privilege or a namespace.

mod call;
mod files;
mod host;
mod installation;
mod launcher;
mod scratch;
mod syscalls;

use std::fs::File;
use std::io;
use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use tempfile::TempPath;
use tokio::sync::{Mutex, Semaphore};

use self::host::{Host, Load};
use self::installation::Installation;
pub use self::launcher::launcher_main;
use crate::{Fault, MAX_DATASET_BYTES, Settings};

const TRIAL_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Sandbox(Arc<Shared>);

struct Shared {
    settings: Settings,
    python: Installation,
    cores: Semaphore,
}

impl Sandbox {
    /// Finds Python and runs a call in the sandbox, without pandas. The error is one sentence with the remedy.
    pub async fn open(settings: Settings) -> Result<Sandbox, String> {
        files::ruleset(&[], &[]).map_err(|_| {
            "Python's sandbox needs Landlock: use Linux 5.13 or later with landlock among its security modules \
             (the boot parameter lsm), and a container runtime that allows it"
        })?;
        let python = Installation::find(settings.python.as_deref().unwrap_or("python3".as_ref())).await?;
        let trial = async {
            let host = Host::start(&settings, &python, Load::Nothing)?;
            call::run(&host, &python, settings.memory_bytes, "", TRIAL_TIMEOUT, 1024).await
        };
        if let Err(cause) = trial.await.map_err(|error| error.to_string()).flatten() {
            return Err(format!(
                "{} does not run in the sandbox ({cause}): use a Python that this user can read without privileges, \
                 and a temporary folder (TMPDIR) that it can write to",
                python.executable.display()
            ));
        }
        let cores = Semaphore::new(std::thread::available_parallelism().map_or(1, NonZero::get));
        Ok(Sandbox(Arc::new(Shared { settings, python, cores })))
    }

    /// `dataset` is JSON Lines: an array of column names, then an array of cells for each row. The first call loads it.
    pub fn interpreter(&self, dataset: Option<TempPath>) -> Interpreter {
        // The file lives on without its name, so not even SIGKILL leaves it behind.
        Interpreter { shared: self.0.clone(), dataset: dataset.map(File::open).transpose(), host: Mutex::default() }
    }
}

/// Runs code on one dataset. Dropping it ends its processes.
pub struct Interpreter {
    shared: Arc<Shared>,
    dataset: io::Result<Option<File>>,
    host: Mutex<Option<Arc<Host>>>,
}

impl Interpreter {
    /// Returns at most `max_bytes`, also in a `Fault::Tell`, unless the limit's name alone is longer. Loading the
    /// dataset and waiting for a core do not count against `timeout`. Dropping the future kills the code.
    pub async fn run(&self, code: &str, timeout: Duration, max_bytes: usize) -> Result<String, Fault> {
        let Shared { settings, python, cores } = &*self.shared;
        let host = self.host().await?;
        let outcome = async {
            host.ready().await?;
            let _core = cores.acquire().await.map_err(io::Error::other)?;
            call::run(&host, python, settings.memory_bytes, code, timeout, max_bytes).await
        };
        match outcome.await {
            Ok(outcome) => outcome.map_err(Fault::Tell),
            Err(error) => {
                self.host.lock().await.take_if(|current| Arc::ptr_eq(current, &host));
                Err(retry(&error))
            }
        }
    }

    async fn host(&self) -> Result<Arc<Host>, Fault> {
        let mut current = self.host.lock().await;
        if let Some(host) = &*current {
            return Ok(host.clone());
        }
        let load = match self.dataset.as_ref().map_err(retry)? {
            None => Load::Pandas,
            Some(file) if file.metadata().map_err(|error| retry(&error))?.len() > MAX_DATASET_BYTES => {
                let limit = MAX_DATASET_BYTES >> 20;
                return Err(Fault::Tell(format!("The dataset is too large for Python: the limit is {limit} MiB.")));
            }
            Some(file) => Load::Dataset(file),
        };
        let host = Host::start(&self.shared.settings, &self.shared.python, load).map_err(|error| retry(&error))?;
        Ok(current.insert(Arc::new(host)).clone())
    }
}

fn retry(error: &io::Error) -> Fault {
    Fault::Retry(format!("Python's sandbox failed: {error}"))
}
