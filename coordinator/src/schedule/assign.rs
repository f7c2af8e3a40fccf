//! Who gets the next job: spaces in turn and, within a space, the runs of the highest priority in turn.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap, HashSet, VecDeque},
};

use super::{
    Schedule,
    fleet::Lane,
    model::Model,
    run::Run,
    send::{Means, Purse, Wait},
};
use crate::store::batch::Account;

/// A worker whose prompts in one lane take this much gets no job beyond its share.
const PREFETCH_BYTES: usize = 8 << 20;
/// At this much, it gets none at all.
const LEASED_BYTES: usize = 256 << 20;

impl Schedule<'_> {
    pub(super) fn assign(&mut self, accounts: &HashMap<String, Account>, now: i64) {
        let purse = |account: &Account| Purse { balance: account.balance, held: account.held_elsewhere };
        let mut purses: HashMap<_, _> =
            accounts.iter().map(|(space, account)| (space.clone(), purse(account))).collect();
        for run in self.runs.values() {
            if let Some(purse) = purses.get_mut(&run.space) {
                purse.held = purse.held.saturating_add(run.held);
            }
        }
        let lanes = self.runs.values().flat_map(|run| run.plan.tools.iter().map(|tool| &tool.lane).chain(&run.lanes));
        let used: HashSet<&str> = lanes.map(String::as_str).collect();
        self.fleet.keep_lanes(|lane| used.contains(lane));
        self.choose_targets(accounts, &mut purses, now);
        let reserved = self.reserve_workers(now);
        self.assign_calls(accounts, &mut purses, &reserved, now);
        let mut lanes: BTreeMap<String, Vec<&mut Run>> = BTreeMap::new();
        for run in self.runs.values_mut().filter(|run| run.is_running() && run.is_current(accounts)) {
            lanes.entry(run.lanes[run.target].clone()).or_default().push(run);
        }

        for (lane, mut runs) in lanes {
            let Some(model) = self.models.get_mut(&lane) else { continue };
            let provider = runs[0].plan.targets[runs[0].target].provider.clone();
            let window = model.governor.window(now);
            model.governor.note_in_use(self.fleet.leased(&lane));
            let workers = self.fleet.share(&lane, &provider, window, |id| reserved.contains_key(&id));
            let backlog = (window + model.governor.prefetch(window, window)).div_ceil(runs.len());
            let stall = match &self.queue_fault {
                Some(fault) => Some(format!("waiting for the queue: {fault}")),
                None if !self.fleet.can_call(&provider) => Some(format!(
                    "waiting for a worker: no worker can call provider `{provider}`, which this model needs"
                )),
                None => None,
            };
            let is_crowded_out = workers.iter().all(|(id, _)| reserved.contains_key(id));

            let mut means = Means { fleet: &mut self.fleet, model, purses: &mut purses, now };
            let mut waits = vec![Wait::Nothing; runs.len()];
            if stall.is_none() {
                let (alone, shared): (Vec<_>, Vec<_>) =
                    workers.into_iter().partition(|(id, _)| reserved.contains_key(id));
                for (worker, lane) in alone {
                    let (run, is_idle) = reserved[&worker];
                    if let Some(run) =
                        runs.iter_mut().find(|found| found.id == run).filter(|_| is_idle && lane.share > 0)
                    {
                        run.send(worker, run.target, true, &mut means).ok();
                    }
                }
                take_turns(&mut runs, &mut waits, shared, &mut means, &mut self.turn);
            }
            for (run, wait) in runs.into_iter().zip(waits) {
                run.backlog_wanted = backlog;
                run.progress.waiting = stall.clone().unwrap_or_else(|| run.describe(wait, model, is_crowded_out, now));
            }
        }
    }

    /// Points each run that has fallbacks at the model to use now, and sends one job to a model that may be back.
    fn choose_targets(&mut self, accounts: &HashMap<String, Account>, purses: &mut HashMap<String, Purse>, now: i64) {
        for run in
            self.runs.values_mut().filter(|run| run.lanes.len() > 1 && run.is_running() && run.is_current(accounts))
        {
            for (index, target) in run.plan.targets.iter().enumerate() {
                run.fallback.note_workers(index, self.fleet.can_call(&target.provider), now);
            }
            let chosen = run.fallback.choose(now);
            if std::mem::replace(&mut run.target, chosen) < chosen && run.fallback.why_down(chosen, now).is_none() {
                // They were waiting for a model that is no longer theirs.
                run.unpark(i64::MAX);
            }
            let Some(target) = run.fallback.to_probe(now).filter(|_| self.queue_fault.is_none()) else { continue };
            let Some(model) = self.models.get_mut(&run.lanes[target]) else { continue };
            run.unpark(now);
            let (lane, provider) = (&run.lanes[target], &run.plan.targets[target].provider);
            let workers = self.fleet.share(lane, provider, model.governor.window(now), |_| false);
            // It may have to wait there for a call of another run to end.
            if let Some(&(worker, _)) =
                workers.iter().filter(|(_, lane)| lane.share > 0).min_by_key(|(_, lane)| lane.leased)
            {
                run.send(worker, target, false, &mut Means { fleet: &mut self.fleet, model, purses, now }).ok();
            }
        }
    }

    /// Sets aside up to half of the workers for suspect jobs. Gives each with its run, and whether it is empty yet.
    fn reserve_workers(&mut self, now: i64) -> HashMap<i64, (i64, bool)> {
        let mut reserved = HashMap::new();
        for run in self.runs.values_mut().filter(|run| run.is_running()) {
            run.unpark(now);
            let Some(row) = run.suspects.front() else { continue };
            let tool = run.jobs[row].next_tool(&run.plan).map(|tool| &run.tool_providers[tool]);
            let mut able: Vec<_> = self.fleet.able(tool.unwrap_or(&run.plan.targets[run.target].provider)).collect();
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
    for space in &mut spaces {
        space.sort_by_key(|&index| (Reverse(runs[index].priority), runs[index].last_turn));
    }
    spaces.sort_by_cached_key(|space| space.iter().map(|&index| runs[index].last_turn).max());
    let mut spaces: VecDeque<VecDeque<usize>> = spaces.into_iter().map(VecDeque::from).collect();

    let window = means.model.governor.window(means.now);
    while let Some(mut space) = spaces.pop_front().filter(|_| !means.model.governor.is_full(window)) {
        let room = |lane: &Lane| {
            // A worker above its share gets no more than that, so that its ceiling comes down.
            let may_prefetch = lane.ceiling == lane.share && lane.leased_bytes < PREFETCH_BYTES;
            let prefetch = if may_prefetch { means.model.governor.prefetch(lane.share, window) } else { 0 };
            if lane.leased_bytes < LEASED_BYTES { (lane.share + prefetch).saturating_sub(lane.leased) } else { 0 }
        };
        let Some((worker, lane)) =
            workers.iter_mut().filter(|(_, lane)| room(lane) > 0).max_by_key(|(_, lane)| room(lane))
        else {
            return;
        };
        while let Some(index) = space.pop_front() {
            let (target, priority) = (runs[index].target, runs[index].priority);
            let outcome = runs[index].send(*worker, target, false, means);
            let peers = space.partition_point(|&other| runs[other].priority >= priority);
            match outcome {
                Ok(bytes) => {
                    lane.leased += 1;
                    lane.leased_bytes += bytes;
                    *turn += 1;
                    runs[index].last_turn = *turn;
                    space.insert(peers, index);
                    spaces.push_back(space);
                    break;
                }
                // Nobody passes it, or small rows would keep a large one waiting for ever.
                Err(wait @ Wait::Pace(_)) => {
                    let behind = space.into_iter().chain(spaces.into_iter().flatten());
                    return behind.chain([index]).for_each(|index| waits[index] = wait);
                }
                // The next pass brings its rows, and those below it must not take their place meanwhile.
                Err(Wait::Nothing) if runs[index].has_rows_to_read() => space.truncate(peers),
                Err(wait) => waits[index] = wait,
            }
        }
    }
}

impl Run {
    /// Why the next job to be unparked waits, if that is for a tool.
    fn tool_setback(&self) -> Option<&str> {
        let job = self.jobs.get(&self.parked.first()?.1)?;
        job.next_tool(&self.plan).map(|_| self.last_tool_setback.as_str())
    }

    /// What holds the run up, for people.
    fn describe(&self, wait: Wait, model: &Model, is_crowded_out: bool, now: i64) -> String {
        let reason = match (wait, model.recent_setback(now)) {
            (Wait::Holds, _) => "waiting for credits that calls in flight hold",
            (_, Some(setback)) => setback,
            (Wait::Pace(reason), _) => reason,
            _ if !self.tool_wait.is_empty() => &self.tool_wait,
            _ if !self.suspects.is_empty() => "running rows one at a time, to find the one that kills workers",
            _ if self.leased > 0 => "",
            _ if !self.parked.is_empty() => self.tool_setback().unwrap_or(model.last_setback()),
            _ if is_crowded_out => "waiting for a worker: each is set aside for rows that may kill workers",
            _ if self.next_job(false).is_some() => "waiting for its turn: the model is busy with other runs",
            _ => "",
        };
        let Some(cause) = self.fallback.why_down(0, now).filter(|_| self.target > 0) else { return reason.to_owned() };
        let (first, current) = (&self.plan.targets[0].model, &self.plan.targets[self.target].model);
        let and = if reason.is_empty() { "" } else { ", and " };
        format!("using `{current}` while `{first}` is down ({cause}){and}{reason}")
    }
}
