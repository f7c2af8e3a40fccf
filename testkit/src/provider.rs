//! An OpenAI-compatible provider whose replies a test scripts, and which records every request.
//!
//! A request that breaks the contract or lacks the key is recorded and refused without asking the script.

mod connection;
mod reply;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use hyper::header::AUTHORIZATION;
use hyper::http::request::Parts;
use serde_json::Value;

use crate::chat;
use crate::listener::Listener;
pub use reply::{Gate, Reply};

/// One request that the provider received.
#[derive(Clone, Debug)]
pub struct Call {
    /// Its place among all calls, from 0.
    pub number: usize,
    /// The last user message.
    pub prompt: String,
    pub system: Option<String>,
    pub body: Value,
    /// The whole header, `Bearer ` included.
    pub authorization: Option<String>,
    /// How many earlier calls had the same prompt.
    pub attempt: usize,
    pub at: Instant,
}

pub struct Provider {
    listener: Listener,
    state: Arc<State>,
}

impl Provider {
    /// `script` runs on the provider's only thread and must not block: use `Reply::after` and `Reply::when`.
    pub fn start(script: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Self {
        let state = Arc::new(State { script: Box::new(script), record: Mutex::default() });
        let shared = state.clone();
        Self { listener: Listener::start(move |stream| connection::serve(stream, shared.clone())), state }
    }

    /// Answers `echo: ` and the prompt.
    pub fn echo() -> Self {
        Self::start(Reply::echo)
    }

    /// Answers 401 to any call without this bearer key.
    #[must_use]
    pub fn require_key(self, key: &str) -> Self {
        self.state.record().required_authorization = Some(format!("Bearer {key}"));
        self
    }

    /// The base URL, ending in `/v1`.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/v1", self.port())
    }

    pub fn port(&self) -> u16 {
        self.listener.port
    }

    pub fn calls(&self) -> Vec<Call> {
        self.state.record().calls.clone()
    }

    pub fn count(&self) -> usize {
        self.state.record().calls.len()
    }

    /// Calls whose reply is not complete and whose client is still connected.
    pub fn in_flight(&self) -> usize {
        self.state.record().in_flight
    }

    pub fn peak_in_flight(&self) -> usize {
        self.state.record().peak_in_flight
    }

    /// Replies with status 200 whose last byte the socket has taken.
    pub fn answered(&self) -> usize {
        self.state.record().answered
    }
}

struct State {
    script: Box<dyn Fn(&Call) -> Reply + Send + Sync>,
    record: Mutex<Record>,
}

#[derive(Default)]
struct Record {
    required_authorization: Option<String>,
    calls: Vec<Call>,
    attempts: HashMap<String, usize>,
    in_flight: usize,
    peak_in_flight: usize,
    answered: usize,
}

impl State {
    fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().expect("no script runs under this lock")
    }

    fn receive(self: &Arc<Self>, request: &Parts, body: Value) -> (Call, InFlight) {
        let prompt = chat::last_message(&body, &["user"]).unwrap_or_default();
        let system = chat::last_message(&body, &["system", "developer"]);
        let authorization = request.headers.get(AUTHORIZATION).map(|v| String::from_utf8_lossy(v.as_bytes()).into());
        let mut record = self.record();
        let attempts = record.attempts.entry(prompt.clone()).or_default();
        let attempt = std::mem::replace(attempts, *attempts + 1);
        let call =
            Call { number: record.calls.len(), prompt, system, body, authorization, attempt, at: Instant::now() };
        record.calls.push(call.clone());
        record.in_flight += 1;
        record.peak_in_flight = record.peak_in_flight.max(record.in_flight);
        (call, InFlight(self.clone()))
    }

    fn decide(&self, request: &Parts, call: &Call) -> Reply {
        let required = self.record().required_authorization.clone();
        if required.is_some() && required != call.authorization {
            return Reply::error(401, "invalid_api_key", "The API key is missing or wrong.");
        }
        match chat::check(request, &call.body) {
            Ok(()) => (self.script)(call),
            Err(refusal) => Reply::raw(refusal.status, refusal.body()),
        }
    }
}

/// Counts a call as in flight until it is dropped.
struct InFlight(Arc<State>);

impl Drop for InFlight {
    fn drop(&mut self) {
        self.0.record().in_flight -= 1;
    }
}
