//! JSON Lines. Every row is one valid object on one line, whatever its cells claim to be.

use std::{
    collections::{HashMap, HashSet},
    io::{self, Write},
};

use serde_json::{Value, value::RawValue};

use super::{BUFFER_BYTES, Table, Written};
use crate::{Row, error::Fault};

pub struct JsonLines<W> {
    sink: W,
    close: fn(W) -> io::Result<()>,
    /// Per column, `"name":`.
    keys: Vec<String>,
    buffer: Vec<u8>,
}

impl<W> JsonLines<W> {
    pub fn new(sink: W, columns: &[String], close: fn(W) -> io::Result<()>) -> Self {
        let keys = distinct(columns).into_iter().map(|name| format!("{}:", Value::String(name))).collect();
        Self { sink, close, keys, buffer: Vec::new() }
    }
}

/// Parsers keep one value per key, so a repeated name takes the first free suffix of `_2`, `_3`, ….
fn distinct(columns: &[String]) -> Vec<String> {
    let mut taken: HashSet<String> = columns.iter().cloned().collect();
    let mut counts = HashMap::new();
    let mut names = Vec::new();
    for name in columns {
        let count = counts.entry(name).or_insert(0_usize);
        names.push(loop {
            *count += 1;
            if *count == 1 {
                break name.clone();
            }
            let numbered = format!("{name}_{count}");
            if taken.insert(numbered.clone()) {
                break numbered;
            }
        });
    }
    names
}

impl<W: Write + Send> Table for JsonLines<W> {
    fn write(&mut self, row: &Row) -> Result<(), Fault> {
        self.buffer.push(b'{');
        let start = self.buffer.len();
        for (key, (cell, is_json)) in self.keys.iter().zip(row.typed_cells()) {
            if is_json && cell.is_empty() {
                continue;
            }
            if self.buffer.len() > start {
                self.buffer.push(b',');
            }
            self.buffer.extend_from_slice(key.as_bytes());
            if is_json && let Ok(value) = serde_json::from_str::<&RawValue>(cell) {
                // In valid JSON, a raw line break can only be white space.
                self.buffer
                    .extend(value.get().bytes().map(|byte| if matches!(byte, b'\n' | b'\r') { b' ' } else { byte }));
            } else {
                serde_json::to_writer(&mut self.buffer, cell).map_err(io::Error::from)?;
            }
        }
        self.buffer.extend_from_slice(b"}\n");
        if self.buffer.len() >= BUFFER_BYTES {
            self.sink.write_all(&self.buffer)?;
            self.buffer.clear();
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<Written, Fault> {
        self.sink.write_all(&self.buffer)?;
        (self.close)(self.sink)?;
        Ok(Written::default())
    }
}
