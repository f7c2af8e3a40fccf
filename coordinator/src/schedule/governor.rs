//! How hard the whole fleet may press one model.
//!
//! Calls in flight start at the configured `concurrency` and never pass it. With none configured, they start low
//! and grow while answers come no slower. A 429 cuts them, once for each round of calls. Configured rates are
//! kept by spacing out the jobs that are sent.

use std::num::NonZeroU64;

use rowcall_core::config::Model;
use rowcall_proto::internal::{Ending, Outcome};

const FIRST_LIMIT: f64 = 32.0;
const HIGHEST_LIMIT: f64 = 1_024.0;
const CUT: f64 = 0.7;
/// What each answer adds to the limit after the first cut: a tenth for each round of calls.
const CAREFUL_GROWTH: f64 = 0.1;

/// Workers get this many milliseconds of jobs beyond those that they can start, to cover the way to the leader and
/// back. With calls that take seconds that is next to none, so a new run does not wait behind them.
const PREFETCH_TIME: f64 = 50.0;
const MOST_PREFETCHED: usize = 4_096;

/// Starts that were missed for up to this many milliseconds may be made up, since timers are not exact.
const PACE_SLACK: f64 = 100.0;
/// A setback is given as the reason for waiting for this many milliseconds.
const SETBACK_SHOWN: i64 = 10_000;

pub struct Governor {
    limit: f64,
    highest: f64,
    growth: f64,
    is_configured: bool,
    /// The calls that the fleet had been given at the last look.
    in_use: usize,
    answers: u32,
    /// In milliseconds: the running mean, and the lowest that it has been.
    call_time: f64,
    best_call_time: f64,
    cut_at: i64,
    widest_window: usize,

    requests_per_minute: Option<NonZeroU64>,
    tokens_per_minute: Option<NonZeroU64>,
    next_start: f64,

    setback: Option<(i64, String)>,
    pub timeout_seconds: u32,
}

impl Governor {
    pub fn new(model: &Model) -> Self {
        let configured = model.concurrency.map(|calls| f64::from(calls.get()));
        Self {
            limit: configured.unwrap_or(FIRST_LIMIT),
            highest: configured.unwrap_or(HIGHEST_LIMIT),
            growth: 1.0,
            is_configured: configured.is_some(),
            in_use: 0,
            answers: 0,
            call_time: 0.0,
            best_call_time: f64::INFINITY,
            cut_at: 0,
            widest_window: 0,
            requests_per_minute: model.requests_per_minute,
            tokens_per_minute: model.tokens_per_minute,
            next_start: 0.0,
            setback: None,
            timeout_seconds: model.timeout_seconds(),
        }
    }

    /// Calls in flight.
    pub fn limit(&self) -> usize {
        self.limit as usize
    }

    /// How many jobs a worker with this share may hold beyond it.
    pub fn prefetch(&self, share: usize) -> usize {
        // Jobs that wait in a worker would start in a bunch, and undo their spacing.
        if self.answers == 0 || self.requests_per_minute.or(self.tokens_per_minute).is_some() {
            return 0;
        }
        let fleet = (self.limit * PREFETCH_TIME / self.call_time.max(0.1)) as usize;
        fleet.min(MOST_PREFETCHED) * share / self.limit()
    }

    pub fn note_in_use(&mut self, jobs: usize) {
        self.in_use = jobs;
        self.widest_window = self.widest_window.max(jobs);
    }

    /// The most jobs that workers have held at once.
    pub fn widest_window(&self) -> usize {
        self.widest_window
    }

    pub fn count_answer(&mut self, microseconds: i64) {
        self.answers = self.answers.saturating_add(1);
        let weight = 1.0 / f64::from(self.answers).min(self.limit.max(16.0));
        self.call_time += (microseconds as f64 / 1e3 - self.call_time) * weight;
        self.best_call_time = self.best_call_time.min(self.call_time);
        // A server that queues calls instead of refusing them shows its limit only by slowing down.
        let keeps_up = self.is_configured || self.call_time < 3.0 * self.best_call_time + 5.0;
        if keeps_up && self.in_use >= self.limit() / 2 {
            self.limit = (self.limit + self.growth).min(self.highest);
        }
    }

    pub fn count_setback(&mut self, ending: &Ending, now: i64) {
        let is_throttled = ending.outcome() == Outcome::Throttled;
        if is_throttled && (now - self.cut_at) as f64 > self.call_time.max(100.0) {
            self.limit = (self.limit.min(self.in_use as f64) * CUT).max(1.0);
            (self.growth, self.cut_at) = (CAREFUL_GROWTH, now);
        }
        let waits_for = if is_throttled { "the provider's rate limit" } else { "the provider, to try again" };
        self.setback = Some((now, format!("waiting for {waits_for}: {}", ending.reason)));
    }

    pub fn recent_setback(&self, now: i64) -> Option<&str> {
        self.setback.as_ref().filter(|(time, _)| now - time < SETBACK_SHOWN).map(|(_, reason)| reason.as_str())
    }

    pub fn last_setback(&self) -> &str {
        self.setback.as_ref().map_or("waiting to try rows again", |(_, reason)| reason)
    }

    /// Why a call of this many tokens can never be made.
    pub fn refuse(&self, tokens: i64) -> Option<String> {
        let limit = self.tokens_per_minute.filter(|limit| tokens as u64 > limit.get())?;
        Some(format!("the row needs about {tokens} tokens with max_output_tokens, and tokens_per_minute is {limit}"))
    }

    /// No job is sent before this time.
    pub fn next_start(&self) -> i64 {
        self.next_start.ceil() as i64
    }

    pub fn count_start(&mut self, calls: i64, tokens: i64, now: i64) {
        let time =
            |amount: i64, rate: Option<NonZeroU64>| rate.map_or(0.0, |rate| amount as f64 * 6e4 / rate.get() as f64);
        let taken = time(calls, self.requests_per_minute).max(time(calls * tokens, self.tokens_per_minute));
        self.next_start = self.next_start.max(now as f64 - PACE_SLACK) + taken;
    }
}
