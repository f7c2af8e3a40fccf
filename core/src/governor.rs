//! How hard the whole fleet may press one model, or one tool's service. Times are in milliseconds.
//!
//! Four brakes work apart, and a call starts when none of them holds it: the configured limits, the quotas that the
//! provider announces, what its refusals have taught, and the point at which more calls only make a queue.

mod brake;
mod noise;
mod pace;
mod plateau;
mod quotas;
mod refusals;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;

use self::{brake::Refusal, pace::Pace, plateau::Plateau, quotas::Quotas, refusals::Refusals};
pub use self::{pace::Rates, plateau::FIRST_WINDOW};
use crate::retry;
use rowcall_proto::internal::Quota;

/// Workers get this long's worth of jobs beyond those that they can start, to cover the way to the leader and back.
/// With calls that take seconds that is next to none, so a new run does not wait behind them.
const PREFETCH_TIME: f64 = 50.0;
const MOST_PREFETCHED: usize = 4_096;
/// A job with many calls to make keeps its place for about this long.
const TURN: f64 = 500.0;
/// About what the way to a worker and back adds to a call.
const WAY: f64 = 5.0;

/// What calls take from a provider's limits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    pub calls: i64,
    pub input_tokens: i64,
    /// Before a call has ended, the most that it may write.
    pub output_tokens: i64,
}

/// How things stood when a call was sent.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ticket {
    at: i64,
    /// The calls in flight, with this one.
    crowd: usize,
    load: Load,
    /// All that has been sent, with this one.
    sent: Load,
    /// How often the same call had been refused.
    pub refusals: u32,
}

pub struct Governor {
    concurrency: Option<usize>,
    pace: Pace,
    quotas: Quotas,
    refusals: Refusals,
    plateau: Plateau,
    sent: Load,
    /// Jobs that workers hold.
    in_use: usize,
    answers: u32,
    /// The fewest times that any answered call was refused first. Where even that is above 0, calls have been
    /// refused whatever their speed, and so those refusals teach nothing.
    toll: Option<u32>,
    /// A running mean.
    call_time: f64,
}

impl Governor {
    pub fn new(concurrency: Option<usize>, rates: Rates) -> Self {
        let (quotas, refusals, plateau, sent) = Default::default();
        let pace = Pace::new(rates);
        Self { concurrency, pace, quotas, refusals, plateau, sent, in_use: 0, answers: 0, toll: None, call_time: 0.0 }
    }

    /// For a server that may well take one call at a time, and whose queue must not outlast a write's deadline.
    pub fn starting_narrow(self) -> Self {
        Self { plateau: Plateau::narrow(), ..self }
    }

    /// How many calls may be in flight.
    pub fn window(&self, now: i64) -> usize {
        self.concurrency.unwrap_or_else(|| self.plateau.window(now)).min(self.refusals.window())
    }

    /// How many calls a job may make before it gives up its place.
    pub fn calls_in_a_turn(&self) -> i64 {
        if self.answers == 0 || self.is_pacing() { 1 } else { ((TURN / self.call_time.max(1.0)) as i64).max(1) }
    }

    /// Whether calls are spaced out. Then a job is sent only when a worker can start it.
    pub fn is_pacing(&self) -> bool {
        self.pace.is_set() || self.refusals.is_braking() || self.quotas.is_low()
    }

    /// Whether no job may be sent, though a worker has room: after a cut, another is still above its share.
    pub fn is_full(&self, window: usize) -> bool {
        self.in_use >= window && self.refusals.is_braking()
    }

    /// Whether one more call fits the window.
    pub fn has_room(&self, now: i64) -> bool {
        self.in_use < self.window(now)
    }

    /// How many jobs a worker with this share of the window may hold beyond it.
    pub fn prefetch(&self, share: usize, window: usize) -> usize {
        if self.answers == 0 || self.is_pacing() {
            return 0;
        }
        let fleet = (window as f64 * PREFETCH_TIME / self.call_time.max(0.1)) as usize;
        fleet.min(MOST_PREFETCHED) * share / window
    }

    /// Why a call can never be made.
    pub fn refuse(&self, load: Load) -> Option<String> {
        self.pace.refuse(load)
    }

    /// The time before which this call may not start, and what it waits for.
    pub fn next_start(&self, load: Load) -> (i64, &'static str) {
        let configured = (self.pace.next_start(), "waiting for the configured rate limit");
        let found = self.refusals.next_start().max(self.quotas.next_start(load, self.sent));
        if found > configured.0 { (found, "waiting for the provider's rate limit") } else { configured }
    }

    /// When the window next widens by itself, if it is doing so.
    pub fn next_widening(&self, now: i64) -> Option<i64> {
        self.plateau.next_widening(now).filter(|_| self.concurrency.is_none())
    }

    pub fn note_in_use(&mut self, jobs: usize) {
        self.in_use = jobs;
    }

    pub fn count_start(&mut self, load: Load, now: i64) -> Ticket {
        self.in_use += 1;
        self.count_call(load, now)
    }

    /// A further call of a job that a worker already holds.
    pub fn count_call(&mut self, load: Load, now: i64) -> Ticket {
        self.sent.calls += load.calls;
        self.sent.input_tokens += load.input_tokens;
        self.sent.output_tokens += load.output_tokens;
        self.pace.count_start(load, now);
        let ticket = self.ticket(load, now);
        self.plateau.count_start(&ticket);
        self.refusals.count_start(&ticket);
        ticket
    }

    /// For a call that an earlier leader sent.
    pub fn ticket(&self, load: Load, now: i64) -> Ticket {
        Ticket { at: now, crowd: self.in_use.min(self.window(now)).max(1), load, sent: self.sent, refusals: 0 }
    }

    pub fn count_answer(&mut self, ticket: &Ticket, used: Load, time: f64, now: i64) {
        self.answers = self.answers.saturating_add(1);
        self.call_time += (time - self.call_time) / f64::from(self.answers).min(self.in_use.max(16) as f64);
        if self.toll.is_none() && ticket.refusals > 0 {
            self.refusals = Refusals::default();
        }
        self.toll = Some(self.toll.map_or(ticket.refusals, |toll| toll.min(ticket.refusals)));
        self.pace.count_answer(ticket.load, used);
        self.quotas.count_answer(used);
        self.refusals.count_answer(ticket, self.call_time + WAY);
        self.plateau.count_answer(ticket, time, now);
    }

    pub fn count_quotas(&mut self, ticket: &Ticket, quotas: &[Quota]) {
        self.quotas.update(ticket, quotas);
    }

    pub fn count_refusal(&mut self, ticket: &Ticket, retry_after: Option<i64>, now: i64) {
        if Some(ticket.refusals) < self.toll || ticket.refusals >= retry::TELLING_REFUSALS {
            self.refusals.count_untaken();
            return;
        }
        let call_time = self.call_time + WAY;
        self.refusals.count_refusal(&Refusal { ticket, retry_after, sent: self.sent.calls, call_time, now });
    }

    /// A call was counted, and its job came back without making it.
    pub fn count_unmade(&mut self) {
        self.refusals.count_untaken();
    }

    pub fn count_timeout(&mut self, ticket: &Ticket, now: i64) {
        self.plateau.count_timeout(ticket, now);
    }
}
