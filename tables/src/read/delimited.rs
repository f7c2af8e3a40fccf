//! CSV and TSV as a table. A short row is filled with empty cells; a row with text past the header is refused.

use super::{
    ReadOptions, Table,
    dialect::{self, Dialect, delimiter_name},
    records::Records,
    text::Source,
};
use crate::{
    Row,
    error::{Cause, Fault},
};

pub struct Delimited {
    records: Records,
    columns: Vec<String>,
    dialect: Dialect,
    encoding: &'static str,
    /// TSV is often written with no quoting at all, and nobody has said that this file is not.
    doubts_quotes: bool,
}

impl Delimited {
    pub fn open(source: &Source, usual_delimiter: u8, options: &ReadOptions) -> Result<Self, Fault> {
        let limits = options.limits();
        let dialect = dialect::settle(source, usual_delimiter, options)?;
        let from_header = || {
            let text = source.text_from(dialect.header_line, limits.row_bytes)?;
            Ok::<_, Fault>(Records::new(text, dialect.delimiter, limits))
        };
        let mut records = from_header()?;
        let header = records.next_record()?.ok_or(Cause::Changed)?;
        let mut width = header.used_width();
        if width < header.width {
            // An unnamed last column is padding only if no row fills it.
            let mut all = from_header()?;
            while let Some(record) = all.next_record()? {
                width = width.max(record.used_width().min(header.width));
            }
        }
        let doubts_quotes = dialect.delimiter == b'\t' && options.delimiter.is_none() && width > 1;
        let mut columns = header.cells;
        columns.resize_with(width, String::new);
        Ok(Self { records, columns, dialect, encoding: source.encoding_name(), doubts_quotes })
    }
}

impl Table for Delimited {
    fn columns(&self) -> &[String] {
        &self.columns
    }

    fn description(&self) -> String {
        let Dialect { delimiter, header_line } = self.dialect;
        let format = if delimiter == b'\t' { "TSV" } else { "CSV" };
        format!("{format}, {}, {}, header on line {header_line}", self.encoding, delimiter_name(delimiter))
    }

    fn next_row(&mut self) -> Result<Option<Row>, Fault> {
        let Some(mut record) = self.records.next_record()? else { return Ok(None) };
        let columns = self.columns.len();
        if record.cells.len() > columns && record.used_width() > columns {
            let Dialect { delimiter, header_line } = self.dialect;
            let (cells, delimiter) = (record.used_width(), delimiter_name(delimiter));
            return Err(Cause::TooManyCells { cells, columns, header_line, delimiter }.at(record.line));
        }
        record.cells.resize_with(columns, String::new);
        if self.doubts_quotes && record.cells.iter().any(|cell| cell.contains('\t') && cell.contains('\n')) {
            let text = record.cells.join("\t");
            if text.lines().all(|line| line.split('\t').count() == columns) {
                return Err(Cause::QuotesJoinRows(text.lines().count()).at(record.line));
            }
        }
        Ok(Some(Row { cells: record.cells, json_cells: Vec::new() }))
    }
}
