//! The crate as its callers see it: files in, rows out, and back.
#![cfg(test)]

mod delimited;
mod encodings;
mod formats;
mod json;
mod parquet;
mod round_trip;
mod workbooks;
mod writing;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use rowcall_tables::{ReadOptions, Reader, Row, Writer};
use tempfile::TempDir;

#[derive(Debug)]
struct Table {
    description: String,
    columns: Vec<String>,
    types: Vec<String>,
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
    read_file(&path, options)
}

fn read_file(path: &Path, options: &ReadOptions) -> Result<Table, String> {
    let reader = Reader::open(path, options).map_err(|error| error.to_string())?;
    let (description, columns, types) = (reader.description(), reader.columns().to_vec(), reader.column_types());
    let rows = reader.collect::<Result<_, _>>().map_err(|error| error.to_string())?;
    Ok(Table { description, columns, types, rows })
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

/// A file in a folder of its own, which goes when this is dropped.
struct Saved {
    _folder: TempDir,
    path: PathBuf,
}

impl Saved {
    fn new(name: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { path: folder.path().join(name), _folder: folder }
    }

    fn by_python(script: &str, case: &str, name: &str) -> Self {
        let saved = Self::new(name);
        python(script, case, &[&saved.path]);
        saved
    }

    fn by_us(name: &str, columns: &[String], types: &[String], rows: &[Row]) -> Self {
        let saved = Self::new(name);
        let mut writer = Writer::create_typed(&saved.path, columns, types, true).unwrap();
        rows.iter().for_each(|row| writer.write(row).unwrap());
        writer.finish().unwrap();
        saved
    }

    fn read(&self) -> Result<Table, String> {
        read_file(&self.path, &ReadOptions::default())
    }

    fn read_back(&self, reader: &str) -> serde_json::Value {
        serde_json::from_str(&python("read_back", reader, &[&self.path])).unwrap()
    }
}

fn python(script: &str, case: &str, paths: &[&Path]) -> String {
    let python = std::env::var("ROWCALL_TEST_PYTHON").expect("scripts/test sets ROWCALL_TEST_PYTHON");
    let script = format!("{}/tests/tables/python/{script}.py", env!("CARGO_MANIFEST_DIR"));
    let output = Command::new(python).args([&script, case]).args(paths).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
