//! Who gets the next job: spaces in turn, runs in turn within a space, and started rows before new ones, so that
//! a budget buys whole rows. A job leaves with a hold on the most that its calls can cost.

use std::collections::{BTreeMap, HashMap, VecDeque};

use rowcall_core::{
    credits::{self, Credits},
    limits, plan,
};
use rowcall_proto::{
    internal::{Assignment, Work},
    v1::PauseCause,
};

use super::{
    Schedule,
    fleet::{Fleet, Lane},
    governor::Governor,
    run::{Job, Run},
};
use crate::store::{batch::Account, runs::Standing};

/// The prompts that wait in one worker's lane take at most this much.
const PREFETCH_BYTES: usize = 8 << 20;
/// A run starts no new row while its parked jobs are this many, or their prompts may be this large.
const PARKED_JOBS: usize = 8_192;
const PARKED_BYTES: usize = 256 << 20;

/// What a space can still set aside.
struct Purse {
    /// `None` is unlimited.
    balance: Option<i64>,
    held: i64,
}

/// Why a run sends no job.
enum Wait {
    /// It has none to send.
    Nothing,
    Pace,
    Holds,
}

/// What one lane's runs draw on.
struct Means<'a> {
    fleet: &'a mut Fleet,
    governor: &'a mut Governor,
    purses: &'a mut HashMap<String, Purse>,
    now: i64,
}

impl Schedule<'_> {
    pub(super) fn assign(&mut self, accounts: &HashMap<String, Account>, now: i64) {
        let purse = |account: &Account| Purse { balance: account.balance, held: account.held_elsewhere };
        let mut purses: HashMap<_, _> =
            accounts.iter().map(|(space, account)| (space.clone(), purse(account))).collect();
        let reserved = self.reserve_workers(now);
        let mut lanes: BTreeMap<String, Vec<&mut Run>> = BTreeMap::new();
        for run in self.runs.values_mut() {
            if let Some(purse) = purses.get_mut(&run.space) {
                purse.held = purse.held.saturating_add(run.held);
            }
            lanes.entry(run.lane.clone()).or_default().push(run);
        }
        self.fleet.keep_lanes(|lane| lanes.contains_key(lane));

        for (lane, mut runs) in lanes {
            let Some(governor) = self.governors.get_mut(&lane) else { continue };
            let provider = runs[0].plan.provider.clone();
            let workers = self.fleet.share(&lane, &provider, governor.limit(), |id| reserved.contains_key(&id));
            let leased_by_others: i64 =
                runs.extract_if(.., |run| !run.is_running() || !run.is_current(accounts)).map(|run| run.leased).sum();
            let backlog = (governor.limit() + governor.prefetch(governor.limit())).div_ceil(runs.len().max(1));
            let stall = match &self.queue_fault {
                Some(fault) => Some(format!("waiting for the queue: {fault}")),
                None if !self.fleet.can_call(&provider) => Some(format!(
                    "waiting for a worker: no worker can call provider `{provider}`, which this model needs"
                )),
                None => None,
            };

            let mut means = Means { fleet: &mut self.fleet, governor, purses: &mut purses, now };
            let mut waits: Vec<Wait> = runs.iter().map(|_| Wait::Nothing).collect();
            if stall.is_none() {
                let (alone, shared): (Vec<_>, Vec<_>) =
                    workers.into_iter().partition(|(id, _)| reserved.contains_key(id));
                for (worker, lane) in alone {
                    let (run, is_idle) = reserved[&worker];
                    if let Some(run) =
                        runs.iter_mut().find(|found| found.id == run).filter(|_| is_idle && lane.share > 0)
                    {
                        run.send(worker, true, &mut means).ok();
                    }
                }
                take_turns(&mut runs, &mut waits, shared, &mut means, &mut self.turn);
            }
            governor.note_in_use((leased_by_others + runs.iter().map(|run| run.leased).sum::<i64>()) as usize);
            for (run, wait) in runs.into_iter().zip(waits) {
                run.backlog_wanted = backlog;
                let waiting = stall.as_deref().unwrap_or_else(|| run.describe(wait, governor, now));
                run.progress.waiting = waiting.to_owned();
            }
        }
    }

    /// Sets aside up to half of the workers for suspect jobs. Gives each with its run, and whether it is empty yet.
    fn reserve_workers(&mut self, now: i64) -> HashMap<i64, (i64, bool)> {
        let mut reserved = HashMap::new();
        for run in self.runs.values_mut().filter(|run| run.is_running()) {
            run.unpark(now);
            if run.suspects.is_empty() {
                continue;
            }
            let mut able: Vec<_> = self.fleet.able(&run.plan.provider).collect();
            able.sort_by_key(|&(id, leased)| (leased, id));
            for &(id, leased) in able.iter().take(run.suspects.len().min(able.len().div_ceil(2))) {
                reserved.entry(id).or_insert((run.id, leased == 0));
            }
        }
        reserved
    }
}

