//! Storing an uploaded table, in chunks. It stays hidden until its `end` has come, and is removed if that never does.

use std::{collections::BTreeSet, task::Poll};

use futures::{FutureExt, StreamExt, TryStreamExt, stream::BoxStream};
use prost::{Message, encoding};
use rowcall_core::{Invalid, limits};
use rowcall_proto::{
    internal::Columns,
    v1::{
        Dataset, Row, UploadDatasetRequest,
        upload_dataset_request::{Header, Part},
    },
};
use sha2::{Digest, Sha256};
use tonic::Streaming;

use super::{Api, Caller, Error, Result, table_file};
use crate::{
    ids,
    store::{
        self,
        datasets::{self, Chunk},
        files, removal, spaces,
    },
};

/// A chunk is what the dispatcher reads at a time, for each run.
const CHUNK_BYTES: usize = 128 << 10;
const CHUNK_ROWS: usize = 1_024;
const CHUNKS_PER_WRITE: usize = 12;

/// Turns rows into chunks, and the table into a fingerprint that does not depend on how it was sent.
struct Chunker {
    columns: usize,
    hash: Sha256,
    rows: i64,
    bytes: u64,
    open: Vec<u8>,
    open_rows: usize,
    full: Vec<Chunk>,
    documents: i64,
    /// Of the documents since the last write.
    hashes: BTreeSet<String>,
}

impl Chunker {
    fn new(columns: &Columns) -> Self {
        let hash = Sha256::new_with_prefix(columns.encode_length_delimited_to_vec());
        let (rows, bytes, open, open_rows, full, documents, hashes) = Default::default();
        Self { columns: columns.names.len(), hash, rows, bytes, open, open_rows, full, documents, hashes }
    }

    fn push(&mut self, row: &Row) -> Result<()> {
        self.rows += 1;
        self.bytes += (limits::check_row(row, self.rows, self.columns)? + self.columns) as u64;
        if self.bytes > limits::UPLOAD_BYTES {
            let message = format!("the dataset is larger than the limit of {} GiB", limits::UPLOAD_BYTES >> 30);
            return Err(Invalid::new("rows", message).into());
        }
        self.documents += row.documents.len() as i64;
        if self.documents > limits::DOCUMENTS {
            return Err(Invalid::new("rows", format!("a dataset has at most {} documents", limits::DOCUMENTS)).into());
        }
        self.hashes.extend(row.documents.iter().map(|document| document.sha256.clone()));
        // Field 1 of `Rows`, so that the chunk decodes as one.
        encoding::message::encode(1, row, &mut self.open);
        self.open_rows += 1;
        if self.open.len() >= CHUNK_BYTES || self.open_rows == CHUNK_ROWS {
            self.close_chunk();
        }
        Ok(())
    }

    fn close_chunk(&mut self) {
        if std::mem::take(&mut self.open_rows) > 0 {
            self.hash.update(&self.open);
            self.full.push(Chunk { last_row: self.rows, data: std::mem::take(&mut self.open) });
        }
    }
}

/// A table on its way in.
pub struct Table {
    pub columns: Columns,
    pub rows: BoxStream<'static, Result<Vec<Row>>>,
    pub read_as: String,
}

impl Api {
    pub(super) async fn upload(&self, caller: &Caller, mut parts: Streaming<UploadDatasetRequest>) -> Result<Dataset> {
        let Part::Header(header) = next_part(&mut parts).await? else {
            return Err(Invalid::new("header", "an upload starts with its header").into());
        };
        limits::check_name("name", &header.name)?;
        let reading = async {
            match &header.file {
                Some(file) => table_file::read(&header.name, file, parts, &self.threads).await,
                None => Ok(sent_as_rows(&header, parts)),
            }
        };
        let mut table = tokio::select! {
            table = reading => table?,
            error = self.turned_away(caller) => return Err(error),
        };
        let (api, who, read_as) = (self.clone(), caller.clone(), std::mem::take(&mut table.read_as));
        let (mut rows, mut end) = (table.rows, Box::pin(async move { api.turned_away(&who).await }));
        table.rows = futures::stream::poll_fn(move |task| match end.poll_unpin(task) {
            Poll::Ready(error) => Poll::Ready(Some(Err(error))),
            Poll::Pending => rows.poll_next_unpin(task),
        })
        .boxed();
        let stored = self.store_table(&caller.space, &header.name, header.temporary, None, table).await?;
        Ok(Dataset { read_as, ..stored.dataset })
    }

