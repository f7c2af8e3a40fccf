//! The port for those who watch a server: Prometheus, the kubelet and an autoscaler. It takes no key, and so says
//! nothing of any space.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::{Context, Result};
use axum::{
    Router,
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
    routing::get,
};
use rowcall_coordinator::Coordinator;
use rowcall_telemetry::Exporters;
use tokio::{net::TcpListener, task::JoinSet};

/// Less than KEDA waits.
const STORE_PATIENCE: Duration = Duration::from_secs(2);

pub struct Probes<'a> {
    pub address: Option<String>,
    pub exporters: &'a Exporters,
}

impl Probes<'_> {
    /// Serves until what it gives is dropped.
    pub async fn serve(self, is_ready: Arc<AtomicBool>, coordinator: Option<Coordinator>) -> Result<JoinSet<()>> {
        let mut task = JoinSet::new();
        let Some(address) = self.address.filter(|address| !address.is_empty()) else { return Ok(task) };
        let listener = TcpListener::bind(&address).await.with_context(|| format!("cannot listen on {address}"))?;
        tracing::info!(address = %listener.local_addr()?, "serving metrics and probes");
        let exporters = self.exporters.clone();
        let metrics = async move || ([(CONTENT_TYPE, "text/plain; version=0.0.4")], exporters.scrape());
        let ready = async move || match is_ready.load(Ordering::Relaxed) {
            true => StatusCode::OK,
            false => StatusCode::SERVICE_UNAVAILABLE,
        };
        let mut router = Router::new()
            .route("/metrics", get(metrics))
            .route("/healthz", get(async || ()))
            .route("/readyz", get(ready));
        if let Some(coordinator) = coordinator {
            router = router.route("/demand", get(move || demand(coordinator)));
        }
        task.spawn(async { drop(axum::serve(listener, router).await) });
        Ok(task)
    }
}

/// An error must not read as no demand.
async fn demand(coordinator: Coordinator) -> Response {
    let Ok(Ok(fleet)) = tokio::time::timeout(STORE_PATIENCE, coordinator.fleet()).await else {
        return (StatusCode::SERVICE_UNAVAILABLE, "the store cannot be read").into_response();
    };
    let demand = serde_json::json!({"jobs": fleet.jobs_wanted, "workers": fleet.workers_wanted});
    ([(CONTENT_TYPE, "application/json")], demand.to_string()).into_response()
}
