//! Reads a file as rows. Each format is a [`Table`]; the first error ends the stream.

mod delimited;
mod dialect;
mod header;
mod json_lines;
mod records;
mod text;

use std::path::{Path, PathBuf};

use crate::{Error, Format, Row, error::Fault};

/// Overrides for what is otherwise detected, and limits.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// A name such as `cp949`. A byte-order mark wins over it.
    pub encoding: Option<String>,
    pub delimiter: Option<u8>,
    /// The header's line, from 1.
    pub header_row: Option<u64>,
    /// Larger rows, measured as UTF-8 with their quotes and delimiters, are refused. 0 sets no limit.
    pub max_row_bytes: usize,
    /// Wider tables are refused. 0 sets no limit.
    pub max_columns: usize,
}

#[derive(Clone, Copy)]
struct Limits {
    row_bytes: usize,
    columns: usize,
}

impl ReadOptions {
    fn limits(&self) -> Limits {
        let limit = |value| if value == 0 { usize::MAX } else { value };
        Limits { row_bytes: limit(self.max_row_bytes), columns: limit(self.max_columns) }
    }
}

/// An open file of one format.
trait Table: Send {
    fn columns(&self) -> &[String];
    fn description(&self) -> String;
    fn next_row(&mut self) -> Result<Option<Row>, Fault>;
}

/// The rows of a file, without the empty ones. A fault further down surfaces only when its row is reached.
pub struct Reader {
    path: PathBuf,
    table: Box<dyn Table>,
    failed: bool,
}

impl Reader {
    /// Opens the file and finds its columns.
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self, Error> {
        let table = open_table(path, Format::of(path)?, options).map_err(|fault| fault.in_file(path))?;
        Ok(Self { path: path.to_owned(), table, failed: false })
    }

    /// The names as typed.
    pub fn columns(&self) -> &[String] {
        self.table.columns()
    }

    /// How the file is read, such as "CSV, UTF-8, comma, header on line 1".
    pub fn description(&self) -> String {
        self.table.description()
    }
}

fn open_table(path: &Path, format: Format, options: &ReadOptions) -> Result<Box<dyn Table>, Fault> {
    let source = || text::Source::new(path, options.encoding.as_deref());
    Ok(match format {
        Format::Csv => Box::new(delimited::Delimited::open(&source()?, b',', options)?),
        Format::Tsv => Box::new(delimited::Delimited::open(&source()?, b'\t', options)?),
        Format::JsonLines => Box::new(json_lines::JsonLines::open(&source()?, options)?),
    })
}

impl Iterator for Reader {
    type Item = Result<Row, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.failed {
            return None;
        }
        let row = self.table.next_row();
        self.failed = row.is_err();
        row.map_err(|fault| fault.in_file(&self.path)).transpose()
    }
}
