//! `search_in_document`: goes through one document's pages, so it needs no index.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{Call, heading};
use crate::{
    Fault,
    reply::{Reply, counted},
    search::Query,
};

const USUAL_PLACES: u64 = 10;
const MAX_PLACES: u64 = 100;
const SNIPPETS_PER_PLACE: usize = 3;

pub fn document(call: &Call<'_>) -> Result<String, Fault> {
    let query = Query::new(&call.arguments.required("query")?)?;
    let limit = call.arguments.number("limit")?.unwrap_or(USUAL_PLACES).min(MAX_PLACES) as usize;
    let (key, document) = call.document()?;
    let mut best = BTreeMap::new();
    let mut count = 0;
    for page in document.pages_from(0)? {
        let (index, page) = page?;
        for (row, found) in page.passages().filter_map(|(row, text)| Some((row, query.find(text)?))) {
            count += 1;
            let order = (Reverse(found.strength), index, row);
            if best.len() < limit || best.last_key_value().is_some_and(|(worst, _)| order < *worst) {
                best.insert(order, found.snippets(SNIPPETS_PER_PLACE));
            }
            if best.len() > limit {
                best.pop_last();
            }
        }
    }

    let mut reply = Reply::new(&heading(key, document), None, call.max_bytes);
    let lines = best.iter().map(|(&(_, page, row), snippets)| format!("{}: {snippets}", document.place(page, row)));
    let shown = lines.take_while(|line| reply.add(line)).count() as u64;
    Ok(match count - shown {
        _ if count == 0 => reply.end_with("Nothing matches. Try other or shorter keywords."),
        0 => reply.end(),
        left => reply.end_with(&format!("{} not shown. Add keywords, or raise `limit`.", counted(left, "more place"))),
    })
}
