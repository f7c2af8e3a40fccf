//! An XLSX workbook's sheets as streams of cells. Only the styles and the shared strings are held in memory.

mod archive;
mod values;

use std::{
    fs::File,
    io::BufReader,
    path::{Path, PathBuf},
};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxCellFormula, XlsxCellReader, XlsxError};

use crate::error::{Cause, Error, Fault};
use values::Values;

/// Takes a cell's row and column, both from 0, and its text. Returns whether to go on.
type Visit<'a> = dyn FnMut(u32, u32, &str) -> bool + 'a;

/// An open XLSX file.
pub struct Workbook {
    path: PathBuf,
    xlsx: Xlsx<BufReader<File>>,
}

impl Workbook {
    /// Refuses a workbook that has a password, or that unpacks past the limits.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::load(path).map_err(|fault| fault.in_file(path))
    }

    /// The worksheets in the order of their tabs, hidden ones too.
    pub fn sheet_names(&self) -> Vec<String> {
        self.worksheets().map(|sheet| sheet.name.clone()).collect()
    }

    /// Visits the cells that are not empty, row by row, with the text that a [`crate::Reader`] gives them.
    pub fn cells(&mut self, sheet: &str, visit: &mut Visit) -> Result<(), Error> {
        let mut visit_all = || {
            let mut cells = self.stream(sheet)?;
            while cells.next_cell()?.is_some_and(|cell| visit(cell.row, cell.column, &cell.text)) {}
            Ok(())
        };
        visit_all().map_err(|fault: Fault| fault.in_file(&self.path))
    }

    /// Visits the formulas, row by row, each with its leading `=`.
    pub fn formulas(&mut self, sheet: &str, visit: &mut Visit) -> Result<(), Error> {
        let mut visit_all = || {
            let mut cells = self.reader(sheet)?;
            while let Some(XlsxCellFormula { pos: (row, column), formula, .. }) = cells.next_cell_with_formula()? {
                if formula.is_some_and(|formula| !formula.is_empty() && !visit(row, column, &format!("={formula}"))) {
                    break;
                }
            }
            Ok(())
        };
        visit_all().map_err(|fault: Fault| fault.in_file(&self.path))
    }

    pub(crate) fn load(path: &Path) -> Result<Self, Fault> {
        archive::check(path)?;
        Ok(Self { path: path.to_owned(), xlsx: Xlsx::new(BufReader::new(File::open(path)?))? })
    }

    /// The name, as the workbook spells it, of the wanted sheet or else the first visible one.
    pub(crate) fn sheet(&self, wanted: Option<&str>) -> Result<String, Cause> {
        let found = match wanted {
            Some(name) => self.worksheets().find(|sheet| sheet.name == name).or_else(|| {
                self.worksheets().find(|sheet| sheet.name.trim().to_lowercase() == name.trim().to_lowercase())
            }),
            None => self.worksheets().min_by_key(|sheet| sheet.visible != SheetVisible::Visible),
        };
        found.map(|sheet| sheet.name.clone()).ok_or_else(|| match wanted {
            Some(name) => Cause::NoSuchSheet { name: name.to_owned(), sheets: self.sheet_names() },
            None => Cause::Empty,
        })
    }

    pub(crate) fn stream(&mut self, sheet: &str) -> Result<Cells<'_>, Fault> {
        let from_1904 = self.xlsx.has_1904_epoch();
        let reader = self.reader(sheet)?;
        Ok(Cells { values: Values::new(reader.styles(), from_1904), reader, ended: false })
    }

    /// The number of columns in use from `first_row` on. Refuses a formula there that was never calculated, as
    /// programs other than spreadsheets leave them: it would read as an empty cell, or from XlsxWriter as 0.
    pub(crate) fn survey(&mut self, sheet: &str, first_row: u64) -> Result<usize, Fault> {
        let (mut cells, mut width, mut last_row) = (self.reader(sheet)?, 0, 0);
        let (mut first_formula, mut all_zero) = (None, true);
        while let Some(cell) = cells.next_cell_with_formula_metadata()? {
            let (row, column) = cell.pos;
            if row < std::mem::replace(&mut last_row, row) {
                return Err(Cause::BadWorkbook("its rows are out of order".to_owned()).at_row(u64::from(row) + 1));
            }
            if u64::from(row) < first_row {
                continue;
            }
            if cell.formula.is_some() {
                if cell.value == DataRef::Empty {
                    return Err(uncalculated(cell.pos));
                }
                first_formula.get_or_insert(cell.pos);
                all_zero &= cell.value == DataRef::Float(0.0);
            }
            if cell.value != DataRef::Empty {
                width = width.max(column as usize + 1);
            }
        }
        drop(cells);
        match first_formula {
            Some(place) if all_zero && archive::asks_for_calculation(&self.path)? => Err(uncalculated(place)),
            _ => Ok(width),
        }
    }

    fn reader(&mut self, sheet: &str) -> Result<XlsxCellReader<'_, BufReader<File>>, Fault> {
        let name = self.sheet(Some(sheet))?;
        Ok(self.xlsx.worksheet_cells_reader(&name)?)
    }

    fn worksheets(&self) -> impl Iterator<Item = &calamine::Sheet> {
        self.xlsx.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet)
    }
}

fn uncalculated((row, column): (u32, u32)) -> Fault {
    let row = u64::from(row) + 1;
    Cause::Uncalculated(format!("{}{row}", column_letters(column))).at_row(row)
}

fn column_letters(column: u32) -> String {
    let before = if column < 26 { String::new() } else { column_letters(column / 26 - 1) };
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}

/// A cell that is not empty. Its row and column count from 0.
pub(crate) struct Cell {
    pub row: u32,
    pub column: u32,
    pub text: String,
}

pub(crate) struct Cells<'a> {
    reader: XlsxCellReader<'a, BufReader<File>>,
    values: Values,
    /// calamine reports an error if it is asked again after the last cell.
    ended: bool,
}

impl Cells<'_> {
    pub fn next_cell(&mut self) -> Result<Option<Cell>, Fault> {
        while !self.ended
            && let Some((cell, style)) = self.reader.next_cell_with_style_id()?
        {
            let ((row, column), text) = (cell.get_position(), self.values.text(cell.get_value(), style));
            if !text.is_empty() {
                return Ok(Some(Cell { row, column, text: text.into_owned() }));
            }
        }
        self.ended = true;
        Ok(None)
    }
}

impl From<XlsxError> for Fault {
    fn from(error: XlsxError) -> Self {
        match error {
            XlsxError::Password => Cause::Password,
            other => Cause::BadWorkbook(other.to_string()),
        }
        .into()
    }
}
