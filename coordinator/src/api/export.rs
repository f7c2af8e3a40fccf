//! A run's output and its steps, in the order of its rows and in bounded memory. No connection is kept while a
//! message waits for a slow reader.

use std::collections::BTreeMap;

use async_stream::try_stream;
use futures::Stream;
use prost::Message;
use rowcall_core::output;
use rowcall_proto::{
    internal::Plan,
    v1::{Dataset, ExportRunResponse, ExportStepsRequest, ExportStepsResponse, Row, Step},
};

use super::{Api, MESSAGE_BYTES, Result};
use crate::{
    page,
    store::{self, datasets, journal, runs},
};

impl Api {
    /// The run's plan, and its input with the output's columns added.
    pub(super) async fn layout(&self, run: &runs::Stored) -> Result<(Plan, Dataset)> {
        let mut db = self.shared.store.read().await?;
        let (plan, mut table) = (runs::plan(&mut db, run.id).await?, Dataset::default());
        if let Some(id) = run.row_source(&plan) {
            table = datasets::of_run(&mut db, id).await?.dataset;
        }
        table.columns.extend_from_slice(&plan.output_columns);
        Ok((plan, table))
    }

    pub(super) fn output(self, run: runs::Stored, after_row: i64) -> impl Stream<Item = Result<ExportRunResponse>> {
        try_stream! {
            let store = &self.shared.store;
            let (plan, input) = self.layout(&run).await?;
            let source = run.row_source(&plan);
            yield ExportRunResponse { columns: input.columns, column_types: input.column_types, rows: Vec::new() };

            let (mut sent, mut results, mut results_through) = (after_row.max(0), BTreeMap::new(), 0);
            let (mut rows, mut bytes) = (Vec::new(), 0);
            while sent < run.rows {
                let input = datasets::rows_after(&mut *store.read().await?, source, sent, run.rows).await?;
                for mut row in input {
                    sent += 1;
                    if sent > results_through {
                        (results, results_through) = journal::results_by_row(&mut *store.read().await?, run.id, page::of(sent)..=page::of(run.rows)).await?;
                    }
                    output::append_cells(&plan, results.remove(&sent), &mut row);
                    bytes += row.encoded_len();
                    rows.push(row);
                    if bytes >= MESSAGE_BYTES || sent == run.rows {
                        bytes = 0;
                        yield ExportRunResponse { rows: std::mem::take(&mut rows), ..ExportRunResponse::default() };
                    }
                }
            }
            // A deletion that began meanwhile makes results read as pending.
            runs::get(&mut *store.read().await?, &run.space, run.id).await?.ok_or(store::Error::Missing("the run, which was deleted"))?;
        }
    }

    pub(super) fn dataset_rows(
        self,
        stored: datasets::Stored,
        after_row: i64,
    ) -> impl Stream<Item = Result<ExportRunResponse>> {
        try_stream! {
            let (Dataset { columns, column_types, row_count, .. }, mut sent) = (stored.dataset, after_row.max(0));
            yield ExportRunResponse { columns, column_types, rows: Vec::new() };
            while sent < row_count {
                let rows = datasets::rows_after(&mut *self.shared.store.read().await?, Some(stored.id), sent, row_count).await?;
                sent += rows.len() as i64;
                let rows = rows.into_iter().map(|row| Row { json_cells: row.json_cells, ..Row::of(row.cells) }).collect();
                yield ExportRunResponse { rows, ..ExportRunResponse::default() };
            }
        }
    }

    pub(super) fn steps(
        self,
        run: runs::Stored,
        request: ExportStepsRequest,
    ) -> impl Stream<Item = Result<ExportStepsResponse>> {
        try_stream! {
            let store = &self.shared.store;
            let rows = request.after_row.clamp(0, run.rows) + 1..=if request.last_row > 0 { request.last_row } else { run.rows };
            let (mut first_page, last_page) = (page::of(*rows.start()), page::of(*rows.end()));
            while first_page <= last_page {
                let reach = journal::steps_reach(&mut *store.read().await?, run.id, first_page).await?;
                let Some(reach) = reach else { break };
                let steps = journal::steps(&mut *store.read().await?, run.id, first_page..=reach.min(last_page)).await?;
                let steps = steps.into_iter().filter(|step| rows.contains(&step.row));
                let by_row = journal::by_row(steps.map(|step| Step { raw_turn: String::new(), ..step }));
                for rows in in_messages(by_row.into_values(), |steps| steps.iter().map(Message::encoded_len).sum()) {
                    yield ExportStepsResponse { steps: rows.into_iter().flatten().collect() };
                }
                first_page = reach + 1;
            }
        }
    }
}

/// Groups `items` into what fits one message each.
pub fn in_messages<T>(items: impl IntoIterator<Item = T>, size: fn(&T) -> usize) -> Vec<Vec<T>> {
    let (mut messages, mut bytes) = (Vec::<Vec<T>>::new(), 0);
    for item in items {
        let size = size(&item);
        match messages.last_mut() {
            Some(last) if bytes + size <= MESSAGE_BYTES => last.push(item),
            _ => {
                messages.push(vec![item]);
                bytes = 0;
            }
        }
        bytes += size;
    }
    messages
}
