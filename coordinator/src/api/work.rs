//! `WorkService`. A worker has no key. A run's token opens that run's ports and their documents, and takes its files,
//! for as long as the run is active.

use futures::TryStreamExt;
use rowcall_core::{Invalid, limits};
use rowcall_proto::{
    internal::{Pass, Port, ReadDatasetRequest, ReadFileRequest, WriteFileRequest, work_service_server::WorkService},
    v1::{DownloadFileResponse, Rows, SavedFile},
};
use sha2::{Digest, Sha256};
use tonic::{Request, Response, Status};

use super::{Api, Error, Messages, Reply, Result};
use crate::store::{datasets, files, runs};

const BAD_PASS: Error = Error::Unauthenticated("the token is not that of a run that is going");

impl Api {
    /// The run's space and ports.
    async fn open(&self, pass: Option<&Pass>) -> Result<(String, Vec<Port>)> {
        let pass = pass.filter(|pass| !pass.token.is_empty()).ok_or(BAD_PASS)?;
        let mut db = self.shared.store.read().await?;
        let run = runs::get_active(&mut db, pass.run).await?.ok_or(BAD_PASS)?;
        let (plan, _) = runs::plan(&mut db, run.id).await?;
        // By their hashes, so that the time that it takes says nothing of the token.
        if Sha256::digest(&plan.token) == Sha256::digest(&pass.token) {
            Ok((run.space, plan.ports))
        } else {
            Err(BAD_PASS)
        }
    }

    async fn open_port(&self, pass: Option<&Pass>, dataset: i64) -> Result<(String, Port)> {
        let (space, ports) = self.open(pass).await?;
        let port = ports.into_iter().find(|port| port.dataset == dataset);
        Ok((space, port.ok_or_else(|| Error::NotFound("port with the dataset", format!("{dataset:x}")))?))
    }
}

#[tonic::async_trait]
impl WorkService for Api {
    type ReadDatasetStream = Messages<Rows>;
    type ReadFileStream = Messages<DownloadFileResponse>;

    async fn read_dataset(&self, request: Request<ReadDatasetRequest>) -> Reply<Self::ReadDatasetStream> {
        let ReadDatasetRequest { pass, dataset } = request.into_inner();
        let ((_, port), shared) = (self.open_port(pass.as_ref(), dataset).await?, self.shared.clone());
        Ok(Response::new(Box::pin(async_stream::try_stream! {
            let mut read = 0;
            while read < port.rows {
                let mut rows = datasets::rows_after(&mut *shared.store.read().await?, Some(dataset), read, port.rows).await?;
                read += rows.len() as i64;
                rows.iter_mut().for_each(|row| row.files.clear());
                yield Rows { rows };
            }
        })))
    }

    async fn read_file(&self, request: Request<ReadFileRequest>) -> Reply<Self::ReadFileStream> {
        let ReadFileRequest { pass, dataset, sha256 } = request.into_inner();
        let (space, _) = self.open_port(pass.as_ref(), dataset).await?;
        if !limits::is_sha256(&sha256)
            || !files::is_used_by(&mut *self.shared.store.read().await?, dataset, &sha256).await?
        {
            return Err(Error::NotFound("file", sha256).into());
        }
        Ok(Response::new(Box::pin(self.file(&space, &sha256).await?.map_err(Status::from))))
    }

    async fn write_file(&self, request: Request<WriteFileRequest>) -> Reply<SavedFile> {
        let WriteFileRequest { pass, name, data } = request.into_inner();
        let (space, _) = self.open(pass.as_ref()).await?;
        if data.len() > limits::SAVED_FILE_BYTES {
            let message = format!("the file is larger than the limit of {}", limits::mib(limits::SAVED_FILE_BYTES));
            return Err(Error::from(Invalid::new("data", message)).into());
        }
        let (size, run) = (data.len() as i64, pass.map(|pass| pass.run));
        let sha256 = self.store_file(&space, futures::stream::iter([Ok(data)]), None, run).await?;
        Ok(Response::new(SavedFile { name, sha256, size }))
    }
}
