//! One run in memory: its open jobs, and where each of them waits.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, VecDeque},
    sync::Arc,
};

use rowcall_core::{fallback::Fallback, job, output};
use rowcall_proto::{
    internal::{Plan, Progress},
    v1::RunState,
};

use super::{
    fleet::Fleet,
    flow::Flow,
    job::Job,
    node::{Node, Station},
    record::Streak,
    rows::Backlog,
    save::Unsaved,
    traces::Traces,
    waits::Waits,
};
use crate::store::{
    Result,
    batch::Account,
    runs::{Standing, Stored},
};

pub struct Run {
    pub id: i64,
    pub(super) space: String,
    /// The run at the top of those that started this one, whose budget it spends; or its own id.
    pub(super) root: i64,
    /// It has the run's own plan. A prompt's is its one station's too.
    pub(super) whole: Arc<Node>,
    /// By node.
    pub(super) stations: Vec<Station>,
    pub(super) flow: Option<Flow>,
    pub rows: i64,
    dataset: Option<i64>,
    /// What a row is taken to cost, where its jobs hold only a part of that at a time.
    pub(super) usual_charge: i64,
    /// The same until a row has ended: its loops may go round as often as they can.
    pub(super) first_charge: i64,

    pub(super) state: RunState,
    pub(super) stopped_at: i64,
    pub(super) budget: Option<i64>,
    pub(super) priority: i32,
    pub(super) revision: i64,
    /// A pause that was decided and is yet to be made.
    pub(super) verdict: Option<Standing>,
    pub(super) streak: Streak,
    pub(super) last_turn: u64,
    pub(super) last_tool_turn: u64,
    pub(super) waits: Waits,
    /// What its budget and its space's balance had left at the last pass, holds included.
    pub(super) credits_left: i64,
    pub(super) traces: Traces,
    /// The workers that have handed a job back because they are too old for it.
    pub(super) too_new_for: Vec<i64>,

    pub(super) progress: Progress,
    pub(super) held: i64,
    pub(super) leased: i64,
    /// By the runs that it has started.
    pub(super) nested_leased: i64,
    /// How much of its charges, and how many of its unconfirmed calls, its root has counted.
    pub(super) counted_by_root: (i64, i64),

    /// By key. Each is leased, or is ready at its station, or is in exactly one of the next four.
    pub(super) jobs: BTreeMap<i64, Job>,
    /// Those whose next step is a tool call, by its lane.
    pub(super) calling: BTreeMap<String, VecDeque<i64>>,
    pub(super) suspects: VecDeque<i64>,
    /// By time, then key.
    pub(super) parked: BTreeSet<(i64, i64)>,
    /// For a run that they have started.
    pub(super) awaiting: Vec<i64>,
    /// Runs that its jobs have started and no longer wait for.
    pub(super) abandoned: Vec<i64>,

    pub(super) backlog: Backlog,
    pub(super) unsaved: Unsaved,
}

impl Run {
    pub fn new(stored: Stored, plan: Plan) -> Result<Self> {
        let flow = plan.flow.as_ref().map(Flow::new).transpose()?;
        let is_in_parts = flow.is_some() || plan.has_tools();
        let usual_charge =
            plan.nodes().iter().filter(|_| is_in_parts).map(job::usual_charge).fold(0, i64::saturating_add);
        let first_charge = flow.as_ref().map_or(usual_charge, |flow| flow.charge_of_all_rounds(plan.nodes()));
        let (dataset, whole) = (stored.row_source(&plan), Node::new(0, String::new(), plan));
        let nodes = match &flow {
            Some(flow) => flow.nodes(whole.plan.nodes())?,
            None => vec![whole.clone()],
        };
        Ok(Self {
            id: stored.id,
            root: stored.root.unwrap_or(stored.id),
            stations: nodes.into_iter().map(Station::new).collect(),
            whole,
            flow,
            rows: stored.rows,
            dataset,
            usual_charge,
            first_charge,
            state: stored.standing.state,
            stopped_at: 0,
            budget: stored.budget,
            priority: stored.priority,
            revision: stored.revision,
            verdict: None,
            streak: Streak::default(),
            last_turn: 0,
            last_tool_turn: 0,
            waits: Waits::default(),
            credits_left: 0,
            traces: Traces::new(&stored),
            too_new_for: Vec::new(),
            held: 0,
            leased: 0,
            nested_leased: 0,
            counted_by_root: (stored.progress.charged, stored.progress.unconfirmed),
            jobs: BTreeMap::new(),
            calling: BTreeMap::new(),
            suspects: VecDeque::new(),
            parked: BTreeSet::new(),
            awaiting: Vec::new(),
            abandoned: Vec::new(),
            backlog: Backlog::after(stored.progress.started_through),
            unsaved: Unsaved::since(&stored),
            space: stored.space,
            progress: stored.progress,
        })
    }

