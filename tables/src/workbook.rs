//! An XLSX workbook's sheets as streams of cells. Only the styles and the shared strings are held in memory.

mod archive;
mod values;

use std::{
    fs::File,
    io::BufReader,
    path::{Path, PathBuf},
};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxCellReader, XlsxError};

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
        self.each_value(sheet, visit).map_err(|fault| fault.in_file(&self.path))
    }

    /// Visits the formulas, row by row, each with its leading `=`.
    pub fn formulas(&mut self, sheet: &str, visit: &mut Visit) -> Result<(), Error> {
        self.each_formula(sheet, |(row, column), formula, _| visit(row, column, &format!("={formula}")))
            .map_err(|fault| fault.in_file(&self.path))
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

    pub(crate) fn each_value(&mut self, sheet: &str, visit: &mut Visit) -> Result<(), Fault> {
        let from_1904 = self.xlsx.has_1904_epoch();
        let mut cells = self.reader(sheet)?;
        let values = Values::new(cells.styles(), from_1904);
        while let Some((cell, style)) = cells.next_cell_with_style_id()? {
            let ((row, column), text) = (cell.get_position(), values.text(cell.get_value(), style));
            if !text.is_empty() && !visit(row, column, &text) {
                break;
            }
        }
        Ok(())
    }

    /// `visit` takes the position, the formula, and whether the file holds its result.
    pub(crate) fn each_formula(
        &mut self,
        sheet: &str,
        mut visit: impl FnMut((u32, u32), &str, bool) -> bool,
    ) -> Result<(), Fault> {
        let mut cells = self.reader(sheet)?;
        while let Some(cell) = cells.next_cell_with_formula()? {
            if let Some(formula) = cell.formula.filter(|formula| !formula.is_empty())
                && !visit(cell.pos, &formula, cell.value != DataRef::Empty)
            {
                break;
            }
        }
        Ok(())
    }

    fn reader(&mut self, sheet: &str) -> Result<XlsxCellReader<'_, BufReader<File>>, Fault> {
        let name = self.sheet(Some(sheet))?;
        Ok(self.xlsx.worksheet_cells_reader(&name)?)
    }

    fn worksheets(&self) -> impl Iterator<Item = &calamine::Sheet> {
        self.xlsx.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet)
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