    /// With an `owner`, the dataset is kept for as long as that run is, and only its id leads to it: it may hold the
    /// input of another space's run.
    pub(super) async fn store_table(
        &self,
        space: &str,
        name: &str,
        temporary: bool,
        owner: Option<i64>,
        table: Table,
    ) -> Result<datasets::Stored> {
        let id = ids::random();
        let outcome = self.store_rows(space, (id, name), temporary, owner, table).await;
        if !outcome.as_ref().is_ok_and(|stored| stored.id == id) {
            // If this fails too, upkeep does it later.
            self.discard(space, id).await.ok();
        }
        outcome
    }

    async fn store_rows(
        &self,
        space: &str,
        (id, name): (i64, &str),
        temporary: bool,
        owner: Option<i64>,
        mut table: Table,
    ) -> Result<datasets::Stored> {
        let (store, columns) = (&self.shared.store, &table.columns);
        limits::check_columns(&columns.names)?;
        if columns.types.len() > columns.names.len() || columns.types.concat().len() > limits::HEADER_BYTES {
            return Err(
                Invalid::new("column_types", "there are more column_types than columns, or they are too long").into()
            );
        }
        datasets::begin(&mut *store.read().await?, id, space, name, columns).await?;
        let mut chunker = Chunker::new(columns);
        while let Some(rows) = table.rows.try_next().await? {
            rows.iter().try_for_each(|row| chunker.push(row))?;
            if chunker.full.len() >= CHUNKS_PER_WRITE {
                let mut db = store.write().await?;
                datasets::append(&mut db, id, std::mem::take(&mut chunker.full)).await?;
                files::add_uses(&mut db, space, id, std::mem::take(&mut chunker.hashes)).await?;
                db.commit().await.map_err(store::Error::from)?;
            }
        }
        chunker.close_chunk();
        owner.iter().for_each(|run| chunker.hash.update(run.to_be_bytes()));
        let fingerprint = chunker.hash.finalize();

        let mut locked = spaces::lock(store, space).await?;
        if chunker.documents > 0 {
            files::add_uses(&mut locked.db, space, id, chunker.hashes).await?;
            if let Some(sha256) = files::missing(&mut locked, id).await? {
                return Err(Invalid::new(
                    "rows",
                    format!("a row refers to the file {sha256}, which has not been uploaded"),
                )
                .into());
            }
            files::settle_uses(&mut locked, id).await?;
        }
        if datasets::find(&mut locked.db, space, &fingerprint).await?.is_none() {
            datasets::append(&mut locked.db, id, chunker.full).await?;
            datasets::reveal(&mut locked, id, &fingerprint, chunker.rows, chunker.documents, owner.is_none()).await?;
        }
        let stored =
            datasets::find(&mut locked.db, space, &fingerprint).await?.ok_or(store::Error::Missing("the upload"))?;
        datasets::touch(&mut locked.db, stored.id, temporary).await?;
        if let Some(owner) = owner {
            datasets::add_use(&mut locked.db, owner, stored.id).await?;
        }
        locked.commit().await?;
        Ok(stored)
    }

    async fn discard(&self, space: &str, id: i64) -> Result<()> {
        let mut locked = spaces::lock(&self.shared.store, space).await?;
        removal::hide_dataset(&mut locked, id, Some(i64::MAX)).await?;
        locked.commit().await?;
        Ok(self.shared.purge().await?)
    }
}

fn sent_as_rows(header: &Header, mut parts: Streaming<UploadDatasetRequest>) -> Table {
    let rows = async_stream::try_stream! {
        loop {
            match next_part(&mut parts).await? {
                Part::Rows(rows) => yield rows.rows,
                Part::End(_) => break,
                _ => Err(Invalid::new("rows", "after a header with columns come `rows`, and then the `end`"))?,
            }
        }
    };
    let columns = Columns { names: header.columns.clone(), types: header.column_types.clone() };
    Table { columns, rows: rows.boxed(), read_as: String::new() }
}

/// A stream that the client cancels reads as one that has ended, so only `end` says that the table is whole.
pub async fn next_part(parts: &mut Streaming<UploadDatasetRequest>) -> Result<Part> {
    let part = parts.message().await?.and_then(|request| request.part);
    part.ok_or_else(|| Error::from(Invalid::new("end", "the upload stopped before its `end`, so nothing was stored")))
}