    /// The dataset whose rows are the run's. Without one, the run has one row with no cells.
    pub fn row_source(&self) -> Option<i64> {
        self.dataset
    }

    pub(super) fn is_running(&self) -> bool {
        self.state == RunState::Running
    }

    pub(super) fn is_at_rest(&self) -> bool {
        !self.is_running() && self.leased + self.nested_leased == 0
    }

    pub(super) fn is_current(&self, accounts: &HashMap<String, Account>) -> bool {
        accounts.get(&self.space).is_some_and(|account| account.revision == self.revision)
    }

    /// Whether its jobs may be sent now.
    pub(super) fn is_due(&self, accounts: &HashMap<String, Account>) -> bool {
        self.is_running() && self.is_current(accounts)
    }

    pub(super) fn set_state(&mut self, state: RunState, fleet: &mut Fleet, now: i64) {
        if state != self.state {
            (self.state, self.stopped_at, self.verdict) = (state, now, None);
            self.stations.iter_mut().for_each(|station| station.fallback = Fallback::new(station.node.lanes.len()));
            if !self.is_running() {
                self.jobs.values().for_each(|job| fleet.stop_run(job.stored.worker, self.id));
            }
        }
    }

    /// Keeps an open job, and has its page saved.
    pub(super) fn put(&mut self, job: Job) {
        self.unsaved.touch(job.stored.row);
        self.jobs.insert(job.key(), job);
    }

    /// Keeps a job that nobody holds, for when its turn comes.
    pub(super) fn queue(&mut self, job: Job) {
        if self.flow.as_ref().is_some_and(|flow| job.is_done() || flow.has_failed(job.stored.row)) {
            return self.finish(job, None);
        }
        match job.next_tool() {
            _ if job.stored.child != 0 => self.awaiting.push(job.key()),
            _ if job.stored.parked_until > 0 => drop(self.parked.insert((job.stored.parked_until, job.key()))),
            _ if job.is_suspect() => self.suspects.push_back(job.key()),
            Some(tool) => self.calling.entry(job.node.plan.tools[tool].lane.clone()).or_default().push_back(job.key()),
            None => self.stations[job.node.index].ready.push_back(job.key()),
        }
        self.put(job);
    }

    /// Takes out a job that nobody holds, wherever it waits.
    pub(super) fn withdraw(&mut self, key: i64) -> Option<Job> {
        let job = self.jobs.remove(&key)?;
        self.parked.remove(&(job.stored.parked_until, key));
        self.awaiting.retain(|&other| other != key);
        let queues = self.calling.values_mut().chain([&mut self.suspects, &mut self.stations[job.node.index].ready]);
        queues.for_each(|queue| queue.retain(|&other| other != key));
        Some(job)
    }

    /// For a job that is about to be forgotten.
    pub(super) fn close(&mut self, job: &mut Job) {
        self.close_doubts(job);
        self.abandoned.extend(Some(job.stored.child).filter(|&child| child != 0));
    }

    /// Ends a job that nobody holds. A prompt's row ends with it, and a workflow's goes on at the next `advance`.
    pub(super) fn finish(&mut self, mut job: Job, failure: Option<String>) {
        self.close(&mut job);
        match &mut self.flow {
            Some(flow) => flow.ended.push_back((job, failure)),
            None => self.end(output::result(job.stored.row, job.steps, failure)),
        }
    }

    pub(super) fn fail(&mut self, job: Job, reason: String) {
        self.finish(job, Some(reason));
    }

    pub(super) fn unpark(&mut self, now: i64) {
        while self.next_unparking().is_some_and(|time| time <= now) {
            if let Some(mut job) = self.parked.pop_first().and_then(|(_, key)| self.jobs.remove(&key)) {
                job.stored.parked_until = 0;
                self.queue(job);
            }
        }
    }

    pub(super) fn next_unparking(&self) -> Option<i64> {
        self.parked.first().map(|&(time, _)| time)
    }

    /// Takes a leased job from its worker, and gives back its hold. The caller queues or ends it. `unmade` are the
    /// tool calls that are known not to have been carried out.
    pub(super) fn release(&mut self, key: i64, unmade: u64, fleet: &mut Fleet) -> Option<Job> {
        let mut job = self.jobs.remove(&key)?;
        fleet.release(&job);
        self.leased -= 1;
        self.held -= job.stored.hold;
        job.end_lease(unmade);
        Some(job)
    }

    /// The keys of the leased jobs that `chosen` picks.
    pub(super) fn leased_keys(&self, chosen: impl Fn(&Job) -> bool) -> Vec<i64> {
        self.jobs.values().filter(|job| job.is_leased() && chosen(job)).map(Job::key).collect()
    }
}
