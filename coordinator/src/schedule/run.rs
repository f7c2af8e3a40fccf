//! One run in memory: its open jobs, the next rows to start, and what has yet to be saved.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use bytes::Bytes;
use prost::Message;
use rowcall_core::{
    fallback::Fallback,
    job::{self, Size},
    output, tools,
};
use rowcall_proto::{
    internal::{self, Jobs, Plan, Progress},
    v1::{Row, RowResult, RowStatus, RunState, Step},
};

use super::{fleet::Fleet, job::Job, record::Streak};
use crate::{
    clock,
    page::{self, Masks},
    store::{
        batch::{Account, Batch, Charge, PageChange, RunChange},
        journal,
        runs::{Standing, Stored},
    },
};

/// Rows that are read ahead take at most this much, and one more chunk.
const BACKLOG_BYTES: usize = 8 << 20;

/// Consecutive rows of a run, with what the store knows of them.
pub struct Slice {
    pub after_row: i64,
    pub rows: Vec<Row>,
    pub masks: BTreeMap<i64, Masks>,
    /// At least those of the rows that have not ended.
    pub steps: Vec<Step>,
}

impl Slice {
    pub fn last_row(&self) -> i64 {
        self.after_row + self.rows.len() as i64
    }
}

pub struct Run {
    pub id: i64,
    pub(super) space: String,
    pub(super) plan: Plan,
    pub(super) encoded_plan: Bytes,
    /// By target.
    pub(super) lanes: Vec<String>,
    pub(super) fallback: Fallback,
    /// The one that gets its jobs now.
    pub(super) target: usize,
    pub rows: i64,
    dataset: Option<i64>,

    pub(super) state: RunState,
    pub(super) stopped_at: i64,
    pub(super) budget: Option<i64>,
    pub(super) priority: i32,
    pub(super) revision: i64,
    /// A pause that was decided and is yet to be made.
    pub(super) verdict: Option<Standing>,
    pub(super) streak: Streak,
    /// By target, the latest attempt whose call was answered.
    pub(super) answered_attempts: Vec<i64>,
    pub(super) last_turn: u64,
    /// By tool: what workers call its source, and the rows that have given up on it since it last answered.
    pub(super) tool_providers: Vec<String>,
    pub(super) tool_failures: Vec<u32>,
    pub(super) last_tool_turn: u64,
    /// For people: what its tool calls wait for.
    pub(super) tool_wait: String,
    pub(super) last_tool_setback: String,

    pub(super) progress: Progress,
    pub(super) held: i64,
    pub(super) leased: i64,
    /// The store's count. Where that is 0, leases in the run's pages died with their owner.
    saved_leases: i64,

    /// By row. Each is leased, or is in exactly one of the next four.
    pub(super) jobs: BTreeMap<i64, Job>,
    pub(super) ready: VecDeque<i64>,
    /// Those whose next step is a tool call, by the first tool of its lane.
    pub(super) calling: BTreeMap<usize, VecDeque<i64>>,
    pub(super) suspects: VecDeque<i64>,
    /// By time, then row.
    pub(super) parked: BTreeSet<(i64, i64)>,

    /// Rows that are read and have yet to start. The store knows nothing of them.
    backlog: VecDeque<Job>,
    backlog_bytes: usize,
    pub(super) backlog_wanted: usize,
    read_through: i64,
    /// Of every page that has a job or a row of the backlog.
    masks: BTreeMap<i64, Masks>,

    changed_pages: BTreeSet<i64>,
    new_steps: Vec<Step>,
    new_results: Vec<RowResult>,
    saved_progress: Progress,
}

impl Run {
    pub fn new(stored: Stored, plan: Plan, encoded_plan: Bytes) -> Self {
        Self {
            id: stored.id,
            dataset: stored.row_source(&plan),
            space: stored.space,
            lanes: plan.targets.iter().map(|target| format!("{}/{}", target.provider, target.model)).collect(),
            fallback: Fallback::new(plan.targets.len()),
            answered_attempts: vec![0; plan.targets.len()],
            tool_providers: plan.tools.iter().map(|tool| tools::provider(&tool.source)).collect(),
            tool_failures: vec![0; plan.tools.len()],
            last_tool_turn: 0,
            tool_wait: String::new(),
            last_tool_setback: "waiting to try a tool again".to_owned(),
            target: 0,
            rows: stored.rows,
            plan,
            encoded_plan,
            state: stored.standing.state,
            stopped_at: 0,
            budget: stored.budget,
            priority: stored.priority,
            revision: stored.revision,
            verdict: None,
            streak: Streak::default(),
            last_turn: 0,
            held: 0,
            leased: 0,
            saved_leases: stored.leased,
            jobs: BTreeMap::new(),
            ready: VecDeque::new(),
            calling: BTreeMap::new(),
            suspects: VecDeque::new(),
            parked: BTreeSet::new(),
            backlog: VecDeque::new(),
            backlog_bytes: 0,
            backlog_wanted: 1,
            read_through: stored.progress.started_through,
            masks: BTreeMap::new(),
            changed_pages: BTreeSet::new(),
            new_steps: Vec::new(),
            new_results: Vec::new(),
            saved_progress: stored.progress.clone(),
            progress: stored.progress,
        }
    }

