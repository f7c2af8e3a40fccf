//! XLSX: each sheet's values, then each sheet's formulas. Rows have Excel's numbers.

use std::{collections::BTreeMap, path::Path};

use rowcall_tables::Workbook;

use super::{Failure, Pages, office::failure, pages::MAX_TEXT_BYTES, text::row_text};
use crate::document::Unit;

/// Cells by row and column, from 0.
type Cells = BTreeMap<u32, BTreeMap<u32, String>>;

pub fn read(path: &Path, pages: &mut Pages) -> Result<(), Failure> {
    let mut workbook = Workbook::open(path).map_err(failure)?;
    pages.outline.unit = Unit::Row;
    let mut formula_sheets = Vec::new();
    for name in workbook.sheet_names() {
        let (mut values, mut formulas) = (Cells::new(), Cells::new());
        let read = workbook.cells(&name, &mut keep_in(&mut values));
        if let Err(error) = read.and_then(|()| workbook.formulas(&name, &mut keep_in(&mut formulas))) {
            pages.outline.losses.push(format!("sheet \"{name}\" cannot be read in full ({error})"));
        }
        let mut formula_rows = Vec::new();
        for (row, formulas) in formulas {
            let mut described = Vec::new();
            for (column, formula) in formulas {
                let formula = format!("={}", formula.strip_prefix('=').unwrap_or(&formula));
                // A file that a program wrote has no saved values, and its cells would read as empty.
                let value = values.entry(row).or_default().entry(column).or_insert_with(|| formula.clone());
                let value = if *value == formula { String::new() } else { format!(" → {value}") };
                described.push(format!("{}{} {formula}{value}", column_name(column), row + 1));
            }
            formula_rows.push((u64::from(row) + 1, row_text(&described)));
        }
        let mut rows = values.into_iter().map(|(row, cells)| (u64::from(row) + 1, in_place(cells))).peekable();
        let header = rows.peek().map(|(_, text)| text.clone());
        pages.add_sheet(Some(&name), header.as_deref(), rows)?;
        formula_sheets.push((name, formula_rows));
    }
    for (name, rows) in formula_sheets {
        pages.add_formulas(&name, rows.into_iter())?;
    }
    Ok(())
}

/// Stops once the cells would fill the document, so that the cut is reported.
fn keep_in(cells: &mut Cells) -> impl FnMut(u32, u32, &str) -> bool {
    let mut bytes = 0;
    move |row, column, text| {
        if !text.is_empty() {
            cells.entry(row).or_default().insert(column, text.to_owned());
            bytes += text.len() + 1;
        }
        bytes <= MAX_TEXT_BYTES
    }
}

fn in_place(cells: BTreeMap<u32, String>) -> String {
    let mut row = Vec::new();
    for (column, text) in cells {
        row.resize(column as usize, String::new());
        row.push(text);
    }
    row_text(&row)
}

fn column_name(column: u32) -> String {
    let letter = char::from(b'A' + (column % 26) as u8);
    if column < 26 { letter.to_string() } else { format!("{}{letter}", column_name(column / 26 - 1)) }
}
