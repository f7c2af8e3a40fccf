//! The gRPC API. Every call of a user passes `gate` first, which gives the one space that it may touch.

mod canvas;
mod children;
mod custom_tools;
mod datasets;
mod download;
mod error;
mod estimate;
mod export;
mod files;
mod flow_plan;
mod follow;
mod gate;
mod idempotency;
mod node_tasks;
mod proposal;
mod publishing;
mod rows;
mod runs;
mod spaces;
mod steer;
mod submit;
mod table_file;
mod tools;
mod upload;
mod vector_stores;
mod work;
mod workflows;

use std::{pin::Pin, sync::Arc};

use futures::{Stream, StreamExt};
use rowcall_core::{Invalid, limits};
use rowcall_proto::{
    internal::work_service_server::WorkServiceServer,
    v1::{
        dataset_service_server::DatasetServiceServer, file_service_server::FileServiceServer,
        run_service_server::RunServiceServer, space_service_server::SpaceServiceServer,
        vector_store_service_server::VectorStoreServiceServer, workflow_service_server::WorkflowServiceServer,
    },
};
use tokio::{runtime::Handle, sync::Semaphore};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tonic::{Response, Status, service::Routes};

use self::{
    error::{Error, Result},
    gate::{Caller, Rates},
};
use crate::Shared;

/// A streamed message is sent once it is this large.
const MESSAGE_BYTES: usize = 512 << 10;
/// Estimates and searches for earlier answers that run at once. Each has sorting buffers of its own.
const THREADS: usize = 8;

type Reply<T> = std::result::Result<Response<T>, Status>;
type Messages<T> = Pin<Box<dyn Stream<Item = std::result::Result<T, Status>> + Send>>;

#[derive(Clone)]
struct Api {
    shared: Arc<Shared>,
    rates: Arc<Rates>,
    shutdown: CancellationToken,
    /// Work that has to end properly even if its caller has gone or stalls.
    errands: TaskTracker,
    threads: Arc<Semaphore>,
}

pub fn work_routes(shared: Arc<Shared>) -> Routes {
    observed(Api::new(shared, CancellationToken::new()).work_routes())
}

fn observed(routes: Routes) -> Routes {
    routes.into_axum_router().layer(axum::middleware::from_fn(rowcall_telemetry::observe_api_call)).into()
}

pub async fn routes(shared: Arc<Shared>, shutdown: CancellationToken) -> Routes {
    let api = Api::new(shared, shutdown);
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(rowcall_proto::DESCRIPTOR)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let (health, health_service) = tonic_health::server::health_reporter();
    health.set_serving::<DatasetServiceServer<Api>>().await;
    health.set_serving::<FileServiceServer<Api>>().await;
    health.set_serving::<WorkflowServiceServer<Api>>().await;
    health.set_serving::<VectorStoreServiceServer<Api>>().await;
    health.set_serving::<RunServiceServer<Api>>().await;
    health.set_serving::<SpaceServiceServer<Api>>().await;
    let routes = api
        .work_routes()
        .add_service(DatasetServiceServer::new(api.clone()).max_decoding_message_size(limits::MESSAGE_BYTES))
        .add_service(FileServiceServer::new(api.clone()).max_decoding_message_size(limits::MESSAGE_BYTES))
        .add_service(WorkflowServiceServer::new(api.clone()))
        .add_service(VectorStoreServiceServer::new(api.clone()))
        .add_service(RunServiceServer::new(api.clone()))
        .add_service(SpaceServiceServer::new(api))
        .add_service(health_service)
        .add_service(reflection().build_v1().expect("the descriptors are compiled in"))
        .add_service(reflection().build_v1alpha().expect("the descriptors are compiled in"));
    observed(routes)
}

impl Api {
    fn new(shared: Arc<Shared>, shutdown: CancellationToken) -> Self {
        Self {
            shared,
            rates: Arc::default(),
            shutdown,
            errands: TaskTracker::new(),
            threads: Semaphore::new(THREADS).into(),
        }
    }

    fn work_routes(&self) -> Routes {
        Routes::new(WorkServiceServer::new(self.clone()).max_decoding_message_size(limits::MESSAGE_BYTES))
    }

    /// For work that keeps a thread busy for seconds.
    async fn on_own_thread<T: Send + 'static>(
        &self,
        work: impl AsyncFnOnce(Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (api, runtime) = (self.clone(), Handle::current());
        let permit = self.threads.clone().acquire_owned().await;
        let thread = self.errands.spawn_blocking(move || {
            let _permit = permit;
            runtime.block_on(work(api))
        });
        thread.await.map_err(|_| Error::ShuttingDown)?
    }

    /// Sends `messages` for as long as the server is up and the caller's key stays good.
    fn stream<T: Send + 'static>(
        &self,
        caller: Caller,
        messages: impl Stream<Item = Result<T>> + Send + 'static,
    ) -> Reply<Messages<T>> {
        let api = self.clone();
        let guarded = async_stream::try_stream! {
            let mut messages = std::pin::pin!(messages);
            let mut end = std::pin::pin!(api.turned_away(&caller));
            while let Some(message) = tokio::select! { biased; error = &mut end => Some(Err(error)), next = messages.next() => next } {
                yield message?;
            }
        };
        Ok(Response::new(Box::pin(guarded.map(|message: Result<T>| message.map_err(Status::from)))))
    }
}

/// A page of a list that is ordered by falling serial.
struct Page {
    before: i64,
    size: i64,
}

impl Page {
    fn new(size: i32, token: &str) -> Result<Self> {
        let before = if token.is_empty() { Ok(i64::MAX) } else { token.parse() };
        let before = before.map_err(|_| Invalid::new("page_token", "page_token is not one that a list gave"))?;
        Ok(Self { before, size: Self::size(size) })
    }

    fn size(asked: i32) -> i64 {
        if asked > 0 { asked.min(1_000).into() } else { 100 }
    }

    fn next_token<T>(&self, listed: &[T], serial: fn(&T) -> i64) -> String {
        listed
            .last()
            .filter(|_| listed.len() as i64 == self.size)
            .map(|last| serial(last).to_string())
            .unwrap_or_default()
    }
}
