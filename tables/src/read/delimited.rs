//! CSV and TSV as a table. A row with text past the header is refused, and so is one that quotes may have made of
//! several.

use std::path::Path;

use super::{
    ReadOptions, Table,
    dialect::{self, Dialect, delimiter_name},
    grid::{Grid, Line},
    splitter::Splitter,
    text::Source,
};
use crate::{
    Format, Row,
    error::{Cause, Fault},
    unquoted,
};

pub struct Delimited {
    grid: Grid<Splitter>,
    dialect: Dialect,
    encoding: &'static str,
    /// The file's own line break, if it is tab-separated and nothing says that it was written with quoting. Excel
    /// breaks lines inside a cell with another one.
    doubted_break: Option<&'static str>,
}

impl Delimited {
    pub fn open(source: &Source, name: &Path, usual_delimiter: u8, options: &ReadOptions) -> Result<Self, Fault> {
        let limits = options.limits();
        let dialect = dialect::settle(source, usual_delimiter, options)?;
        let grid = Grid::open(Splitter::new(source, 1, dialect.delimiter, limits)?, dialect.header_line)?;
        let mut header = source.text_from(dialect.header_line, limits.row_bytes)?;
        if header.pending().is_empty() {
            header.extend()?;
        }
        // In one column every line looks like a row, so there the extension's word is taken.
        let is_named_tsv = name.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tsv"));
        let has_quoting = dialect.delimiter != b'\t'
            || options.delimiter.is_some()
            || header.pending().starts_with('"')
            || (grid.columns.len() == 1 && is_named_tsv);
        let doubted_break = if has_quoting { None } else { Some(header.line_break(limits.row_bytes)?) };
        Ok(Self { grid, dialect, encoding: source.encoding_name(), doubted_break })
    }
}

impl Table for Delimited {
    fn columns(&self) -> &[String] {
        &self.grid.columns
    }

    fn description(&self) -> String {
        let Dialect { delimiter, header_line } = self.dialect;
        let format = if delimiter == b'\t' { Format::Tsv } else { Format::Csv };
        format!("{format}, {}, {}, header on line {header_line}", self.encoding, delimiter_name(delimiter))
    }

    fn next_row(&mut self) -> Result<Option<Row>, Fault> {
        match self.grid.next_line()? {
            None => Ok(None),
            Some(Line::TooWide { cells, header_cells: columns, number }) => {
                let (header_line, delimiter) = (self.dialect.header_line, delimiter_name(self.dialect.delimiter));
                Err(Cause::TooManyCells { cells, columns, header_line, delimiter }.at(number))
            }
            Some(Line::Row { cells, number }) => {
                match self.doubted_break.and_then(|line_break| unquoted::joined_rows(&cells, line_break)) {
                    Some(lines) => Err(Cause::QuotesJoinRows(lines).at(number)),
                    None => Ok(Some(Row { cells, json_cells: Vec::new() })),
                }
            }
        }
    }
}
