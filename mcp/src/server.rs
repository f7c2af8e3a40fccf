//! The connection that all callers share, and when it is made again.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use rmcp::model::CallToolRequestParams;
use serde_json::{Map, Value};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{Instant, sleep_until};

use crate::connection::Connection;
use crate::fault::Failure;
use crate::{Fault, Output, Transport};

/// From one attempt to connect to the next.
const PAUSE: Duration = Duration::from_secs(1);
const MOST_REASON_BYTES: usize = 2_500;

#[derive(Clone, Debug, PartialEq)]
pub struct Tool {
    pub name: String,
    pub description: String,
    /// A JSON Schema.
    pub parameters: Value,
}

pub struct Server {
    name: String,
    transport: Transport,
    latest: Mutex<Option<Attempt>>,
}

type Opened = Result<Arc<Connection>, Fault>;

/// It runs as a task, so that a slow start goes on when the callers that wait for it give up.
struct Attempt {
    at: Instant,
    task: AbortHandle,
    opened: Shared<BoxFuture<'static, Opened>>,
}

impl Server {
    /// Connects at first use.
    pub fn new(name: &str, transport: Transport) -> Self {
        Self { name: name.to_owned(), transport, latest: Mutex::default() }
    }

    /// Connects now. A caller that does this first knows that a deadline which passes here has left nothing unsure.
    pub async fn connect(&self) -> Result<(), Fault> {
        self.connection().await.map(drop).map_err(|fault| self.named(&fault))
    }

    pub async fn tools(&self) -> Result<Vec<Tool>, String> {
        let listed = self.on_connection(|connection| async move { connection.tools().await }).await;
        listed.map_err(|fault| self.named(&fault).into_reason())
    }

    /// Has no deadline. Dropping the future cancels the request, which the server may have carried out by then.
    pub async fn call(&self, tool: &str, arguments: Map<String, Value>) -> Result<Output, Fault> {
        let call = &CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        let called = self.on_connection(|connection| async move { connection.call(call.clone()).await }).await;
        called.map_err(|fault| match fault {
            Fault::Tell(words) => Fault::Tell(self.transport.redact(&words)),
            fault => self.named(&fault),
        })
    }

    /// Ends the session, or the command and its children. A later use connects again.
    pub async fn close(&self) {
        let Some(attempt) = self.latest().take() else { return };
        attempt.task.abort();
        if let Ok(connection) = attempt.opened.await {
            connection.close().await;
        }
    }

    async fn on_connection<T, F>(&self, request: impl Fn(Arc<Connection>) -> F) -> Result<T, Fault>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        match request(self.connection().await?).await {
            Err(Failure::Gone(_)) => Ok(request(self.connection().await?).await?),
            ended => Ok(ended?),
        }
    }

    fn connection(&self) -> impl Future<Output = Opened> + use<> {
        let mut latest = self.latest();
        match &*latest {
            Some(attempt) if !attempt.is_spent() => attempt.opened.clone(),
            spent => {
                let now = Instant::now();
                let at = spent.as_ref().map_or(now, |attempt| now.max(attempt.at + PAUSE));
                latest.insert(Attempt::start(self.transport.clone(), at)).opened.clone()
            }
        }
    }

    fn latest(&self) -> MutexGuard<'_, Option<Attempt>> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn named(&self, fault: &Fault) -> Fault {
        fault.clone().reword(|reason| {
            let reason = self.transport.redact(reason);
            format!("the MCP server {}: {}", self.name, &reason[..reason.floor_char_boundary(MOST_REASON_BYTES)])
        })
    }
}

impl Attempt {
    fn start(transport: Transport, at: Instant) -> Self {
        let mut owner = JoinSet::new();
        let task = owner.spawn(async move {
            sleep_until(at).await;
            Connection::open(&transport).await.map(Arc::new)
        });
        let opened = async move {
            let ended = owner.join_next().await.and_then(Result::ok);
            ended.unwrap_or_else(|| Err(Fault::Retry("it was closed while it started".into())))
        };
        Self { at, task, opened: opened.boxed().shared() }
    }

    fn is_spent(&self) -> bool {
        match self.opened.clone().now_or_never() {
            None => false,
            Some(Ok(connection)) => connection.is_gone(),
            Some(Err(_)) => true,
        }
    }
}
