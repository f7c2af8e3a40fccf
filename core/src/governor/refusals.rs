//! Learns a limit that nobody has stated, from the calls that the provider refuses.
//!
//! The first refusal puts a `Brake` on, which comes off again once refusals have long stayed away. `Noise` says
//! which refusals it is not to hear.

use super::{
    Ticket,
    brake::{Brake, Mark, Refusal},
    noise::Noise,
};

#[derive(Default)]
pub struct Refusals {
    brake: Option<Brake>,
    /// Calls that were refused, or never made.
    not_taken: i64,
    /// The last start after a second without any, and the last of all.
    busy_since: Mark,
    last_start: i64,
    noise: Noise,
}

impl Refusals {
    pub fn is_braking(&self) -> bool {
        self.brake.is_some()
    }

    pub fn window(&self) -> usize {
        self.brake.as_ref().map_or(usize::MAX, |brake| brake.window())
    }

    pub fn next_start(&self) -> i64 {
        self.brake.as_ref().filter(|_| !self.noise.is_on_trial()).map_or(0, |brake| brake.next_start())
    }

    pub fn count_start(&mut self, ticket: &Ticket) {
        if ticket.at - std::mem::replace(&mut self.last_start, ticket.at) > 1_000 {
            self.busy_since = self.mark(ticket);
        }
        self.noise.count_start(ticket);
        if let Some(brake) = self.brake.as_mut().filter(|_| !self.noise.is_on_trial()) {
            brake.count_start(ticket);
        }
    }

    pub fn count_answer(&mut self, ticket: &Ticket, call_time: f64) {
        if let Some(brake) = &mut self.brake {
            brake.grow(ticket, call_time, self.noise.is_on_trial());
        }
        self.brake.take_if(|brake| brake.is_outgrown());
    }

    pub fn count_refusal(&mut self, refusal: &Refusal<'_>) {
        let mark = self.mark(refusal.ticket);
        self.not_taken += 1;
        if self.noise.excuses(refusal.now) {
            return;
        }
        let Some(brake) = &mut self.brake else {
            self.brake = Some(Brake::new(refusal, self.busy_since, mark));
            return;
        };
        brake.hear(refusal, mark, &mut self.noise);
    }

    pub fn count_untaken(&mut self) {
        self.not_taken += 1;
    }

    fn mark(&self, ticket: &Ticket) -> Mark {
        Mark { at: ticket.at, taken: ticket.sent.calls - 1 - self.not_taken }
    }
}
