//! Who gets the next job: spaces in turn and, within a space, the runs of the highest priority in turn.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap, HashSet, VecDeque},
};

use super::{
    Schedule,
    fleet::Lane,
    purse::Purse,
    rows::CALLING_JOBS,
    run::Run,
    send::{Line, Means, Wait},
};
use crate::store::batch::Account;

/// A worker whose prompts in one lane take this much gets no job beyond its share.
const PREFETCH_BYTES: usize = 8 << 20;
/// At this much, it gets none at all.
const LEASED_BYTES: usize = 256 << 20;

/// The workers that are set aside for suspect jobs, each with its run and whether it is empty yet.
pub type Reserved = HashMap<i64, (i64, bool)>;

/// A run's part in one lane.
struct Entry<'a> {
    run: &'a mut Run,
    /// Its stations there that may have jobs. The last goes first, so that rows which are further on end first.
    stations: Vec<usize>,
    wait: Wait,
}

impl Schedule<'_> {
    pub(super) fn assign(&mut self, accounts: &HashMap<String, Account>, now: i64) {
        let mut purses = self.purses(accounts);
        let stations = self.runs.values().flat_map(|run| &run.stations);
        let used: HashSet<&str> = stations.flat_map(|station| station.node.all_lanes()).collect();
        self.fleet.keep_lanes(|lane| used.contains(lane));
        for run in self.runs.values_mut().filter(|run| run.is_due(accounts)) {
            run.forget_waits();
            run.unpark(now);
            run.credits_left = purses.get(&run.space).map_or(0, |purse| purse.left_for(run.root));
            self.is_stirred |= purses.get(&run.space).is_some_and(|purse| run.start_rows(purse));
            run.backlog.wanted = if run.flow.is_some() { CALLING_JOBS } else { 0 };
        }
        self.choose_targets(accounts, &mut purses, now);
        let reserved = self.reserve_workers();
        self.assign_calls(accounts, &mut purses, &reserved, now);
        // By lane: its provider, and the stations of each run.
        let mut lanes: BTreeMap<String, (String, BTreeMap<i64, Vec<usize>>)> = BTreeMap::new();
        for run in self.runs.values().filter(|run| run.is_due(accounts)) {
            for (station, lane) in run.stations.iter().filter_map(|station| Some((station, station.lane()?))) {
                if !lanes.contains_key(lane) {
                    lanes.insert(lane.to_owned(), (station.provider().to_owned(), BTreeMap::new()));
                }
                let Some((_, runs)) = lanes.get_mut(lane) else { continue };
                let may_have_jobs = run.flow.is_none() || !station.ready.is_empty();
                runs.entry(run.id).or_default().extend(may_have_jobs.then_some(station.node.index));
            }
        }
        for (lane, (provider, runs)) in lanes {
            self.assign_lane(&lane, &provider, runs, &mut purses, &reserved, now);
        }
    }

    fn assign_lane(
        &mut self,
        lane: &str,
        provider: &str,
        mut stations: BTreeMap<i64, Vec<usize>>,
        purses: &mut HashMap<String, Purse>,
        reserved: &Reserved,
        now: i64,
    ) {
        let Some(model) = self.models.get_mut(lane) else { return };
        let entries = self
            .runs
            .values_mut()
            .filter_map(|run| Some(Entry { stations: stations.remove(&run.id)?, run, wait: Wait::Nothing }));
        let (mut entries, window) = (entries.collect::<Vec<_>>(), model.governor.window(now));
        model.governor.note_in_use(self.fleet.leased(lane));
        let workers = self.fleet.share(lane, provider, window, |id| reserved.contains_key(&id));
        let backlog = (window + model.governor.prefetch(window, window)).div_ceil(entries.len());
        let is_crowded_out = workers.iter().all(|(id, _)| reserved.contains_key(id));
        let is_served = self.fleet.can_call(provider);

        if is_served && self.queue_fault.is_none() {
            let mut means = Means { fleet: &mut self.fleet, model, purses, now };
            let (alone, shared): (Vec<_>, Vec<_>) = workers.into_iter().partition(|(id, _)| reserved.contains_key(id));
            for (worker, _) in alone.into_iter().filter(|(worker, lane)| reserved[worker].1 && lane.share > 0) {
                if let Some(Entry { run, .. }) = entries.iter_mut().find(|entry| entry.run.id == reserved[&worker].0)
                    && let Some(job) = run.next_job(Line::Suspects).filter(|job| job.next_tool().is_none())
                    && let station = &run.stations[job.node.index]
                    && station.lane() == Some(lane)
                {
                    run.send(worker, Line::Suspects, station.target, &mut means).ok();
                }
            }
            take_turns(&mut entries, shared, &mut means, &mut self.turn);
        }
        for Entry { run, stations, wait } in entries {
            run.backlog.wanted += backlog;
            let has_job = stations.iter().any(|&node| run.next_job(Line::Station(node)).is_some());
            run.note_wait(wait, model, has_job, is_crowded_out && !stations.is_empty(), now);
            if !is_served && !stations.is_empty() {
                run.waits.pressing = match self.fleet.is_empty() {
                    true => "waiting for a worker: none is running".to_owned(),
                    false => format!(
                        "waiting for a worker: no worker can call provider `{provider}`, which this model needs"
                    ),
                };
            }
        }
    }

    /// Points each node that has fallbacks at the model to use now, and sends one job to a model that may be back.
    fn choose_targets(&mut self, accounts: &HashMap<String, Account>, purses: &mut HashMap<String, Purse>, now: i64) {
        for run in self.runs.values_mut().filter(|run| run.is_due(accounts)) {
            for index in 0..run.stations.len() {
                let station = &mut run.stations[index];
                let Some(node) = (station.node.lanes.len() > 1).then(|| station.node.clone()) else { continue };
                for (place, target) in node.plan.targets.iter().enumerate() {
                    station.fallback.note_workers(place, self.fleet.can_call(&target.provider), now);
                }
                let (chosen, probed) = (station.fallback.choose(now), station.fallback.to_probe(now));
                if std::mem::replace(&mut station.target, chosen) < chosen
                    && station.fallback.why_down(chosen, now).is_none()
                {
                    // They were waiting for a model that is no longer theirs.
                    run.unpark(i64::MAX);
                }
                run.note_fallback(index, now);
                let Some(target) = probed.filter(|_| self.queue_fault.is_none()) else { continue };
                let Some(model) = self.models.get_mut(&node.lanes[target]) else { continue };
                let (lane, provider) = (&node.lanes[target], &node.plan.targets[target].provider);
                let workers = self.fleet.share(lane, provider, model.governor.window(now), |_| false);
                // It may have to wait there for a call of another run to end.
                if let Some(&(worker, _)) = workers
                    .iter()
                    .filter(|(id, lane)| lane.share > 0 && !run.too_new_for.contains(id))
                    .min_by_key(|(_, lane)| lane.leased)
                {
                    let mut means = Means { fleet: &mut self.fleet, model, purses, now };
                    run.send(worker, Line::Station(index), target, &mut means).ok();
                }
            }
        }
    }

    /// Sets aside up to half of the workers for suspect jobs.
    fn reserve_workers(&self) -> Reserved {
        let mut reserved = HashMap::new();
        for run in self.runs.values().filter(|run| run.is_running()) {
            let Some(job) = run.next_job(Line::Suspects) else { continue };
            let tool = job.next_tool().map(|tool| job.node.tool_providers[tool].as_str());
            let mut able: Vec<_> = self.fleet.able(tool.unwrap_or(run.stations[job.node.index].provider())).collect();
            able.retain(|(id, _)| !run.too_new_for.contains(id));
            able.sort_by_key(|&(id, leased)| (leased, id));
            for &(id, leased) in able.iter().take(run.suspects.len().min(able.len().div_ceil(2))) {
                reserved.entry(id).or_insert((run.id, leased == 0));
            }
        }
        reserved
    }
}

