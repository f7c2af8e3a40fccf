//! One run of a server's command, or one session at its URL. Once it is gone it stays gone.
//!
//! It declares no capabilities. A server that asks anyway gets rmcp's answers: a pong, no roots, and an error for
//! sampling and elicitation.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ClientCapabilities, ClientConfig, ClientRequest, ErrorCode, ErrorData,
    Implementation, PaginatedRequestParams, PingRequest, ProtocolVersion,
};
use rmcp::service::{ClientCacheConfig, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{Peer, RoleClient, ServiceError};
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};

use crate::child::Child;
use crate::fault::{self, Failure};
use crate::{Fault, MOST_MESSAGE_BYTES, Output, Tool, Transport, http};

/// npx and uvx may first have to download the server.
const START_TIMEOUT: Duration = Duration::from_secs(60);
/// rmcp's own, after which it gives `server/discover` up for the handshake.
const PROBE_TIMEOUT: Duration = Duration::from_secs(10);
const LIST_TIMEOUT: Duration = Duration::from_secs(30);
const PING_TIMEOUT: Duration = Duration::from_secs(5);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);
const MOST_TOOLS: usize = 2_000;
const MOST_PAGES: usize = 200;

pub(crate) struct Connection {
    peer: Peer<RoleClient>,
    service: Mutex<RunningService<RoleClient, ClientConfig>>,
    child: Option<Child>,
    gone: AtomicBool,
}

impl Connection {
    pub async fn open(transport: &Transport) -> Result<Self, Fault> {
        let connection = Self::open_in_its_era(transport).await?;
        connection.peer.set_response_cache_config(ClientCacheConfig::disabled()).await;
        let has_handshake = connection.peer.peer_info().is_some_and(|info| info.protocol_version.has_initialize());
        if connection.child.is_none() && !has_handshake {
            // rmcp learns from the list which of a tool's arguments must also be sent as headers.
            connection.tools().await.map_err(|failure| fault::before_any_call(failure.into()))?;
        }
        Ok(connection)
    }

    async fn open_in_its_era(transport: &Transport) -> Result<Self, Fault> {
        let (began, latest) = (Instant::now(), || vec![ProtocolVersion::LATEST]);
        let either = ClientLifecycleMode::Auto { preferred_versions: latest(), legacy_version: None };
        let first = match Self::open_by(transport, either).await? {
            Err(fault) if !matches!(fault, Fault::Throttled { .. }) => fault,
            opened => return opened,
        };
        // A server that starts slowly finds both openings waiting, takes the first, and refuses the handshake.
        if began.elapsed() >= PROBE_TIMEOUT {
            let no_handshake = ClientLifecycleMode::Discover { preferred_versions: latest() };
            if let Ok(connection) = Self::open_by(transport, no_handshake).await? {
                return Ok(connection);
            }
        }
        // Some older servers exit, or answer 500, when the first request is not `initialize`.
        let opened = Self::open_by(transport, ClientLifecycleMode::Initialize).await?;
        opened.map_err(|last| if matches!(first, Fault::Retry(_)) { first } else { last })
    }

    /// The inner error is one that another `mode` might avoid.
    async fn open_by(transport: &Transport, mode: ClientLifecycleMode) -> Result<Result<Self, Fault>, Fault> {
        let client = Implementation::new("rowcall", env!("CARGO_PKG_VERSION"));
        let mut client = ClientConfig::new(ClientCapabilities::default(), client);
        client.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        let (opened, child) = match transport {
            Transport::Command { command, env, folder } => {
                let (child, stdout, stdin) = Child::start(command, env, folder)
                    .map_err(|error| Fault::Blocked(format!("the command cannot be started: {error}")))?;
                let pipes = AsyncRwTransport::new(stdout, stdin).with_max_line_length(MOST_MESSAGE_BYTES);
                (timeout(START_TIMEOUT, client.serve_with_lifecycle(pipes, mode)).await, Some(child))
            }
            Transport::Url { url, headers } => {
                let http = http::transport(url, headers).map_err(Fault::Blocked)?;
                (timeout(START_TIMEOUT, client.serve_with_lifecycle(http, mode)).await, None)
            }
        };
        let (fault, is_silent) = match opened {
            Ok(Ok(service)) => {
                let peer = service.peer().clone();
                return Ok(Ok(Self { peer, service: Mutex::new(service), child, gone: AtomicBool::new(false) }));
            }
            Ok(Err(error)) => (fault::of_connecting(&error), false),
            Err(_) => (Fault::Retry(format!("no answer in {START_TIMEOUT:?}")), true),
        };
        let fault = match child {
            Some(child) => Fault::Blocked(format!(
                "the command did not start: {}{}",
                fault.into_reason(),
                child.last_words().await
            )),
            None => fault,
        };
        if is_silent { Err(fault) } else { Ok(Err(fault)) }
    }