    /// The dataset whose rows are the run's. Without one, the run has one row with no cells.
    pub fn row_source(&self) -> Option<i64> {
        self.dataset
    }

    pub(super) fn is_running(&self) -> bool {
        self.state == RunState::Running
    }

    pub(super) fn is_at_rest(&self) -> bool {
        !self.is_running() && self.leased == 0
    }

    pub(super) fn is_current(&self, accounts: &HashMap<String, Account>) -> bool {
        accounts.get(&self.space).is_some_and(|account| account.revision == self.revision)
    }

    pub(super) fn set_state(&mut self, state: RunState, fleet: &mut Fleet, now: i64) {
        if state != self.state {
            (self.state, self.stopped_at, self.verdict) = (state, now, None);
            self.fallback = Fallback::new(self.lanes.len());
            if !self.is_running() {
                self.jobs.values().for_each(|job| fleet.stop_run(job.stored.worker, self.id));
            }
        }
    }

    pub fn wants_rows_after(&self) -> Option<i64> {
        let is_short = self.backlog.len() < self.backlog_wanted && self.backlog_bytes < BACKLOG_BYTES;
        (is_short && self.is_running() && self.read_through < self.rows).then_some(self.read_through)
    }

    /// Takes in the rows that `wants_rows_after` asked for.
    pub fn feed(&mut self, slice: Slice) {
        self.read_through = slice.last_row();
        for (row, job) in self.unpack(slice) {
            match job {
                _ if self.jobs.contains_key(&row) => {}
                Some(job) => {
                    self.backlog_bytes += job.size.bytes;
                    self.backlog.push_back(job);
                }
                None => self.end(output::skipped(row)),
            }
        }
    }

    /// Takes in the open jobs that the store has for the rows of `slice`.
    pub fn restore(&mut self, slice: Slice, stored_jobs: impl Iterator<Item = internal::Job>) {
        let mut unpacked: HashMap<i64, Option<Job>> = self.unpack(slice).into_iter().collect();
        for stored in stored_jobs {
            let Some(Some(job)) = unpacked.remove(&stored.row) else { continue };
            let mut job = Job { stored, ..job };
            if job.is_leased() && self.has_saved_leases() {
                self.leased += 1;
                self.held += stored.hold;
                self.put(job);
                continue;
            }
            if job.is_leased() {
                self.progress.unconfirmed += self.lost_calls(&job);
            }
            job.end_lease(&self.plan, 0);
            self.queue(job);
        }
    }

    /// Each row that has not ended, with its job unless it is to be skipped.
    fn unpack(&mut self, slice: Slice) -> Vec<(i64, Option<Job>)> {
        for page in page::of(slice.after_row + 1)..=page::of(slice.last_row()) {
            self.masks.entry(page).or_insert_with(|| slice.masks.get(&page).copied().unwrap_or_default());
        }
        let mut steps = journal::by_row(slice.steps);
        let rows = (slice.after_row + 1..).zip(slice.rows);
        let unpack = |(row, cells)| {
            let job = job::cells(&self.plan, cells).map(|cells| Job {
                stored: internal::Job { row, ..internal::Job::default() },
                size: Size::of(&self.plan, &cells),
                cells,
                steps: steps.remove(&row).unwrap_or_default(),
                ..Job::default()
            });
            (row, job)
        };
        rows.filter(|&(row, _)| self.masks[&page::of(row)].ended & page::bit(row) == 0).map(unpack).collect()
    }

    pub(super) fn has_rows_to_read(&self) -> bool {
        self.backlog.is_empty() && self.read_through < self.rows
    }

    pub(super) fn next_new_job(&self) -> Option<&Job> {
        self.backlog.front()
    }

    pub(super) fn take_new_job(&mut self) -> Option<Job> {
        self.backlog.pop_front().inspect(|job| self.backlog_bytes -= job.size.bytes)
    }

    /// Keeps an open job, and has its page saved.
    pub(super) fn put(&mut self, job: Job) {
        self.changed_pages.insert(page::of(job.stored.row));
        self.jobs.insert(job.stored.row, job);
    }

