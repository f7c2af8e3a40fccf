//! Reads a file as rows. Each format is a [`Table`]; the first error ends the stream.

mod delimited;
mod dialect;
mod encoding;
mod grid;
mod header;
mod json;
mod objects;
mod parquet;
mod sheet;
mod splitter;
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
    /// The header's line, or its row in a sheet, from 1.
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

    /// Refuses an override that would have no effect on a file of this format.
    fn check(&self, format: Format) -> Result<(), Cause> {
        let is_delimited = matches!(format, Format::Csv | Format::Tsv);
        let idle = [
            ("--sheet", self.sheet.is_some() && format != Format::Xlsx),
            ("--encoding", self.encoding.is_some() && matches!(format, Format::Xlsx | Format::Parquet)),
            ("--delimiter", self.delimiter.is_some() && !is_delimited),
            ("--header-row", self.header_row.is_some() && !is_delimited && format != Format::Xlsx),
        ];
        idle.into_iter()
            .find(|&(_, is_idle)| is_idle)
            .map_or(Ok(()), |(flag, _)| Err(Cause::NotForFormat(flag, format)))
    }
}

/// An open file of one format.
trait Table: Send {
    fn columns(&self) -> &[String];
    fn column_types(&self) -> Vec<String> {
        Vec::new()
    }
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
        let table = open_table(path, name, options).map_err(|fault| fault.in_file(name))?;
        Ok(Self { path: name.to_owned(), table, failed: false })
    }

    /// The names as typed.
    pub fn columns(&self) -> &[String] {
        self.table.columns()
    }

    /// Per column, a type such as `date` or `decimal(10,2)`, for [`crate::Writer::create_typed`]. Empty unless the
    /// file is Parquet.
    pub fn column_types(&self) -> Vec<String> {
        self.table.column_types()
    }

    /// How the file is read, such as "CSV, UTF-8, comma, header on line 1".
    pub fn description(&self) -> String {
        self.table.description()
    }
}

fn open_table(path: &Path, name: &Path, options: &ReadOptions) -> Result<Box<dyn Table>, Fault> {
    let source = || text::Source::new(path, options.encoding.as_deref());
    let format = match options.format {
        Some(format) => format,
        None => Format::of_input(path, name, || source()?.lossy())?,
    };
    options.check(format)?;
    let source = || source()?.certain(format, options.limits().row_bytes);
    Ok(match format {
        Format::Csv => Box::new(delimited::Delimited::open(&source()?, name, b',', options)?),
        Format::Tsv => Box::new(delimited::Delimited::open(&source()?, name, b'\t', options)?),
        Format::Xlsx => Box::new(sheet::Sheet::open(path, options).map_err(Fault::by_rows)?),
        Format::Json | Format::JsonLines => Box::new(json::Json::open(&source()?, format, options.limits())?),
        Format::Parquet => Box::new(parquet::Parquet::open(path, options.limits())?),
    })
}

/// A text file of any encoding, as UTF-8 without a byte-order mark. Invalid bytes become U+FFFD.
pub fn open_text(path: &Path) -> Result<impl Read + Send + use<>, Error> {
    text::Source::new(path, None).and_then(|source| source.lossy()).map_err(|fault| fault.in_file(path))
}

impl Iterator for Reader {
    type Item = Result<Row, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.failed {
            match self.table.next_row() {
                Ok(Some(row)) if !row.plain_cells().any(grid::is_filled) => {}
                Ok(row) => return row.map(Ok),
                Err(fault) => {
                    self.failed = true;
                    return Some(Err(fault.in_file(&self.path)));
                }
            }
        }
        None
    }
}
