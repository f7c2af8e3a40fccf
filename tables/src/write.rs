//! Writes rows. Each format is a [`Table`]. A file appears whole at `finish`, or not at all.

mod delimited;
mod draft;
mod formula;
mod json;
mod names;
mod parquet;
mod spool;
mod xlsx;

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use self::parquet::Parquet;
use crate::{
    Error, Format, Row,
    error::{Cause, Fault},
};
use delimited::Delimited;
use draft::Draft;
use json::Json;
use xlsx::Xlsx;

const BUFFER_BYTES: usize = 64 * 1024;

/// What a finished writer changed on the way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Written {
    /// Cells and column names that got a leading apostrophe, lest a spreadsheet run them.
    pub guarded_cells: u64,
}

/// An output of one format.
trait Table: Send {
    fn write(&mut self, row: &Row) -> Result<(), Fault>;
    fn finish(self: Box<Self>) -> Result<Written, Fault>;
}

/// A table being written. Dropping it leaves an earlier file at the same path as it was.
pub struct Writer {
    name: PathBuf,
    table: Box<dyn Table>,
    columns: usize,
    failed: bool,
}

impl Writer {
    /// Starts a file in the format of its extension. `exact` turns the guard against formulas off.
    pub fn create(path: &Path, columns: &[String], exact: bool) -> Result<Self, Error> {
        Self::create_typed(path, columns, &[], exact)
    }

    /// As `create`, with the [`crate::Reader::column_types`] of the first columns. Only Parquet has a use for them,
    /// and it ignores a type that it does not know or that some cell does not fit.
    pub fn create_typed(path: &Path, columns: &[String], types: &[String], exact: bool) -> Result<Self, Error> {
        let format = Format::of(path)?;
        let start = || -> Result<Box<dyn Table>, Fault> {
            let draft = Draft::create(path)?;
            Ok(match format {
                Format::Csv => Box::new(Delimited::new(draft, b',', columns, exact)),
                Format::Tsv => Box::new(Delimited::new(draft, b'\t', columns, exact)),
                Format::Xlsx => Box::new(Xlsx::new(draft, columns)?),
                Format::Json => Box::new(Json::new(draft, columns, true, Draft::publish)),
                Format::JsonLines => Box::new(Json::new(draft, columns, false, Draft::publish)),
                Format::Parquet => Box::new(Parquet::new(draft, columns, types)?),
            })
        };
        let table = start().map_err(|fault| fault.in_file(path))?;
        Ok(Self { name: path.to_owned(), table, columns: columns.len(), failed: false })
    }

    /// Starts JSON Lines on any sink, such as standard output. Rows are buffered until `finish`, up to 64 KiB.
    pub fn json_lines(sink: Box<dyn Write + Send>, columns: &[String]) -> Self {
        let table = Box::new(Json::new(sink, columns, false, |mut sink| sink.flush()));
        Self { name: "output".into(), table, columns: columns.len(), failed: false }
    }

    /// Adds a row, which must have one cell per column.
    pub fn write(&mut self, row: &Row) -> Result<(), Error> {
        let result = if row.cells.len() == self.columns {
            self.table.write(row)
        } else {
            Err(Cause::WrongWidth { cells: row.cells.len(), columns: self.columns }.into())
        };
        self.failed |= result.is_err();
        result.map_err(|fault| fault.in_file(&self.name))
    }

    /// Flushes, and gives a file its name. Refuses if any `write` failed.
    pub fn finish(self) -> Result<Written, Error> {
        let result = if self.failed { Err(Cause::Incomplete.into()) } else { self.table.finish() };
        result.map_err(|fault| fault.in_file(&self.name))
    }
}

/// Checks that `path` has a known format and can be written, and leaves it as it is.
pub fn check_output(path: &Path) -> Result<(), Error> {
    Format::of(path)?;
    Draft::create(path).map(drop).map_err(|fault| fault.in_file(path))
}

/// Checks that the format of `path` holds these cells, which are row `number`.
pub fn check_cells(path: &Path, number: u64, columns: &[String], cells: &[String]) -> Result<(), Error> {
    let mut cells = columns.iter().zip(cells);
    match cells.try_for_each(|(column, cell)| xlsx::check_cell(number, column, cell)) {
        Err(fault) if Format::of(path)? == Format::Xlsx => Err(fault.in_file(path)),
        _ => Ok(()),
    }
}

/// Checks that the format of `path` holds so many rows below its header, and so many columns.
pub fn check_size(path: &Path, rows: u64, columns: usize) -> Result<(), Error> {
    match Format::of(path)? {
        Format::Xlsx => xlsx::check_size(rows, columns).map_err(|fault| fault.in_file(path)),
        _ => Ok(()),
    }
}
