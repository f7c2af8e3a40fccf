//! The API, the same whether it is in this process or on a server, with reconnection.

use std::{
    error::Error,
    fs,
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use rowcall_proto::{
    SPACE_METADATA,
    v1::{
        dataset_service_client::DatasetServiceClient, file_service_client::FileServiceClient,
        run_service_client::RunServiceClient, space_service_client::SpaceServiceClient,
        vector_store_service_client::VectorStoreServiceClient, workflow_service_client::WorkflowServiceClient,
    },
};
use rowcall_telemetry::{Span, TRACEPARENT};
use rowcall_worker::Transport;
use tonic::{
    Code, Response, Status,
    body::Body,
    service::Routes,
    transport::{Certificate, Channel, ClientTlsConfig},
};
use tower::ServiceExt;

use crate::{args::Global, files, show};

/// How long a server may be away before a command gives up: at the command's start, and once it is under way.
const FIRST_PATIENCE: Duration = Duration::from_secs(5);
const LONG_PATIENCE: Duration = Duration::from_secs(600);
const BETWEEN_TRIES: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub struct Client {
    transport: Transport,
    is_remote: bool,
    patience: Duration,
}

pub fn to_this_process(routes: Routes) -> Transport {
    Transport::new(ServiceExt::<http::Request<Body>>::map_err(routes.prepare(), |never| match never {}))
}

pub fn to_server(url: &str, tls_ca: Option<&Path>) -> Result<Transport> {
    ensure!(!url.contains('@'), "a server's URL has no user or password: the key goes in ROWCALL_TOKEN");
    let shown = url.to_owned();
    let url = if url.contains("://") { url.to_owned() } else { format!("http://{url}") };
    ensure!(
        url.starts_with("http://") || url.starts_with("https://"),
        "a server's URL starts with http:// or https://"
    );
    let mut endpoint = Channel::from_shared(url.clone())
        .with_context(|| format!("`{url}` is no URL"))?
        .connect_timeout(Duration::from_secs(3))
        .http2_keep_alive_interval(Duration::from_secs(10))
        .keep_alive_timeout(Duration::from_secs(10));
    if url.starts_with("https://") {
        let mut tls = ClientTlsConfig::new().with_native_roots();
        if let Some(path) = tls_ca {
            let pem = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
            tls = tls.ca_certificate(Certificate::from_pem(pem));
        }
        endpoint = endpoint.tls_config(tls)?;
    }
    Ok(Transport::new(endpoint.connect_lazy().map_err(move |error| {
        Status::unavailable(format!("cannot reach {shown}: {}", anyhow::Error::new(error).root_cause()))
    })))
}

impl Client {
    pub fn remote(url: &str, global: &Global) -> Result<Self> {
        let token = files::token().context("a server needs a key: set ROWCALL_TOKEN")?;
        Self::new(to_server(url, global.tls_ca.as_deref())?, Some(token), global)
    }

    pub fn embedded(routes: Routes, global: &Global) -> Result<Self> {
        Self::new(to_this_process(routes), None, global)
    }

    fn new(transport: Transport, token: Option<String>, global: &Global) -> Result<Self> {
        let mut headers = http::HeaderMap::new();
        if let Some(token) = &token {
            headers.insert("authorization", format!("Bearer {token}").parse().context("ROWCALL_TOKEN is no key")?);
        }
        if let Some(space) = &global.space {
            headers.insert(SPACE_METADATA, space.parse().context("--space is no name of a space")?);
        }
        if let Some(header) = Some(Span::current().header()).filter(|header| !header.is_empty()) {
            headers.insert(TRACEPARENT, header.parse()?);
        }
        let transport = Transport::new(transport.map_request(move |mut request: http::Request<Body>| {
            request.headers_mut().extend(headers.clone());
            request
        }));
        let is_remote = token.is_some();
        Ok(Self { transport, is_remote, patience: if is_remote { FIRST_PATIENCE } else { Duration::ZERO } })
    }

    pub fn is_remote(&self) -> bool {
        self.is_remote
    }

    /// For once the server has answered, and a restart is likelier than a wrong address.
    pub fn patient(&self) -> Self {
        Self { patience: if self.is_remote { LONG_PATIENCE } else { Duration::ZERO }, ..self.clone() }
    }

    pub fn datasets(&self) -> DatasetServiceClient<Transport> {
        DatasetServiceClient::new(self.transport.clone()).max_decoding_message_size(usize::MAX)
    }

    pub fn files(&self) -> FileServiceClient<Transport> {
        FileServiceClient::new(self.transport.clone())
    }

    pub fn runs(&self) -> RunServiceClient<Transport> {
        RunServiceClient::new(self.transport.clone()).max_decoding_message_size(usize::MAX)
    }

    pub fn spaces(&self) -> SpaceServiceClient<Transport> {
        SpaceServiceClient::new(self.transport.clone()).max_decoding_message_size(usize::MAX)
    }

    pub fn workflows(&self) -> WorkflowServiceClient<Transport> {
        WorkflowServiceClient::new(self.transport.clone())
    }

    pub fn vector_stores(&self) -> VectorStoreServiceClient<Transport> {
        VectorStoreServiceClient::new(self.transport.clone())
    }

    pub fn reconnection(&self) -> Reconnection {
        Reconnection { patience: self.patience, away_since: None }
    }

    /// Makes a call that is safe to repeat, until the server has answered it.
    pub async fn ask<T>(&self, mut call: impl AsyncFnMut() -> Result<Response<T>, Status>) -> Result<T> {
        let mut reconnection = self.reconnection();
        loop {
            match call().await {
                Ok(reply) => return Ok(reply.into_inner()),
                Err(status) => reconnection.wait(status.into()).await?,
            }
        }
    }
}

pub struct Reconnection {
    patience: Duration,
    away_since: Option<Instant>,
}

impl Reconnection {
    /// Waits before another try, or gives the error back if none is worth making.
    pub async fn wait(&mut self, error: anyhow::Error) -> Result<()> {
        // A status with a source was made here, from a broken connection.
        let passes = |status: &Status| {
            matches!(status.code(), Code::Unavailable | Code::ResourceExhausted) || status.source().is_some()
        };
        let is_first = self.away_since.is_none();
        let away = self.away_since.get_or_insert_with(Instant::now).elapsed();
        if !error.downcast_ref().is_some_and(passes) || away >= self.patience {
            return Err(error);
        }
        if is_first && self.patience > FIRST_PATIENCE {
            show::note(format!("Lost the server ({}). Trying again.", show::error(&error)));
        }
        tokio::time::sleep(BETWEEN_TRIES).await;
        Ok(())
    }

    pub fn succeeded(&mut self) {
        self.away_since = None;
    }
}
