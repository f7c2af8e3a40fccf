//! The crate as its callers see it: files in, rows out, and back.
#![cfg(test)]

mod delimited;
mod json_lines;
mod round_trip;
mod writing;

use std::fs;

use rowcall_tables::{ReadOptions, Reader, Row, Writer};

#[derive(Debug)]
struct Table {
    description: String,
    columns: Vec<String>,
    rows: Vec<Row>,
}

impl Table {
    /// The header, then the rows.
    fn lines(&self) -> Vec<Vec<String>> {
        [self.columns.clone()].into_iter().chain(self.rows.iter().map(|row| row.cells.clone())).collect()
    }
}

fn read_with(name: &str, bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Table, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, bytes).unwrap();
    let reader = Reader::open(&path, options).map_err(|error| error.to_string())?;
    let (description, columns) = (reader.description(), reader.columns().to_vec());
    let rows = reader.collect::<Result<_, _>>().map_err(|error| error.to_string())?;
    Ok(Table { description, columns, rows })
}

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Table, String> {
    read_with(name, bytes, &ReadOptions::default())
}

#[track_caller]
fn assert_refused(result: Result<Table, String>, expected: &str) {
    let message = result.unwrap_err();
    assert!(message.contains(expected), "{message:?} lacks {expected:?}");
}

fn strings(cells: &[&str]) -> Vec<String> {
    cells.iter().map(|&cell| cell.to_owned()).collect()
}

fn row(cells: &[&str], json_cells: &[u32]) -> Row {
    Row { cells: strings(cells), json_cells: json_cells.to_vec() }
}

/// The file's text, and the number of guarded cells.
fn write(name: &str, columns: &[String], rows: &[Row], exact: bool) -> (String, u64) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    let mut writer = Writer::create(&path, columns, exact).unwrap();
    for row in rows {
        writer.write(row).unwrap();
    }
    let guarded = writer.finish().unwrap().guarded_cells;
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    (fs::read_to_string(path).unwrap(), guarded)
}