    /// Keeps a job that nobody holds, for when its turn comes.
    pub(super) fn queue(&mut self, job: Job) {
        match job.stored {
            internal::Job { parked_until: 1.., row, .. } => drop(self.parked.insert((job.stored.parked_until, row))),
            internal::Job { row, .. } if job.is_suspect() => self.suspects.push_back(row),
            internal::Job { row, .. } => match job.next_tool(&self.plan) {
                Some(tool) => {
                    let tools = &self.plan.tools;
                    let first = tools.iter().position(|other| other.lane == tools[tool].lane).unwrap_or(tool);
                    self.calling.entry(first).or_default().push_back(row);
                }
                None => self.ready.push_back(row),
            },
        }
        self.put(job);
    }

    pub(super) fn unpark(&mut self, now: i64) {
        while self.next_unparking().is_some_and(|time| time <= now) {
            if let Some(mut job) = self.parked.pop_first().and_then(|(_, row)| self.jobs.remove(&row)) {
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
    pub(super) fn release(&mut self, row: i64, unmade: u64, fleet: &mut Fleet) -> Option<Job> {
        let mut job = self.jobs.remove(&row)?;
        fleet.release(&job.lanes(&self.plan, &self.lanes), &job);
        self.leased -= 1;
        self.held -= job.stored.hold;
        job.end_lease(&self.plan, unmade);
        Some(job)
    }

    /// The rows of the leased jobs that `chosen` picks.
    pub(super) fn leased_rows(&self, chosen: impl Fn(&Job) -> bool) -> Vec<i64> {
        self.jobs.values().filter(|job| job.is_leased() && chosen(job)).map(|job| job.stored.row).collect()
    }

    fn masks_of(&mut self, row: i64) -> &mut Masks {
        self.changed_pages.insert(page::of(row));
        self.masks.entry(page::of(row)).or_default()
    }

    pub(super) fn journal(&mut self, step: Step) {
        self.masks_of(step.row).stepped |= page::bit(step.row);
        self.held -= step.charged_microcredits;
        self.progress.charged += step.charged_microcredits;
        self.progress.files += step.files().len() as i64;
        self.new_steps.push(step);
    }

    pub(super) fn end(&mut self, result: RowResult) {
        self.masks_of(result.row).ended |= page::bit(result.row);
        if matches!(result.status(), RowStatus::Failed | RowStatus::Unspecified) {
            self.masks_of(result.row).failed |= page::bit(result.row);
        }
        self.progress.count(&result);
        self.new_results.push(result);
    }

    pub(super) fn has_saved_leases(&self) -> bool {
        self.saved_leases > 0
    }

    pub(super) fn was_saved_as(&self, progress: &Progress) -> bool {
        self.saved_progress == *progress
    }

    pub(super) fn unsaved_charges(&self) -> i64 {
        self.progress.charged - self.saved_progress.charged
    }

    /// Adds all that has changed to `batch`.
    pub(super) fn save(&mut self, batch: &mut Batch, at_rest: bool, now: i64) {
        let run = self.id;
        let mut sums: BTreeMap<(&'static str, &str), (i64, i64)> = BTreeMap::new();
        for step in &self.new_steps {
            let sum = sums.entry(match &step.tool_result {
                Some(result) => ("tool", &result.name),
                None if step.model.is_empty() => ("model", &self.plan.targets[0].model),
                None => ("model", &step.model),
            });
            let (calls, amount) = sum.or_default();
            (*calls, *amount) = (*calls + 1, *amount + step.charged_microcredits);
        }
        if let calls @ 1.. = self.progress.unconfirmed - self.saved_progress.unconfirmed {
            sums.insert(("unconfirmed", ""), (calls, 0));
        }
        for ((kind, name), (calls, amount)) in sums {
            let (space, day, name) = (self.space.clone(), now / clock::DAY, name.to_owned());
            batch.charges.push(Charge { space, run, day, kind, name, calls, amount });
        }
        batch.journal(run, &mut self.progress, self.new_steps.drain(..), self.new_results.drain(..));
        self.progress.started_through = self.backlog.front().map_or(self.read_through, |job| job.stored.row - 1);
        if at_rest || !self.changed_pages.is_empty() || self.progress != self.saved_progress {
            let progress = self.progress.encode_to_vec();
            batch.runs.push(RunChange { id: run, progress, held: self.held, leased: self.leased, at_rest });
            self.saved_progress.clone_from(&self.progress);
            self.saved_leases = self.leased;
        }
        for page in std::mem::take(&mut self.changed_pages) {
            let jobs = Jobs { jobs: self.jobs.range(page::rows(page)).map(|(_, job)| job.stored).collect() };
            batch.pages.push(PageChange { run, page, masks: self.masks[&page], jobs: jobs.encode_to_vec() });
        }
        let first_to_start = page::of(self.progress.started_through + 1);
        let last_read = page::of(self.read_through.max(1));
        self.masks.retain(|&page, _| {
            let has_backlog = !self.backlog.is_empty() && (first_to_start..=last_read).contains(&page);
            has_backlog || self.jobs.range(page::rows(page)).next().is_some()
        });
    }
}
