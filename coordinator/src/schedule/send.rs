//! Leasing one job to one worker, for the model. It leaves with a hold on the most that its calls can cost.

use std::collections::HashMap;

use rowcall_core::job;
use rowcall_proto::internal::{Assignment, Work};

use super::{fleet::Fleet, job::Job, model::Model, purse::Purse, run::Run};

/// Why a run sends no job.
#[derive(Clone, Copy)]
pub enum Wait {
    /// It has none to send.
    Nothing,
    /// The governor holds the model's calls back, for this reason.
    Pace(&'static str),
    Holds,
}

/// Where a run's next job is taken from.
#[derive(Clone, Copy, PartialEq)]
pub enum Line {
    Station(usize),
    Suspects,
}

/// What one lane's runs draw on.
pub struct Means<'a> {
    pub fleet: &'a mut Fleet,
    pub model: &'a mut Model,
    pub purses: &'a mut HashMap<String, Purse>,
    pub now: i64,
}

impl Run {
    /// Leases the next job of a line to `worker`, and gives the size of its prompt.
    pub(super) fn send(
        &mut self,
        worker: i64,
        line: Line,
        target: usize,
        means: &mut Means<'_>,
    ) -> Result<usize, Wait> {
        loop {
            let job = self.next_job(line).filter(|_| self.verdict.is_none()).ok_or(Wait::Nothing)?;
            let (governor, size, node) = (&mut means.model.governor, job.size.after(&job.steps), job.node.clone());
            let (plan, load) = (&node.plan, size.load(&node.plan));
            if let Some(reason) = job::fault(plan, &job.cells, size).or_else(|| governor.refuse(load)) {
                let job = self.take_job(line).ok_or(Wait::Nothing)?;
                self.fail(job, reason);
                // The next suspect may be another node's.
                if line == Line::Suspects { return Err(Wait::Nothing) } else { continue }
            }
            let (start, reason) = governor.next_start(load);
            if start > means.now {
                means.model.paced_until = start;
                return Err(Wait::Pace(reason));
            }
            let most_calls = governor.calls_in_a_turn();
            // For all of them, so that other rows leave it the credits to end.
            let calls = job::answers_left(plan, &job.steps);
            let calls = if plan.has_tools() { calls.min(1) } else { calls };
            let purse = means.purses.get_mut(&self.space).ok_or(Wait::Holds)?;
            let is_new_row = line != Line::Suspects && self.stations[node.index].ready.is_empty();
            if is_new_row && !self.can_finish_another_row(purse) {
                return Err(Wait::Holds);
            }
            let hold =
                self.hold(size.worst_charge(plan, &plan.targets[target]), calls, purse, true).ok_or(Wait::Holds)?;
            let mut job = self.take_job(line).ok_or(Wait::Nothing)?;

            job.ticket = governor.count_start(load, means.now);
            job.ticket.refusals = job.stored.setbacks - job.stored.tries;
            self.stations[node.index].fallback.count_start(target, means.now);
            job.stored.target = target as u32;
            self.lease(&mut job, worker, hold, means.fleet);
            let work = Work { cells: job.cells.clone(), steps: job.steps.clone(), most_calls, ..Work::default() };
            self.order(&job, work, &node.lanes[target], means.model.timeout_seconds, means.fleet);
            self.put(job);
            return Ok(size.bytes);
        }
    }

    pub(super) fn lease(&mut self, job: &mut Job, worker: i64, hold: i64, fleet: &mut Fleet) {
        self.leased += 1;
        self.progress.most_leased = self.progress.most_leased.max(self.leased);
        self.progress.attempts += 1;
        (job.stored.worker, job.stored.attempt, job.stored.hold) = (worker, self.progress.attempts, hold);
        fleet.lease(job);
    }

    pub(super) fn order(&mut self, job: &Job, work: Work, lane: &str, timeout_seconds: u32, fleet: &mut Fleet) {
        let (stored, run, node) = (job.stored, self.id, job.stored.node);
        let work =
            Work { job: job.key(), attempt: stored.attempt, hold: stored.hold, trace: self.traces.send(job), ..work };
        fleet.order(stored.worker, |order| {
            match order.assignments.iter_mut().rfind(|to| (to.run, to.node, to.lane.as_str()) == (run, node, lane)) {
                Some(assignment) => assignment.work.push(work),
                None => {
                    let (plan, target, lane) = (job.node.encoded_plan.clone(), stored.target, lane.to_owned());
                    order.assignments.push(Assignment {
                        run,
                        node,
                        plan,
                        target,
                        timeout_seconds,
                        lane,
                        work: vec![work],
                    });
                }
            }
        });
    }

    /// Started rows come before new ones, so that a budget buys whole rows. A workflow starts its rows by itself.
    pub(super) fn next_job(&self, line: Line) -> Option<&Job> {
        match line {
            Line::Suspects => self.jobs.get(self.suspects.front()?),
            Line::Station(node) => match self.stations[node].ready.front() {
                Some(key) => self.jobs.get(key),
                None => self.next_row().filter(|_| self.flow.is_none()),
            },
        }
    }

    /// The job that `next_job` gave.
    fn take_job(&mut self, line: Line) -> Option<Job> {
        let queue = match line {
            Line::Suspects => &mut self.suspects,
            Line::Station(node) => &mut self.stations[node].ready,
        };
        match queue.pop_front() {
            Some(key) => self.jobs.remove(&key),
            None => self.backlog.take(),
        }
    }
}