/// Sends one job at a time, each to the worker with the most room, until none has room or no run has a job.
fn take_turns(
    runs: &mut [&mut Run],
    waits: &mut [Wait],
    mut workers: Vec<(i64, Lane)>,
    means: &mut Means<'_>,
    turn: &mut u64,
) {
    let mut by_space: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (index, run) in runs.iter().enumerate() {
        by_space.entry(&run.space).or_default().push(index);
    }
    let mut spaces: Vec<Vec<usize>> = by_space.into_values().collect();
    spaces.iter_mut().for_each(|space| space.sort_by_key(|&index| runs[index].last_turn));
    spaces.sort_by_key(|space| space.last().map(|&index| runs[index].last_turn));
    let mut spaces: VecDeque<VecDeque<usize>> = spaces.into_iter().map(VecDeque::from).collect();

    while let Some(mut space) = spaces.pop_front() {
        let room = |lane: &Lane| {
            // A worker above its share gets no more than that, so that its ceiling comes down.
            let may_prefetch = lane.ceiling == lane.share && lane.leased_bytes < PREFETCH_BYTES;
            (lane.share + if may_prefetch { means.governor.prefetch(lane.share) } else { 0 })
                .saturating_sub(lane.leased)
        };
        let Some((worker, lane)) =
            workers.iter_mut().filter(|(_, lane)| room(lane) > 0).max_by_key(|(_, lane)| room(lane))
        else {
            return;
        };
        while let Some(index) = space.pop_front() {
            match runs[index].send(*worker, false, means) {
                Ok(bytes) => {
                    lane.leased += 1;
                    lane.leased_bytes += bytes;
                    *turn += 1;
                    runs[index].last_turn = *turn;
                    space.push_back(index);
                    spaces.push_back(space);
                    break;
                }
                Err(wait) => waits[index] = wait,
            }
        }
    }
}

impl Run {
    /// Leases the run's next job to `worker`, and gives the size of its prompt.
    fn send(&mut self, worker: i64, is_suspect: bool, means: &mut Means<'_>) -> Result<usize, Wait> {
        loop {
            let job = self.next_job(is_suspect).filter(|_| self.verdict.is_none()).ok_or(Wait::Nothing)?;
            let (bytes, calls) = (job.bytes, plan::calls_left(&self.plan, &job.steps));
            let tokens = credits::guess_tokens(bytes) + i64::from(self.plan.max_output_tokens);
            let too_large = (bytes > limits::PROMPT_BYTES)
                .then(|| format!("the prompt is larger than the limit of {}", limits::mib(limits::PROMPT_BYTES)));
            if let Some(reason) = too_large.or_else(|| means.governor.refuse(tokens)) {
                let job = self.take_job(is_suspect).ok_or(Wait::Nothing)?;
                self.fail(job, reason);
                continue;
            }
            if means.governor.next_start() > means.now {
                return Err(Wait::Pace);
            }
            let purse = means.purses.get_mut(&self.space).ok_or(Wait::Holds)?;
            let hold = self.hold(plan::worst_call(&self.plan, bytes), calls, purse)?;
            let mut job = self.take_job(is_suspect).ok_or(Wait::Nothing)?;

            means.governor.count_start(calls, tokens, means.now);
            purse.held += hold;
            self.held += hold;
            self.leased += 1;
            self.progress.attempts += 1;
            (job.stored.worker, job.stored.attempt, job.stored.hold) = (worker, self.progress.attempts, hold);
            means.fleet.lease(&self.lane, &mut job);
            self.order(&job, means);
            self.put(job);
            return Ok(bytes);
        }
    }

    fn order(&self, job: &Job, means: &mut Means<'_>) {
        let stored = job.stored;
        let (cells, steps) = (job.cells.clone(), job.steps.clone());
        let work = Work { row: stored.row, attempt: stored.attempt, hold: stored.hold, cells, steps };
        means.fleet.order(stored.worker, |order| match order.assignments.iter_mut().rfind(|to| to.run == self.id) {
            Some(assignment) => assignment.work.push(work),
            None => order.assignments.push(Assignment {
                run: self.id,
                plan: self.encoded_plan.clone(),
                timeout_seconds: means.governor.timeout_seconds,
                lane: self.lane.clone(),
                work: vec![work],
            }),
        });
    }

    fn next_job(&self, is_suspect: bool) -> Option<&Job> {
        let may_start = |job: &&Job| {
            !self.is_failing() && self.parked.len() < PARKED_JOBS && self.parked.len() * job.bytes < PARKED_BYTES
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

    /// What holds the run up, for people.
    fn describe<'a>(&self, wait: Wait, governor: &'a Governor, now: i64) -> &'a str {
        match (wait, governor.recent_setback(now)) {
            (Wait::Holds, _) => "waiting for credits that calls in flight hold",
            (_, Some(setback)) => setback,
            (Wait::Pace, _) => "waiting for the model's configured rate limit",
            _ if !self.suspects.is_empty() => "running rows one at a time, to find the one that kills workers",
            _ if self.leased > 0 => "",
            _ if !self.parked.is_empty() => governor.last_setback(),
            _ if self.next_job(false).is_some() => "waiting for its turn: the model is busy with other runs",
            _ => "",
        }
    }
}
