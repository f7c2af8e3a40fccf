//! The process that confines itself and becomes the host. If any step fails, it exits without starting Python.

use std::convert::Infallible;
use std::error::Error;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use landlock::AccessFs;
use rustix::thread::{CapabilitySet, CapabilitySets};
use serde::{Deserialize, Serialize};

use super::installation::Installation;
use super::{files, syscalls};

/// The launcher's one environment variable: a `Plan` as JSON.
pub const PLAN: &str = "ROWCALL_SANDBOX_PLAN";

const ENVIRONMENT: [(&str, &str); 7] = [
    // Libraries must not try to start threads.
    ("OMP_NUM_THREADS", "1"),
    ("OPENBLAS_NUM_THREADS", "1"),
    ("MKL_NUM_THREADS", "1"),
    ("JE_ARROW_MALLOC_CONF", "background_thread:false"),
    // Arrow's own allocators reserve gigabytes of address space, which is what the memory limit counts.
    ("ARROW_DEFAULT_MEMORY_POOL", "system"),
    ("LC_ALL", "C"),
    ("TZ", "UTC"),
];

const START: &str = "import sys; sys.path[:] = sys.argv[2:]; import rowcall_host; rowcall_host.main(sys.argv[1])";

#[derive(Deserialize, Serialize)]
pub struct Plan {
    pub python: Installation,
    /// Holds the host's source and its calls' scratch folders.
    pub folder: PathBuf,
    /// The argument of the host's `main`.
    pub load: String,
}

/// Call it before any thread starts: capabilities and Landlock bind only the calling thread.
pub fn launcher_main() -> ! {
    let Err(error) = launch();
    eprintln!("{error}");
    std::process::exit(1)
}

fn launch() -> Result<Infallible, Box<dyn Error>> {
    let plan = std::env::var(PLAN).map_err(|_| "only Rowcall itself starts the sandbox")?;
    let Plan { python, folder, load } = serde_json::from_str(&plan)?;
    // When the machine or the pod runs out of memory, the kernel should end Python and not the worker.
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");

    // Landlock sets no_new_privs, so root does not get these back at exec.
    let none = CapabilitySet::empty();
    rustix::thread::set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
    // The host removes its folder at the end, which takes a right on the folder above. Calls give that up.
    let above = folder.parent().ok_or("the sandbox's folder has no parent")?;
    let folders = [(&*folder, files::SCRATCH), (above, AccessFs::RemoveDir.into())];
    files::ruleset(&python.readable, &folders)?.restrict_self()?;
    seccompiler::apply_filter(&syscalls::for_host()?)?;

    let error = Command::new(&python.executable)
        .args(["-I", "-S", "-B", "-u", "-X", "utf8", "-c", START, &load])
        .args(&python.modules)
        .arg(&folder)
        .current_dir(&folder)
        .env_clear()
        .envs(ENVIRONMENT)
        .envs(python.library_folder.map(|folder| ("LD_LIBRARY_PATH", folder)))
        .exec();
    Err(error.into())
}
