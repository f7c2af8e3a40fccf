//! Every decision of the dispatcher, with no I/O and no clock: letters and rows go in, and a batch to commit and
//! orders to send come out.
//!
//! A job is leased to one worker when it is sent, under an attempt number of its own, and that is committed
//! before the order leaves. Only a report that names the current attempt changes anything.

mod assign;
mod calls;
mod demand;
mod fleet;
mod flow;
mod heartbeat;
mod job;
mod model;
mod nested;
mod node;
mod purse;
mod record;
mod record_calls;
mod rows;
mod run;
mod save;
mod send;
mod settle;
mod tasks;
mod traces;
mod waits;

use std::collections::{BTreeMap, HashMap, HashSet};

use rowcall_core::{config::Config, lease};
use rowcall_proto::{
    internal::{Letter, Order, Toolkit},
    v1::PauseCause,
};

use self::{fleet::Fleet, model::Model};
pub use self::{rows::Slice, run::Run};
use crate::store::{
    batch::{Account, Batch},
    runs::{Standing, Stored},
};

/// While there are runs, leases and waits are looked at this often, in milliseconds.
const TICK: i64 = 250;

pub struct Schedule<'a> {
    config: &'a Config,
    runs: BTreeMap<i64, Run>,
    fleet: Fleet,
    /// Both by lane.
    models: HashMap<String, Model>,
    tools: HashMap<String, Model>,
    /// Counts the jobs sent. Whoever has waited longest since their last goes first.
    turn: u64,
    decided_at: i64,
    /// The last pass has left work for the next, which no letter will announce.
    is_stirred: bool,
    queue_fault: Option<String>,
    queue_fault_since: i64,
}

impl<'a> Schedule<'a> {
    pub fn new(config: &'a Config, term: i64) -> Self {
        let (runs, models, tools) = Default::default();
        Self {
            config,
            runs,
            fleet: Fleet::new(term),
            models,
            tools,
            turn: 0,
            decided_at: 0,
            is_stirred: false,
            queue_fault: None,
            queue_fault_since: 0,
        }
    }

    /// Takes in a run that was loaded from the store. Its workers get a full lease to be heard from.
    pub fn insert(&mut self, mut run: Run, now: i64) {
        let home = run.whole.plan.home(&run.space);
        for node in run.stations.iter().map(|station| &station.node) {
            for (lane, target) in node.lanes.iter().zip(&node.plan.targets) {
                self.models.entry(lane.clone()).or_insert_with(|| Model::new(self.config, &target.model));
                if self.config.withholds(&target.model, home) {
                    let reason = format!("the space may no longer use model `{}`", target.model);
                    run.verdict = Some(Standing::paused(PauseCause::Provider, reason));
                }
            }
            for tool in &node.plan.tools {
                self.tools.entry(tool.lane.clone()).or_insert_with(|| Model::of_tool(self.config, tool));
                if self.config.withholds_tool(tool, home) {
                    let reason = format!("the space may no longer use the tool `{}`", tool.name);
                    run.verdict = Some(Standing::paused(PauseCause::Provider, reason));
                }
            }
        }
        for job in run.jobs.values_mut().filter(|job| job.is_leased()) {
            job.calls = calls::inherited(job, &self.tools, now);
            if let Some(lane) = job.node.lanes.get(job.target()) {
                job.ticket = self.models[lane].governor.ticket(job.size.load(&job.node.plan), now);
            }
            self.fleet.hear_of(job.stored.worker, now);
            self.fleet.lease(job);
        }
        run.stopped_at = now;
        self.runs.insert(run.id, run);
    }

    pub fn remove(&mut self, id: i64) {
        let Some(run) = self.runs.remove(&id) else { return };
        for job in run.jobs.values().filter(|job| job.is_leased()) {
            self.fleet.release(job);
        }
    }

    pub fn keep_only(&mut self, ids: HashSet<i64>) {
        let others: Vec<i64> = self.runs.keys().filter(|id| !ids.contains(id)).copied().collect();
        others.into_iter().for_each(|id| self.remove(id));
    }

    /// Takes a run's state, budget and priority from the store. False if the run has to be loaded.
    pub fn steer(&mut self, stored: &Stored, now: i64) -> bool {
        match self.runs.get_mut(&stored.id) {
            Some(run) if run.unsaved.was_saved_as(&stored.progress) => {
                (run.budget, run.priority, run.revision) = (stored.budget, stored.priority, stored.revision);
                run.set_state(stored.standing.state, &mut self.fleet, now);
                true
            }
            // Another owner has had it in the meantime.
            _ => {
                self.remove(stored.id);
                false
            }
        }
    }

    /// While the queue is away no job is sent, and no worker is blamed for its silence.
    pub fn set_queue_fault(&mut self, fault: Option<String>, now: i64) {
        if let (Some(error), None) = (&fault, &self.queue_fault) {
            tracing::warn!(error, "dispatching waits");
            self.queue_fault_since = now;
        }
        if fault.is_some() || self.queue_fault.is_some() {
            self.fleet.excuse_silence(now);
        }
        self.queue_fault = fault;
    }

    pub fn queue_fault_since(&self) -> Option<i64> {
        self.queue_fault.as_ref().map(|_| self.queue_fault_since)
    }

