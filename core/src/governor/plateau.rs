//! Finds how many calls in flight are worth having, for servers that queue calls instead of refusing them.
//!
//! The window doubles for as long as calls take no longer for it. Where they slow down in step, throughput has
//! stopped rising: the window halves until that would cost throughput, rests there, and now and then looks up again.

use super::Ticket;

pub const FIRST_WINDOW: usize = 32;
const NARROW_FIRST_WINDOW: usize = 8;
/// The window rises over at least this long, so that a limit on the way refuses few calls.
const SHORTEST_RAMP: f64 = 100.0;
const NARROWEST: usize = 2;
const WIDEST: usize = 16_384;

/// How much of a change in the crowd shows as a change in the calls' time: 0 is none, and 1 is all of it.
const QUEUES_GOING_UP: f64 = 0.7;
const QUEUES_GOING_DOWN: f64 = 0.85;
/// Calls this quick wait in no queue worth shortening, unless they are so many that their memory counts.
const QUICK: f64 = 100.0;
const MANY: usize = 128;
const ROUNDS_OF_REST: u32 = 8;

#[derive(Clone, Copy)]
enum Move {
    Up,
    /// Up from a rest, to which it returns if that gains nothing.
    Look,
    Down,
    Rest(u32),
}

/// The first calls that fill one window. The means leave out the slowest of them, which would hold the search up.
#[derive(Clone, Copy, Default)]
struct Round {
    calls: usize,
    last_call: i64,
    /// Answers to later calls. Those of the round may have been refused or lost.
    later: usize,
    answers: usize,
    crowd: f64,
    /// By its logarithm, so that a few very slow calls do not pass for a queue.
    log_time: f64,
}

pub struct Plateau {
    window: usize,
    /// The window rises evenly from this one, over `ramp`. `moved_at` is `None` until the first call.
    from: usize,
    ramp: f64,
    moved_at: Option<i64>,
    last_move: Move,
    round: Round,
    before: Option<Round>,
}

impl Default for Plateau {
    fn default() -> Self {
        let (window, round) = (FIRST_WINDOW, Round::default());
        Self { window, from: 4, ramp: SHORTEST_RAMP, moved_at: None, last_move: Move::Up, round, before: None }
    }
}

impl Plateau {
    pub fn narrow() -> Self {
        Self { window: NARROW_FIRST_WINDOW, ..Self::default() }
    }

    pub fn window(&self, now: i64) -> usize {
        let risen = self.moved_at.map_or(0.0, |at| ((now - at) as f64 / self.ramp).clamp(0.0, 1.0));
        self.from + ((self.window - self.from) as f64 * risen) as usize
    }

    pub fn next_widening(&self, now: i64) -> Option<i64> {
        let step = || (self.ramp / (self.window - self.from) as f64).max(5.0) as i64;
        (self.moved_at.is_some() && self.window(now) < self.window).then(|| now + step())
    }

    pub fn count_start(&mut self, ticket: &Ticket) {
        self.moved_at.get_or_insert(ticket.at);
        if self.fills(ticket) && self.round.calls < self.round_calls() {
            self.round.calls += 1;
            self.round.last_call = ticket.sent.calls;
        }
    }

    fn fills(&self, ticket: &Ticket) -> bool {
        Some(ticket.at) >= self.moved_at && ticket.crowd * 4 >= self.window * 3
    }

    fn round_calls(&self) -> usize {
        (self.window / 4).clamp(8, 128)
    }

    pub fn count_answer(&mut self, ticket: &Ticket, time: f64, now: i64) {
        if !self.fills(ticket) {
            return;
        }
        let (enough, round) = (self.round_calls() * 7 / 8, &mut self.round);
        if ticket.sent.calls > round.last_call && round.later < 2 * self.window {
            round.later += 1;
            return;
        }
        round.answers += 1;
        round.crowd += (ticket.crowd as f64 - round.crowd) / round.answers as f64;
        round.log_time += (time.max(0.01).ln() - round.log_time) / round.answers as f64;
        if round.answers >= enough {
            self.end_round(now);
        }
    }

    /// The queue may be longer than the calls' deadline.
    pub fn count_timeout(&mut self, ticket: &Ticket, now: i64) {
        if self.fills(ticket) {
            self.go(Move::Rest(0), self.window / 2, now);
        }
    }

    fn end_round(&mut self, now: i64) {
        let (round, time) = (self.round, self.round.log_time.exp());
        let before = *self.before.get_or_insert(round);
        // Not a number after the first round, and then the window goes up.
        let queueing = (round.log_time - before.log_time) / (round.crowd / before.crowd).ln();
        let may_narrow = self.window > if time > QUICK { NARROWEST } else { MANY };
        let (next, window) = match self.last_move {
            Move::Up if queueing > QUEUES_GOING_UP && may_narrow => (Move::Down, self.window / 2),
            Move::Up | Move::Look if queueing > QUEUES_GOING_UP => (Move::Rest(0), self.window / 2),
            Move::Up | Move::Look if self.window == WIDEST => (Move::Rest(0), self.window),
            Move::Up | Move::Look => (Move::Up, self.window * 2),
            Move::Down if queueing < QUEUES_GOING_DOWN => (Move::Rest(0), self.window * 2),
            Move::Down if may_narrow => (Move::Down, self.window / 2),
            Move::Down => (Move::Rest(0), self.window),
            Move::Rest(1..) if time > 2.0 * before.log_time.exp() && may_narrow => (Move::Down, self.window / 2),
            Move::Rest(ROUNDS_OF_REST..) if self.window < WIDEST => (Move::Look, self.window * 2),
            Move::Rest(rounds) => (Move::Rest(rounds.saturating_add(1)), self.window),
        };
        // A rest is compared with its first round, so that a server that slows down little by little is noticed.
        if !matches!(next, Move::Rest(2..)) {
            self.before = Some(round);
        }
        self.ramp = (time / 2.0).max(SHORTEST_RAMP);
        self.go(next, window, now);
    }

    fn go(&mut self, next: Move, window: usize, now: i64) {
        let window = window.clamp(NARROWEST, WIDEST);
        (self.from, self.window) = (self.window.min(window), window);
        (self.last_move, self.moved_at, self.round) = (next, Some(now), Round::default());
    }
}
