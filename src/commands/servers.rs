//! `serve`, `coordinator` and `worker`. The first signal shuts each down in order; a second ends it at once.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use rowcall_coordinator::{Coordinator, Place, Setup};
use rowcall_core::config::Config;
use rowcall_queue::Queue;
use rowcall_telemetry::Exporters;
use rowcall_worker::{Link, Providers, Worker};
use tokio::{net::TcpListener, task::JoinSet};
use tokio_util::sync::CancellationToken;
use tonic::{
    service::Routes,
    transport::{Identity, Server, ServerTlsConfig, server::TcpIncoming},
};
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};
use tonic_web::GrpcWebLayer;
use tower::Layer;

use super::probes::Probes;
use crate::{
    args::{self, Global, Listen},
    client, files, log, session, show,
    signals::Signals,
};

/// How long calls to the API get to end at a shutdown.
const API_GRACE: Duration = Duration::from_secs(3);

pub async fn run(command: args::Server, global: &Global, exporters: &Exporters) -> Result<()> {
    let probes = Probes { address: command.observe().metrics_listen.clone(), exporters };
    match command {
        args::Server::Serve { listen, slots, .. } => serve(&listen, slots.slots, global, probes).await,
        args::Server::Coordinator { listen, database, redis, file_store, .. } => {
            coordinator(&listen, &database, &redis, file_store, global, probes).await
        }
        args::Server::Worker { redis, coordinator, slots, .. } => {
            worker(&redis, coordinator, slots.slots, global, probes).await
        }
    }
}

async fn serve(listen: &Listen, slots: u32, global: &Global, probes: Probes<'_>) -> Result<()> {
    let (config, folder) = (files::config(global, None)?, files::data_dir(global)?);
    let (coordinator, worker) = session::open_folder(Place::Server(&folder), &folder, config.clone(), slots).await?;
    warn_of_unusable(&worker.providers, &config);
    let front = Front::bind(listen).await?;
    if let Some(token) = files::token() {
        coordinator.adopt_key(&token).await?;
    }
    if !coordinator.has_administrator().await? {
        let secret = rowcall_coordinator::new_secret();
        coordinator.adopt_key(&secret).await?;
        // Not a log line, which would be collected.
        show::note(format!("This server's administrator key, shown only this once:\nROWCALL_TOKEN={secret}"));
    }
    front.serve(coordinator, Some(worker), probes).await
}

async fn coordinator(
    listen: &Listen,
    database: &str,
    redis: &str,
    file_store: Option<PathBuf>,
    global: &Global,
    probes: Probes<'_>,
) -> Result<()> {
    let (queue, config) = (Queue::redis(redis)?, files::config(global, None)?);
    let files = file_store.map_or_else(|| files::data_dir(global).map(|folder| folder.join(session::FILES)), Ok)?;
    let tools = session::own_tools(session::tools(&config, true)?);
    let setup =
        Setup { place: Place::Cluster(database), files, tools, queue, config, unusable_providers: Default::default() };
    let coordinator = Coordinator::open(setup).await?;
    if let Some(token) = files::token() {
        coordinator.adopt_key(&token).await?;
    }
    ensure!(
        coordinator.has_administrator().await?,
        "no administrator key is in force: set ROWCALL_TOKEN to a new, long random text"
    );
    Front::bind(listen).await?.serve(coordinator, None, probes).await
}

async fn worker(
    redis: &str,
    coordinator: Option<String>,
    slots: u32,
    global: &Global,
    probes: Probes<'_>,
) -> Result<()> {
    let config = files::config(global, None)?;
    let channel = coordinator.map(|url| client::to_server(&url, global.tls_ca.as_deref())).transpose()?;
    let (providers, link) = (Providers::new(&config, show::bars().clone()), channel.clone().map(Link::new));
    warn_of_unusable(&providers, &config);
    let tools = session::tools(&config, link.is_some())?;
    let worker = Worker {
        queue: Queue::redis(redis)?,
        providers,
        tools,
        link,
        is_remote: true,
        slots,
        is_ready: Arc::default(),
    };
    let _probes = probes.serve(worker.is_ready.clone(), None).await?;
    let mut checks = JoinSet::new();
    checks.spawn(async {
        if let Err(status) = HealthClient::new(channel?).check(HealthCheckRequest::default()).await {
            tracing::warn!(error = status.message(), "the coordinator does not answer yet");
        }
        Some(())
    });
    let mut signals = Signals::listen()?;
    tracing::info!("the worker has started");
    work(Some(worker), &mut signals).await
}

