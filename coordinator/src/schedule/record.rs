//! What the report of a model call changes, and what follows the loss of a worker.

use std::collections::HashMap;

use rowcall_core::{governor::Load, one_line, retry};
use rowcall_proto::{
    internal::{Ending, Outcome, Report},
    v1::PauseCause,
};

use super::{
    fleet::Fleet,
    job::{Calls, Job},
    model::Model,
    run::Run,
};
use crate::store::runs::Standing;

/// Rows in a row that must go wrong alike before a run stops starting new ones. It doubles with each pause, so
/// that a run whose rows really are bad gets past them in the end.
const STREAK_TO_STOP: u32 = 50;
/// Milliseconds before a forbidden call is made again.
const FORBIDDEN_WAIT: i64 = 500;

/// The rows whose first call went wrong in the same way, since a call last went well.
#[derive(Default)]
pub struct Streak {
    /// `None` stands for every setback that is tried again.
    kind: Option<String>,
    rows: u32,
    pub reason: String,
}

impl Streak {
    pub fn end(&mut self) {
        self.rows = 0;
    }

    pub fn count(&mut self, kind: Option<&str>, reason: &str) {
        if self.kind.as_deref() != kind || self.rows == 0 {
            *self = Self { kind: kind.map(str::to_owned), rows: 0, reason: reason.to_owned() };
        }
        self.rows += 1;
    }
}

impl Run {
    /// The report must name the job's lease.
    pub(super) fn record(&mut self, report: Report, fleet: &mut Fleet, models: &mut HashMap<String, Model>, now: i64) {
        let Some(job) = self.jobs.get_mut(&report.job) else { return };
        let (steps_before, has_step) = (report.steps_before as usize, report.step.is_some());
        let (target, node) = (job.target(), job.node.clone());
        let Some(model) = models.get_mut(&node.lanes[target]) else { return };
        model.governor.count_quotas(&job.ticket, &report.quotas);
        if report.step.is_none() && report.ending.as_ref().is_some_and(|ending| ending.outcome() == Outcome::HandedBack)
        {
            model.governor.count_unmade();
        }
        if let Some(mut step) = report.step.filter(|_| steps_before == job.steps.len()) {
            if node.lanes.len() > 1 || self.flow.is_some() {
                step.model.clone_from(&node.plan.targets[target].model);
            }
            job.add_step(&mut step);
            let used = Load { calls: 1, input_tokens: step.input_tokens, output_tokens: step.output_tokens };
            model.governor.count_answer(&job.ticket, used, step.duration_microseconds as f64 / 1e3, now);
            if report.ending.is_none() {
                job.ticket = model.governor.count_call(job.size.after(&job.steps).load(&node.plan), now);
            }
            let station = &mut self.stations[node.index];
            station.fallback.count_answer(target);
            station.answered_attempts[target] = station.answered_attempts[target].max(report.attempt);
            // In a workflow, one node's answer says nothing of the others.
            if (step.is_answer() && self.flow.is_none()) || (step.failure.is_empty() && self.streak.kind.is_none()) {
                self.streak.end();
            }
            self.journal(step, &node.plan.targets[target].model);
        }
        if let Some(ending) = report.ending
            && let Some(mut job) = self.release(report.job, 0, fleet)
        {
            if has_step || ending.outcome() != Outcome::HandedBack {
                // Its worker outlived a call.
                job.stored.lost_leases = 0;
            }
            self.end_attempt(job, Ending { reason: one_line(&ending.reason), ..ending }, model, now);
        }
    }

