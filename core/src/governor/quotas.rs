//! Keeps within the quotas that a provider announces in its replies.
//!
//! Each is taken for a bucket that refills evenly. Its level now is what the latest reply said, less the calls that
//! were sent after that one, plus what has flowed in since.

use rowcall_proto::internal::{Quota, Unit};

use super::{Load, Ticket};

/// The part of each quota that is left alone, since calls do not arrive in the order in which they are sent.
const RESERVE: f64 = 0.05;
/// However empty a quota reads, a call looks again after this long.
const LONGEST_WAIT: f64 = 60_000.0;

/// The latest word on one quota.
struct Known {
    quota: Quota,
    ticket: Ticket,
    /// The most that was ever left. A limit for a minute may be given out a second's worth at a time.
    fullest: i64,
}

#[derive(Default)]
pub struct Quotas {
    all: Vec<Known>,
    /// A running mean.
    output_tokens: f64,
}

impl Quotas {
    pub fn update(&mut self, ticket: &Ticket, quotas: &[Quota]) {
        for &quota in quotas {
            let new = Known { quota, ticket: *ticket, fullest: quota.remaining };
            match self.all.iter_mut().find(|known| known.quota.unit == quota.unit) {
                Some(known) if known.ticket.sent.calls > ticket.sent.calls => {}
                Some(known) => *known = Known { fullest: known.fullest.max(new.fullest).min(quota.limit), ..new },
                None => self.all.push(new),
            }
        }
    }

    pub fn count_answer(&mut self, used: Load) {
        self.output_tokens += (used.output_tokens as f64 - self.output_tokens) / 16.0;
    }

    pub fn is_low(&self) -> bool {
        self.all.iter().any(|known| known.quota.remaining < known.quota.limit / 2)
    }

    pub fn next_start(&self, load: Load, sent: Load) -> i64 {
        let start = |known: &Known| {
            let amount = |load: Load| match known.quota.unit() {
                Unit::Requests | Unit::Unspecified => load.calls as f64,
                Unit::Tokens => (load.input_tokens + load.output_tokens) as f64,
                Unit::InputTokens => load.input_tokens as f64,
                Unit::UsedTokens => load.input_tokens as f64 + load.calls as f64 * self.output_tokens,
                Unit::OutputTokens => load.calls as f64 * self.output_tokens,
            };
            let needed = (amount(load) + RESERVE * known.fullest as f64).min(known.quota.limit as f64);
            let missing = needed + amount(sent) - amount(known.ticket.sent) - known.quota.remaining as f64;
            // A quota that reads full says nothing of how fast it fills.
            if missing <= 0.0 || known.quota.remaining >= known.quota.limit {
                return 0;
            }
            known.ticket.at + (missing / known.refill()).min(LONGEST_WAIT).ceil() as i64
        };
        self.all.iter().map(start).max().unwrap_or(0)
    }
}

impl Known {
    /// In a millisecond.
    fn refill(&self) -> f64 {
        let up_to = |level: i64| (level - self.quota.remaining) as f64 / self.quota.full_after.max(1) as f64;
        up_to(self.quota.limit).min(up_to(self.fullest + 1).max(self.quota.limit as f64 / 6e4))
    }
}
