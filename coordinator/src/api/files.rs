//! `FileService`.

use std::collections::BTreeSet;

use bytes::Bytes;
use futures::{Stream, StreamExt, TryStreamExt};
use rowcall_core::{Invalid, limits};
use rowcall_proto::v1::{file_service_server::FileService, *};
use sha2::{Digest, Sha256};
use tokio::io::AsyncWriteExt;
use tonic::{Request, Response, Streaming};

use super::{Api, Error, MESSAGE_BYTES, Messages, Reply, Result};
use crate::{
    ids,
    store::{self, files, spaces},
};

const HASHES: usize = 1_000;

fn check_hash(sha256: &str) -> Result<()> {
    let message = "sha256 must be 64 digits of lower-case hex";
    if limits::is_sha256(sha256) { Ok(()) } else { Err(Invalid::new("sha256", message).into()) }
}

impl Api {
    /// Gives the file's hash. With `expected`, a stream that was cut short stores nothing. With `owner`, the file is
    /// kept for as long as that is.
    pub(super) async fn store_file(
        &self,
        space: &str,
        parts: impl Stream<Item = Result<Bytes>>,
        expected: Option<&str>,
        owner: Option<i64>,
    ) -> Result<String> {
        let (store, id) = (&self.shared.store, ids::random());
        files::begin(&mut *store.read().await?, space, id).await?;
        let outcome = async {
            let sha256 = self.write_bytes(space, id, parts).await?;
            if expected.is_some_and(|expected| expected != sha256) {
                return Err(
                    Invalid::new("sha256", "the file's bytes do not have that hash, so nothing was stored").into()
                );
            }
            let mut locked = spaces::lock(store, space).await?;
            let is_new = files::keep(&mut locked, space, std::slice::from_ref(&sha256)).await?.is_empty();
            if is_new && !files::reveal(&mut locked, id, &sha256).await? {
                return Err(store::Error::Missing("the upload, which stood still too long").into());
            }
            if let Some(owner) = owner {
                files::add_uses(&mut locked.db, space, owner, BTreeSet::from([sha256.clone()])).await?;
                files::settle(&mut locked, space, &sha256).await?;
            }
            locked.commit().await?;
            Ok::<_, Error>((sha256, is_new))
        };
        let outcome = outcome.await;
        if !matches!(outcome, Ok((_, true))) {
            files::give_up(&mut *store.read().await?, id).await?;
            // If this fails, upkeep does it later.
            self.shared.files.purge(store).await.ok();
        }
        Ok(outcome?.0)
    }

    async fn write_bytes(&self, space: &str, id: i64, parts: impl Stream<Item = Result<Bytes>>) -> Result<String> {
        let (mut writer, mut hash, mut size) = (self.shared.files.writer(space, id), Sha256::new(), 0);
        let mut parts = std::pin::pin!(parts);
        let written = async {
            while let Some(part) = parts.try_next().await? {
                size += part.len();
                if size > limits::DOCUMENT_BYTES {
                    let message =
                        format!("the file is larger than the limit of {}", limits::mib(limits::DOCUMENT_BYTES));
                    return Err(Error::from(Invalid::new("data", message)));
                }
                hash.update(&part);
                writer.put(part).await.map_err(store::Error::from)?;
            }
            Ok(())
        };
        if let Err(error) = written.await {
            writer.abort().await.ok();
            return Err(error);
        }
        let unwritten = |source: std::io::Error| object_store::Error::Generic { store: "file", source: source.into() };
        writer.shutdown().await.map_err(unwritten).map_err(store::Error::from)?;
        Ok(hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
    }

    pub(super) async fn file(
        &self,
        space: &str,
        sha256: &str,
    ) -> Result<impl Stream<Item = Result<DownloadFileResponse>> + use<>> {
        let found = match limits::is_sha256(sha256) {
            true => files::find(&mut *self.shared.store.read().await?, space, sha256).await?,
            false => None,
        };
        let parts =
            self.shared.files.read(space, found.ok_or_else(|| Error::NotFound("file", sha256.to_owned()))?).await?;
        Ok(async_stream::try_stream! {
            for await part in parts {
                let part = part?;
                for data in part.chunks(MESSAGE_BYTES) {
                    yield DownloadFileResponse { data: part.slice_ref(data) };
                }
            }
        })
    }

    async fn missing(&self, space: &str, mut hashes: Vec<String>) -> Result<Vec<String>> {
        if hashes.len() > HASHES {
            return Err(Invalid::new("sha256", format!("one request asks about at most {HASHES} files")).into());
        }
        hashes.iter().try_for_each(|hash| check_hash(hash))?;
        let mut locked = spaces::lock(&self.shared.store, space).await?;
        let found = files::keep(&mut locked, space, &hashes).await?;
        locked.commit().await?;
        hashes.retain(|hash| !found.contains(hash));
        Ok(hashes)
    }
}

#[tonic::async_trait]
impl FileService for Api {
    type DownloadFileStream = Messages<DownloadFileResponse>;

    async fn find_missing_files(&self, request: Request<FindMissingFilesRequest>) -> Reply<FindMissingFilesResponse> {
        let caller = self.admit(request.metadata(), Role::Member).await?;
        let sha256 = self.missing(&caller.space, request.into_inner().sha256).await?;
        Ok(Response::new(FindMissingFilesResponse { sha256 }))
    }

    async fn upload_file(&self, request: Request<Streaming<UploadFileRequest>>) -> Reply<UploadFileResponse> {
        let (metadata, _, mut parts) = request.into_parts();
        let (api, caller) = (self.clone(), self.admit(&metadata, Role::Member).await?);
        let first = parts.message().await?.unwrap_or_default();
        let sha256 = first.sha256.clone();
        check_hash(&sha256)?;
        let parts = futures::stream::iter([Ok(first)]).chain(parts).map(|part| Ok(part?.data));
        let upload = self.errands.spawn(async move {
            tokio::select! {
                outcome = api.store_file(&caller.space, parts, Some(&sha256), None) => outcome,
                error = api.turned_away(&caller) => Err(error),
            }
        });
        upload.await.map_err(|_| Error::ShuttingDown)??;
        Ok(Response::new(UploadFileResponse {}))
    }

    async fn download_file(&self, request: Request<DownloadFileRequest>) -> Reply<Self::DownloadFileStream> {
        let caller = self.admit(request.metadata(), Role::Viewer).await?;
        let parts = self.file(&caller.space, &request.get_ref().sha256).await?;
        self.stream(caller, parts)
    }
}
