//! How much work could start now, which is what workers are scaled on. The backlog would be the wrong signal: no
//! further worker helps while a model's limit, a rate or the credits hold the rows back.

use std::collections::BTreeMap;

use rowcall_core::job;
use rowcall_proto::v1::{Fleet, fleet::Limit};
use rowcall_telemetry::Leading;

use super::{Schedule, model::Model, run::Run, waits::HOLDS};

/// A lane whose rate held a call back within this many milliseconds is taken to be at that rate.
const PACED_LATELY: i64 = 1_000;

/// One lane's.
struct Wish<'a> {
    model: &'a Model,
    provider: &'a str,
    /// Empty for tools.
    name: &'a str,
    waiting: usize,
}

impl Run {
    /// How many of `jobs` its credits would let start, if each may cost this much.
    fn affordable(&self, jobs: usize, each: i64) -> usize {
        let is_held_up = self.waits.pressing == HOLDS || self.waits.tool.starts_with(HOLDS);
        let most = (self.credits_left - self.held).max(0).checked_div(each);
        if is_held_up { 0 } else { most.map_or(jobs, |most| jobs.min(most as usize)) }
    }

    /// Those that a prompt would start, had it the workers. A workflow's have started, and wait at their nodes.
    fn rows_to_start(&self) -> usize {
        let may_start = self.flow.is_none() && (self.next_row().is_some() || self.has_rows_to_read());
        if may_start { self.backlog.rows.len() + (self.rows - self.backlog.read_through) as usize } else { 0 }
    }
}

impl Schedule<'_> {
    fn wishes(&self) -> BTreeMap<&str, Wish<'_>> {
        let mut wishes = BTreeMap::new();
        for run in self.runs.values().filter(|run| run.is_running()) {
            for station in &run.stations {
                let node = &station.node;
                if let Some((lane, model)) = station.lane().and_then(|lane| Some((lane, self.models.get(lane)?))) {
                    let (provider, name) = (station.provider(), &node.plan.targets[station.target].model);
                    let wish = wishes.entry(lane).or_insert(Wish { model, provider, name, waiting: 0 });
                    wish.waiting +=
                        run.affordable(station.ready.len() + run.rows_to_start(), job::usual_charge(&node.plan));
                }
                for (tool, provider) in node.plan.tools.iter().zip(&node.tool_providers) {
                    let Some(model) = self.tools.get(&tool.lane) else { continue };
                    wishes.entry(&tool.lane).or_insert(Wish { model, provider, name: "", waiting: 0 });
                }
            }
            for (lane, jobs) in &run.calling {
                wishes.entry(lane).and_modify(|wish| wish.waiting += run.affordable(jobs.len(), 0));
            }
        }
        wishes
    }

    pub fn survey(&self, now: i64) -> Leading {
        let workers = self.fleet.list();
        let mut fleet = Fleet { worker_count: workers.len() as i32, workers, ..Fleet::default() };
        let mut load = 0.0;
        for (lane, Wish { model, provider, name, waiting }) in self.wishes() {
            let (window, leased) = (model.governor.window(now), self.fleet.leased(lane));
            let is_paced = model.paced_until > now - PACED_LATELY;
            let could_start = match model.governor.is_pacing() {
                _ if is_paced => 0,
                // While the workers are full, nothing shows how far the rate would go. So they grow by steps.
                true => waiting.min(leased / 2 + 1),
                false => waiting,
            };
            let wanted = window.min(leased + could_start);
            fleet.jobs_wanted += wanted as i64;
            // More of the same workers would not help a lane that none of them can serve.
            load += self.fleet.usual_capacity(provider).map_or(0.0, |capacity| wanted as f64 / capacity);
            if !name.is_empty() {
                let reason = model.restraint(is_paced, now).to_owned();
                fleet.limits.push(Limit {
                    model: name.to_owned(),
                    concurrency: window as i64,
                    jobs: leased as i64,
                    reason,
                });
            }
        }
        let running = || self.runs.values().filter(|run| run.is_running());
        fleet.workers_wanted = (load.ceil() as i32).max((!self.runs.is_empty()).into());
        Leading {
            fleet,
            is_queue_up: self.queue_fault.is_none(),
            runs: running().count() as i64,
            pending_rows: running().map(|run| run.rows - run.progress.ended_rows()).sum(),
            jobs: self.runs.values().map(|run| run.leased).sum(),
        }
    }
}
