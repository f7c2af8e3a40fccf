//! Puts the leaves of one row group together as rows. A list, struct or map becomes a cell of JSON.

use parquet::file::reader::RowGroupReader;

use super::{Node, leaf::Leaf, node::Shape, scalar::Scalar};
use crate::{Row, error::Cause};

const BATCH_ROWS: i64 = 1024;
/// Fewer rows are decoded at once where they would take more than this.
const BATCH_BYTES: i64 = 8 << 20;

pub struct Assembler {
    leaves: Vec<Leaf>,
    rows_left: i64,
    batch_rows: usize,
    row_bytes: usize,
    /// What the current row has taken so far.
    bytes: usize,
}

impl Assembler {
    pub fn new(group: &dyn RowGroupReader, row_bytes: usize) -> Result<Self, Cause> {
        let (rows, chunks) = (group.metadata().num_rows(), group.metadata().columns());
        let per_row = |total: i64| total.max(0) / rows.max(1);
        let entries = chunks.iter().map(|chunk| per_row(chunk.num_values())).fold(0, i64::saturating_add);
        // A few bytes of a file can stand for a list of billions of values, and each takes a byte of the row.
        if usize::try_from(entries).is_ok_and(|entries| entries > row_bytes) {
            return Err(Cause::RowTooLarge(row_bytes));
        }
        let bytes = entries.saturating_mul(size_of::<Scalar>() as i64).max(per_row(group.metadata().total_byte_size()));
        let leaves = (0..chunks.len()).map(|index| group.get_column_reader(index).map(Leaf::new));
        Ok(Self {
            leaves: leaves.collect::<Result<_, _>>()?,
            rows_left: rows,
            batch_rows: (BATCH_BYTES / bytes.max(1)).clamp(1, BATCH_ROWS) as usize,
            row_bytes,
            bytes: 0,
        })
    }

    pub fn next_row(&mut self, nodes: &[Node], names: &[String]) -> Result<Option<Row>, Cause> {
        if self.rows_left <= 0 {
            return Ok(None);
        }
        (self.rows_left, self.bytes) = (self.rows_left - 1, 0);
        for leaf in self.leaves.iter_mut().filter(|leaf| leaf.is_spent()) {
            leaf.refill(self.batch_rows)?;
        }
        let mut row = Row { cells: Vec::with_capacity(nodes.len()), json_cells: Vec::new() };
        for ((node, name), index) in nodes.iter().zip(names).zip(0..) {
            let (text, is_json) = self.value(node, name)?;
            row.cells.push(text);
            row.json_cells.extend(is_json.then_some(index));
        }
        Ok(Some(row))
    }

    /// The next value's text, and whether that is JSON.
    fn value(&mut self, node: &Node, column: &str) -> Result<(String, bool), Cause> {
        let first = node.leaves.start;
        let level = self.leaves[first].definition()?;
        let mut text = String::new();
        match &node.shape {
            _ if level < node.defined => return self.pass(node, "null"),
            Shape::Leaf(kind) => {
                let value = self.leaves[first].take()?.text(kind);
                let value = value.map_err(|value| Cause::BadValue { column: column.to_owned(), value })?;
                return self.count(value.0.len() + 1).map(|()| value);
            }
            Shape::Repeated { key, .. } if level == node.defined => {
                return self.pass(node, if key.is_some() { "{}" } else { "[]" });
            }
            Shape::Repeated { key, item, repeat } => {
                text.push(if key.is_some() { '{' } else { '[' });
                loop {
                    if let Some(key) = key {
                        push_json(&mut text, (self.value(key, column)?.0, false));
                        text.push(':');
                    }
                    push_json(&mut text, self.value(item, column)?);
                    if self.leaves[first].repetition() < *repeat {
                        break;
                    }
                    text.push(',');
                }
                text.push(if key.is_some() { '}' } else { ']' });
            }
            Shape::Struct(fields) => {
                for (name, field) in fields {
                    self.count(name.len())?;
                    text.push(if text.is_empty() { '{' } else { ',' });
                    push_json(&mut text, (name.clone(), false));
                    text.push(':');
                    push_json(&mut text, self.value(field, column)?);
                }
                text.push('}');
            }
        }
        Ok((text, true))
    }

    /// Passes a null or empty value, which has one entry in each of its leaves.
    fn pass(&mut self, node: &Node, json: &str) -> Result<(String, bool), Cause> {
        for leaf in &mut self.leaves[node.leaves.clone()] {
            leaf.pass()?;
        }
        self.count(json.len()).map(|()| (json.to_owned(), true))
    }

    fn count(&mut self, bytes: usize) -> Result<(), Cause> {
        self.bytes += bytes;
        if self.bytes > self.row_bytes { Err(Cause::RowTooLarge(self.row_bytes)) } else { Ok(()) }
    }
}

fn push_json(json: &mut String, (text, is_json): (String, bool)) {
    json.push_str(&if is_json { text } else { serde_json::Value::String(text).to_string() });
}
