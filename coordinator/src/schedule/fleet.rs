//! The workers that the leader knows, what each holds, and its share of each model's limit.

use std::collections::{BTreeMap, HashMap};

use rowcall_proto::{
    QUEUE_VERSION,
    internal::{Heartbeat, Order, Toolkit},
    v1,
};

use super::job::Job;

pub struct Fleet {
    term: i64,
    /// The number of the last order.
    orders: i64,
    workers: BTreeMap<i64, Worker>,
    has_new_toolkit: bool,
}

#[derive(Default)]
pub struct Worker {
    host: String,
    version: String,
    heard_at: i64,
    /// The last order before this leader first heard of it. Those may have leased it jobs that it has since lost.
    known_since_order: i64,
    /// Whether it has sent a heartbeat after reading all of those.
    pub is_greeted: bool,
    /// Its letters up to this one are all here.
    pub recorded: i64,
    providers: HashMap<String, u32>,
    toolkit: Option<Toolkit>,
    pub toolkit_version: u64,
    draining: bool,
    /// It holds a suspect job, and gets no other.
    is_alone: bool,
    lanes: HashMap<String, Lane>,
    order: Option<Order>,
}

/// One worker's part in one model.
#[derive(Clone, Copy, Default)]
pub struct Lane {
    /// How many calls it has been told that it may have in flight.
    pub share: usize,
    /// The most that it can have in flight, whether or not it has read that. A lowered share counts only as the
    /// worker's jobs fall below the old one, so the fleet keeps its limit without waiting for an answer.
    pub ceiling: usize,
    pub leased: usize,
    pub leased_bytes: usize,
}

impl Worker {
    pub fn leased(&self) -> usize {
        self.lanes.values().map(|lane| lane.leased).sum()
    }

    /// How many calls to one of this provider's models it would take on.
    fn capacity(&self, provider: &str) -> usize {
        self.providers.get(provider).filter(|_| self.is_greeted && !self.draining).map_or(0, |&slots| slots as usize)
    }
}

impl Fleet {
    pub fn new(term: i64) -> Self {
        Self { term, orders: 0, workers: BTreeMap::new(), has_new_toolkit: false }
    }

    pub fn hear_of(&mut self, id: i64, now: i64) -> &mut Worker {
        self.workers.entry(id).or_insert_with(|| Worker {
            heard_at: now,
            known_since_order: self.orders,
            ..Worker::default()
        })
    }

    pub fn hear_from(&mut self, id: i64, letter: i64, now: i64) {
        let worker = self.hear_of(id, now);
        worker.heard_at = now;
        if letter == worker.recorded + 1 {
            worker.recorded = letter;
        }
        if letter > 0 && worker.draining {
            // It stays until it hears that its letters are recorded.
            worker.order.get_or_insert_default();
        }
    }

    pub fn note_heartbeat(&mut self, id: i64, heartbeat: &Heartbeat) -> Option<&Worker> {
        let worker = self.workers.get_mut(&id)?;
        worker.recorded = worker.recorded.max(heartbeat.recorded);
        worker.draining |= heartbeat.draining;
        worker.providers.clone_from(&heartbeat.providers);
        worker.host.clone_from(&heartbeat.host);
        worker.version.clone_from(&heartbeat.version);
        if let Some(toolkit) =
            heartbeat.toolkit.as_ref().filter(|_| heartbeat.toolkit_version != worker.toolkit_version)
        {
            (worker.toolkit, worker.toolkit_version) = (Some(toolkit.clone()), heartbeat.toolkit_version);
            self.has_new_toolkit = true;
        }
        let was_greeted = worker.is_greeted;
        worker.is_greeted = heartbeat.term == self.term && heartbeat.order > worker.known_since_order;
        if worker.is_greeted && !was_greeted {
            // It has read a share of 0, so this is the most that it has in flight. Its leases count the jobs that
            // wait too, and a share made of those could be above what the earlier leader had left it.
            for (name, lane) in &mut worker.lanes {
                lane.ceiling =
                    heartbeat.running.get(name).map_or(lane.ceiling, |&calls| lane.ceiling.min(calls as usize));
            }
            tracing::info!(worker = format!("{id:x}"), host = worker.host, "a worker is ready");
        }
        Some(worker)
    }

    pub fn is_empty(&self) -> bool {
        self.workers.is_empty()
    }

