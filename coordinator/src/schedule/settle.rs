//! When a run stops by itself.

use rowcall_proto::v1::{PauseCause, RunState};

use super::{fleet::Fleet, job::Calls, run::Run};
use crate::store::runs::Standing;

/// Milliseconds that a cancelled run's calls get to finish.
const CANCEL_GRACE: i64 = 3_000;

/// A run may have this many unconfirmed calls, or three full windows, and one more for each ten finished steps.
const UNCONFIRMED_ALLOWED: i64 = 100;

impl Run {
    /// Gives the run's new standing, if it stops now.
    pub(super) fn settle(&mut self, fleet: &mut Fleet, now: i64) -> Option<Standing> {
        if self.state == RunState::Cancelled && now - self.stopped_at >= CANCEL_GRACE {
            self.progress.unconfirmed += self.take_back(fleet, Calls::Unknown, |_| true);
        }
        let standing = match self.state {
            RunState::Running => self.reason_to_stop()?,
            // Its last calls were in flight when it was paused.
            RunState::Paused if self.has_ended() && (self.has_answers() || !self.is_failing()) => {
                Standing::of(RunState::Finished)
            }
            _ => return None,
        };
        self.set_state(standing.state, fleet, now);
        Some(standing)
    }

    fn has_ended(&self) -> bool {
        self.progress.ended_rows() == self.rows
    }

    fn reason_to_stop(&mut self) -> Option<Standing> {
        let (progress, has_ended) = (&self.progress, self.has_ended());
        // Only once every started row has ended: quick failures come in before slow answers.
        if self.is_failing() && self.jobs.is_empty() && !(has_ended && self.has_answers()) {
            self.progress.failure_pauses += 1;
            let reason = format!("row after row failed in the same way: {}", self.streak.reason);
            return Some(Standing::paused(PauseCause::Failures, reason));
        }
        if has_ended {
            return Some(Standing::of(RunState::Finished));
        }
        let unconfirmed = progress.unconfirmed - progress.unconfirmed_at_pause;
        let window = progress.most_leased * i64::from(self.whole.plan.answers.max(1));
        if unconfirmed > UNCONFIRMED_ALLOWED.max(3 * window) + progress.steps / 10 {
            self.progress.unconfirmed_at_pause = progress.unconfirmed;
            let reason =
                format!("{unconfirmed} calls were lost or timed out, and the provider may bill them all the same");
            return Some(Standing::paused(PauseCause::Unconfirmed, reason));
        }
        self.verdict.take()
    }
}