    fn end_attempt(&mut self, mut job: Job, ending: Ending, model: &mut Model, now: i64) {
        self.progress.unconfirmed += i64::from(ending.unconfirmed);
        let is_first_setback = job.stored.setbacks == 0;
        match ending.outcome() {
            Outcome::Done => self.finish(job, None),
            Outcome::HandedBack | Outcome::Waiting | Outcome::Unspecified => self.queue(job),
            Outcome::Blocked => {
                self.stations[job.node.index].fallback.count_setback(job.target(), &ending, self.leased, now);
                if self.stations[job.node.index].fallback.all_are_blocked() {
                    self.verdict = Some(Standing::paused(PauseCause::Provider, ending.reason));
                }
                self.queue(job);
            }
            Outcome::Forbidden => match self.judge_forbidden(&job) {
                Some(outcome) => self.end_attempt(job, Ending { outcome: outcome.into(), ..ending }, model, now),
                None => {
                    if job.forbidden_attempt == 0 {
                        job.forbidden_attempt = job.stored.attempt;
                        self.streak.count(None, &ending.reason);
                    }
                    job.stored.parked_until = now + FORBIDDEN_WAIT;
                    self.queue(job);
                }
            },
            Outcome::Failed => {
                if self.flow.is_none() {
                    self.streak.count(Some(&ending.kind), &ending.reason);
                }
                self.fail(job, ending.reason);
            }
            Outcome::Retry | Outcome::TimedOut | Outcome::Throttled => {
                if is_first_setback {
                    self.streak.count(None, &ending.reason);
                }
                model.count_setback(&job.ticket, &ending, now);
                self.stations[job.node.index].fallback.count_setback(job.target(), &ending, self.leased, now);
                match retry::next_try(&mut job.stored, &ending, job.node.lanes.len() - 1) {
                    Ok(wait) => {
                        job.stored.parked_until = now + wait;
                        self.queue(job);
                    }
                    Err(reason) => self.fail(job, reason),
                }
            }
        }
    }

    /// Whose fault a forbidden call is: the row's if later calls are answered, and otherwise the key's. `None` until
    /// it has happened twice and the calls that could tell have ended.
    fn judge_forbidden(&self, job: &Job) -> Option<Outcome> {
        let could_tell = |other: &Job| other.is_leased() && other.forbidden_attempt == 0;
        // With no row left to start there may be no later call, and a pause would come back at every resume.
        let is_last = self.backlog.rows.is_empty() && !self.has_rows_to_read();
        match job.forbidden_attempt {
            0 => None,
            first if self.stations[job.node.index].answered_attempts[job.target()] > first => Some(Outcome::Failed),
            _ if self.jobs.values().any(could_tell) => None,
            _ if is_last && job.node.lanes.len() == 1 && self.progress.answered_rows() > 0 => Some(Outcome::Failed),
            _ => Some(Outcome::Blocked),
        }
    }

    /// Whether so many rows have gone wrong alike that starting more would only fail more. Rows that are at fault
    /// themselves count only until one has been answered: after that, the spec is known to work.
    pub(super) fn is_failing(&self) -> bool {
        let is_long = self.streak.rows >= self.streak_to_stop();
        is_long && (self.streak.kind.is_none() || !self.has_answers())
    }

    pub(super) fn streak_to_stop(&self) -> u32 {
        STREAK_TO_STOP << self.progress.failure_pauses.min(20)
    }

    pub(super) fn has_answers(&self) -> bool {
        self.progress.answered_rows() > self.progress.reused
    }

    /// Takes back the jobs of a worker that died.
    pub(super) fn lose_worker(&mut self, worker: i64, fleet: &mut Fleet) {
        for key in self.leased_keys(|job| job.stored.worker == worker) {
            self.progress.unconfirmed += self.jobs[&key].lost_calls();
            let Some(mut job) = self.release(key, 0, fleet) else { continue };
            if job.is_suspect() {
                self.fail(job, "each worker that took this row died, the last one with no other job".to_owned());
            } else {
                job.stored.lost_leases += 1;
                self.queue(job);
            }
        }
    }

    /// Queues again the leased jobs that `chosen` picks, and says how many they were.
    pub(super) fn take_back(&mut self, fleet: &mut Fleet, calls: Calls, chosen: impl Fn(&Job) -> bool) -> i64 {
        let (keys, unmade) = (self.leased_keys(chosen), if matches!(calls, Calls::Unmade) { u64::MAX } else { 0 });
        for &key in &keys {
            if let Some(job) = self.release(key, unmade, fleet) {
                self.queue(job);
            }
        }
        keys.len() as i64
    }
}
