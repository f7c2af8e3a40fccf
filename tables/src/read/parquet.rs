//! A Parquet file as a table, a row group at a time and a page of each column at a time.

use std::{
    fs::File,
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
};

use parquet::{
    basic::Compression,
    file::reader::{FileReader, SerializedFileReader},
};

use super::{Limits, Table};
use crate::{
    Row,
    error::{Cause, Fault},
    format::open_regular,
    parquet::{Assembler, Node, footer},
};

pub struct Parquet {
    file: SerializedFileReader<File>,
    columns: Vec<String>,
    nodes: Vec<Node>,
    limits: Limits,
    next_group: usize,
    assembler: Option<Assembler>,
    /// The rows read so far.
    count: u64,
}

impl Parquet {
    pub fn open(path: &Path, limits: Limits) -> Result<Self, Fault> {
        let file = open_regular(path)?;
        footer::check(&file)?;
        let file = contained(|| Ok(SerializedFileReader::new(file)?))?;
        for chunk in file.metadata().row_groups().iter().flat_map(|group| group.columns()) {
            match chunk.compression() {
                Compression::BROTLI(_) => return Err(Cause::UnsupportedCompression("Brotli").into()),
                Compression::LZO => return Err(Cause::UnsupportedCompression("LZO").into()),
                _ => {}
            }
        }
        let fields = file.metadata().file_metadata().schema().get_fields();
        if fields.len() > limits.columns {
            return Err(Cause::TooManyColumns(limits.columns).into());
        }
        if fields.is_empty() {
            return Err(Cause::Empty.into());
        }
        let columns = fields.iter().map(|field| field.name().to_owned()).collect();
        let nodes = contained(|| Node::columns(fields))?;
        Ok(Self { file, columns, nodes, limits, next_group: 0, assembler: None, count: 0 })
    }

    fn assemble(&mut self) -> Result<Option<Row>, Cause> {
        loop {
            if let Some(assembler) = &mut self.assembler
                && let Some(row) = assembler.next_row(&self.nodes, &self.columns)?
            {
                return Ok(Some(row));
            }
            if self.next_group == self.file.num_row_groups() {
                return Ok(None);
            }
            self.assembler = Some(Assembler::new(&*self.file.get_row_group(self.next_group)?, self.limits.row_bytes)?);
            self.next_group += 1;
        }
    }
}

impl Table for Parquet {
    fn columns(&self) -> &[String] {
        &self.columns
    }

    fn column_types(&self) -> Vec<String> {
        self.nodes.iter().map(|node| node.kind().to_string()).collect()
    }

    fn description(&self) -> String {
        "Parquet".to_owned()
    }

    fn next_row(&mut self) -> Result<Option<Row>, Fault> {
        self.count += 1;
        contained(|| self.assemble()).map_err(|cause| cause.at_row(self.count))
    }
}

/// The parquet crate panics on some damaged files. The reader is not used again after a fault.
fn contained<T>(read: impl FnOnce() -> Result<T, Cause>) -> Result<T, Cause> {
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err(Cause::BadParquet("it cannot be decoded".to_owned())))
}
