//! A model provider whose replies a test scripts, and which records every request.
//!
//! The request's path chooses the wire, and the same script serves them all. A request that breaks the service's
//! rules, lacks the key or passes a limit is recorded and refused without asking the script.

mod call;
mod connection;
mod reply;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use hyper::http::request::Parts;
use serde_json::Value;

use crate::listener::Listener;
use crate::wire::{Conversation, Refusal};
use crate::{Counters, Headers, Limiter, Limits, Permit, Service};
pub use call::Call;
pub use reply::{Gate, Reply};

pub struct Provider {
    listener: Listener,
    state: Arc<State>,
}

impl Provider {
    /// `script` runs on the provider's only thread and must not block: use `Reply::after` and `Reply::when`.
    pub fn start(script: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Self {
        Self::like(Service::Generic, script)
    }

    /// Has the paths, the rules and the errors of `service`, and cuts an answer off at the request's output limit.
    pub fn like(service: Service, script: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Self {
        let script = Box::new(script);
        let state = Arc::new(State { service, script, limiter: Limiter::default(), record: Mutex::default() });
        let shared = state.clone();
        Self { listener: Listener::start(move |stream| connection::serve(stream, shared.clone())), state }
    }

    /// Answers `echo: ` and the prompt.
    pub fn echo() -> Self {
        Self::start(Reply::echo)
    }

    /// Answers 401 to any call without this key in a header that the service reads. Ollama reads none.
    #[must_use]
    pub fn require_key(self, key: &str) -> Self {
        self.state.record().required_key = Some(key.to_owned());
        self
    }

    /// Replaces the limits, at any time.
    pub fn limit(&self, limits: Limits) {
        self.state.limiter.set(limits);
    }

    /// What the limits accepted and refused. Calls that broke the service's rules are in neither count.
    pub fn counters(&self) -> Counters {
        self.state.limiter.counters()
    }

    /// The base URL, with the service's own path: `/v1` for most.
    pub fn url(&self) -> String {
        self.origin() + self.state.service.base_path()
    }

    /// The URL without a path.
    pub fn origin(&self) -> String {
        format!("http://127.0.0.1:{}", self.port())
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

    /// Answers, and raw replies with status 200, whose last byte the socket has taken.
    pub fn answered(&self) -> usize {
        self.state.record().answered
    }
}

struct State {
    service: Service,
    script: Box<dyn Fn(&Call) -> Reply + Send + Sync>,
    limiter: Limiter,
    record: Mutex<Record>,
}

#[derive(Default)]
struct Record {
    required_key: Option<String>,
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

    fn receive(self: &Arc<Self>, request: &Parts, body: Value) -> Arrival {
        let (service, wire) = (self.service, self.service.wire(request));
        let conversation = Conversation::read(wire, &body);
        let checked = (service.check_route(request, wire))
            .and_then(|()| service.check_key(request, wire, self.record().required_key.as_deref()))
            .and_then(|()| service.check_body(request, wire, &body, &conversation));
        let mut call = Call::new(service, request, body, conversation);
        // Held from before the decision, so that a test that has seen a counter move also finds the call.
        let mut record = self.record();
        let (decision, headers) = match checked {
            Ok(()) => self.limiter.admit(wire, call.tokens),
            Err(refusal) => (Err(refusal), Headers::new()),
        };
        call.refused = decision.as_ref().err().map(|refusal| refusal.message.clone());
        call.number = record.calls.len();
        let attempts = record.attempts.entry(call.prompt.clone()).or_default();
        call.attempt = std::mem::replace(attempts, *attempts + 1);
        record.calls.push(call.clone());
        record.in_flight += 1;
        record.peak_in_flight = record.peak_in_flight.max(record.in_flight);
        Arrival { call, in_flight: InFlight(self.clone()), decision, headers }
    }
}

struct Arrival {
    call: Call,
    in_flight: InFlight,
    decision: Result<Permit, Refusal>,
    headers: Headers,
}

/// Counts a call as in flight until it is dropped.
struct InFlight(Arc<State>);

impl Drop for InFlight {
    fn drop(&mut self) {
        self.0.record().in_flight -= 1;
    }
}