    pub fn has(&self, id: i64) -> bool {
        self.workers.contains_key(&id)
    }

    pub fn silent_since(&self, time: i64) -> Vec<i64> {
        self.workers.iter().filter(|(_, worker)| worker.heard_at < time).map(|(&id, _)| id).collect()
    }

    pub fn excuse_silence(&mut self, now: i64) {
        self.workers.values_mut().for_each(|worker| worker.heard_at = now);
    }

    pub fn forget(&mut self, id: i64) {
        self.has_new_toolkit |= self.workers.remove(&id).is_some_and(|worker| worker.toolkit.is_some());
    }

    /// What the last workers had stays known when they are gone, since they may have been scaled to zero.
    pub fn take_toolkit(&mut self) -> Option<Toolkit> {
        let kits = std::mem::take(&mut self.has_new_toolkit).then(|| self.workers.values())?;
        let mut all = kits.filter_map(|worker| worker.toolkit.clone()).reduce(|mut all, kit| {
            let known = |source: &String| all.tools.iter().any(|tool| tool.source == *source);
            let new: Vec<_> = kit.tools.into_iter().filter(|tool| !known(&tool.source)).collect();
            all.tools.extend(new);
            all.faults.extend(kit.faults);
            all
        })?;
        all.faults.retain(|source, _| all.tools.iter().all(|tool| tool.source != *source));
        Some(all)
    }

    pub fn lease(&mut self, job: &mut Job) {
        (job.after_order, job.leased_bytes) = (self.orders, job.size.after(&job.steps).bytes);
        let Some(worker) = self.workers.get_mut(&job.stored.worker) else { return };
        worker.is_alone |= job.is_suspect();
        for lane in job.lanes() {
            let lane = match worker.lanes.get_mut(lane) {
                Some(lane) => lane,
                None => worker.lanes.entry(lane.to_owned()).or_default(),
            };
            lane.leased += 1;
            lane.leased_bytes += job.leased_bytes;
            if !worker.is_greeted {
                // What share an earlier leader gave it is not known.
                lane.ceiling = lane.leased;
            }
        }
    }

    pub fn release(&mut self, job: &Job) {
        let Some(worker) = self.workers.get_mut(&job.stored.worker) else { return };
        worker.is_alone &= !job.is_suspect();
        for lane in job.lanes() {
            if let Some(lane) = worker.lanes.get_mut(lane) {
                lane.leased -= 1;
                lane.leased_bytes -= job.leased_bytes;
            }
        }
    }

    /// The workers that do not hold a suspect job.
    pub fn sharing(&self) -> impl Iterator<Item = i64> {
        self.workers.iter().filter(|(_, worker)| !worker.is_alone).map(|(&id, _)| id)
    }

    /// How many more calls of a tool a worker would take on.
    pub fn room(&self, worker: i64, provider: &str, lane: &str) -> usize {
        let leased = |worker: &Worker| worker.lanes.get(lane).map_or(0, |lane| lane.leased);
        self.workers.get(&worker).map_or(0, |worker| worker.capacity(provider).saturating_sub(leased(worker)))
    }

    /// The workers that can call `provider` and may take a job, each with how many jobs it holds.
    pub fn able(&self, provider: &str) -> impl Iterator<Item = (i64, usize)> {
        let able = self.workers.iter().filter(move |(_, worker)| worker.capacity(provider) > 0 && !worker.is_alone);
        able.map(|(&id, worker)| (id, worker.leased()))
    }

    /// The jobs that all workers hold in a lane.
    pub fn leased(&self, lane: &str) -> usize {
        self.workers.values().filter_map(|worker| worker.lanes.get(lane)).map(|lane| lane.leased).sum()
    }

    pub fn can_call(&self, provider: &str) -> bool {
        self.workers.values().any(|worker| worker.capacity(provider) > 0)
    }

    /// The mean, over the workers that can call `provider`.
    pub fn usual_capacity(&self, provider: &str) -> Option<f64> {
        let all: Vec<_> = self.workers.values().map(|worker| worker.capacity(provider)).filter(|&it| it > 0).collect();
        (!all.is_empty()).then(|| all.iter().sum::<usize>() as f64 / all.len() as f64)
    }