    pub fn is_gone(&self) -> bool {
        self.gone.load(Ordering::Relaxed) || self.peer.is_transport_closed()
    }

    pub async fn tools(&self) -> Result<Vec<Tool>, Failure> {
        let late = || Fault::Retry(format!("no list of tools in {LIST_TIMEOUT:?}")).into();
        timeout(LIST_TIMEOUT, self.all_pages()).await.unwrap_or_else(|_| Err(late()))
    }

    async fn all_pages(&self) -> Result<Vec<Tool>, Failure> {
        let (mut tools, mut cursor) = (Vec::new(), None);
        for _ in 0..MOST_PAGES {
            let asked = PaginatedRequestParams::default().with_cursor(cursor);
            let page = self.request(self.peer.list_tools(Some(asked))).await?;
            tools.extend(page.tools.into_iter().map(|tool| Tool {
                name: tool.name.into(),
                description: tool.description.unwrap_or_default().into(),
                parameters: Value::Object((*tool.input_schema).clone()),
            }));
            cursor = page.next_cursor;
            if tools.len() > MOST_TOOLS {
                break;
            } else if cursor.is_none() {
                return Ok(tools);
            }
        }
        Err(Fault::Blocked(format!("it lists more than {MOST_TOOLS} tools or {MOST_PAGES} pages of them")).into())
    }

    pub async fn call(&self, call: CallToolRequestParams) -> Result<Output, Failure> {
        let fault = match self.request(self.peer.call_tool_once(call)).await? {
            CallToolResponse::Complete(result) if result.is_error == Some(true) => Fault::Tell(Output::error(result)),
            CallToolResponse::Complete(result) => return Ok(Output::of(result)),
            CallToolResponse::InputRequired(_) => {
                Fault::Tell("The tool did not finish: it asks for further input, which nobody here can give.".into())
            }
            _ => Fault::Unsure("it started a task instead of answering".into()),
        };
        Err(fault.into())
    }

    async fn request<T>(&self, request: impl Future<Output = Result<T, ServiceError>>) -> Result<T, Failure> {
        if self.is_gone() {
            return Err(Failure::Gone("the connection has ended".into()));
        }
        let error = match request.await {
            Ok(answer) => return Ok(answer),
            Err(error) => error,
        };
        let failure = match &error {
            ServiceError::McpError(error) if self.refuses_everything(error).await => {
                Failure::Gone(error.message.to_string())
            }
            error => fault::of_request(error),
        };
        match (failure, &self.child) {
            (failure @ Failure::Gone(_), _) => {
                self.gone.store(true, Ordering::Relaxed);
                Err(failure)
            }
            (Failure::Fault(fault), Some(child)) if matches!(error, ServiceError::TransportClosed) => {
                self.gone.store(true, Ordering::Relaxed);
                let last_words = child.last_words().await;
                Err(fault.reword(|reason| format!("{reason}{last_words}")).into())
            }
            (failure, _) => Err(failure),
        }
    }

    /// Many servers refuse a session that they have lost with a 400 and a JSON-RPC error, and rmcp drops the status.
    /// If a ping gets the very same error, it did not come from the tool.
    async fn refuses_everything(&self, error: &ErrorData) -> bool {
        let of_the_call = [ErrorCode::INVALID_PARAMS, ErrorCode::INTERNAL_ERROR, ErrorCode::METHOD_NOT_FOUND];
        if self.child.is_some() || of_the_call.contains(&error.code) {
            return false;
        }
        let ping = self.peer.send_request(ClientRequest::PingRequest(PingRequest::default()));
        matches!(timeout(PING_TIMEOUT, ping).await, Ok(Err(ServiceError::McpError(again))) if again == *error)
    }

    pub async fn close(&self) {
        self.gone.store(true, Ordering::Relaxed);
        self.service.lock().await.close_with_timeout(CLOSE_TIMEOUT).await.ok();
        if let Some(child) = &self.child {
            child.stop().await;
        }
    }
}
