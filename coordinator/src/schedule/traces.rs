//! Which of a run's rows are traced, and their open spans. No decision rests on them.

use std::collections::HashMap;

use rowcall_proto::v1::RowResult;
use rowcall_telemetry::Span;

use super::job::Job;
use crate::{ids, store::runs::Stored};

/// However large a run is, only this many of its rows are traced, evenly spaced from the first.
const TRACED_ROWS: u64 = 100;

pub struct Traces {
    run: i64,
    /// The call that made the run.
    parent: Span,
    every: i64,
    is_agent: bool,
    rows: HashMap<i64, Span>,
}

impl Traces {
    pub fn new(run: &Stored) -> Self {
        let (parent, every) =
            (Span::remote(&run.progress.trace), (run.rows as u64).div_ceil(TRACED_ROWS).max(1) as i64);
        let is_agent = run.progress.has_tools && !run.progress.is_workflow;
        Self { run: run.id, parent, every, is_agent, rows: HashMap::new() }
    }

    /// The header that a job leaves with. Empty unless its row is traced.
    pub fn send(&mut self, job: &Job) -> String {
        let row = job.stored.row;
        if !self.parent.is_sampled() || (row - 1) % self.every != 0 {
            return String::new();
        }
        let start = || self.parent.row(&ids::Kind::Run.show(self.run), row, self.is_agent);
        self.rows.entry(row).or_insert_with(start).send_job(&job.node.name, job.stored.attempt).header()
    }

    pub fn end(&mut self, result: &RowResult) {
        if let Some(span) = self.rows.remove(&result.row) {
            span.end_row(result.status());
        }
    }
}