    /// Whether it takes a write to show that the queue works.
    pub fn doubts_queue(&self, now: i64) -> bool {
        self.queue_fault.is_some() || !self.fleet.silent_since(now - 2 * lease::HEARTBEAT_EVERY).is_empty()
    }

    pub fn receive(&mut self, letter: Letter, now: i64) {
        self.fleet.hear_from(letter.worker, letter.number, now);
        for report in letter.reports {
            let Some(run) = self.runs.get_mut(&report.run) else { continue };
            if report.ending.as_ref().is_some_and(|it| it.is_not_understood)
                && !run.too_new_for.contains(&letter.worker)
            {
                run.too_new_for.push(letter.worker);
            }
            // A report that is repeated, superseded or ahead of a lost one changes nothing.
            match run.jobs.get(&report.job).filter(|job| job.is_named_by(letter.worker, &report)) {
                Some(job) if job.calls.is_empty() => run.record(report, &mut self.fleet, &mut self.models, now),
                Some(_) => run.record_calls(report, &mut self.fleet, &mut self.tools, now),
                None => {}
            }
        }
        if let Some(heartbeat) = letter.heartbeat {
            self.answer_heartbeat(letter.worker, heartbeat);
        }
    }

    /// All that the workers have between them, if that has changed.
    pub fn take_toolkit(&mut self) -> Option<Toolkit> {
        self.fleet.take_toolkit()
    }

    pub fn hungry_runs(&mut self) -> impl Iterator<Item = &mut Run> {
        self.runs.values_mut().filter(|run| run.wants_rows_after().is_some())
    }

    /// What each space with a run here is to be charged for the reports since the last batch.
    pub fn charges_by_space(&self) -> Vec<(String, i64)> {
        let mut amounts = BTreeMap::new();
        for run in self.runs.values() {
            *amounts.entry(run.space.as_str()).or_default() += run.unsaved_charges();
        }
        amounts.into_iter().map(|(space, amount)| (space.to_owned(), amount)).collect()
    }

    /// Whether a space has changed since its runs were last steered. `decide` leaves those runs as they are.
    pub fn is_behind(&self, accounts: &HashMap<String, Account>) -> bool {
        self.runs.values().any(|run| !run.is_current(accounts))
    }

    /// `accounts` must have been read under the spaces' locks, in the transaction that will store the batch.
    pub fn decide(&mut self, accounts: &HashMap<String, Account>, now: i64) -> Batch {
        (self.decided_at, self.is_stirred) = (now, false);
        self.follow_nested();
        self.runs.values_mut().for_each(Run::advance);
        self.pause_abandoned();
        self.count_nested();
        self.assign(accounts, now);
        self.describe_waits(accounts);
        let mut batch = Batch::default();
        let mut nested_stops = Vec::new();
        for run in self.runs.values_mut().filter(|run| run.is_current(accounts)) {
            run.advance();
            let Some(standing) = run.settle(&mut self.fleet, now) else { continue };
            nested_stops.push((run.root, standing.clone()));
            batch.stops.push((run.id, standing));
        }
        nested_stops.iter().for_each(|(root, standing)| self.tell_root(*root, standing));
        self.count_nested();
        self.runs.retain(|_, run| {
            let is_current = run.is_current(accounts);
            if !is_current && !run.unsaved.had_leases() {
                // It may have been paused and then deleted, or have another owner. No report is waiting to be saved.
                return true;
            }
            run.advance();
            let at_rest = is_current && run.is_at_rest();
            run.save(&mut batch, at_rest, now);
            self.is_stirred |= at_rest && run.root != run.id;
            !at_rest
        });
        self.is_stirred |= !nested_stops.is_empty();
        batch
    }

    fn describe_waits(&mut self, accounts: &HashMap<String, Account>) {
        let nested = self.runs.values().filter(|run| run.root != run.id && !run.progress.waiting.is_empty());
        let nested: HashMap<i64, String> = nested.map(|run| (run.root, run.progress.waiting.clone())).collect();
        for run in self.runs.values_mut().filter(|run| run.is_due(accounts)) {
            run.progress.waiting = match &self.queue_fault {
                Some(fault) => format!("waiting for the queue: {fault}"),
                None if run.leased == 0 && run.too_new_for.iter().any(|&id| self.fleet.has(id)) => {
                    "waiting for a worker with a newer version of rowcall".to_owned()
                }
                None => run.describe(nested.get(&run.id).map_or("", String::as_str)),
            };
        }
    }

    /// To be sent only after the batch is committed.
    pub fn take_orders(&mut self) -> Vec<(i64, Order)> {
        self.fleet.take_orders()
    }

    /// When `decide` may have something to do even though no letter comes.
    pub fn next_wake(&self, now: i64) -> i64 {
        let wake = |run: &Run| match run.wants_rows_after() {
            Some(_) => now,
            None if self.is_stirred => now,
            None => {
                let models = run.stations.iter().filter_map(|station| self.models.get(station.lane()?));
                models
                    .chain(run.calling.keys().filter_map(|lane| self.tools.get(lane)))
                    .flat_map(|model| [Some(model.paced_until), model.governor.next_widening(now)])
                    .chain([run.next_unparking()])
                    .flatten()
                    .filter(|&time| time > self.decided_at)
                    .fold(now + TICK, i64::min)
            }
        };
        self.runs.values().map(wake).min().unwrap_or(i64::MAX)
    }
}
