//! Takes the cells of one column apart into leaves, and holds them until their row group is written.

use std::{collections::HashMap, io::Write};

use parquet::{
    basic::Repetition,
    column::writer::{ColumnWriter, ColumnWriterImpl},
    data_type::DataType,
    errors::{ParquetError, Result},
    file::writer::SerializedRowGroupWriter,
};

use super::{Kind, Node, node::Shape, scalar::Scalar, schema};
use crate::json::Value;

pub struct Shredder {
    node: Node,
    leaves: Leaves,
}

impl Shredder {
    pub fn new(kind: &Kind) -> Result<Self> {
        let nodes = Node::columns(&[schema::field("", kind, Repetition::OPTIONAL)?]);
        let node = nodes.map_err(|cause| ParquetError::General(cause.to_string()))?.remove(0);
        let leaves = Leaves { leaves: node.leaves.clone().map(|_| Leaf::default()).collect(), bytes: 0 };
        Ok(Self { node, leaves })
    }

    /// Adds a cell, and gives the memory that it takes. After `None` the cell did not fit, and nothing can be written.
    pub fn push(&mut self, cell: &Value) -> Option<usize> {
        self.leaves.bytes = 0;
        self.leaves.push(&self.node, cell, 0).map(|()| self.leaves.bytes)
    }

    /// Whether the column's type holds the cell. Forgets all cells.
    pub fn fits(&mut self, cell: &Value) -> bool {
        let fits = self.push(cell).is_some();
        self.leaves.leaves.iter_mut().for_each(Leaf::clear);
        fits
    }

    /// Writes all cells, and forgets them.
    pub fn write<W: Write + Send>(&mut self, group: &mut SerializedRowGroupWriter<W>) -> Result<()> {
        for leaf in &mut self.leaves.leaves {
            let mut column = group.next_column()?.ok_or_else(mismatch)?;
            std::mem::take(leaf).write(column.untyped())?;
            column.close()?;
        }
        Ok(())
    }
}

struct Leaves {
    leaves: Vec<Leaf>,
    bytes: usize,
}

impl Leaves {
    /// Every node but a map's key is optional, so a null stands one level below `defined`.
    fn push(&mut self, node: &Node, value: &Value, repetition: i16) -> Option<()> {
        match &node.shape {
            _ if value.is_null() => self.mark(node, node.defined - 1, repetition),
            Shape::Leaf(kind) => {
                self.leaves[node.leaves.start].values.push(Scalar::parse(&value.text, kind)?);
                self.bytes += value.text.len();
                self.mark(node, node.defined, repetition);
            }
            Shape::Struct(fields) => {
                let mut entries: HashMap<_, _> = value.entries()?.into_iter().collect();
                for (name, field) in fields {
                    self.push(field, &entries.remove(name.as_str()).unwrap_or(Value::NULL), repetition)?;
                }
                entries.is_empty().then_some(())?;
            }
            Shape::Repeated { key, item, repeat } => {
                let entries = match key {
                    Some(_) => value.entries()?,
                    None => value.items()?.into_iter().map(|item| ("".into(), item)).collect(),
                };
                if entries.is_empty() {
                    self.mark(node, node.defined, repetition);
                }
                for (index, (text, value)) in entries.into_iter().enumerate() {
                    let repetition = if index == 0 { repetition } else { *repeat };
                    if let Some(key) = key {
                        self.push(key, &Value { text, is_json: false }, repetition)?;
                    }
                    self.push(item, &value, repetition)?;
                }
            }
        }
        Some(())
    }

    fn mark(&mut self, node: &Node, definition: i16, repetition: i16) {
        for leaf in &mut self.leaves[node.leaves.clone()] {
            leaf.definitions.push(definition);
            leaf.repetitions.push(repetition);
            self.bytes += size_of::<Scalar>();
        }
    }
}

#[derive(Default)]
struct Leaf {
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    values: Vec<Scalar>,
}

impl Leaf {
    fn clear(&mut self) {
        self.definitions.clear();
        self.repetitions.clear();
        self.values.clear();
    }

    fn write(self, column: &mut ColumnWriter) -> Result<()> {
        macro_rules! write_as {
            ($writer:ident, $variant:ident($value:ident) => $stored:expr) => {
                self.write_as(
                    $writer,
                    |scalar| if let Scalar::$variant($value) = scalar { Some($stored) } else { None },
                )
            };
        }
        match column {
            ColumnWriter::BoolColumnWriter(writer) => write_as!(writer, Bool(value) => value),
            ColumnWriter::Int32ColumnWriter(writer) => write_as!(writer, Int(value) => value as i32),
            ColumnWriter::Int64ColumnWriter(writer) => write_as!(writer, Int(value) => value),
            ColumnWriter::FloatColumnWriter(writer) => write_as!(writer, Float32(value) => value),
            ColumnWriter::DoubleColumnWriter(writer) => write_as!(writer, Float64(value) => value),
            ColumnWriter::ByteArrayColumnWriter(writer) => write_as!(writer, Bytes(value) => value),
            ColumnWriter::FixedLenByteArrayColumnWriter(writer) => write_as!(writer, Bytes(value) => value.into()),
            ColumnWriter::Int96ColumnWriter(_) => Err(mismatch()),
        }
    }

    fn write_as<T: DataType>(
        self,
        writer: &mut ColumnWriterImpl<T>,
        stored: impl Fn(Scalar) -> Option<T::T>,
    ) -> Result<()> {
        let values = self.values.into_iter().map(stored).collect::<Option<Vec<_>>>().ok_or_else(mismatch)?;
        writer.write_batch(&values, Some(&self.definitions), Some(&self.repetitions)).map(drop)
    }
}

fn mismatch() -> ParquetError {
    ParquetError::General("the values do not match the schema".to_owned())
}
