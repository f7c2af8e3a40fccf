//! `search_documents`: the best documents and rows of several datasets, in one ranking.

use super::{Call, inspect::object};
use crate::{
    Fault, Port,
    reply::{Reply, shorten},
    search::{Hit, Index, Query, rank},
};

const USUAL_RESULTS: u64 = 5;
const MAX_RESULTS: u64 = 50;
/// A longer cell is shown as a snippet.
const CELL_BYTES: usize = 1_500;
const NAMED_LOSSES: usize = 10;

struct Target<'a> {
    port: &'a Port<'a>,
    index: &'a Index,
    is_rows: bool,
}

pub fn documents(call: &Call<'_>) -> Result<String, Fault> {
    let query = Query::new(&call.arguments.required("query")?)?;
    let limit = call.arguments.number("limit")?.unwrap_or(USUAL_RESULTS).min(MAX_RESULTS) as usize;
    let ports = call.ports()?;
    let mut targets = Vec::new();
    for port in ports {
        let has_documents = port.dataset.shape.documents > 0;
        if has_documents {
            targets.push(Target { port, index: Index::of_documents(port.dataset)?, is_rows: false });
        }
        // Beside references, the primary's rows are the questions: they would find themselves, and may be millions.
        if !port.is_primary || (ports.len() == 1 && !has_documents) {
            targets.push(Target { port, index: Index::of_rows(port.dataset)?, is_rows: true });
        }
    }
    let indexes: Vec<_> = targets.iter().map(|target| target.index).collect();
    let hits = rank(&indexes, &query, limit + 1)?;

    let heading =
        if hits.is_empty() { "Nothing matches. Try other or shorter keywords." } else { "Best matches first." };
    let losses = losses(&indexes, call.max_bytes / 4);
    let mut reply = Reply::new(heading, None, call.max_bytes - losses.len());
    let mut is_cut = false;
    for (hit, number) in hits.iter().take(limit).zip(1..) {
        let Target { port, is_rows, .. } = targets[hit.index];
        let text = if is_rows { row(port, hit, &query)? } else { document(port, hit, &query)? };
        is_cut = !reply.add(&format!("{number}. dataset \"{}\", {text}", port.name));
        if is_cut {
            break;
        }
    }
    let found = match (is_cut, hits.len() > limit) {
        (true, _) => reply.end_with("Cut for size. Add keywords to narrow the search."),
        (false, true) => reply.end_with("There are more matches. Add keywords, or raise `limit`."),
        (false, false) => reply.end(),
    };
    Ok(found + &losses)
}

fn losses(indexes: &[&Index], bytes: usize) -> String {
    let all = indexes.iter().flat_map(|index| &index.losses);
    let count: usize = indexes.iter().map(|index| index.losses.len()).sum();
    if count == 0 {
        return String::new();
    }
    let named: String = all.take(NAMED_LOSSES).map(|loss| format!("\n- {loss}")).collect();
    let more = if count > NAMED_LOSSES { "\n…" } else { "" };
    shorten(&format!("\nFiles whose text could not be searched, or not all of it ({count}):{named}{more}"), bytes)
}

fn row(port: &Port<'_>, hit: &Hit, query: &Query) -> Result<String, Fault> {
    let mut record = port.dataset.rows()?.get(hit.item)?;
    for (cell, index) in record.cells.iter_mut().zip(0..).filter(|(cell, _)| cell.len() > CELL_BYTES) {
        let snippet = query.find(cell).map(|found| found.snippets(1));
        *cell = snippet.unwrap_or_else(|| shorten(cell, CELL_BYTES / 5));
        record.json_cells.retain(|&json_cell| json_cell != index);
    }
    let columns = &port.dataset.shape.columns;
    Ok(format!("row {}: {}", hit.item + 1, object(columns, 0..columns.len(), &record)))
}

fn document(port: &Port<'_>, hit: &Hit, query: &Query) -> Result<String, Fault> {
    let entry = hit.item as usize;
    let key = port.dataset.catalog()?.key(entry);
    let document = match port.dataset.document(entry)? {
        Ok(document) => document,
        Err(why) => return Ok(format!("key \"{key}\": the name matches, but {why}")),
    };
    let mut places = String::new();
    for &(_, index) in &hit.pages {
        let page = document.pages.get(index)?;
        let found = page.passages().filter_map(|(row, text)| Some((row, query.find(text)?)));
        if let Some((row, found)) = found.min_by_key(|(_, found)| std::cmp::Reverse(found.strength)) {
            places += &format!("\n   {}: {}", document.place(index, row), found.snippets(1));
        }
    }
    Ok(format!("key \"{key}\"{}", if places.is_empty() { ": the name matches" } else { &places }))
}