impl Entry<'_> {
    fn send(&mut self, worker: i64, means: &mut Means<'_>) -> Result<usize, Wait> {
        loop {
            let &node = self.stations.last().ok_or(Wait::Nothing)?;
            match self.run.send(worker, Line::Station(node), self.run.stations[node].target, means) {
                Err(Wait::Nothing) if self.stations.len() > 1 => drop(self.stations.pop()),
                outcome => return outcome,
            }
        }
    }
}

/// Sends one job at a time, each to the worker with the most room, until none has room or no run has a job.
fn take_turns(entries: &mut [Entry<'_>], mut workers: Vec<(i64, Lane)>, means: &mut Means<'_>, turn: &mut u64) {
    let mut by_space: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (index, entry) in entries.iter().enumerate() {
        by_space.entry(&entry.run.space).or_default().push(index);
    }
    let mut spaces: Vec<Vec<usize>> = by_space.into_values().collect();
    for space in &mut spaces {
        space.sort_by_key(|&index| (Reverse(entries[index].run.priority), entries[index].run.last_turn));
    }
    spaces.sort_by_cached_key(|space| space.iter().map(|&index| entries[index].run.last_turn).max());
    let mut spaces: VecDeque<VecDeque<usize>> = spaces.into_iter().map(VecDeque::from).collect();

    let window = means.model.governor.window(means.now);
    while let Some(mut space) = spaces.pop_front().filter(|_| !means.model.governor.is_full(window)) {
        let room = |lane: &Lane, means: &Means<'_>| {
            // A worker above its share gets no more than that, so that its ceiling comes down.
            let may_prefetch = lane.ceiling == lane.share && lane.leased_bytes < PREFETCH_BYTES;
            let prefetch = if may_prefetch { means.model.governor.prefetch(lane.share, window) } else { 0 };
            if lane.leased_bytes < LEASED_BYTES { (lane.share + prefetch).saturating_sub(lane.leased) } else { 0 }
        };
        if workers.iter().all(|(_, lane)| room(lane, means) == 0) {
            return;
        }
        while let Some(index) = space.pop_front() {
            let too_old = &entries[index].run.too_new_for;
            let able = workers.iter_mut().filter(|(id, lane)| room(lane, means) > 0 && !too_old.contains(id));
            let Some((worker, lane)) = able.max_by_key(|(_, lane)| room(lane, means)) else { continue };
            let (priority, outcome) = (entries[index].run.priority, entries[index].send(*worker, means));
            let peers = space.partition_point(|&other| entries[other].run.priority >= priority);
            match outcome {
                Ok(bytes) => {
                    lane.leased += 1;
                    lane.leased_bytes += bytes;
                    *turn += 1;
                    entries[index].run.last_turn = *turn;
                    space.insert(peers, index);
                    spaces.push_back(space);
                    break;
                }
                // Nobody passes it, or small rows would keep a large one waiting for ever.
                Err(wait @ Wait::Pace(_)) => {
                    let behind = space.into_iter().chain(spaces.into_iter().flatten());
                    return behind.chain([index]).for_each(|index| entries[index].wait = wait);
                }
                // The next pass brings its rows, and those below it must not take their place meanwhile.
                Err(Wait::Nothing) if entries[index].run.has_rows_to_read() => space.truncate(peers),
                Err(wait) => entries[index].wait = wait,
            }
        }
    }
}
