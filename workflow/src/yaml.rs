//! A file's text as a JSON value, with the line and column of each part of it.

use std::{collections::HashMap, fmt};

use rowcall_core::one_line;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use serde_saphyr::{Location, Spanned};

use crate::{
    Fault,
    fault::{Spot, Stops},
    limits,
};

/// Where a list's item, or the key of a mapping's entry, is written.
pub(crate) struct Place {
    pub line: usize,
    pub column: usize,
    /// An item's key is its index.
    parts: HashMap<String, Place>,
}

impl Place {
    /// The place of a part or, if it is not written, of the whole.
    pub fn at(&self, key: impl ToString) -> &Self {
        self.parts.get(&key.to_string()).unwrap_or(self)
    }

    pub fn spot(&self, stops: Stops) -> Spot<'static> {
        Spot { stops, node: None, line: self.line, column: self.column }
    }

    /// The line and column of `needle` in the value that is written here, and what follows it on that line.
    pub fn find<'a>(&self, lines: &[&'a str], needle: &str) -> Option<(usize, usize, &'a str)> {
        let goes_on = |line: &str| line.trim().is_empty() || line.len() - line.trim_start().len() >= self.column;
        let own = (self.line..).zip(lines.get(self.line - 1..)?);
        own.take_while(|&(number, line)| number == self.line || goes_on(line)).find_map(|(number, line)| {
            let skipped = if number == self.line { line.char_indices().nth(self.column - 1)?.0 } else { 0 };
            let at = skipped + line[skipped..].find(needle)?;
            Some((number, line[..at].chars().count() + 1, &line[at + needle.len()..]))
        })
    }
}

pub(crate) fn without_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

/// Whether the text has a top-level key `nodes`, even if it does not parse.
pub fn is_workflow(text: &str) -> bool {
    let text = without_bom(text);
    let is_key = |rest: &str| rest.trim_start_matches(['"', '\'', ' ']).starts_with(':');
    match read(text) {
        Ok((file, _)) => file.contains_key("nodes"),
        Err(_) if text.trim_start().starts_with('{') => text.split("nodes").skip(1).any(is_key),
        Err(_) => {
            text.lines().filter_map(|line| line.trim_start_matches(['"', '\'']).strip_prefix("nodes")).any(is_key)
        }
    }
}

pub(crate) fn read(text: &str) -> Result<(Map<String, Value>, Place), Fault> {
    let text = without_bom(text);
    let fault = |(line, column), message| Fault { node: None, line, column, message };
    if text.len() > limits::FILE_BYTES {
        let limit = rowcall_core::limits::mib(limits::FILE_BYTES);
        return Err(fault((1, 1), format!("the file is larger than the limit of {limit}")));
    }
    // Or a case named `no` would be a boolean, and the postcode 01234 a number.
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        allow_numeric_underscores: false,
        with_snippet: false,
    };
    let tree: Tree = serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let (number, column) = error.location().map_or((1, 1), line_and_column);
        let line = text.lines().nth(number - 1).unwrap_or_default();
        let value = line.split_once(':').map_or("", |(_, value)| value.trim());
        let needs_quotes = line.contains(": {{") || (value.contains(": ") && !value.starts_with(['"', '\'', '{', '[']));
        let hint = if needs_quotes { ". A value that starts with {{ or holds `: ` needs quotes around it" } else { "" };
        fault((number, column), format!("{}{hint}", one_line(&error.to_string())))
    })?;
    match split(tree, (1, 1)) {
        (Value::Object(file), place) => match excess(&file) {
            Some((key, message)) => Err(fault((place.at(key).line, 1), message)),
            None => Ok((file, place)),
        },
        (Value::Null, place) => Ok((Map::new(), place)),
        _ => Err(fault((1, 1), "a workflow is a mapping, with `nodes` and `edges`".to_owned())),
    }
}

/// The key under which there is too much, if any. Past these limits, even checking could take long.
fn excess(file: &Map<String, Value>) -> Option<(&'static str, String)> {
    let count = |value: &Value| value.as_object().map(Map::len).or(value.as_array().map(Vec::len)).unwrap_or(0);
    let [nodes, edges] = ["nodes", "edges"].map(|key| file.get(key).unwrap_or(&Value::Null));
    let each = nodes.as_object().into_iter().flat_map(Map::values);
    let expressions = each.map(|node| count(&node["cases"]) + count(&node["set"])).sum();
    let counts = [
        ("nodes", "nodes", count(nodes), limits::NODES),
        ("edges", "edges", count(edges), limits::EDGES),
        ("nodes", "cases and keys under `set`", expressions, limits::EXPRESSIONS),
    ];
    let (key, what, _, most) = counts.into_iter().find(|(_, _, count, most)| count > most)?;
    Some((key, format!("a workflow has at most {most} {what}")))
}

fn line_and_column(location: Location) -> (usize, usize) {
    (location.line().max(1) as usize, location.column().max(1) as usize)
}

fn split(tree: Tree, (line, column): (usize, usize)) -> (Value, Place) {
    let mut parts = HashMap::new();
    let mut part = |key: String, tree, location| {
        let (value, place) = split(tree, line_and_column(location));
        parts.insert(key, place);
        value
    };
    let value = match tree {
        Tree::Leaf(value) => value,
        Tree::List(items) => {
            items.into_iter().enumerate().map(|(at, item)| part(at.to_string(), item.value, item.referenced)).collect()
        }
        Tree::Map(entries) => {
            entries.into_iter().map(|(key, tree)| (key.value.clone(), part(key.value, tree, key.referenced))).collect()
        }
    };
    (value, Place { line, column, parts })
}

enum Tree {
    Leaf(Value),
    List(Vec<Spanned<Tree>>),
    Map(Vec<(Spanned<String>, Tree)>),
}

impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_any(TreeVisitor)
    }
}

struct TreeVisitor;

macro_rules! leaves {
    ($($visit:ident: $leaf:ty),*) => {
        $(fn $visit<E>(self, leaf: $leaf) -> Result<Tree, E> { Ok(Tree::Leaf(leaf.into())) })*
    };
}

impl<'de> Visitor<'de> for TreeVisitor {
    type Value = Tree;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a text, a number of at most 64 bits, a list or a mapping")
    }

    leaves!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Tree, E> {
        Ok(Tree::Leaf(Value::Null))
    }

    fn visit_none<E>(self) -> Result<Tree, E> {
        Ok(Tree::Leaf(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Tree, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Tree::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Tree, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose()).collect::<Result<_, _>>().map(Tree::Map)
    }
}
