//! Leasing one job to one worker. It leaves with a hold on the most that its calls can cost.

use std::collections::HashMap;

use rowcall_core::{credits::Credits, job, limits};
use rowcall_proto::{
    internal::{Assignment, Work},
    v1::PauseCause,
};

use super::{
    fleet::Fleet,
    model::Model,
    run::{Job, Run},
};
use crate::store::runs::Standing;

/// A run starts no new row while its parked jobs are this many, or their prompts may be this large.
const PARKED_JOBS: usize = 8_192;
const PARKED_BYTES: usize = 256 << 20;

/// What a space can still set aside.
pub struct Purse {
    /// `None` is unlimited.
    pub balance: Option<i64>,
    pub held: i64,
}

/// Why a run sends no job.
#[derive(Clone, Copy)]
pub enum Wait {
    /// It has none to send.
    Nothing,
    /// The governor holds the model's calls back, for this reason.
    Pace(&'static str),
    Holds,
}

/// What one lane's runs draw on.
pub struct Means<'a> {
    pub fleet: &'a mut Fleet,
    pub model: &'a mut Model,
    pub purses: &'a mut HashMap<String, Purse>,
    pub now: i64,
}

impl Run {
    /// Leases the run's next job to `worker`, and gives the size of its prompt.
    pub(super) fn send(
        &mut self,
        worker: i64,
        target: usize,
        is_suspect: bool,
        means: &mut Means<'_>,
    ) -> Result<usize, Wait> {
        loop {
            let job = self.next_job(is_suspect).filter(|_| self.verdict.is_none()).ok_or(Wait::Nothing)?;
            let (governor, size) = (&mut means.model.governor, job.size.after(&job.steps));
            let load = size.load(&self.plan);
            if let Some(reason) = job::fault(&self.plan, &job.cells, job.size).or_else(|| governor.refuse(load)) {
                let job = self.take_job(is_suspect).ok_or(Wait::Nothing)?;
                self.fail(job, reason);
                continue;
            }
            let (start, reason) = governor.next_start(load);
            if start > means.now {
                means.model.paced_until = start;
                return Err(Wait::Pace(reason));
            }
            let most_calls = governor.calls_in_a_turn();
            // For all of them, so that other rows leave it the credits to end.
            let calls = job::answers_left(&self.plan, &job.steps);
            let purse = means.purses.get_mut(&self.space).ok_or(Wait::Holds)?;
            let hold = self.hold(size.worst_charge(&self.plan, &self.plan.targets[target]), calls, purse)?;
            let mut job = self.take_job(is_suspect).ok_or(Wait::Nothing)?;

            job.ticket = governor.count_start(load, means.now);
            job.ticket.refusals = job.stored.setbacks - job.stored.tries;
            self.fallback.count_start(target, means.now);
            purse.held += hold;
            self.held += hold;
            self.leased += 1;
            self.progress.most_leased = self.progress.most_leased.max(self.leased);
            self.progress.attempts += 1;
            (job.stored.worker, job.stored.attempt, job.stored.hold) = (worker, self.progress.attempts, hold);
            job.stored.target = target as u32;
            means.fleet.lease(&self.lanes[target], &mut job);
            self.order(&job, most_calls, means);
            self.put(job);
            return Ok(size.bytes);
        }
    }

    fn order(&self, job: &Job, most_calls: i64, means: &mut Means<'_>) {
        let stored = job.stored;
        let (cells, steps) = (job.cells.clone(), job.steps.clone());
        let work = Work { row: stored.row, attempt: stored.attempt, hold: stored.hold, cells, steps, most_calls };
        let is_ours = |to: &&mut Assignment| (to.run, to.target) == (self.id, stored.target);
        means.fleet.order(stored.worker, |order| match order.assignments.iter_mut().rfind(is_ours) {
            Some(assignment) => assignment.work.push(work),
            None => order.assignments.push(Assignment {
                run: self.id,
                plan: self.encoded_plan.clone(),
                target: stored.target,
                timeout_seconds: means.model.timeout_seconds,
                lane: self.lanes[job.target()].clone(),
                work: vec![work],
            }),
        });
    }

    /// Started rows come before new ones, so that a budget buys whole rows.
    pub(super) fn next_job(&self, is_suspect: bool) -> Option<&Job> {
        let may_start = |job: &&Job| {
            !self.is_failing() && self.parked.len() < PARKED_JOBS && self.parked.len() * job.size.bytes < PARKED_BYTES
        };
        match if is_suspect { &self.suspects } else { &self.ready }.front() {
            Some(row) => self.jobs.get(row),
            None if is_suspect => None,
            None => self.next_new_job().filter(may_start),
        }
    }

    /// The job that `next_job` gave.
    fn take_job(&mut self, is_suspect: bool) -> Option<Job> {
        match if is_suspect { &mut self.suspects } else { &mut self.ready }.pop_front() {
            Some(row) => self.jobs.remove(&row),
            None => self.take_new_job(),
        }
    }

    /// What to set aside for `calls` calls of at most `worst` each. Holds of other jobs only make a run wait: it
    /// pauses when its next call would not fit even without them.
    fn hold(&mut self, worst: i64, calls: i64, purse: &Purse) -> Result<i64, Wait> {
        if worst == 0 || calls == 0 {
            return Ok(0);
        }
        let budget = self.budget.map_or(limits::MICROCREDITS, |budget| budget - self.progress.charged);
        let balance = purse.balance.unwrap_or(limits::MICROCREDITS);
        let affordable = calls.min(budget.min(balance) / worst);
        if affordable > 0 {
            let hold = affordable * worst;
            return (hold <= (budget - self.held).min(balance - purse.held)).then_some(hold).ok_or(Wait::Holds);
        }
        if self.leased == 0 {
            let next = Credits(worst);
            self.verdict = Some(if budget < worst {
                let (budget, left) = (Credits(self.budget.unwrap_or_default()), Credits(budget));
                let reason =
                    format!("the budget of {budget} credits has {left} left, and the next call may cost {next}");
                Standing::paused(PauseCause::Budget, reason)
            } else {
                let (space, left) = (&self.space, Credits(balance));
                let reason =
                    format!("the balance of space `{space}` is {left} credits, and the next call may cost {next}");
                Standing::paused(PauseCause::Balance, reason)
            });
        }
        Err(Wait::Holds)
    }
}
