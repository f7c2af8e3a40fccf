//! A provider's limits, shared by the tests' `Provider` and the benchmark's stand-in.
//!
//! A call is accepted or refused when it arrives. A refused call takes nothing from any limit.

mod bucket;
mod headers;
mod limits;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use tokio::sync::oneshot;

use crate::wire::{Refusal, Wire};
use bucket::Bucket;
pub use headers::Headers;
pub use limits::{Limits, Rate};

/// Nothing says when a call in flight will end.
const RETRY_WHEN_BUSY: Duration = Duration::from_secs(1);

/// Counts since the start, over all changes of limits.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counters {
    pub accepted: u64,
    pub refused: u64,
    pub tokens_accepted: u64,
    /// Of accepted calls, those that wait for a slot included.
    pub peak_in_flight: usize,
}

/// Its clones are the same limiter.
#[derive(Clone, Default)]
pub struct Limiter(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    limits: Limits,
    requests: Option<Bucket>,
    tokens: Option<Bucket>,
    running: usize,
    /// By order of arrival. Dropping a sender starts its call.
    waiting: BTreeMap<u64, oneshot::Sender<()>>,
    counters: Counters,
}

impl Limiter {
    /// Calls that were accepted go on, whatever the new limits are.
    pub fn set(&self, limits: Limits) {
        assert!((0.0..=1.0).contains(&limits.jitter), "jitter is a fraction from 0 to 1");
        let (mut state, now) = (self.state(), Instant::now());
        state.requests = limits.requests.map(|rate| Bucket::new(rate, limits.burst, state.requests.take(), now));
        state.tokens = limits.tokens.map(|rate| Bucket::new(rate, limits.burst, state.tokens.take(), now));
        state.limits = limits;
        state.fill_slots();
    }

    pub fn counters(&self) -> Counters {
        self.state().counters
    }

    /// Decides on a call of this many tokens. The headers belong on its reply either way.
    pub fn admit(&self, wire: Wire, tokens: u64) -> (Result<Permit, Refusal>, Headers) {
        let (mut state, now) = (self.state(), Instant::now());
        let mut headers = Headers::new();
        let decision = match state.objection(tokens, now) {
            Some((message, wait)) => {
                state.counters.refused += 1;
                if let Some(wait) = wait.filter(|_| state.limits.retry_after) {
                    headers = headers::retry_after(wire, wait);
                }
                Err(Refusal::new(429, "rate_limit_exceeded", &message))
            }
            None => {
                let (number, turn) = state.accept(tokens, now);
                Ok(Permit { limiter: self.clone(), number, turn, jitter: state.limits.jitter })
            }
        };
        for (what, bucket) in [("requests", &state.requests), ("tokens", &state.tokens)] {
            if let Some(bucket) = bucket.as_ref().filter(|_| state.limits.announce) {
                headers.extend(headers::announce(wire, what, bucket, now));
            }
        }
        (decision, headers)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("nothing panics under this lock")
    }
}

impl State {
    fn in_flight(&self) -> usize {
        self.running + self.waiting.len()
    }

    /// Why a call cannot pass now, and how long it should wait if waiting helps. Only "too large" gives a figure
    /// away, so that a client has to find an unannounced limit by itself.
    fn objection(&self, tokens: u64, now: Instant) -> Option<(String, Option<Duration>)> {
        if let Some(limit) = self.tokens.as_ref().map(|bucket| bucket.per_minute).filter(|&limit| tokens > limit) {
            return Some((
                format!("Request too large on tokens per min (TPM): Limit {limit}, Requested {tokens}."),
                None,
            ));
        }
        let wait_for = |bucket: &Option<Bucket>, amount| bucket.as_ref().map(|bucket| bucket.wait_for(amount, now));
        let is_busy = self.limits.in_flight.is_some_and(|most| self.in_flight() >= most);
        let waits = [
            (wait_for(&self.requests, 1), "requests per min (RPM)"),
            (wait_for(&self.tokens, tokens), "tokens per min (TPM)"),
            (is_busy.then_some(RETRY_WHEN_BUSY), "concurrent requests"),
        ];
        let (wait, what) = waits.into_iter().max().filter(|(wait, _)| *wait > Some(Duration::ZERO))?;
        Some((format!("Rate limit reached on {what}."), wait))
    }

    fn accept(&mut self, tokens: u64, now: Instant) -> (u64, oneshot::Receiver<()>) {
        for (bucket, amount) in [(&mut self.requests, 1), (&mut self.tokens, tokens)] {
            if let Some(bucket) = bucket {
                bucket.take(amount, now);
            }
        }
        let (number, (start, turn)) = (self.counters.accepted, oneshot::channel());
        self.waiting.insert(number, start);
        self.fill_slots();
        self.counters.accepted += 1;
        self.counters.tokens_accepted += tokens;
        self.counters.peak_in_flight = self.counters.peak_in_flight.max(self.in_flight());
        (number, turn)
    }

    fn fill_slots(&mut self) {
        while self.limits.slots.is_none_or(|slots| self.running < slots) && self.waiting.pop_first().is_some() {
            self.running += 1;
        }
    }
}

/// An accepted call. Dropping it frees its slot, or its place in the queue.
pub struct Permit {
    limiter: Limiter,
    number: u64,
    turn: oneshot::Receiver<()>,
    jitter: f64,
}

impl Permit {
    /// Waits until the call has a slot.
    pub async fn started(mut self) -> Self {
        // Nothing is ever sent: the signal is that the sender is gone.
        let _ = (&mut self.turn).await;
        self
    }

    pub fn jittered(&self, delay: Duration) -> Duration {
        delay.mul_f64(1.0 + rand::random_range(-self.jitter..=self.jitter))
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut state = self.limiter.state();
        if state.waiting.remove(&self.number).is_none() {
            state.running -= 1;
            state.fill_slots();
        }
    }
}
