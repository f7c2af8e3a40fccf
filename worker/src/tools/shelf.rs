//! A worker's copy of one dataset, which all its rows and runs share. Each part is fetched when it is first needed.

use std::{
    collections::VecDeque,
    io::{BufWriter, Write},
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use rowcall_documents::{Dataset, Fault, Record, Shape, Source};
use rowcall_proto::{
    internal::{Pass, Port},
    v1::Row,
};
use rowcall_sandbox::{Interpreter, MAX_DATASET_BYTES, Sandbox};
use tempfile::{NamedTempFile, TempPath};
use tokio::sync::OnceCell;

use super::{Tools, rag::Chunked, setup};
use crate::Link;

/// A large document is embedded a part at a time, and is not to be cut up again for each.
const CHUNKED_KEPT: usize = 8;

pub struct Shelf {
    pub dataset: Dataset,
    access: Arc<Access>,
    interpreter: OnceCell<Interpreter>,
    /// The documents that were last cut into chunks, newest first, by key.
    chunked: Mutex<VecDeque<(String, Arc<Chunked>)>>,
}

struct Access {
    link: Link,
    port: Port,
    /// That of the run which used it last, since an earlier one may have ended, and when that was.
    pass: Mutex<(Pass, Instant)>,
}

impl Tools {
    /// For a run with no primary dataset, the port is empty.
    pub(super) fn shelf(&self, link: &Link, port: &Port, pass: &Pass) -> Arc<Shelf> {
        let new = || {
            let pass = Mutex::new((pass.clone(), Instant::now()));
            let access = Arc::new(Access { link: link.clone(), port: port.clone(), pass });
            let shape =
                Shape { columns: port.columns.clone(), rows: port.rows as u64, documents: port.documents as u64 };
            let dataset = Dataset::new(shape, access.clone(), setup::parser());
            Arc::new(Shelf { dataset, access, interpreter: OnceCell::new(), chunked: Mutex::default() })
        };
        let shelf = self
            .shelves
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry((port.dataset, port.documents))
            .or_insert_with(new)
            .clone();
        *shelf.access.pass.lock().unwrap_or_else(PoisonError::into_inner) = (pass.clone(), Instant::now());
        shelf
    }
}

impl Shelf {
    pub fn unused_for(&self) -> Duration {
        self.access.pass.lock().unwrap_or_else(PoisonError::into_inner).1.elapsed()
    }

    pub fn chunked(&self, key: &str, make: impl FnOnce() -> Result<Chunked, Fault>) -> Result<Arc<Chunked>, Fault> {
        let kept = || self.chunked.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, chunked)) = kept().iter().find(|(other, _)| other == key) {
            return Ok(chunked.clone());
        }
        let (chunked, mut kept) = (Arc::new(make()?), kept());
        kept.push_front((key.to_owned(), chunked.clone()));
        kept.truncate(CHUNKED_KEPT);
        Ok(chunked)
    }

    pub async fn interpreter(&self, sandbox: &Sandbox) -> Result<&Interpreter, String> {
        let start = async || {
            let access = self.access.clone();
            let file =
                tokio::task::spawn_blocking(move || (access.port.dataset != 0).then(|| access.write_for_python()));
            Ok(sandbox.interpreter(file.await.map_err(|panic| panic.to_string())?.transpose()?))
        };
        self.interpreter.get_or_try_init(start).await
    }
}

impl Access {
    fn pass(&self) -> Pass {
        self.pass.lock().unwrap_or_else(PoisonError::into_inner).0.clone()
    }

    /// It stops just past the sandbox's limit, which the sandbox then tells the model of.
    fn write_for_python(&self) -> Result<TempPath, String> {
        let unwritten = |error: std::io::Error| format!("a temporary file cannot be written: {error}");
        let (file, path) = NamedTempFile::new().map_err(unwritten)?.into_parts();
        let (mut file, mut bytes) = (BufWriter::new(file), 0);
        let mut write = |row: Row| {
            let line = json_line(&row);
            bytes += line.len() as u64;
            file.write_all(line.as_bytes()).map_err(unwritten)?;
            if bytes > MAX_DATASET_BYTES { Err(String::new()) } else { Ok(()) }
        };
        write(Row::of(self.port.columns.clone()))?;
        match self.link.rows(self.pass(), self.port.dataset, write) {
            Err(fault) if !fault.is_empty() => Err(fault),
            _ => file.flush().map(|()| path).map_err(unwritten),
        }
    }
}

fn json_line(row: &Row) -> String {
    let cell = |(index, cell): (u32, &String)| match row.json_cells.binary_search(&index) {
        Ok(_) if cell.is_empty() => "null".to_owned(),
        // A line break in JSON text can only be white space.
        Ok(_) if serde_json::from_str::<serde::de::IgnoredAny>(cell).is_ok() => cell.replace(['\n', '\r'], " "),
        _ => serde_json::Value::from(cell.as_str()).to_string(),
    };
    format!("[{}]\n", (0..).zip(&row.cells).map(cell).collect::<Vec<_>>().join(","))
}

impl Source for Access {
    fn rows(&self, visit: &mut dyn FnMut(Record) -> Result<(), String>) -> Result<(), String> {
        self.link.rows(self.pass(), self.port.dataset, |Row { cells, json_cells, documents, .. }| {
            let documents = documents.into_iter().map(|document| (document.cell, document.sha256)).collect();
            visit(Record { cells, json_cells, documents })
        })
    }

    fn file(&self, sha256: &str, to: &mut dyn Write) -> Result<(), String> {
        self.link.file(self.pass(), self.port.dataset, sha256, to)
    }
}
