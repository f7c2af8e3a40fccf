//! Leases. A heartbeat lists all that its worker holds, which mends whatever the queue lost on the way there.

use std::collections::HashSet;

use rowcall_proto::internal::{Heartbeat, Leases, Renewal};

use super::{Schedule, job::Calls};

impl Schedule<'_> {
    pub(super) fn answer_heartbeat(&mut self, id: i64, heartbeat: Heartbeat) {
        let Some(worker) = self.fleet.note_heartbeat(id, &heartbeat) else { return };
        let has_all_letters = worker.recorded >= heartbeat.sent;
        let (is_greeted, leased, toolkit_version) = (worker.is_greeted, worker.leased(), worker.toolkit_version);
        if heartbeat.leaving && has_all_letters && heartbeat.held.is_empty() {
            for run in self.runs.values_mut() {
                run.take_back(&mut self.fleet, Calls::Unmade, |job| job.stored.worker == id);
            }
            return self.fleet.forget(id);
        }
        if !is_greeted {
            return self.fleet.order(id, |order| order.wants_heartbeat = true);
        }

        let is_current = |&(run, key, attempt): &(i64, i64, i64)| {
            let job = self.runs.get(&run).and_then(|run| run.jobs.get(&key));
            job.is_some_and(|job| job.stored.worker == id && job.stored.attempt == attempt)
        };
        let (held, revoked): (Vec<_>, Vec<_>) = Leases::each(&heartbeat.held).partition(is_current);
        for &(run, ..) in held.iter().filter(|(run, ..)| self.runs.get(run).is_some_and(|run| !run.is_running())) {
            self.fleet.stop_run(id, run);
        }
        if has_all_letters && held.len() < leased {
            // The worker has read past their order, does not hold them, and has reported no end: it never got them.
            let held: HashSet<(i64, i64)> = held.into_iter().map(|(run, key, _)| (run, key)).collect();
            for (&run_id, run) in &mut self.runs {
                run.take_back(&mut self.fleet, Calls::Unmade, |job| {
                    job.stored.worker == id && job.after_order < heartbeat.order && !held.contains(&(run_id, job.key()))
                });
            }
        }
        let revoked = Leases::gather(revoked);
        let renewal =
            Renewal { heartbeat_sent_at: heartbeat.sent_at, revoked, resend: !has_all_letters, toolkit_version };
        self.fleet.order(id, |order| order.renewal = Some(renewal));
    }

    /// Takes back the jobs of every worker that has been silent since before `time`.
    pub fn expire_workers(&mut self, time: i64) {
        for id in self.fleet.silent_since(time) {
            tracing::warn!(worker = format!("{id:x}"), "a worker has gone silent, and its jobs go to others");
            rowcall_telemetry::COORDINATOR.count_lost_workers(1);
            for run in self.runs.values_mut() {
                run.lose_worker(id, &mut self.fleet);
            }
            self.fleet.forget(id);
        }
    }
}
