//! A few rows from anywhere in a run's output, for a table that scrolls.

use std::collections::{BTreeMap, VecDeque};

use prost::Message;
use rowcall_core::output;
use rowcall_proto::v1::{ListRowsRequest, ListRowsResponse, ListedRow, Row};

use super::{Api, MESSAGE_BYTES, Page, Result};
use crate::{
    page,
    store::{datasets, journal, runs},
};

impl Api {
    pub(super) async fn rows(&self, run: &runs::Stored, request: &ListRowsRequest) -> Result<ListRowsResponse> {
        let (plan, table) = self.layout(run).await?;
        let (offset, count) = (request.offset.clamp(0, run.rows), Page::size(request.limit));
        let mut db = self.shared.store.read().await?;
        let numbers = match request.only_failed {
            true if offset >= run.progress.failed => Vec::new(),
            true => journal::failed_rows(&mut db, run.id, offset, count as usize).await?,
            false => (offset + 1..=run.rows.min(offset + count)).collect(),
        };
        let (mut input, mut read_through) = (VecDeque::new(), 0);
        let (mut results, mut results_through) = (BTreeMap::new(), 0);
        let (mut rows, mut bytes) = (Vec::new(), 0);
        for number in numbers {
            if number > read_through {
                input = datasets::rows_after(&mut db, run.row_source(&plan), number - 1, run.rows).await?.into();
                read_through = number - 1 + input.len() as i64;
            }
            if number > results_through {
                let page = page::of(number);
                (results, results_through) = journal::results_by_row(&mut db, run.id, page..=page).await?;
            }
            input.drain(..input.len() - (read_through - number) as usize - 1);
            let (mut row, result) = (input.pop_front().unwrap_or_default(), results.remove(&number));
            let (status, saved_files) = result.as_ref().map(|it| (it.status, it.files.clone())).unwrap_or_default();
            let (files, documents) = (std::mem::take(&mut row.files), std::mem::take(&mut row.documents));
            output::append_cells(&plan, result, &mut row);
            let row = shortened(Row { files, documents, ..row }, request.max_cell_chars);
            bytes += row.encoded_len();
            rows.push(ListedRow { number, row: Some(row), status, saved_files });
            if bytes >= 4 * MESSAGE_BYTES {
                break;
            }
        }
        let input_columns = (table.columns.len() - plan.output_columns.len()) as i32;
        Ok(ListRowsResponse { columns: table.columns, input_columns, rows })
    }
}

fn shortened(mut row: Row, chars: i32) -> Row {
    if chars > 0 {
        row.files.clear();
        for cell in &mut row.cells {
            cell.truncate(cell.char_indices().nth(chars as usize).map_or(cell.len(), |(end, _)| end));
        }
    }
    row
}
