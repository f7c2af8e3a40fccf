//! Fitting a result into the bytes that a model may be given.

use serde_json::Value;

use crate::{Fault, Output};

const ELLIPSIS: &str = "…";
/// A shorter string may be an id, and is never cut.
const SHORTEST_STRING: usize = 32;

pub fn prefix(text: &str, max_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(max_bytes)]
}

pub fn shorten(text: &str, max_bytes: usize) -> String {
    match max_bytes.checked_sub(ELLIPSIS.len()) {
        Some(room) if text.len() > max_bytes => format!("{}{ELLIPSIS}", prefix(text, room)),
        _ => prefix(text, max_bytes).to_owned(),
    }
}

/// A JSON object with as many of the first `items` as fit, which may be none, and their number. `frame` makes the
/// object around that many items, and the items take the place of its `field`.
pub fn whole_items(
    field: &str,
    items: &[Value],
    max_bytes: usize,
    frame: &impl Fn(usize) -> Value,
) -> Option<(usize, String)> {
    let mut bytes = 0;
    let fitting = items.iter().take_while(|item| {
        bytes += item.to_string().len();
        bytes <= max_bytes
    });
    (0..=fitting.count()).rev().find_map(|kept| {
        let mut page = without_blanks(frame(kept), field);
        page[field] = items[..kept].into();
        Some((kept, page.to_string())).filter(|(_, text)| text.len() <= max_bytes)
    })
}

/// Like `whole_items`, but never stands still: if even the first item is too long, its strings are shortened.
pub fn page(field: &str, items: &[Value], max_bytes: usize, frame: impl Fn(usize) -> Value) -> Result<Output, Fault> {
    let attempt = |shown: &[Value]| {
        whole_items(field, shown, max_bytes, &frame).filter(|&(kept, _)| kept > 0 || items.is_empty())
    };
    let shortened = || {
        let mut first = [items.first()?.clone()];
        let limits = std::iter::successors(Some(max_bytes), |limit| Some(limit / 4 * 3));
        limits.take_while(|&limit| limit >= SHORTEST_STRING).find_map(|limit| {
            each_string(&mut first[0], &|text| *text = shorten(text, limit));
            attempt(&first)
        })
    };
    attempt(items).or_else(shortened).map(|(_, text)| text.into()).ok_or_else(|| too_small(max_bytes))
}

pub fn too_small(max_bytes: usize) -> Fault {
    Fault::Tell(format!("no part of the result fits the limit of {max_bytes} bytes"))
}

/// Leaves out an object's nulls and empty values.
pub fn compact(object: Value) -> Value {
    without_blanks(object, "")
}

fn without_blanks(mut object: Value, spared: &str) -> Value {
    let is_blank = |value: &Value| match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        _ => false,
    };
    if let Some(members) = object.as_object_mut() {
        members.retain(|name, value| name == spared || !is_blank(value));
    }
    object
}

pub fn each_string(value: &mut Value, change: &impl Fn(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_string(item, change)),
        Value::Object(members) => members.values_mut().for_each(|member| each_string(member, change)),
        _ => {}
    }
}
