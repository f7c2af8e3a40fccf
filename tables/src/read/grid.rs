//! Records below a header, from delimited text or from a sheet. A short row is filled with empty cells, and the
//! columns at either edge that have no name and no text are dropped.

use std::ops::Range;

use crate::error::{Cause, Fault};

/// A header, title or row that holds something other than white space.
pub struct Record {
    /// The cells up to the last one that is not empty: Excel can pad a row with thousands more.
    pub cells: Vec<String>,
    /// The number of cells, padding included.
    pub width: usize,
    pub line: u64,
    pub follows_empty_row: bool,
}

impl Record {
    /// The number of cells up to the last filled one.
    pub fn used_width(&self) -> usize {
        self.cells.iter().rposition(|cell| is_filled(cell)).map_or(0, |last| last + 1)
    }

    fn used(&self) -> Range<usize> {
        self.cells.iter().position(|cell| is_filled(cell)).unwrap_or(0)..self.used_width()
    }

    fn into_cells(mut self, span: &Range<usize>) -> Vec<String> {
        self.cells.resize_with(span.end, String::new);
        self.cells.drain(..span.start);
        self.cells
    }
}

/// A zero-width space, a stray byte-order mark and DOS's end-of-file mark are as invisible as white space.
pub fn is_filled(cell: &str) -> bool {
    cell.contains(|c: char| !c.is_whitespace() && !matches!(c, '\u{200b}' | '\u{feff}' | '\x1a'))
}

pub trait Records {
    /// Goes to `line`, from 1.
    fn restart(&mut self, line: u64) -> Result<(), Fault>;
    fn next_record(&mut self) -> Result<Option<Record>, Fault>;
}

pub struct Grid<R> {
    records: R,
    pub columns: Vec<String>,
    /// Which of a record's cells are the table's.
    span: Range<usize>,
}

pub enum Line {
    Row {
        cells: Vec<String>,
        number: u64,
    },
    /// A record with text to the right of the header's last cell.
    TooWide {
        cells: usize,
        header_cells: usize,
        number: u64,
    },
}

impl<R: Records> Grid<R> {
    pub fn open(mut records: R, header_line: u64) -> Result<Self, Fault> {
        let to_header = |records: &mut R| {
            records.restart(header_line)?;
            Ok::<_, Fault>(records.next_record()?.ok_or(Cause::Changed)?)
        };
        let header = to_header(&mut records)?;
        let (mut span, whole) = (header.used(), 0..header.width);
        if span != whole {
            while span != whole
                && let Some(used) = records.next_record()?.map(|record| record.used())
            {
                span = span.start.min(used.start)..span.end.max(used.end.min(whole.end));
            }
            to_header(&mut records)?;
        }
        Ok(Self { records, columns: header.into_cells(&span), span })
    }

    pub fn next_line(&mut self) -> Result<Option<Line>, Fault> {
        Ok(self.records.next_record()?.map(|record| match record.used_width() {
            cells if cells > self.span.end => Line::TooWide { cells, header_cells: self.span.end, number: record.line },
            _ => Line::Row { number: record.line, cells: record.into_cells(&self.span) },
        }))
    }
}
