//! What a run has yet to save, and its part of a batch.

use std::collections::{BTreeMap, BTreeSet};

use prost::Message;
use rowcall_proto::{
    internal::{Jobs, Progress},
    v1::{RowResult, RowStatus, Step},
};

use super::{job::keys, run::Run};
use crate::{
    clock,
    page::{self, Masks},
    store::{
        batch::{Batch, Charge, PageChange, RunChange, Sample},
        runs::Stored,
    },
};

/// Samples are this many milliseconds apart, and further as a run goes on, so that a year leaves fewer than 1,500.
const SAMPLE_EVERY: i64 = 1_000;

pub struct Unsaved {
    /// Of every page that has a job or a row of the backlog.
    pub masks: BTreeMap<i64, Masks>,
    pages: BTreeSet<i64>,
    steps: Vec<Step>,
    results: Vec<RowResult>,
    /// By the ledger's kind and name: calls, and their charges.
    charges: BTreeMap<&'static str, BTreeMap<String, (i64, i64)>>,
    saved_progress: Progress,
    /// The store's count. Where that is 0, leases in the run's pages died with their owner.
    saved_leases: i64,
    /// When the last sample was taken, and the rows that had ended and the charges then.
    sampled: (i64, (i64, i64)),
}

impl Unsaved {
    pub fn since(stored: &Stored) -> Self {
        let (masks, pages, steps, results, charges) = Default::default();
        Self {
            masks,
            pages,
            steps,
            results,
            charges,
            saved_progress: stored.progress.clone(),
            saved_leases: stored.leased,
            sampled: (0, (stored.progress.ended_rows(), stored.progress.all_charged())),
        }
    }

    pub fn touch(&mut self, row: i64) -> &mut Masks {
        self.pages.insert(page::of(row));
        self.masks.entry(page::of(row)).or_default()
    }

    pub fn had_leases(&self) -> bool {
        self.saved_leases > 0
    }

    pub fn was_saved_as(&self, progress: &Progress) -> bool {
        self.saved_progress == *progress
    }

    fn charge(&mut self, kind: &'static str, name: &str, calls: i64, amount: i64) {
        let names = self.charges.entry(kind).or_default();
        match names.get_mut(name) {
            Some(sums) => *sums = (sums.0 + calls, sums.1 + amount),
            None => drop(names.insert(name.to_owned(), (calls, amount))),
        }
    }
}

impl Run {
    /// `model` is the one that was called, unless the step is a tool's.
    pub(super) fn journal(&mut self, step: Step, model: &str) {
        self.unsaved.touch(step.row).stepped |= page::bit(step.row);
        self.held -= step.charged_microcredits;
        self.progress.charged += step.charged_microcredits;
        self.progress.files += step.files().len() as i64;
        self.progress.tool_errors += i64::from(step.tool_result.as_ref().is_some_and(|result| result.is_error));
        let (kind, name) = match &step.tool_result {
            _ if self.progress.is_sealed => ("model", "another space's workflow"),
            Some(result) => ("tool", result.name.as_str()),
            None => ("model", model),
        };
        if step.node_end.is_none() {
            self.unsaved.charge(kind, name, 1, step.charged_microcredits);
        }
        self.unsaved.steps.push(step);
    }

    pub(super) fn end(&mut self, result: RowResult) {
        let masks = self.unsaved.touch(result.row);
        masks.ended |= page::bit(result.row);
        if matches!(result.status(), RowStatus::Failed | RowStatus::Unspecified) {
            masks.failed |= page::bit(result.row);
        }
        self.progress.count(&result);
        self.traces.end(&result);
        self.unsaved.results.push(result);
    }

    pub(super) fn unsaved_charges(&self) -> i64 {
        self.progress.charged - self.unsaved.saved_progress.charged
    }

    fn sample(&mut self, at_rest: bool, now: i64) -> Option<Sample> {
        let (ended, charged) = (self.progress.ended_rows(), self.progress.all_charged());
        let (last_time, last_totals) = self.unsaved.sampled;
        let is_due = at_rest || now - last_time.max(self.stopped_at) >= SAMPLE_EVERY.max((now - self.stopped_at) / 100);
        (is_due && self.rows > 1 && (ended, charged) != last_totals).then(|| {
            self.unsaved.sampled = (now, (ended, charged));
            Sample { run: self.id, time: now, ended, failed: self.progress.failed, charged }
        })
    }

    /// Adds all that has changed to `batch`.
    pub(super) fn save(&mut self, batch: &mut Batch, at_rest: bool, now: i64) {
        batch.samples.extend(self.sample(at_rest, now));
        if self.flow.is_some() && self.rows == 1 {
            self.progress.running_nodes = self.jobs.values().map(|job| job.node.name.clone()).collect();
        }
        let (now_ended, saved) = (self.progress.rows_by_status(), self.unsaved.saved_progress.rows_by_status());
        (0..4).for_each(|status| batch.tally.rows[status] += now_ended[status] - saved[status]);
        let (run, unsaved, backlog) = (self.id, &mut self.unsaved, &self.backlog);
        if let calls @ 1.. = self.progress.unconfirmed - unsaved.saved_progress.unconfirmed {
            unsaved.charge("unconfirmed", "", calls, 0);
        }
        for (kind, names) in std::mem::take(&mut unsaved.charges) {
            for (name, (calls, amount)) in names {
                batch.charge(Charge {
                    space: self.space.clone(),
                    run: self.root,
                    day: now / clock::DAY,
                    kind,
                    name,
                    calls,
                    amount,
                });
            }
        }
        batch.journal(run, &mut self.progress, unsaved.steps.drain(..), unsaved.results.drain(..));
        self.progress.started_through = backlog.rows.front().map_or(backlog.read_through, |job| job.stored.row - 1);
        let leased = self.leased + self.nested_leased;
        if at_rest
            || !unsaved.pages.is_empty()
            || self.progress != unsaved.saved_progress
            || leased != unsaved.saved_leases
        {
            batch.runs.push(RunChange {
                id: run,
                progress: self.progress.encode_to_vec(),
                held: self.held,
                leased,
                at_rest,
            });
            unsaved.saved_progress.clone_from(&self.progress);
            unsaved.saved_leases = leased;
        }
        let of_page = |page| self.jobs.range(keys(*page::rows(page).start(), *page::rows(page).end()));
        for page in std::mem::take(&mut unsaved.pages) {
            let jobs = Jobs { jobs: of_page(page).map(|(_, job)| job.stored).collect() };
            batch.pages.push(PageChange { run, page, masks: unsaved.masks[&page], jobs: jobs.encode_to_vec() });
        }
        let waiting = page::of(self.progress.started_through + 1)..=page::of(backlog.read_through.max(1));
        unsaved
            .masks
            .retain(|&page, _| (!backlog.rows.is_empty() && waiting.contains(&page)) || of_page(page).next().is_some());
    }
}
