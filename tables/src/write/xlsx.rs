//! XLSX with string cells only, which no spreadsheet runs or converts. What does not fit is refused, never cut.

use std::io::{self, BufWriter, Write};

use rust_xlsxwriter::{Workbook, XlsxError};

use super::{BUFFER_BYTES, Table, Written, draft::Draft};
use crate::{
    Row,
    error::{Cause, Fault},
};

const MAX_ROWS: u64 = 1_048_575;
const MAX_COLUMNS: u64 = 16_384;
/// In UTF-16 code units, as Excel counts.
const MAX_CELL_LENGTH: usize = 32_767;
/// The most XML that a cell takes apart from its text, and that one byte of text takes.
const XML_BYTES_PER_CELL: u64 = 128;
const XML_BYTES_PER_BYTE: u64 = 7;

pub struct Xlsx {
    draft: Draft,
    workbook: Workbook,
    columns: Vec<String>,
    /// The header too.
    lines: u32,
    most_xml_bytes: u64,
}

pub fn check_size(rows: u64, columns: usize) -> Result<(), Fault> {
    if rows > MAX_ROWS {
        Err(Cause::TooLargeForXlsx { most: MAX_ROWS, what: "rows below the header" }.into())
    } else if columns as u64 > MAX_COLUMNS {
        Err(Cause::TooLargeForXlsx { most: MAX_COLUMNS, what: "columns" }.into())
    } else {
        Ok(())
    }
}

/// The header is row 0.
pub fn check_cell(row: u64, column: &str, cell: &str) -> Result<(), Fault> {
    if cell.len() > MAX_CELL_LENGTH
        && let length = cell.encode_utf16().count()
        && length > MAX_CELL_LENGTH
    {
        let column = column.chars().take(100).collect();
        let cause = Cause::CellTooLongForXlsx { column, length, most: MAX_CELL_LENGTH };
        return Err(if row == 0 { cause.into() } else { cause.at_row(row) });
    }
    Ok(())
}

impl Xlsx {
    pub fn new(draft: Draft, columns: &[String]) -> Result<Self, Fault> {
        let mut workbook = Workbook::new();
        workbook.set_tempdir(draft.folder())?.add_worksheet_with_constant_memory()?;
        let mut table = Self { draft, workbook, columns: columns.to_vec(), lines: 0, most_xml_bytes: 0 };
        table.push_line(columns.iter().map(String::as_str))?;
        Ok(table)
    }

    fn push_line<'a>(&mut self, cells: impl Iterator<Item = &'a str>) -> Result<(), Fault> {
        check_size(self.lines.into(), self.columns.len())?;
        let sheet = self.workbook.worksheet_from_index(0)?;
        for ((cell, name), column) in cells.zip(&self.columns).zip(0..) {
            check_cell(self.lines.into(), name, cell)?;
            sheet.write_string(self.lines, column, cell)?;
            self.most_xml_bytes += XML_BYTES_PER_CELL + XML_BYTES_PER_BYTE * cell.len() as u64;
        }
        self.lines += 1;
        Ok(())
    }
}

impl Table for Xlsx {
    fn write(&mut self, row: &Row) -> Result<(), Fault> {
        self.push_line(row.plain_cells())
    }

    fn finish(mut self: Box<Self>) -> Result<Written, Fault> {
        // Some programs cannot open ZIP64, so it is used only where the sheet could pass 4 GiB.
        self.workbook.use_zip_large_file(self.most_xml_bytes > u32::MAX.into());
        let mut sink = BufWriter::with_capacity(BUFFER_BYTES, &mut self.draft);
        self.workbook.save_to_writer(&mut sink)?;
        sink.flush()?;
        drop(sink);
        self.draft.publish()?;
        Ok(Written::default())
    }
}

impl From<XlsxError> for Fault {
    fn from(error: XlsxError) -> Self {
        io::Error::other(error.to_string()).into()
    }
}
