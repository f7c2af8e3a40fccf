//! Storing an uploaded table, in chunks. It stays hidden until its `end` has come, and is removed if that never does.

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

use super::{Api, Caller, Error, Result};
use crate::{
    ids,
    store::{
        self,
        datasets::{self, Chunk},
        removal, spaces,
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
}

impl Chunker {
    fn new(columns: &Columns) -> Self {
        let hash = Sha256::new_with_prefix(columns.encode_length_delimited_to_vec());
        Self { columns: columns.names.len(), hash, rows: 0, bytes: 0, open: Vec::new(), open_rows: 0, full: Vec::new() }
    }

    fn push(&mut self, row: &Row) -> Result<()> {
        self.rows += 1;
        self.bytes += (limits::check_row(row, self.rows, self.columns)? + self.columns) as u64;
        if self.bytes > limits::UPLOAD_BYTES {
            let message = format!("the dataset is larger than the limit of {} GiB", limits::UPLOAD_BYTES >> 30);
            return Err(Invalid::new("rows", message).into());
        }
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

impl Api {
    pub(super) async fn upload(&self, caller: &Caller, mut parts: Streaming<UploadDatasetRequest>) -> Result<Dataset> {
        let Part::Header(header) = next_part(&mut parts).await? else {
            return Err(Invalid::new("header", "an upload starts with its header").into());
        };
        limits::check_name("name", &header.name)?;
        limits::check_columns(&header.columns)?;
        let id = ids::random();
        let outcome = tokio::select! {
            outcome = self.store_rows(&caller.space, id, header, parts) => outcome,
            error = self.turned_away(caller) => Err(error),
        };
        if !outcome.as_ref().is_ok_and(|stored| stored.id == id) {
            // If this fails too, upkeep does it later.
            self.discard(&caller.space, id).await.ok();
        }
        Ok(outcome?.dataset)
    }

    async fn store_rows(
        &self,
        space: &str,
        id: i64,
        header: Header,
        mut parts: Streaming<UploadDatasetRequest>,
    ) -> Result<datasets::Stored> {
        let store = &self.shared.store;
        let columns = Columns { names: header.columns };
        datasets::begin(&mut *store.read().await?, id, space, &header.name, &columns).await?;
        let mut chunker = Chunker::new(&columns);
        loop {
            match next_part(&mut parts).await? {
                Part::Rows(rows) => rows.rows.iter().try_for_each(|row| chunker.push(row))?,
                Part::End(_) => break,
                Part::Header(_) => return Err(Invalid::new("header", "an upload has one header").into()),
            }
            if chunker.full.len() >= CHUNKS_PER_WRITE {
                let mut db = store.write().await?;
                datasets::append(&mut db, id, std::mem::take(&mut chunker.full)).await?;
                db.commit().await.map_err(store::Error::from)?;
            }
        }
        chunker.close_chunk();
        let fingerprint = chunker.hash.finalize();

        let mut locked = spaces::lock(store, space).await?;
        if datasets::find(&mut locked.db, space, &fingerprint).await?.is_none() {
            datasets::append(&mut locked.db, id, chunker.full).await?;
            datasets::reveal(&mut locked, id, &fingerprint, chunker.rows).await?;
        }
        let stored =
            datasets::find(&mut locked.db, space, &fingerprint).await?.ok_or(store::Error::Missing("the upload"))?;
        datasets::touch(&mut locked.db, stored.id, header.temporary).await?;
        locked.commit().await?;
        Ok(stored)
    }

    async fn discard(&self, space: &str, id: i64) -> Result<()> {
        let mut locked = spaces::lock(&self.shared.store, space).await?;
        removal::hide_dataset(&mut locked, id, Some(i64::MAX)).await?;
        locked.commit().await?;
        Ok(removal::purge(&self.shared.store).await?)
    }
}

/// A stream that the client cancels reads as one that has ended, so only `end` says that the table is whole.
async fn next_part(parts: &mut Streaming<UploadDatasetRequest>) -> Result<Part> {
    let part = parts.message().await?.and_then(|request| request.part);
    part.ok_or_else(|| Error::from(Invalid::new("end", "the upload stopped before its `end`, so nothing was stored")))
}
