//! Some providers refuse a share of all calls, however few. Slowing down for those would never end.
//!
//! So after cuts that a real limit would not explain comes a trial, in which refusals are ignored and calls are
//! not spaced out. A real limit then refuses nearly all of them, which ends the trial and puts the next one off.

use super::Ticket;

/// A trial comes after this many doubtful cuts.
const CUTS: u32 = 2;
/// A cut is doubtful if calls were sent at less than this part of the rate that the provider has taken since the
/// last trial: a real limit refuses none of those. So is one that leaves almost no calls in flight, since the rate
/// can fall little further.
const DOUBTFUL_BELOW: f64 = 0.65;
/// Where more than this share is refused, the provider is better left alone.
const HIGHEST_SHARE: f64 = 0.8;
/// A trial fails with this many refusals beyond its share.
const EXCESS: f64 = 1.0;
const TRIAL_TIME: i64 = 60_000;
/// Between a trial that failed and the next: at first, and at the most.
const FIRST_REST: i64 = 5_000;
const LONGEST_REST: i64 = 240_000;

/// What happened between two cuts.
#[derive(Clone, Copy, Default)]
pub struct Stretch {
    pub taken: f64,
    pub refused: f64,
    pub time: f64,
}

#[derive(Default)]
pub struct Noise {
    cuts: u32,
    /// Sums since the last trial.
    all: Stretch,
    rest: i64,
    rests_until: i64,
    /// Sums in which the latest stretches between cuts weigh most.
    taken: f64,
    refused: f64,
    trial: Option<Trial>,
}

struct Trial {
    share: f64,
    excess: f64,
    until: i64,
}

impl Noise {
    pub fn is_on_trial(&self) -> bool {
        self.trial.is_some()
    }

    pub fn count_cut(&mut self, Stretch { taken, refused, time }: Stretch, is_narrow: bool, now: i64) {
        self.taken = 0.7 * self.taken + taken;
        self.refused = 0.7 * self.refused + refused;
        let is_doubtful = (taken + refused) * self.all.time < DOUBTFUL_BELOW * self.all.taken * time;
        self.cuts = self.cuts.saturating_add((is_doubtful || is_narrow).into());
        self.all.taken += taken;
        self.all.time += time;
        let share = self.refused / (self.refused + self.taken);
        if self.cuts >= CUTS && now >= self.rests_until && share < HIGHEST_SHARE {
            (self.cuts, self.all) = (0, Stretch::default());
            self.trial = Some(Trial { share: 0.4 + 0.6 * share, excess: 0.0, until: now + TRIAL_TIME });
        }
    }

    pub fn count_start(&mut self, ticket: &Ticket) {
        if let Some(trial) = &mut self.trial {
            // The refusals of all calls in flight may come in together.
            trial.excess = (trial.excess - trial.share).max(-EXCESS - trial.share * ticket.crowd as f64);
        }
    }

    /// Whether a refusal is to be ignored.
    pub fn excuses(&mut self, now: i64) -> bool {
        let Some(trial) = &mut self.trial else { return false };
        trial.excess += 1.0;
        if trial.excess > EXCESS {
            self.rest = (2 * self.rest).clamp(FIRST_REST, LONGEST_REST);
            self.rests_until = now + self.rest;
        } else if now < trial.until {
            return true;
        } else {
            // The noise was real, so one more cut brings the next trial.
            (self.rest, self.cuts) = (0, CUTS);
        }
        self.trial = None;
        false
    }
}
