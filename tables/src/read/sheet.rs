//! One sheet of a workbook as a table. Its rows are records as wide as the sheet, just as Excel saves them to CSV.

use std::path::Path;

use self_cell::{MutBorrow, self_cell};

use super::{
    Limits, ReadOptions, Table,
    grid::{Grid, Line, Record, Records},
    header,
};
use crate::{
    Row, Workbook,
    error::{Cause, Fault},
    workbook::{Cell, Cells},
};

const MAX_COLUMNS: usize = 16_384;

pub struct Sheet {
    grid: Grid<Rows>,
    description: String,
}

impl Sheet {
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self, Fault> {
        let mut workbook = Workbook::load(path)?;
        let name = workbook.sheet(options.sheet.as_deref())?;
        let among = match workbook.sheet_names().len() {
            1 => String::new(),
            sheets => format!(" (one of {sheets})"),
        };
        let first = options.header_row.unwrap_or(1);
        let width = workbook.survey(&name, first.saturating_sub(1))?;
        if width == 0 && options.header_row.is_none() {
            return Err(Cause::EmptySheet { name, sheets: workbook.sheet_names() }.into());
        }
        let cursor = Some(Cursor::open(workbook, &name)?);
        let mut rows = Rows { cursor, name: name.clone(), width, limits: options.limits(), ahead: None, line: first };
        let header_row = header::line(&header::sample(&mut rows)?, options.header_row)?;
        let description = format!("XLSX, sheet {name:?}{among}, header on row {header_row}");
        Ok(Self { grid: Grid::open(rows, header_row)?, description })
    }
}

impl Table for Sheet {
    fn columns(&self) -> &[String] {
        &self.grid.columns
    }

    fn description(&self) -> String {
        self.description.clone()
    }

    fn next_row(&mut self) -> Result<Option<Row>, Fault> {
        match self.grid.next_line()? {
            None => Ok(None),
            Some(Line::Row { cells, .. }) => Ok(Some(Row { cells, json_cells: Vec::new() })),
            Some(Line::TooWide { number, .. }) => Err(Cause::Changed.at_row(number)),
        }
    }
}

self_cell!(
    struct Cursor {
        owner: MutBorrow<Workbook>,
        #[not_covariant]
        dependent: Cells,
    }
);

impl Cursor {
    fn open(workbook: Workbook, sheet: &str) -> Result<Self, Fault> {
        Self::try_new(MutBorrow::new(workbook), |workbook| workbook.borrow_mut().stream(sheet))
    }
}

struct Rows {
    /// `None` once a restart has failed.
    cursor: Option<Cursor>,
    name: String,
    width: usize,
    limits: Limits,
    /// The first cell of the next row.
    ahead: Option<Cell>,
    /// Rows above this one, from 1, are passed over.
    line: u64,
}

impl Rows {
    fn next_cell(&mut self) -> Result<Option<Cell>, Fault> {
        match (self.ahead.take(), &mut self.cursor) {
            (None, Some(cursor)) => cursor.with_dependent_mut(|_, cells| cells.next_cell()),
            (ahead, _) => Ok(ahead),
        }
    }

    /// The row that starts with `first`.
    fn cells_from(&mut self, first: Cell) -> Result<Vec<String>, Fault> {
        let (row, most_columns) = (first.row, self.limits.columns.min(MAX_COLUMNS));
        let (mut cells, mut bytes) = (Vec::new(), 0);
        self.ahead = Some(first);
        while let Some(cell) = self.next_cell()? {
            if cell.row != row {
                self.ahead = Some(cell);
                break;
            }
            let column = cell.column as usize;
            bytes += cell.text.len();
            if column >= most_columns {
                return Err(Cause::TooManyColumns(most_columns).at_row(u64::from(row) + 1));
            }
            if bytes > self.limits.row_bytes {
                return Err(Cause::RowTooLarge(self.limits.row_bytes).at_row(u64::from(row) + 1));
            }
            cells.resize_with(cells.len().max(column + 1), String::new);
            cells[column] = cell.text;
        }
        Ok(cells)
    }
}

impl Records for Rows {
    fn restart(&mut self, line: u64) -> Result<(), Fault> {
        if let Some(cursor) = self.cursor.take() {
            self.cursor = Some(Cursor::open(cursor.into_owner().into_inner(), &self.name)?);
        }
        (self.ahead, self.line) = (None, line);
        Ok(())
    }

    fn next_record(&mut self) -> Result<Option<Record>, Fault> {
        while let Some(first) = self.next_cell()? {
            let line = u64::from(first.row) + 1;
            if line < self.line {
                continue;
            }
            let record =
                Record { cells: self.cells_from(first)?, width: self.width, line, follows_empty_row: line > self.line };
            if record.used_width() > 0 {
                self.line = line + 1;
                return Ok(Some(record));
            }
        }
        Ok(None)
    }
}
