//! Reads a file as rows. Each format is a [`Table`]; the first error ends the stream.

mod delimited;
mod dialect;
mod header;
mod json_lines;
mod records;
mod text;

use std::{
    io::Read,
    path::{Path, PathBuf},
};

use crate::{
    Error, Format, Row,
    error::{Cause, Fault},
};

/// Overrides for what is otherwise detected, and limits.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// Stands for the path in errors, and its extension counts in place of the path's.
    pub name: Option<String>,
    /// Wins over the extension.
    pub format: Option<Format>,
    /// A workbook's sheet, in any letter case. The default is the first visible one.
    pub sheet: Option<String>,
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
        let name = options.name.as_ref().map_or(path, Path::new);
        let format = options.format.map_or_else(|| Format::of(name), Ok)?;
        let table = open_table(path, format, options).map_err(|fault| fault.in_file(name))?;
        Ok(Self { path: name.to_owned(), table, failed: false })
    }

    /// The names as typed.
    pub fn columns(&self) -> &[String] {
        self.table.columns()
    }

    /// Per column, a type that JSON lacks, for [`crate::Writer::create_typed`].
    pub fn column_types(&self) -> Vec<String> {
        Vec::new()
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
        Format::Xlsx | Format::Json | Format::Parquet => return Err(Cause::UnsupportedFormat("this format").into()),
    })
}

/// A text file of any encoding, as UTF-8 without a byte-order mark. Invalid bytes become U+FFFD.
pub fn open_text(path: &Path) -> Result<impl Read + Send + use<>, Error> {
    text::Source::new(path, None).and_then(|source| source.lossy()).map_err(|fault| fault.in_file(path))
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
