//! A run's rows on their way in from the store, and when another may start.

use std::collections::{BTreeMap, HashMap, VecDeque};

use rowcall_core::{job, output};
use rowcall_proto::{
    internal,
    v1::{Row, Step},
};

use super::{
    job::{Job, keys},
    purse::Purse,
    run::Run,
};
use crate::{
    page::{self, Masks},
    store::journal,
};

/// Rows that are read ahead take at most this much, and one more chunk.
const BACKLOG_BYTES: usize = 8 << 20;
/// A run starts no new row while its parked jobs are this many, or their prompts may be this large.
const PARKED_JOBS: usize = 8_192;
const PARKED_BYTES: usize = 256 << 20;
/// Nor while this many wait for tools, or for runs of their own.
pub const CALLING_JOBS: usize = 256;
const AWAITING_JOBS: usize = 64;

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

/// Rows that are read and have yet to start, each as a job of the whole run. The store knows nothing of them.
pub struct Backlog {
    pub rows: VecDeque<Job>,
    bytes: usize,
    pub wanted: usize,
    pub read_through: i64,
}

fn bytes(row: &Job) -> usize {
    row.size.bytes.max(row.cells.iter().map(String::len).sum())
}

impl Backlog {
    pub fn after(row: i64) -> Self {
        Self { rows: VecDeque::new(), bytes: 0, wanted: 1, read_through: row }
    }

    pub fn take(&mut self) -> Option<Job> {
        self.rows.pop_front().inspect(|row| self.bytes -= bytes(row))
    }
}

impl Run {
    pub fn wants_rows_after(&self) -> Option<i64> {
        let backlog = &self.backlog;
        let is_short = backlog.rows.len() < backlog.wanted && backlog.bytes < BACKLOG_BYTES;
        (is_short && self.is_running() && backlog.read_through < self.rows).then_some(backlog.read_through)
    }

    /// Takes in the rows that `wants_rows_after` asked for.
    pub fn feed(&mut self, slice: Slice) {
        self.backlog.read_through = slice.last_row();
        for (row, job) in self.unpack(slice) {
            match job {
                _ if self.is_open(row) => {}
                Some(job) => {
                    self.backlog.bytes += bytes(&job);
                    self.backlog.rows.push_back(job);
                }
                None => self.end(output::skipped(row)),
            }
        }
    }

    fn is_open(&self, row: i64) -> bool {
        self.jobs.range(keys(row, row)).next().is_some() || self.flow.as_ref().is_some_and(|flow| flow.is_open(row))
    }

    /// Takes in the open jobs that the store has for the rows of `slice`, in the order of their rows.
    pub fn restore(&mut self, slice: Slice, stored_jobs: impl Iterator<Item = internal::Job>) {
        let mut unpacked: HashMap<i64, Option<Job>> = self.unpack(slice).into_iter().collect();
        for stored in stored_jobs.collect::<Vec<_>>().chunk_by(|a, b| a.row == b.row) {
            let Some(Some(row)) = unpacked.remove(&stored[0].row) else { continue };
            for mut job in if self.flow.is_some() { self.open_row(row) } else { vec![row] } {
                job.stored = stored.iter().find(|it| it.node == job.stored.node).copied().unwrap_or(job.stored);
                if job.is_leased() && self.unsaved.had_leases() {
                    self.leased += 1;
                    self.held += job.stored.hold;
                    self.put(job);
                    continue;
                }
                if job.is_leased() {
                    self.progress.unconfirmed += job.lost_calls();
                }
                job.end_lease(0);
                self.queue(job);
            }
        }
    }

    /// Each row that has not ended, with its job unless it is to be skipped.
    fn unpack(&mut self, slice: Slice) -> Vec<(i64, Option<Job>)> {
        let masks = &mut self.unsaved.masks;
        for page in page::of(slice.after_row + 1)..=page::of(slice.last_row()) {
            masks.entry(page).or_insert_with(|| slice.masks.get(&page).copied().unwrap_or_default());
        }
        let mut steps = journal::by_row(slice.steps);
        let unpack = |(row, cells)| {
            let job = |cells| Job::new(self.whole.clone(), row, cells, steps.remove(&row).unwrap_or_default());
            (row, job::cells(&self.whole.plan, cells).map(job))
        };
        let rows = (slice.after_row + 1..).zip(slice.rows);
        rows.filter(|&(row, _)| masks[&page::of(row)].ended & page::bit(row) == 0).map(unpack).collect()
    }

    pub(super) fn has_rows_to_read(&self) -> bool {
        self.backlog.rows.is_empty() && self.backlog.read_through < self.rows
    }

    /// The next row, if there is room to start it.
    pub(super) fn next_row(&self) -> Option<&Job> {
        self.backlog.rows.front().filter(|row| {
            let parked = if self.progress.has_tools { self.parked.len() } else { 0 };
            let calling = parked + self.calling.values().map(VecDeque::len).sum::<usize>();
            let has_room = self.parked.len() < PARKED_JOBS && self.parked.len() * bytes(row) < PARKED_BYTES;
            has_room && calling < CALLING_JOBS && self.awaiting.len() < AWAITING_JOBS && !self.is_failing()
        })
    }

    /// An agent or a workflow holds only its next steps. So it starts no more rows than it can expect to end, or the
    /// credits would run out with every row half done.
    pub(super) fn can_finish_another_row(&self, purse: &Purse) -> bool {
        if self.flow.is_none() && !self.whole.plan.has_tools() {
            return true;
        }
        let (open, progress) =
            (self.flow.as_ref().map_or(self.jobs.len(), |flow| flow.open_rows()) as i64, &self.progress);
        // The open rows' charges count too, which errs on the safe side.
        let by_row = match progress.answered_rows() + progress.failed - progress.reused {
            0 => self.first_charge.max(progress.all_charged() / open.max(1) * 3 / 2),
            ended => self.usual_charge.max(progress.all_charged() / ended),
        };
        open == 0 || by_row.saturating_mul(open + 1) <= purse.left_for(self.root)
    }
}
