//! Runs that a job has started. However deep, each belongs to the run at the top, its root: it spends that one's
//! budget, goes only while that one does, and pauses that one when it cannot go on itself.
//!
//! The job that started one is parked, with no worker and no hold, until it has stopped. Its call is then made again,
//! and either gives the result or sets the run going again.

use std::collections::HashMap;

use rowcall_proto::v1::{PauseCause, RunState};

use super::Schedule;
use crate::store::runs::Standing;

impl Schedule<'_> {
    /// Brings each root's sums up to date. A root is not at rest, and so stays here, while any of its runs has a lease.
    pub(super) fn count_nested(&mut self) {
        let mut sums: HashMap<i64, (i64, i64, i64)> = HashMap::new();
        for run in self.runs.values_mut().filter(|run| run.root != run.id) {
            let charged = run.progress.charged - std::mem::replace(&mut run.charged_to_root, run.progress.charged);
            let sum = sums.entry(run.root).or_default();
            *sum = (sum.0 + charged, sum.1 + run.held, sum.2 + run.leased);
        }
        for run in self.runs.values_mut() {
            let (charged, held, leased) = sums.get(&run.id).copied().unwrap_or_default();
            run.progress.nested_charged += charged;
            (run.progress.nested_held, run.nested_leased) = (held, leased);
        }
    }

    /// Stops the runs whose root has stopped, and queues the jobs whose run has.
    pub(super) fn follow_nested(&mut self) {
        if self.runs.values().all(|run| run.root == run.id && run.awaiting.is_empty()) {
            return;
        }
        let states: HashMap<i64, RunState> = self.runs.values().map(|run| (run.id, run.state)).collect();
        for run in self.runs.values_mut() {
            match states.get(&run.root) {
                _ if run.root == run.id || !run.is_running() => {}
                Some(RunState::Running) => {}
                Some(RunState::Cancelled) => run.verdict = Some(Standing::of(RunState::Cancelled)),
                _ => {
                    run.verdict = Some(Standing::paused(PauseCause::Asked, "the run that it is a part of has stopped"))
                }
            }
            for key in std::mem::take(&mut run.awaiting) {
                if states.contains_key(&run.jobs[&key].stored.child) || !run.is_running() {
                    run.awaiting.push(key);
                } else if let Some(mut job) = run.jobs.remove(&key) {
                    job.stored.child = 0;
                    run.queue(job);
                }
            }
        }
    }

    /// `standing` is that of a run which has just stopped by itself.
    pub(super) fn tell_root(&mut self, root: i64, standing: &Standing) {
        let cannot_go_on = standing.state == RunState::Paused && standing.cause != PauseCause::Asked;
        if let Some(root) = self.runs.get_mut(&root).filter(|root| cannot_go_on && root.is_running()) {
            root.verdict = Some(standing.clone());
        }
    }
}
