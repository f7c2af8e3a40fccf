//! JSON Lines as a table. A first pass collects the keys, in the order they first appear. Values other than
//! strings are never parsed into numbers or trees, so their text stays exact.

use std::{borrow::Cow, collections::HashMap, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

use super::{
    Limits, ReadOptions, Table,
    text::{Source, Text},
};
use crate::{
    Row,
    error::{Cause, Fault},
};

pub struct JsonLines {
    text: Text,
    columns: Columns,
    limits: Limits,
    encoding: &'static str,
    /// Per column, the last line that had its key, and whether the value there was JSON.
    last_seen: Vec<(u64, bool)>,
}

#[derive(Default)]
struct Columns {
    names: Vec<String>,
    indexes: HashMap<String, usize>,
}

impl Columns {
    /// Most files keep one order of keys, so `likely` usually saves the hashing.
    fn index(&self, key: &str, likely: usize) -> Option<usize> {
        if self.names.get(likely).is_some_and(|name| name == key) {
            Some(likely)
        } else {
            self.indexes.get(key).copied()
        }
    }
}

impl JsonLines {
    pub fn open(source: &Source, options: &ReadOptions) -> Result<Self, Fault> {
        if options.delimiter.is_some() {
            return Err(Cause::NotForJsonLines("--delimiter").into());
        }
        if options.header_row.is_some() {
            return Err(Cause::NotForJsonLines("--header-row").into());
        }
        let limits = options.limits();
        let mut columns = Columns::default();
        let mut text = source.text_from(1, limits.row_bytes)?;
        while let Some((line, object)) = text.next_line(limits.row_bytes)? {
            each_entry(object, line, |position, key, _| {
                if columns.index(key, position).is_none() {
                    if columns.names.len() == limits.columns {
                        return Err(Cause::TooManyColumns(limits.columns));
                    }
                    columns.indexes.insert(key.to_owned(), columns.names.len());
                    columns.names.push(key.to_owned());
                }
                Ok(())
            })?;
        }
        if columns.names.is_empty() {
            return Err(Cause::Empty.into());
        }
        let last_seen = vec![(0, false); columns.names.len()];
        Ok(Self {
            text: source.text_from(1, limits.row_bytes)?,
            columns,
            limits,
            encoding: source.encoding_name(),
            last_seen,
        })
    }
}

impl Table for JsonLines {
    fn columns(&self) -> &[String] {
        &self.columns.names
    }

    fn description(&self) -> String {
        format!("JSON Lines, {}", self.encoding)
    }

    fn next_row(&mut self) -> Result<Option<Row>, Fault> {
        while let Some((line, object)) = self.text.next_line(self.limits.row_bytes)? {
            let mut cells = Vec::new();
            each_entry(object, line, |position, key, value| {
                let index = self.columns.index(key, position).ok_or(Cause::Changed)?;
                if self.last_seen[index].0 == line {
                    return Err(Cause::DuplicateKey(key.to_owned()));
                }
                let is_json = !value.starts_with('"');
                self.last_seen[index] = (line, is_json);
                cells.resize_with(self.last_seen.len(), String::new);
                cells[index] = if is_json { value.to_owned() } else { unescape(key, value)? };
                Ok(())
            })?;
            if !cells.is_empty() {
                let listed = self.last_seen.iter().zip(0..).filter(|&(&seen, _)| seen != (line, false));
                return Ok(Some(Row { cells, json_cells: listed.map(|(_, index)| index).collect() }));
            }
        }
        Ok(None)
    }
}

fn unescape(key: &str, string: &str) -> Result<String, Cause> {
    if memchr::memchr(b'\\', string.as_bytes()).is_none() {
        return Ok(string[1..string.len() - 1].to_owned());
    }
    // The string's syntax is checked already, which leaves one way to fail.
    serde_json::from_str(string).map_err(|_| Cause::InvalidJson(format!("{key:?} holds half of a surrogate pair")))
}

/// Calls `visit` with the position, key and JSON text of each entry. A blank line has none.
fn each_entry(object: &str, line: u64, visit: impl FnMut(usize, &str, &str) -> Result<(), Cause>) -> Result<(), Fault> {
    // Files that were joined end to end carry a byte-order mark at each seam.
    let object = object.trim_start_matches('\u{feff}');
    if object.trim_start().is_empty() {
        return Ok(());
    }
    let mut refusal = None;
    let mut parser = serde_json::Deserializer::from_str(object);
    parser.deserialize_map(Entries { visit, refusal: &mut refusal }).and_then(|()| parser.end()).map_err(|error| {
        // serde_json sees one line at a time, so its own line number would mislead.
        let message = || error.to_string().replace(" at line 1 column ", " at byte ");
        refusal.unwrap_or_else(|| Cause::InvalidJson(message())).at(line)
    })
}

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

struct Entries<'a, F> {
    visit: F,
    refusal: &'a mut Option<Cause>,
}

impl<'de, F: FnMut(usize, &str, &str) -> Result<(), Cause>> Visitor<'de> for Entries<'_, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        let mut position = 0;
        while let Some((key, value)) = map.next_entry::<Key, &RawValue>()? {
            if let Err(cause) = (self.visit)(position, &key.0, value.get()) {
                *self.refusal = Some(cause);
                return Err(serde::de::Error::custom("refused"));
            }
            position += 1;
        }
        Ok(())
    }
}
