//! The tools as a worker calls them, on real files.
#![cfg(test)]

mod faults;
mod inspecting;
mod pages;
mod reading;
mod searching;

use std::{
    fs,
    io::Write,
    path::Path,
    process::Command,
    sync::{
        Arc, LazyLock, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
};

use rowcall_documents::{Dataset, Fault, Parser, Port, Record, Shape, Source, call};
use serde_json::Value;

type Files = Vec<(String, Vec<u8>)>;

/// The files that fixtures.py writes in one folder, by key.
fn fixtures(folder: &str) -> Files {
    static ALL: LazyLock<Files> = LazyLock::new(|| {
        let root = tempfile::tempdir().unwrap();
        let python = std::env::var("ROWCALL_TEST_PYTHON").expect("scripts/test sets ROWCALL_TEST_PYTHON");
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures.py");
        assert!(Command::new(python).arg(script).arg(root.path()).status().unwrap().success());
        let list = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let key = |path: &Path| path.strip_prefix(root.path()).unwrap().to_str().unwrap().to_owned();
        let paths = list(root.path()).flat_map(|folder| list(&folder).collect::<Vec<_>>());
        let mut files: Files = paths.map(|path| (key(&path), fs::read(&path).unwrap())).collect();
        files.sort();
        files
    });
    ALL.iter().filter(|(key, _)| key.starts_with(folder)).cloned().collect()
}

fn texts(files: &[(&str, &str)]) -> Files {
    files.iter().map(|&(key, text)| (key.to_owned(), text.as_bytes().to_vec())).collect()
}

/// A source that counts what it serves. In place of a hash, a file has the position of the first with its bytes.
#[derive(Default)]
struct Store {
    records: Vec<Record>,
    files: Files,
    is_down: AtomicBool,
    rows_served: AtomicUsize,
    files_served: Mutex<Vec<String>>,
}

impl Source for Store {
    fn rows(&self, visit: &mut dyn FnMut(Record) -> Result<(), String>) -> Result<(), String> {
        for record in &self.records {
            self.rows_served.fetch_add(1, SeqCst);
            visit(record.clone())?;
            if self.is_down.load(SeqCst) {
                return Err("the store is down".into());
            }
        }
        Ok(())
    }

    fn file(&self, sha256: &str, to: &mut dyn Write) -> Result<(), String> {
        let (key, bytes) = &self.files[sha256.parse::<usize>().unwrap()];
        to.write_all(bytes).unwrap();
        if self.is_down.load(SeqCst) {
            return Err("the store is down".into());
        }
        self.files_served.lock().unwrap().push(key.clone());
        Ok(())
    }
}

struct Data {
    store: Arc<Store>,
    dataset: Dataset,
}

fn parser() -> Parser {
    Parser { program: env!("CARGO_BIN_EXE_rowcall-documents-parser").into(), arguments: Vec::new() }
}

impl Data {
    fn new(columns: &[&str], records: Vec<Record>, files: Files, parser: Parser) -> Self {
        let columns = columns.iter().map(|&name| name.to_owned()).collect();
        let shape = Shape { columns, rows: records.len() as u64, documents: files.len() as u64 };
        let store = Arc::new(Store { records, files, ..Store::default() });
        Self { dataset: Dataset::new(shape, store.clone(), parser), store }
    }

    fn table<T: ToString, const N: usize>(columns: [&str; N], rows: impl IntoIterator<Item = [T; N]>) -> Self {
        let record = |row: [T; N]| Record { cells: row.iter().map(T::to_string).collect(), ..Record::default() };
        Self::new(&columns, rows.into_iter().map(record).collect(), Vec::new(), parser())
    }

    fn folder(files: Files) -> Self {
        Self::folder_with(files, parser())
    }

    fn folder_with(files: Files, parser: Parser) -> Self {
        let record = |(key, bytes): &(String, Vec<u8>)| {
            let first = files.iter().position(|(_, other)| other == bytes).unwrap();
            Record { cells: vec![key.clone()], json_cells: Vec::new(), documents: vec![(0, first.to_string())] }
        };
        Self::new(&["file"], files.iter().map(record).collect(), files.clone(), parser)
    }

    fn port<'a>(&'a self, name: &'a str) -> Port<'a> {
        Port { name, is_primary: name == "input", dataset: &self.dataset }
    }

    fn call(&self, tool: &str, arguments: Value) -> Result<String, Fault> {
        call(tool, &arguments, &[self.port("docs")], 20_000)
    }

    #[track_caller]
    fn ask(&self, tool: &str, arguments: Value) -> String {
        self.call(tool, arguments).unwrap()
    }

    #[track_caller]
    fn refusal(&self, tool: &str, arguments: Value) -> String {
        match self.call(tool, arguments) {
            Err(Fault::Tell(text)) => text,
            other => panic!("{other:?}"),
        }
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
