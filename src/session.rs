//! A command's connection: to a server, or to a coordinator and a worker that it starts inside itself.

use std::{path::Path, sync::Arc, time::Duration};

use anyhow::{Result, anyhow};
use rowcall_coordinator::{Coordinator, OwnTools, Place, Setup};
use rowcall_core::config::Config;
use rowcall_queue::Queue;
use rowcall_worker::{Link, Providers, Tools, Worker};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::{
    args::{DEFAULT_SLOTS, Global},
    client::{self, Client},
    files, show,
};

/// How long an embedded store may fail before the command gives up. Until then, no finished call is lost.
const STORE_PATIENCE: Duration = Duration::from_secs(5);

pub struct Session {
    pub client: Client,
    embedded: Option<Embedded>,
}

struct Embedded {
    coordinator: Coordinator,
    worker: Option<Worker>,
    tools: Arc<Tools>,
    tasks: JoinSet<()>,
}

/// The data folder's folder for documents and saved files.
pub const FILES: &str = "files";

pub fn tools(config: &Config, has_link: bool) -> Result<Arc<Tools>> {
    Ok(Arc::new(Tools::new(config, has_link).map_err(|fault| anyhow!(fault))?))
}

pub fn own_tools(tools: Arc<Tools>) -> OwnTools {
    Box::new(move |wanted| {
        let tools = tools.clone();
        Box::pin(async move { tools.offer(&wanted).await })
    })
}

/// A coordinator on a data folder, and the worker that goes with it.
pub async fn open_folder(place: Place<'_>, folder: &Path, config: Config, slots: u32) -> Result<(Coordinator, Worker)> {
    let (queue, providers, tools) =
        (Queue::memory(), Providers::new(&config, show::bars().clone()), tools(&config, true)?);
    let unusable_providers = providers.unusable().clone().into_iter().chain(tools.unusable()).collect();
    let (files, own) = (folder.join(FILES), own_tools(tools.clone()));
    let coordinator =
        Coordinator::open(Setup { place, files, tools: own, queue: queue.clone(), config, unusable_providers }).await?;
    let link = Some(Link::new(client::to_this_process(coordinator.work_routes())));
    Ok((coordinator, Worker { queue, providers, tools, link, is_remote: false, slots, is_ready: Arc::default() }))
}

impl Session {
    /// `beside` is the folder of the file that is run.
    pub async fn open(global: &Global, beside: Option<&Path>) -> Result<Self> {
        if let Some(url) = global.server.as_ref().filter(|url| !url.is_empty()) {
            return Ok(Self { client: Client::remote(url, global)?, embedded: None });
        }
        let (config, folder) = (files::config(global, beside)?, files::data_dir(global)?);
        let (coordinator, worker) = open_folder(Place::Command(&folder), &folder, config, DEFAULT_SLOTS).await?;
        let client = Client::embedded(coordinator.routes(CancellationToken::new()).await, global)?;
        Ok(Self {
            client,
            embedded: Some(Embedded {
                coordinator,
                tools: worker.tools.clone(),
                worker: Some(worker),
                tasks: JoinSet::new(),
            }),
        })
    }

    /// Embedded, starts dispatching the runs that this command sets going. A command that only looks never does.
    pub fn start_working(&mut self) {
        if let Some(Embedded { coordinator, worker, tasks, .. }) = &mut self.embedded
            && let Some(worker) = worker.take()
        {
            let coordinator = coordinator.clone();
            tasks.spawn(async move { coordinator.run(CancellationToken::new()).await });
            tasks.spawn(worker.run(CancellationToken::new()));
        }
    }

    /// Waits until the embedded store has failed for too long, and gives the cause.
    pub async fn broken(&self) -> String {
        if let Some(embedded) = &self.embedded {
            let mut faults = embedded.coordinator.faults();
            while let Ok(fault) = faults.wait_for(Option::is_some).await.map(|fault| fault.clone()) {
                if tokio::time::timeout(STORE_PATIENCE, faults.wait_for(Option::is_none)).await.is_err() {
                    return fault.unwrap_or_default();
                }
            }
        }
        std::future::pending().await
    }

    pub async fn close(self) {
        if let Some(Embedded { coordinator, tools, mut tasks, .. }) = self.embedded {
            tasks.shutdown().await;
            tools.close().await;
            coordinator.close().await;
        }
    }
}
