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
        let mut sums: HashMap<i64, [i64; 4]> = HashMap::new();
        for run in self.runs.values_mut().filter(|run| run.root != run.id) {
            let now = (run.progress.charged, run.progress.unconfirmed);
            let before = std::mem::replace(&mut run.counted_by_root, now);
            let parts = [now.0 - before.0, now.1 - before.1, run.held, run.leased];
            sums.entry(run.root).or_default().iter_mut().zip(parts).for_each(|(sum, part)| *sum += part);
        }
        for run in self.runs.values_mut() {
            let [charged, unconfirmed, held, leased] = sums.get(&run.id).copied().unwrap_or_default();
            run.progress.nested_charged += charged;
            run.progress.nested_unconfirmed += unconfirmed;
            (run.progress.nested_held, run.nested_leased) = (held, leased);
        }
    }

    /// Pauses the runs of rows that have failed, with those inside them. A retry sets them going again.
    pub(super) fn pause_abandoned(&mut self) {
        let mut ids: Vec<i64> = self.runs.values_mut().flat_map(|run| std::mem::take(&mut run.abandoned)).collect();
        while let Some(id) = ids.pop() {
            if let Some(run) = self.runs.get_mut(&id).filter(|run| run.is_running()) {
                run.verdict = Some(Standing::paused(PauseCause::Asked, "the row that it is a part of has failed"));
                ids.extend(run.awaiting.iter().map(|key| run.jobs[key].stored.child));
            }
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
