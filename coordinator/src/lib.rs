//! The coordinator: the API, the store and the dispatcher. It calls no model.
//!
//! The API writes what users want into SQL. The dispatcher reads it there, hands jobs to workers and records
//! their reports. The two share nothing else that matters, so any coordinator can serve the API while one leads.

mod api;
mod clock;
mod dispatcher;
mod election;
mod files;
mod folder;
mod ids;
mod page;
mod reuse;
mod schedule;
mod sort;
mod store;
mod upkeep;
mod watchers;
mod workflows;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use futures::future::BoxFuture;
use rowcall_core::config::Config;
use rowcall_proto::{internal::Toolkit, v1::Fleet};
use rowcall_queue::Queue;
use tokio::sync::{Notify, watch};
use tokio_util::sync::CancellationToken;
use tonic::service::Routes;

pub use self::store::Error;
use self::{files::Files, folder::Folder, store::Store, watchers::Watchers};

/// The owner of runs that came through a network server.
const SERVER: &str = "server";

/// Where a coordinator keeps its data, and which runs it dispatches.
pub enum Place<'a> {
    /// One of any number on a database URL. The elected leader dispatches.
    Cluster(&'a str),
    /// The only server on a data folder.
    Server(&'a Path),
    /// One embedded command on a data folder. It needs no key, and dispatches only the runs that it sets going.
    Command(&'a Path),
}

/// The tools of this process. Sources that take time to ask are left out, unless they are among those given.
pub type OwnTools = Box<dyn Fn(BTreeSet<String>) -> BoxFuture<'static, Toolkit> + Send + Sync>;

pub struct Setup<'a> {
    pub place: Place<'a>,
    /// A folder, or `s3://BUCKET/PREFIX`.
    pub files: PathBuf,
    pub tools: OwnTools,
    pub queue: Queue,
    pub config: Config,
    /// Providers that no worker can call, with the reason. Known only where the worker is in this process.
    pub unusable_providers: BTreeMap<String, String>,
}

#[derive(Clone)]
pub struct Coordinator(Arc<Shared>);

struct Shared {
    store: Store,
    files: Files,
    tools: OwnTools,
    queue: Queue,
    config: Config,
    unusable_providers: BTreeMap<String, String>,
    folder: Option<Folder>,
    /// From the API: SQL has changed, and the dispatcher should look now.
    nudge: Notify,
    watchers: Watchers,
    /// Why the store cannot be used, while that is so.
    fault: watch::Sender<Option<String>>,
}

impl Shared {
    fn owner(&self) -> &str {
        self.folder.as_ref().map_or(SERVER, Folder::owner)
    }

    async fn fleet(&self) -> Result<Fleet, Error> {
        // No leader of this version has spoken yet, and that must not read as no demand.
        let unknown = || Fleet { workers_wanted: 1, ..Fleet::default() };
        Ok(store::fleet::get(&mut *self.store.read().await?).await?.unwrap_or_else(unknown))
    }

    /// Removes all that is hidden.
    async fn purge(&self) -> Result<(), Error> {
        store::removal::purge(&self.store).await?;
        self.files.purge(&self.store).await
    }
}

impl Coordinator {
    /// Opens the store, and brings its schema up to date.
    pub async fn open(setup: Setup<'_>) -> Result<Self, Error> {
        let (store, folder) = match setup.place {
            Place::Cluster(url) => (Store::open(url).await?, None),
            Place::Server(path) => Folder::open(path, SERVER.to_owned()).await?,
            Place::Command(path) => Folder::open(path, format!("command-{:x}", ids::random())).await?,
        };
        let shared = Shared {
            store,
            folder,
            files: Files::open(&setup.files)?,
            tools: setup.tools,
            queue: setup.queue,
            config: setup.config,
            unusable_providers: setup.unusable_providers,
            nudge: Notify::new(),
            watchers: Watchers::default(),
            fault: watch::Sender::new(None),
        };
        if shared.folder.is_some() {
            upkeep::release_orphans(&shared, true).await?;
        }
        Ok(Self(Arc::new(shared)))
    }

    /// The gRPC services, with health and reflection. Open streams end at `shutdown`.
    pub async fn routes(&self, shutdown: CancellationToken) -> Routes {
        api::routes(self.0.clone(), shutdown).await
    }

    /// Only what a worker in this process asks for.
    pub fn work_routes(&self) -> Routes {
        api::work_routes(self.0.clone())
    }

    /// Dispatches and tidies up until `shutdown`. It outlasts every fault of the store and the queue.
    pub async fn run(&self, shutdown: CancellationToken) {
        let chores = async { tokio::join!(upkeep::run(&self.0), dispatcher::forward_nudges(&self.0)) };
        tokio::join!(dispatcher::run(&self.0, &shutdown), shutdown.run_until_cancelled(chores));
    }

    /// Why the store cannot be used, while that is so.
    pub fn faults(&self) -> watch::Receiver<Option<String>> {
        self.0.fault.subscribe()
    }

    /// As the leader last saw it.
    pub async fn fleet(&self) -> Result<Fleet, Error> {
        self.0.fleet().await
    }

    /// Makes `secret` an administrator's key, unless it is a key already.
    pub async fn adopt_key(&self, secret: &str) -> Result<(), Error> {
        store::keys::adopt(&mut *self.0.store.read().await?, secret).await
    }

    pub async fn has_administrator(&self) -> Result<bool, Error> {
        store::keys::has_administrator(&mut *self.0.store.read().await?).await
    }

    /// Closes the store, which folds SQLite's log into its file.
    pub async fn close(&self) {
        self.0.store.close().await;
    }
}

/// A new key, as callers send it.
pub fn new_secret() -> String {
    format!("rc_{:032x}{:032x}", rand::random::<u128>(), rand::random::<u128>())
}
