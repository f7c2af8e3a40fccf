//! JSON Lines, or a JSON array. Every row is one valid object on one line, whatever its cells claim to be.

use std::io::{self, Write};

use serde_json::{Value, value::RawValue};

use super::{BUFFER_BYTES, Table, Written, names::distinct};
use crate::{Row, error::Fault};

pub struct Json<W> {
    sink: W,
    close: fn(W) -> io::Result<()>,
    /// Per column, `"name":`.
    keys: Vec<String>,
    buffer: Vec<u8>,
    is_array: bool,
    has_rows: bool,
}

impl<W> Json<W> {
    pub fn new(sink: W, columns: &[String], is_array: bool, close: fn(W) -> io::Result<()>) -> Self {
        let keys = distinct(columns).into_iter().map(|name| format!("{}:", Value::String(name))).collect();
        Self { sink, close, keys, buffer: Vec::new(), is_array, has_rows: false }
    }
}

impl<W: Write + Send> Table for Json<W> {
    fn write(&mut self, row: &Row) -> Result<(), Fault> {
        if self.is_array {
            self.buffer.extend_from_slice(if self.has_rows { b",\n" } else { b"[\n" });
        }
        self.has_rows = true;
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
        self.buffer.extend_from_slice(if self.is_array { b"}" } else { b"}\n" });
        if self.buffer.len() >= BUFFER_BYTES {
            self.sink.write_all(&self.buffer)?;
            self.buffer.clear();
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<Written, Fault> {
        if self.is_array {
            self.buffer.extend_from_slice(if self.has_rows { b"\n]\n" } else { b"[]\n" });
        }
        self.sink.write_all(&self.buffer)?;
        (self.close)(self.sink)?;
        Ok(Written::default())
    }
}
