//! The worker's way to a coordinator, for a run's datasets and files.

use std::io::Write;

use rowcall_proto::{
    internal::{
        Pass, PerformRequest, PerformResponse, ReadDatasetRequest, ReadFileRequest, WriteFileRequest,
        work_service_client::WorkServiceClient,
    },
    v1::{Row, SavedFile},
};
use rowcall_telemetry::{Span, TRACEPARENT};
use tokio::runtime::Handle;
use tonic::{Status, body::Body};
use tower::util::BoxCloneSyncService;

/// To a server, or to a coordinator in this process.
pub type Transport = BoxCloneSyncService<http::Request<Body>, http::Response<Body>, Status>;

#[derive(Clone)]
pub struct Link {
    client: WorkServiceClient<Transport>,
    runtime: Handle,
}

fn cause(status: Status) -> String {
    status.message().to_owned()
}

impl Link {
    pub fn new(transport: Transport) -> Self {
        Self {
            client: WorkServiceClient::new(transport).max_decoding_message_size(usize::MAX),
            runtime: Handle::current(),
        }
    }

    /// Blocks its thread.
    pub(crate) fn rows(
        &self,
        pass: Pass,
        dataset: i64,
        mut visit: impl FnMut(Row) -> Result<(), String>,
    ) -> Result<(), String> {
        let request = ReadDatasetRequest { pass: Some(pass), dataset };
        let mut messages =
            self.runtime.block_on(self.client.clone().read_dataset(request)).map_err(cause)?.into_inner();
        while let Some(message) = self.runtime.block_on(messages.message()).map_err(cause)? {
            message.rows.into_iter().try_for_each(&mut visit)?;
        }
        Ok(())
    }

    /// Blocks its thread.
    pub(crate) fn file(&self, pass: Pass, dataset: i64, sha256: &str, to: &mut dyn Write) -> Result<(), String> {
        let request = ReadFileRequest { pass: Some(pass), dataset, sha256: sha256.to_owned() };
        let mut messages = self.runtime.block_on(self.client.clone().read_file(request)).map_err(cause)?.into_inner();
        while let Some(message) = self.runtime.block_on(messages.message()).map_err(cause)? {
            to.write_all(&message.data).map_err(|error| format!("a temporary file cannot be written: {error}"))?;
        }
        Ok(())
    }

    pub(crate) async fn perform(&self, request: PerformRequest) -> Result<PerformResponse, String> {
        // A run that this call starts is traced if its row is.
        let (mut request, header) = (tonic::Request::new(request), Span::current().header());
        if let Some(value) = header.parse().ok().filter(|_| !header.is_empty()) {
            request.metadata_mut().insert(TRACEPARENT, value);
        }
        Ok(self.client.clone().perform(request).await.map_err(cause)?.into_inner())
    }

    pub(crate) async fn save(&self, request: WriteFileRequest) -> Result<SavedFile, String> {
        Ok(self.client.clone().write_file(request).await.map_err(cause)?.into_inner())
    }
}
