//! The documents that a dataset's cells name. Each is uploaded once, and not at all if the space has it.
//!
//! Rows are untrusted. So a column counts only if most of its cells name documents, and none is read that is hidden,
//! or outside the folders of the dataset and the prompt file.

use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    io::{BufRead, BufReader},
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt};
use rowcall_core::{limits, one_line};
use rowcall_documents::is_document_name;
use rowcall_proto::v1::{Document, FindMissingFilesRequest, UploadFileRequest};
use sha2::{Digest, Sha256};
use tokio_util::io::ReaderStream;

use crate::{client::Client, files, input::Input, show};

const PART_BYTES: usize = 512 << 10;
const UPLOADS_AT_ONCE: usize = 8;
const HASHES_AT_ONCE: usize = 1_000;

#[derive(Clone, Default)]
pub struct Documents {
    columns: Vec<usize>,
    /// By cell.
    hashes: Arc<HashMap<String, String>>,
    /// By hash.
    paths: Arc<BTreeMap<String, PathBuf>>,
}

fn looks_like_one(cell: &str) -> bool {
    is_document_name(cell.trim()) && !cell.contains("://") && !cell.contains('\n')
}

impl Documents {
    /// `beside` is the folder of the prompt file. A cell that names a document which is not there is an error.
    pub fn find(input: &mut Input, beside: Option<&Path>) -> Result<Self> {
        let (folder, names) = (input.folder.clone(), input.columns.clone());
        let columns = if input.is_folder() { vec![0] } else { document_columns(input)? };
        let (mut hashes, mut paths) = (HashMap::new(), BTreeMap::new());
        if columns.is_empty() {
            return Ok(Self::default());
        }
        for (number, row) in (1..).zip(input.rows()?) {
            let row = row?;
            for &column in &columns {
                let cell = &row.cells[column];
                if looks_like_one(cell) && !hashes.contains_key(cell) {
                    let found = locate(&folder, beside, cell).and_then(|path| Ok((hash(&path)?, path)));
                    let place =
                        || format!("{}, row {number}, column `{}`: `{}`", input.name, names[column], one_line(cell));
                    let (hash, path) = found.with_context(place)?;
                    hashes.insert(cell.clone(), hash.clone());
                    paths.insert(hash, path);
                }
            }
        }
        Ok(Self { columns, hashes: hashes.into(), paths: paths.into() })
    }

    pub fn of_row(&self, cells: &[String]) -> Vec<Document> {
        let document =
            |&column: &usize| Some(Document { cell: column as u32, sha256: self.hashes.get(&cells[column])?.clone() });
        self.columns.iter().filter_map(document).collect()
    }

    /// Gives how many the space lacked.
    pub async fn upload(&self, client: &Client) -> Result<usize> {
        let (all, mut uploaded): (Vec<_>, _) = (self.paths.keys().cloned().collect(), 0);
        for hashes in all.chunks(HASHES_AT_ONCE) {
            let request = FindMissingFilesRequest { sha256: hashes.to_vec() };
            let missing = client.ask(async || client.files().find_missing_files(request.clone()).await).await?.sha256;
            uploaded += missing.len();
            let uploads =
                futures::stream::iter(missing.iter().filter_map(|hash| self.paths.get_key_value(hash))).map(Ok);
            uploads.try_for_each_concurrent(UPLOADS_AT_ONCE, |(hash, path)| upload(client, hash, path)).await?;
        }
        Ok(uploaded)
    }
}

fn document_columns(input: &mut Input) -> Result<Vec<usize>> {
    let (folder, names, mut columns) = (input.folder.clone(), input.columns.clone(), Vec::new());
    let rows = input.first_rows()?;
    for (column, name) in names.iter().enumerate() {
        let cells =
            rows.iter().map(|row| row.cells[column].as_str()).filter(|cell| !matches!(cell.trim(), "" | "null"));
        let named: Vec<_> = cells.clone().filter(|cell| looks_like_one(cell)).collect();
        if named.len() * 2 < cells.count().max(1) {
            continue;
        }
        match named.iter().any(|cell| files::named(&folder, cell).is_some()) {
            true => columns.push(column),
            false => show::note(format!(
                "The cells of {name} are only text to tools: no such files are in {}",
                folder.display()
            )),
        }
    }
    Ok(columns)
}

fn locate(folder: &Path, beside: Option<&Path>, cell: &str) -> Result<PathBuf> {
    let path = files::named(folder, cell).with_context(|| format!("there is no such file in {}", folder.display()))?;
    let within = [folder].into_iter().chain(beside).find_map(|root| path.strip_prefix(root).ok());
    let within =
        within.context("it is outside the folders of the dataset and of the prompt file, and so is not read")?;
    let is_hidden = |part: Component<'_>| part.as_os_str().as_encoded_bytes().starts_with(b".");
    ensure!(!within.components().any(is_hidden), "it is hidden, and so is not read");
    let is_small = path.metadata()?.len() <= limits::DOCUMENT_BYTES as u64;
    ensure!(is_small, "it is larger than the limit of {}", limits::mib(limits::DOCUMENT_BYTES));
    Ok(path)
}

fn hash(path: &Path) -> Result<String> {
    let (mut file, mut hash) = (BufReader::with_capacity(64 << 10, File::open(path)?), Sha256::new());
    while let part @ [_, ..] = file.fill_buf()? {
        hash.update(part);
        let length = part.len();
        file.consume(length);
    }
    Ok(hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}

/// A file that cannot be read to its end, or has changed meanwhile, does not have its hash, and is refused.
async fn upload(client: &Client, sha256: &str, path: &Path) -> Result<()> {
    let once = async || {
        let first = UploadFileRequest { sha256: sha256.to_owned(), ..UploadFileRequest::default() };
        let parts = ReaderStream::with_capacity(tokio::fs::File::open(path).await?, PART_BYTES);
        let parts = tokio_stream::StreamExt::map_while(parts, |part| {
            Some(UploadFileRequest { sha256: String::new(), data: part.ok()? })
        });
        client.files().upload_file(futures::stream::iter([first]).chain(parts)).await
    };
    let outcome = client.patient().ask(once).await;
    outcome.map(drop).map_err(|error| anyhow::anyhow!("cannot upload {}: {}", path.display(), show::error(&error)))
}