fn warn_of_unusable(providers: &Providers, config: &Config) {
    for (provider, cause) in providers.unusable() {
        if config.providers.contains_key(provider) || config.models.values().any(|model| model.provider == *provider) {
            tracing::warn!(provider, cause, "this worker cannot call a provider");
        }
    }
}

/// Waits for a signal, and then for the worker to drain.
async fn work(worker: Option<Worker>, signals: &mut Signals) -> Result<()> {
    let (mut tasks, drain) = (JoinSet::new(), CancellationToken::new());
    if let Some(worker) = worker {
        tasks.spawn(worker.run(drain.clone()));
    }
    tokio::select! {
        () = signals.next() => tracing::info!("shutting down once the calls in flight have ended"),
        Some(ended) = tasks.join_next() => bail!("the worker stopped: {ended:?}"),
    }
    drain.cancel();
    tokio::select! {
        _ = tasks.join_next() => Ok(()),
        () = signals.next() => bail!("stopped before the calls in flight had ended"),
    }
}

/// There is no CORS, so no other site's page can call the API.
fn with_console(api: Routes) -> Routes {
    rowcall_console::router().fallback_service(GrpcWebLayer::new().layer(api.prepare())).into()
}

/// The API's socket.
struct Front {
    server: Server,
    listener: TcpListener,
    scheme: &'static str,
}

impl Front {
    async fn bind(listen: &Listen) -> Result<Self> {
        // Pings find the clients that have vanished, whose uploads and streams would otherwise stay open.
        let mut server = Server::builder().accept_http1(true).http2_keepalive_interval(Some(Duration::from_secs(60)));
        let mut scheme = "http";
        if let (Some(certificate), Some(key)) = (&listen.tls_cert, &listen.tls_key) {
            let read = |path: &Path| fs::read(path).with_context(|| format!("cannot read {}", path.display()));
            let tls = ServerTlsConfig::new().identity(Identity::from_pem(read(certificate)?, read(key)?));
            (server, scheme) = (server.tls_config(tls).context("--tls-cert or --tls-key is wrong")?, "https");
        }
        let listener =
            TcpListener::bind(&listen.address).await.with_context(|| format!("cannot listen on {}", listen.address))?;
        Ok(Self { server, listener, scheme })
    }

    async fn serve(mut self, coordinator: Coordinator, worker: Option<Worker>, probes: Probes<'_>) -> Result<()> {
        let (mut signals, shutdown) = (Signals::listen()?, CancellationToken::new());
        let address = self.listener.local_addr()?;
        let is_ready = Arc::new(AtomicBool::new(true));
        let _probes = probes.serve(is_ready.clone(), Some(coordinator.clone())).await?;
        let router = self.server.add_routes(with_console(coordinator.routes(shutdown.clone()).await));
        let incoming = TcpIncoming::from(self.listener).with_nodelay(Some(true));
        let mut tasks = JoinSet::new();
        let stop = shutdown.clone();
        tasks.spawn(async move { router.serve_with_incoming_shutdown(incoming, stop.cancelled()).await });
        let (dispatcher, stop) = (coordinator.clone(), shutdown.clone());
        tasks.spawn(async move {
            dispatcher.run(stop).await;
            Ok(())
        });
        log::announce(&format!("Listening on {}://{address}", self.scheme));
        if self.scheme == "http" && !address.ip().is_loopback() {
            tracing::warn!("keys and data cross the network in the clear: see --tls-cert");
        }

        // The dispatcher outlasts the worker, so that it records the last calls.
        let outcome = tokio::select! {
            outcome = work(worker, &mut signals) => outcome,
            Some(ended) = tasks.join_next() => bail!("the coordinator stopped: {ended:?}"),
        };
        is_ready.store(false, Ordering::Relaxed);
        shutdown.cancel();
        let ending = async {
            tasks.join_all().await;
            coordinator.close().await;
        };
        tokio::time::timeout(API_GRACE, ending).await.ok();
        outcome
    }
}
