//! The tools that this worker has. Their keys and commands come from its own configuration and environment.
//!
//! What takes time to set up, the sandbox and MCP servers, is not touched until somebody asks for it.

mod canvas;
mod kit;
mod offer;
mod rag;
mod setup;
mod shelf;
mod tasks;

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex, PoisonError},
    thread,
    time::Duration,
};

use rowcall_core::{config::Config, tools};
use rowcall_mcp::Server;
use rowcall_sandbox::Sandbox;
use rowcall_services::Reach;
use tokio::sync::OnceCell;

use self::shelf::Shelf;
pub use self::{kit::Kit, setup::become_child_if_asked};

/// A dataset's copy and its index are kept this long after their last use, for the next run.
const KEPT_UNUSED: Duration = Duration::from_secs(300);
const MOST_UNUSED_SHELVES: usize = 8;
/// Calls for each core that a worker takes on, where they use its own time. The extra ones cover the way to the leader.
const CALLS_PER_CORE: u32 = 32;

pub struct Tools {
    config: Config,
    /// By source: the built-in tools that call services, and the configuration's own.
    services: BTreeMap<String, rowcall_services::Tool>,
    servers: BTreeMap<String, Server>,
    /// By source, why it is not set up.
    faults: BTreeMap<String, String>,
    /// For the tools that came through the API.
    reach: Reach,
    sandbox: OnceCell<Result<Sandbox, String>>,
    /// By dataset, and by its documents, of which a Python node is not told.
    shelves: Mutex<HashMap<(i64, i64), Arc<Shelf>>>,
}

impl Tools {
    /// By what heartbeats call them, the sources that are known not to be set up, with the cause.
    pub fn unusable(&self) -> impl Iterator<Item = (String, String)> {
        self.faults.iter().map(|(source, cause)| (tools::provider(source), cause.clone()))
    }

    pub(crate) fn capacities(&self, slots: u32) -> impl Iterator<Item = (String, u32)> {
        let by_cores =
            slots.min(CALLS_PER_CORE * thread::available_parallelism().map_or(1, |cores| cores.get() as u32));
        let python = (!matches!(self.sandbox.get(), Some(Err(_)))).then_some(tools::PYTHON);
        let local = tools::dataset_tools().filter(|&name| name != tools::PYTHON).chain(python);
        let local = local.chain(tools::canvas_tools()).chain([tools::tasks::STORE]);
        let outside = self
            .services
            .keys()
            .chain(self.servers.keys())
            .map(String::as_str)
            .chain([tools::CUSTOM, tools::tasks::JAVASCRIPT]);
        let all = local.map(move |source| (source, by_cores)).chain(outside.map(move |source| (source, slots)));
        all.filter(|(source, _)| !self.faults.contains_key(*source))
            .map(|(source, calls)| (tools::provider(source), calls))
    }

    /// Never returns.
    pub(crate) async fn put_away_unused(&self) {
        loop {
            tokio::time::sleep(Duration::from_secs(5)).await;
            let mut shelves = self.shelves.lock().unwrap_or_else(PoisonError::into_inner);
            let unused = shelves.iter().filter(|(_, shelf)| Arc::strong_count(shelf) == 1);
            let mut unused: Vec<_> = unused.map(|(&dataset, shelf)| (shelf.unused_for(), dataset)).collect();
            unused.sort_unstable();
            let old = unused
                .iter()
                .enumerate()
                .filter(|(place, (time, _))| *place >= MOST_UNUSED_SHELVES || *time > KEPT_UNUSED);
            let old: Vec<_> = old.map(|(_, (_, dataset))| shelves.remove(dataset)).collect();
            if !old.is_empty() {
                // Removing thousands of files takes a while.
                drop(tokio::task::spawn_blocking(move || drop(old)));
            }
        }
    }

    /// Ends the processes that it started, and removes its temporary files.
    pub async fn close(&self) {
        self.shelves.lock().unwrap_or_else(PoisonError::into_inner).clear();
        futures::future::join_all(self.servers.values().map(Server::close)).await;
    }
}
