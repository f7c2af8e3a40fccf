//! What every stand-in is: a server that records each request, and that a test can limit or make fail.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;

use super::{Request, Response};
use crate::listener::Listener;

pub struct Server {
    listener: Listener,
    state: Arc<Mutex<State>>,
}

type Handler = dyn Fn(&Request, &mut Meter) -> Response + Send + Sync;

#[derive(Default)]
struct State {
    requests: Vec<Request>,
    scripted: VecDeque<Response>,
    meter: Meter,
}

impl Server {
    /// Answers every request by `script`, which runs on the server's only thread and must not block.
    pub fn start(script: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        Self::metered(move |request, meter| {
            meter.admit().map_or_else(|_| Response::text(429, "too many"), |()| script(request))
        })
    }

    pub(super) fn metered(handler: impl Fn(&Request, &mut Meter) -> Response + Send + Sync + 'static) -> Self {
        let (state, handler) = (Arc::<Mutex<State>>::default(), Arc::new(handler) as Arc<Handler>);
        let shared = state.clone();
        let listener = Listener::start(move |stream| {
            let (state, handler) = (shared.clone(), handler.clone());
            let service = service_fn(move |request| respond(request, state.clone(), handler.clone()));
            async move {
                // Clients that die and replies that hang up both end here as errors.
                let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
            }
        });
        Self { listener, state }
    }

    /// Without a path.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port())
    }

    pub fn port(&self) -> u16 {
        self.listener.port
    }

    /// Refused ones too.
    pub fn requests(&self) -> Vec<Request> {
        lock(&self.state).requests.clone()
    }

    pub fn count(&self) -> usize {
        lock(&self.state).requests.len()
    }

    /// The next request gets this, and is not carried out. Several are used in their order.
    pub fn reply_once(&self, response: Response) {
        lock(&self.state).scripted.push_back(response);
    }

    /// Accepts no more than this in any second.
    pub fn per_second(&self, requests: usize) {
        lock(&self.state).meter.per_second = Some(requests);
    }

    /// Accepts this many more requests, and then says that the quota is spent.
    pub fn quota(&self, requests: usize) {
        lock(&self.state).meter.quota = Some(requests);
    }

    /// Requests refused by `per_second`.
    pub fn throttled(&self) -> usize {
        lock(&self.state).meter.throttled
    }
}

pub(super) fn lock<T>(state: &Mutex<T>) -> MutexGuard<'_, T> {
    state.lock().expect("a stand-in's script panicked")
}

async fn respond(
    request: hyper::Request<Incoming>,
    state: Arc<Mutex<State>>,
    handler: Arc<Handler>,
) -> io::Result<hyper::Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let request = Request::new(head, body.collect().await.map_err(io::Error::other)?.to_bytes().into());
    let response = {
        let mut state = lock(&state);
        let response = state.scripted.pop_front().unwrap_or_else(|| handler(&request, &mut state.meter));
        state.requests.push(request);
        response
    };
    response.deliver().await
}

#[derive(Default)]
pub(super) struct Meter {
    per_second: Option<usize>,
    quota: Option<usize>,
    last_second: VecDeque<Instant>,
    throttled: usize,
}

pub(super) enum Over {
    Rate,
    Quota,
}

impl Meter {
    pub(super) fn admit(&mut self) -> Result<(), Over> {
        self.last_second.retain(|accepted| accepted.elapsed() < Duration::from_secs(1));
        if self.quota == Some(0) {
            return Err(Over::Quota);
        }
        if self.per_second.is_some_and(|limit| self.last_second.len() >= limit) {
            self.throttled += 1;
            return Err(Over::Rate);
        }
        self.last_second.push_back(Instant::now());
        self.quota = self.quota.map(|left| left - 1);
        Ok(())
    }
}
