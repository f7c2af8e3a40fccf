//! JSON and JSON Lines as a table. A first pass collects the keys, in the order they first appear. Values other
//! than strings are never parsed into numbers or trees, so their text stays exact.

use std::collections::HashMap;

use super::{Limits, Table, objects::Objects, text::Source};
use crate::{
    Format, Row,
    error::{Cause, Fault},
    json,
};

pub struct Json {
    objects: Objects,
    columns: Columns,
    description: String,
    /// The objects read so far.
    count: u64,
    /// Per column, the last object that had its key, and whether the value there was JSON.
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

impl Json {
    pub fn open(source: &Source, format: Format, limits: Limits) -> Result<Self, Fault> {
        let mut columns = Columns::default();
        let mut add_key = |position, key: &str, _: &str| {
            if columns.index(key, position).is_none() {
                if columns.names.len() == limits.columns {
                    return Err(Cause::TooManyColumns(limits.columns));
                }
                columns.indexes.insert(key.to_owned(), columns.names.len());
                columns.names.push(key.to_owned());
            }
            Ok(())
        };
        let mut objects = Objects::new(source, format, limits)?;
        while objects.visit_next(&mut add_key)? {}
        if columns.names.is_empty() {
            return Err(Cause::Empty.into());
        }
        Ok(Self {
            objects: Objects::new(source, format, limits)?,
            description: format!("{format}, {}", source.encoding_name()),
            count: 0,
            last_seen: vec![(0, false); columns.names.len()],
            columns,
        })
    }
}

impl Table for Json {
    fn columns(&self) -> &[String] {
        &self.columns.names
    }

    fn description(&self) -> String {
        self.description.clone()
    }

    fn next_row(&mut self) -> Result<Option<Row>, Fault> {
        self.count += 1;
        let mut cells = vec![String::new(); self.last_seen.len()];
        let found = self.objects.visit_next(|position, key, value| {
            let index = self.columns.index(key, position).ok_or(Cause::Changed)?;
            if self.last_seen[index].0 == self.count {
                return Err(Cause::DuplicateKey(key.to_owned()));
            }
            let value = json::Value::of(value).ok_or_else(|| Cause::HalfSurrogate(key.to_owned()))?;
            self.last_seen[index] = (self.count, value.is_json);
            cells[index] = value.text.into_owned();
            Ok(())
        })?;
        let listed = self.last_seen.iter().zip(0..).filter(|&(&seen, _)| seen != (self.count, false));
        Ok(found.then(|| Row { cells, json_cells: listed.map(|(_, index)| index).collect() }))
    }
}
