//! `WorkService`. A worker has no key. A run's token opens that run's datasets, files and canvas, and the tasks that
//! its plan has, for as long as the run is active.

use futures::TryStreamExt;
use rowcall_core::{
    Invalid, limits,
    tools::{self, tasks::Task},
};
use rowcall_proto::{
    internal::{work_service_server::WorkService, *},
    v1::{DownloadFileResponse, Rows, SavedFile},
};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tonic::{Request, Response, Status};

use super::{Api, Error, Messages, Reply, Result};
use crate::store::{datasets, files, runs};

const BAD_PASS: Error = Error::Unauthenticated("the token is not that of a run that is going");

/// A call that a worker has brought here. Its node and its tool are known to be in the plan.
pub struct Context {
    pub run: runs::Stored,
    pub plan: Plan,
    node: usize,
    pub call: CallToMake,
}

pub enum Done {
    Text(String),
    /// For this run.
    Waiting(i64),
}

impl Context {
    pub fn home(&self) -> &str {
        self.plan.home(&self.run.space)
    }

    pub fn node(&self) -> &Plan {
        &self.plan.nodes()[self.node]
    }

    pub fn arguments(&self) -> Value {
        serde_json::from_str(&self.call.arguments).unwrap_or_default()
    }
}

impl Api {
    async fn open(&self, pass: Option<&Pass>) -> Result<(runs::Stored, Plan)> {
        let pass = pass.filter(|pass| !pass.token.is_empty()).ok_or(BAD_PASS)?;
        let mut db = self.shared.store.read().await?;
        let run = runs::get_active(&mut db, pass.run).await?.ok_or(BAD_PASS)?;
        let plan = runs::plan(&mut db, run.id).await?;
        // By their hashes, so that the time that it takes says nothing of the token.
        if Sha256::digest(&plan.token) == Sha256::digest(&pass.token) { Ok((run, plan)) } else { Err(BAD_PASS) }
    }

    /// Gives the space that has the dataset's documents.
    async fn open_dataset(&self, pass: Option<&Pass>, dataset: i64) -> Result<String> {
        let (run, plan) = self.open(pass).await?;
        let is_a_port = plan.ports.iter().any(|port| port.dataset == dataset);
        match is_a_port || datasets::is_used_by(&mut *self.shared.store.read().await?, run.id, dataset).await? {
            true => Ok(plan.home(&run.space).to_owned()),
            false => Err(Error::NotFound("dataset of the run", format!("{dataset:x}"))),
        }
    }

    async fn carry_out(&self, context: &Context, tool: &Tool, request: PerformRequest) -> Result<Done> {
        let outputs = match Task::of(tool) {
            Some(Task::Agent) => return self.run_agent(context).await,
            Some(Task::Dataset) => self.make_dataset(context).await?,
            Some(Task::Python) => self.keep_frame(context).await?,
            Some(Task::TextOutput) => self.show_dataset(context).await?,
            Some(Task::Rag) => self.search(tool.vector_store, request.search.unwrap_or_default()).await?,
            Some(Task::AddDocument) => {
                self.add_chunks(context.home(), tool.vector_store, request.add_chunks.unwrap_or_default()).await?
            }
            None if tools::is_of_canvas(&tool.source) || tool.source == tools::SAVE_DOCUMENT => {
                return self.use_canvas(context, &tool.source).await;
            }
            _ => return Err(Invalid::new("call", "that tool needs nothing of a coordinator").into()),
        };
        Ok(Done::Text(outputs.to_string()))
    }
}

#[tonic::async_trait]
impl WorkService for Api {
    type ReadDatasetStream = Messages<Rows>;
    type ReadFileStream = Messages<DownloadFileResponse>;

    async fn read_dataset(&self, request: Request<ReadDatasetRequest>) -> Reply<Self::ReadDatasetStream> {
        let ReadDatasetRequest { pass, dataset } = request.into_inner();
        self.open_dataset(pass.as_ref(), dataset).await?;
        let (all, shared) = (
            datasets::of_run(&mut *self.shared.store.read().await?, dataset).await?.dataset.row_count,
            self.shared.clone(),
        );
        Ok(Response::new(Box::pin(async_stream::try_stream! {
            let mut read = 0;
            while read < all {
                let mut rows = datasets::rows_after(&mut *shared.store.read().await?, Some(dataset), read, all).await?;
                read += rows.len() as i64;
                rows.iter_mut().for_each(|row| row.files.clear());
                yield Rows { rows };
            }
        })))
    }

    async fn read_file(&self, request: Request<ReadFileRequest>) -> Reply<Self::ReadFileStream> {
        let ReadFileRequest { pass, dataset, sha256 } = request.into_inner();
        let space = self.open_dataset(pass.as_ref(), dataset).await?;
        if !limits::is_sha256(&sha256)
            || !files::is_used_by(&mut *self.shared.store.read().await?, dataset, &sha256).await?
        {
            return Err(Error::NotFound("file", sha256).into());
        }
        Ok(Response::new(Box::pin(self.file(&space, &sha256).await?.map_err(Status::from))))
    }

    async fn write_file(&self, request: Request<WriteFileRequest>) -> Reply<SavedFile> {
        let WriteFileRequest { pass, name, data } = request.into_inner();
        let (run, plan) = self.open(pass.as_ref()).await?;
        if data.len() > limits::SAVED_FILE_BYTES {
            let message = format!("the file is larger than the limit of {}", limits::mib(limits::SAVED_FILE_BYTES));
            return Err(Error::from(Invalid::new("data", message)).into());
        }
        let (size, parts) = (data.len() as i64, futures::stream::iter([Ok(data)]));
        let sha256 = self.store_file(plan.home(&run.space), parts, None, Some(run.id)).await?;
        Ok(Response::new(SavedFile { name, sha256, size }))
    }

    async fn perform(&self, request: Request<PerformRequest>) -> Reply<PerformResponse> {
        let mut request = request.into_inner();
        let (run, plan) = self.open(request.pass.as_ref()).await?;
        let context = Context { run, plan, node: request.node as usize, call: request.call.take().unwrap_or_default() };
        let tool = context.plan.nodes().get(context.node).and_then(|node| node.tools.get(context.call.tool as usize));
        let (text, is_error, child) = match self.carry_out(&context, tool.ok_or(BAD_PASS)?, request).await {
            Ok(Done::Text(text)) => (text, false, 0),
            Ok(Done::Waiting(child)) => (String::new(), false, child),
            Err(error @ (Error::Store(_) | Error::ShuttingDown)) => return Err(error.into()),
            Err(error) => (error.to_string(), true, 0),
        };
        Ok(Response::new(PerformResponse { text, is_error, child }))
    }
}
