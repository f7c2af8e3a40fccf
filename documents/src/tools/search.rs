//! `search_documents`: the best documents and rows of several datasets, in one ranking.

use super::{Call, inspect::object};
use crate::{
    Fault, Port,
    document::Unit,
    reply::{Reply, shorten},
    search::{Hit, Index, Query, rank},
};

const USUAL_RESULTS: u64 = 5;
const MAX_RESULTS: u64 = 50;
/// A longer cell is shown as a snippet.
const CELL_BYTES: usize = 1_500;
const PLACES_PER_DOCUMENT: usize = 3;
const SHORT_LINE_BYTES: usize = 150;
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
    // The index does not know whether a word's parts are next to each other, so some of its hits fall away.
    let hits = rank(&indexes, &query, 2 * limit)?;
    let mut results = Vec::new();
    let mut hits = hits.iter();
    while results.len() < limit
        && let Some(hit) = hits.next()
    {
        let Target { port, is_rows, .. } = targets[hit.index];
        let text = if is_rows { row(port, hit, &query)? } else { document(port, hit, &query)? };
        results.extend(text.map(|text| format!("{}. dataset \"{}\", {text}", results.len() + 1, port.name)));
    }

    let heading =
        if results.is_empty() { "Nothing matches. Try other or shorter keywords." } else { "Best matches first." };
    let losses = losses(&indexes, call.max_bytes / 4);
    let mut reply = Reply::new(heading, None, call.max_bytes - losses.len());
    let found = match (results.iter().all(|result| reply.add(result)), hits.next()) {
        (false, _) => reply.end_with("Cut for size. Add keywords to narrow the search."),
        (true, Some(_)) => reply.end_with("There are more matches. Add keywords, or raise `limit`."),
        (true, None) => reply.end(),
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

fn row(port: &Port<'_>, hit: &Hit, query: &Query) -> Result<Option<String>, Fault> {
    let mut record = port.dataset.rows()?.get(hit.item)?;
    if record.cells.iter().all(|cell| query.find(cell).is_none()) {
        return Ok(None);
    }
    for (cell, index) in record.cells.iter_mut().zip(0..).filter(|(cell, _)| cell.len() > CELL_BYTES) {
        let snippet = query.find(cell).map(|found| found.snippets(1));
        *cell = snippet.unwrap_or_else(|| shorten(cell, CELL_BYTES / 5));
        record.json_cells.retain(|&json_cell| json_cell != index);
    }
    let columns = &port.dataset.shape.columns;
    Ok(Some(format!("row {}: {}", hit.item + 1, object(columns, 0..columns.len(), &record))))
}

fn document(port: &Port<'_>, hit: &Hit, query: &Query) -> Result<Option<String>, Fault> {
    let entry = hit.item as usize;
    let key = port.dataset.catalog()?.key(entry);
    let document = match port.dataset.document(entry)? {
        Ok(document) => document,
        Err(why) => return Ok(Some(format!("key \"{key}\": the name matches, but {why}"))),
    };
    let read = |&(_, index): &(f32, u64)| Ok((index, document.pages.get(index)?));
    let pages = hit.pages.iter().map(read).collect::<Result<Vec<_>, Fault>>()?;
    let mut places = Vec::new();
    for (index, page) in &pages {
        places.extend(page.passages().filter_map(|(row, text)| Some((query.find(text)?, *index, page, row))));
    }
    if places.is_empty() {
        return Ok(query.find(key).map(|_| format!("key \"{key}\": the name matches")));
    }
    places.sort_by_key(|(found, ..)| std::cmp::Reverse(found.strength));
    let mut text = format!("key \"{key}\"");
    let has_more = places.len() > PLACES_PER_DOCUMENT;
    for (found, index, page, row) in places.into_iter().take(PLACES_PER_DOCUMENT) {
        let mut snippet = found.snippets(1);
        // The line that matches is often a heading or a question, and the answer follows it.
        if document.outline.unit == Unit::Line && snippet.len() < SHORT_LINE_BYTES {
            let following = page.passages().filter(|&(other, text)| other > row && !text.trim().is_empty());
            snippet.extend(following.take(1).map(|(_, text)| format!(" ⏎ {}", shorten(text, 2 * SHORT_LINE_BYTES))));
        }
        text += &format!("\n   {}: {snippet}", document.place(index, row));
    }
    Ok(Some(if has_more { text + "\n   (search_in_document finds more)" } else { text }))
}
