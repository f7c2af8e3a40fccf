//! Some providers refuse a share of all calls, however few. Slowing down for those would never end.
//!
//! So after several cuts comes a trial, in which refusals are ignored and calls are not spaced out. A real limit
//! then refuses nearly all of them, which ends the trial and makes the next one rarer.

/// A cut counts 1, or 4 if it came close behind the last.
const FIRST_TRIAL_AFTER: u32 = 24;
const RARER: u32 = 8;
/// Where more than this share is refused, the provider is better left alone.
const HIGHEST_SHARE: f64 = 0.8;
/// A trial fails with this many refusals beyond its share.
const EXCESS: f64 = 3.5;
const TRIAL_TIME: i64 = 60_000;

pub struct Noise {
    cuts: u32,
    trial_after: u32,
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

impl Default for Noise {
    fn default() -> Self {
        Self { cuts: 0, trial_after: FIRST_TRIAL_AFTER, taken: 0.0, refused: 0.0, trial: None }
    }
}

impl Noise {
    pub fn is_on_trial(&self) -> bool {
        self.trial.is_some()
    }

    /// Of the calls around the last few cuts.
    pub fn refused_share(&self) -> f64 {
        self.refused / (self.refused + self.taken)
    }

    pub fn count_cut(&mut self, taken: i64, refused: i64, weight: u32, now: i64) {
        self.taken = 0.7 * self.taken + taken as f64;
        self.refused = 0.7 * self.refused + refused as f64;
        self.cuts = self.cuts.saturating_add(weight);
        if self.cuts >= self.trial_after && self.refused_share() < HIGHEST_SHARE {
            let share = 0.4 + 0.6 * self.refused_share();
            (self.cuts, self.trial) = (0, Some(Trial { share, excess: 0.0, until: now + TRIAL_TIME }));
        }
    }

    pub fn count_start(&mut self) {
        if let Some(trial) = &mut self.trial {
            trial.excess = (trial.excess - trial.share).max(-EXCESS);
        }
    }

    /// Whether a refusal is to be ignored.
    pub fn excuses(&mut self, now: i64) -> bool {
        let Some(trial) = &mut self.trial else { return false };
        trial.excess += 1.0;
        if trial.excess > EXCESS {
            self.trial_after = self.trial_after.saturating_mul(RARER);
        } else if now < trial.until {
            return true;
        } else {
            self.trial_after = FIRST_TRIAL_AFTER;
        }
        self.trial = None;
        false
    }
}
