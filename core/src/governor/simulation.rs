//! A provider with a limit, and a fleet that keeps to a governor, a millisecond at a time.

use std::collections::{BTreeMap, VecDeque};

use rowcall_proto::internal::{Quota, Unit};

use super::{Governor, Load, Rates, Ticket};

/// From the leader to the provider, and again back.
const WAY: i64 = 3;

#[derive(Clone, Copy, Debug)]
pub enum Limit {
    /// Calls a second, with this many seconds of them at once.
    Bucket(f64, f64),
    /// The same, and replies say so.
    Announced(f64, f64),
    /// Tokens a second, with one second of them at once.
    Tokens(f64),
    /// Calls in each whole period of this many milliseconds, and in any such period.
    Fixed(usize, i64),
    Sliding(usize, i64),
    InFlight(usize),
    /// Calls that are worked on at once. The others wait.
    Queue(usize),
    /// The share of calls that is refused at random.
    Noise(f64),
}

#[derive(Debug, Default)]
pub struct Tally {
    pub taken: usize,
    pub tokens: i64,
    pub refused: usize,
    pub last_window: usize,
}

/// A refusal has no time.
type Reply = (Ticket, Option<f64>, Option<Quota>);

pub struct Simulation {
    governor: Governor,
    call_time: f64,
    /// Calls take up to this part of `call_time` more or less.
    jitter: f64,
    random: u64,
    now: i64,
    load: Load,
    in_use: usize,
    arriving: VecDeque<Ticket>,
    /// By when the leader hears of them.
    replies: BTreeMap<(i64, i64), Reply>,
    level: f64,
    taken_at: VecDeque<i64>,
    ends: Vec<i64>,
}

impl Simulation {
    pub fn new(call_time: f64, jitter: f64, seed: u64) -> Self {
        let (arriving, replies, taken_at, ends) = Default::default();
        let (governor, load) = (Governor::new(None, Rates::default()), Load { calls: 1, ..Load::default() });
        let (random, now, level) = (seed, 1_000_000 + seed as i64 * 370, f64::MAX);
        Self { governor, call_time, jitter, random, now, load, in_use: 0, arriving, replies, level, taken_at, ends }
    }

    pub fn run(&mut self, limit: Limit, seconds: i64) -> Tally {
        let mut tally = Tally::default();
        for _ in 0..seconds * 1_000 {
            self.now += 1;
            self.level = match limit {
                Limit::Bucket(rate, burst) | Limit::Announced(rate, burst) => {
                    (self.level + rate / 1e3).min(rate * burst)
                }
                Limit::Tokens(rate) => (self.level + rate / 1e3).min(rate),
                _ => self.level,
            };
            while let Some(ticket) = self.arriving.pop_front_if(|ticket| ticket.at + WAY <= self.now) {
                self.arrive(ticket, limit, &mut tally);
            }
            if self.now % WAY == 0 {
                self.lead();
            }
        }
        Tally { last_window: self.governor.window(self.now), ..tally }
    }

    fn random(&mut self) -> f64 {
        self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.random >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn lead(&mut self) {
        while let Some(reply) = self.replies.first_entry().filter(|reply| reply.key().0 <= self.now) {
            let (ticket, time, quota) = reply.remove();
            self.in_use -= 1;
            self.governor.count_quotas(&ticket, quota.as_slice());
            match time {
                Some(time) => self.governor.count_answer(&ticket, ticket.load, time, self.now),
                None => self.governor.count_refusal(&ticket, None, self.now),
            }
        }
        self.governor.note_in_use(self.in_use);
        // No fleet is endless.
        let window = self.governor.window(self.now).min(1_000);
        while self.in_use < window && self.governor.next_start(self.load).0 <= self.now {
            self.arriving.push_back(self.governor.count_start(self.load, self.now));
            self.in_use += 1;
            self.load.input_tokens = 20 + (self.random().powi(3) * 720.0) as i64;
        }
    }

    fn arrive(&mut self, ticket: Ticket, limit: Limit, tally: &mut Tally) {
        let (now, tokens) = (self.now, ticket.load.input_tokens);
        self.ends.retain(|&end| end > now);
        let mut taken_since = |time| {
            while self.taken_at.pop_front_if(|at| *at < time).is_some() {}
            self.taken_at.len()
        };
        let cost = if matches!(limit, Limit::Tokens(_)) { tokens as f64 } else { 1.0 };
        let is_taken = match limit {
            Limit::Queue(_) => true,
            Limit::Bucket(..) | Limit::Announced(..) | Limit::Tokens(_) => self.level >= cost,
            Limit::Fixed(calls, period) => taken_since(now - now % period) < calls,
            Limit::Sliding(calls, period) => taken_since(now - period + 1) < calls,
            Limit::InFlight(calls) => self.ends.len() < calls,
            Limit::Noise(share) => self.random() >= share,
        };
        let mut end = now;
        if is_taken {
            if let Limit::Queue(slots) = limit {
                self.ends.sort_unstable();
                end = self.ends.len().checked_sub(slots).map_or(now, |turn| self.ends[turn]);
            }
            end += (self.call_time * (1.0 + self.jitter * (2.0 * self.random() - 1.0))) as i64;
            self.ends.push(end);
            self.taken_at.push_back(now);
            self.level -= cost;
            tally.taken += 1;
            tally.tokens += tokens;
        } else {
            tally.refused += 1;
        }
        let quota = match limit {
            Limit::Announced(rate, burst) => Some(Quota {
                unit: Unit::Requests.into(),
                limit: (rate * burst) as i64,
                remaining: self.level as i64,
                full_after: ((burst - self.level / rate) * 1e3) as i64,
            }),
            _ => None,
        };
        self.replies.insert((end + WAY, ticket.sent.calls), (ticket, is_taken.then_some((end - now) as f64), quota));
    }
}
