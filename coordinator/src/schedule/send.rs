//! Leasing one job to one worker, for the model. It leaves with a hold on the most that its calls can cost.

use std::collections::HashMap;

use rowcall_core::{credits::Credits, job, limits};
use rowcall_proto::{
    internal::{Assignment, Work},
    v1::PauseCause,
};

use super::{fleet::Fleet, job::Job, model::Model, run::Run};
use crate::store::runs::Standing;

/// A run starts no new row while its parked jobs are this many, or their prompts may be this large.
const PARKED_JOBS: usize = 8_192;
const PARKED_BYTES: usize = 256 << 20;
/// Nor while this many wait for tools.
const CALLING_JOBS: usize = 256;
/// Until it is known better, an agent's row is taken to cost this many model calls and tool calls.
const USUAL_TURNS: i64 = 3;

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
            if is_suspect && job.next_tool(&self.plan).is_some() {
                return Err(Wait::Nothing);
            }
            let (governor, size) = (&mut means.model.governor, job.size.after(&job.steps));
            let load = size.load(&self.plan);
            if let Some(reason) = job::fault(&self.plan, &job.cells, size).or_else(|| governor.refuse(load)) {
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
            let calls = if self.plan.has_tools() { calls.min(1) } else { calls };
            let worst = size.worst_charge(&self.plan, &self.plan.targets[target]);
            let purse = means.purses.get_mut(&self.space).ok_or(Wait::Holds)?;
            if !is_suspect && self.ready.is_empty() && !self.can_finish_another_row(worst, purse) {
                return Err(Wait::Holds);
            }
            let hold = self.hold(worst, calls, purse, true)?;
            let mut job = self.take_job(is_suspect).ok_or(Wait::Nothing)?;

            job.ticket = governor.count_start(load, means.now);
            job.ticket.refusals = job.stored.setbacks - job.stored.tries;
            self.fallback.count_start(target, means.now);
            job.stored.target = target as u32;
            self.lease(&mut job, worker, hold, means.fleet);
            let work = Work { cells: job.cells.clone(), steps: job.steps.clone(), most_calls, ..Work::default() };
            self.order(&job, work, self.lanes[target].clone(), means.model.timeout_seconds, means.fleet);
            self.put(job);
            return Ok(size.bytes);
        }
    }

    pub(super) fn lease(&mut self, job: &mut Job, worker: i64, hold: i64, fleet: &mut Fleet) {
        self.leased += 1;
        self.progress.most_leased = self.progress.most_leased.max(self.leased);
        self.progress.attempts += 1;
        (job.stored.worker, job.stored.attempt, job.stored.hold) = (worker, self.progress.attempts, hold);
        fleet.lease(&job.lanes(&self.plan, &self.lanes), job);
    }

    pub(super) fn order(&self, job: &Job, work: Work, lane: String, timeout_seconds: u32, fleet: &mut Fleet) {
        let stored = job.stored;
        let work = Work { row: stored.row, attempt: stored.attempt, hold: stored.hold, ..work };
        fleet.order(stored.worker, |order| {
            match order.assignments.iter_mut().rfind(|to| to.run == self.id && to.lane == lane) {
                Some(assignment) => assignment.work.push(work),
                None => {
                    let (run, plan, target) = (self.id, self.encoded_plan.clone(), stored.target);
                    order.assignments.push(Assignment { run, plan, target, timeout_seconds, lane, work: vec![work] });
                }
            }
        });
    }

    /// What the budget and the balance have left, holds included.
    fn means(&self, purse: &Purse) -> (i64, i64) {
        let budget = self.budget.map_or(limits::MICROCREDITS, |budget| budget - self.progress.charged);
        (budget, purse.balance.unwrap_or(limits::MICROCREDITS))
    }

    /// An agent holds only its next step. So it starts no more rows than it can expect to end, or the credits would
    /// run out with every row half done.
    fn can_finish_another_row(&self, worst: i64, purse: &Purse) -> bool {
        let Some(tool) = self.plan.tools.iter().map(|tool| tool.price).max() else { return true };
        let (open, progress, (budget, balance)) = (self.jobs.len() as i64, &self.progress, self.means(purse));
        let mean = progress.charged / (progress.answered_rows() + progress.failed + open).max(1);
        let usual = (worst + tool).saturating_mul(USUAL_TURNS * i64::from(self.plan.answers)).max(mean + mean / 2);
        open == 0 || usual.saturating_mul(open + 1) <= budget.min(balance - purse.held + self.held)
    }

    /// Started rows come before new ones, so that a budget buys whole rows.
    pub(super) fn next_job(&self, is_suspect: bool) -> Option<&Job> {
        let may_start = |job: &&Job| {
            let has_room = self.parked.len() < PARKED_JOBS && self.parked.len() * job.size.bytes < PARKED_BYTES;
            has_room && !self.is_failing() && self.calling.values().map(|rows| rows.len()).sum::<usize>() < CALLING_JOBS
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

    /// Sets aside enough for `calls` calls of at most `worst` each. Holds of other jobs only make a run wait: it
    /// pauses when its next call would not fit even without them.
    pub(super) fn hold(&mut self, worst: i64, calls: i64, purse: &mut Purse, may_pause: bool) -> Result<i64, Wait> {
        if worst == 0 || calls == 0 {
            return Ok(0);
        }
        let (budget, balance) = self.means(purse);
        let affordable = calls.min(budget.min(balance) / worst);
        if affordable > 0 {
            let hold = affordable * worst;
            if hold > (budget - self.held).min(balance - purse.held) {
                return Err(Wait::Holds);
            }
            purse.held += hold;
            self.held += hold;
            return Ok(hold);
        }
        if self.leased == 0 && may_pause {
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