    pub fn list(&self) -> Vec<v1::fleet::Worker> {
        let show = |(id, worker): (&i64, &Worker)| v1::fleet::Worker {
            id: format!("{id:x}"),
            host: worker.host.clone(),
            version: worker.version.clone(),
            jobs: worker.leased() as i64,
            is_draining: worker.draining,
        };
        self.workers.iter().filter(|(_, worker)| worker.is_greeted).map(show).collect()
    }

    /// Divides `limit` calls in flight evenly, as far as each worker has room, and gives the lanes of those that may
    /// take a job. Where it does not come out even, the workers that are `favoured` get more.
    pub fn share(
        &mut self,
        name: &str,
        provider: &str,
        limit: usize,
        favoured: impl Fn(i64) -> bool,
    ) -> Vec<(i64, Lane)> {
        let mut workers: Vec<_> =
            self.workers.iter_mut().map(|(&id, worker)| (id, worker.capacity(provider), worker)).collect();
        workers.retain(|(_, capacity, worker)| *capacity > 0 || worker.lanes.contains_key(name));
        workers.sort_by_key(|&(id, capacity, _)| (capacity, !favoured(id)));

        let (mut undivided, mut taken, count) = (limit, 0, workers.len());
        let mut targets = Vec::with_capacity(count);
        for (place, (_, capacity, worker)) in workers.iter_mut().enumerate() {
            let target = undivided.div_ceil(count - place).min(*capacity);
            undivided -= target;
            let lane = worker.lanes.entry(name.to_owned()).or_default();
            lane.ceiling = lane.ceiling.min(target.max(lane.leased));
            taken += lane.ceiling;
            targets.push(target);
        }

        let mut free = limit.saturating_sub(taken);
        let mut lanes = Vec::with_capacity(count);
        for ((id, capacity, worker), target) in workers.into_iter().zip(targets) {
            let Some(lane) = worker.lanes.get_mut(name) else { continue };
            let raise = target.saturating_sub(lane.ceiling).min(free);
            lane.ceiling += raise;
            free -= raise;
            if lane.share != lane.ceiling.min(target) {
                lane.share = lane.ceiling.min(target);
                worker.order.get_or_insert_default();
            }
            if capacity > 0 && !worker.is_alone {
                lanes.push((id, *lane));
            }
        }
        lanes
    }

    /// Drops the lanes that no run uses.
    pub fn keep_lanes(&mut self, is_used: impl Fn(&str) -> bool) {
        self.workers.values_mut().for_each(|worker| worker.lanes.retain(|name, _| is_used(name)));
    }

    /// Adds to the worker's next order.
    pub fn order(&mut self, id: i64, change: impl FnOnce(&mut Order)) {
        if let Some(worker) = self.workers.get_mut(&id) {
            change(worker.order.get_or_insert_default());
        }
    }

    pub fn stop_run(&mut self, worker: i64, run: i64) {
        self.order(worker, |order| {
            if !order.stopped_runs.contains(&run) {
                order.stopped_runs.push(run);
            }
        });
    }

    pub fn take_orders(&mut self) -> Vec<(i64, Order)> {
        let mut orders = Vec::new();
        for (&id, worker) in &mut self.workers {
            let Some(order) = worker.order.take() else { continue };
            self.orders += 1;
            let shares = worker.lanes.iter().map(|(name, lane)| (name.clone(), lane.share as u32)).collect();
            let (term, number, recorded) = (self.term, self.orders, worker.recorded);
            orders.push((id, Order { version: QUEUE_VERSION, term, number, recorded, shares, ..order }));
        }
        orders
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_leader_raises_no_share_while_another_worker_still_uses_the_room() {
        let mut fleet = Fleet::new(7);
        for (id, running, leased) in [(1, 10, 10), (2, 2, 4)] {
            fleet.hear_of(id, 0).lanes.insert("m".into(), Lane { ceiling: leased, leased, ..Lane::default() });
            let (providers, running) = ([("lab".into(), 100)].into(), [("m".into(), running)].into());
            fleet.note_heartbeat(id, &Heartbeat { term: 7, order: 1, providers, running, ..Heartbeat::default() });
        }
        let lanes = fleet.share("m", "lab", 12, |_| false);
        let shares: Vec<_> = lanes.iter().map(|(id, lane)| (*id, lane.share, lane.ceiling)).collect();
        assert_eq!(shares, [(1, 6, 10), (2, 2, 2)]);
    }
}
