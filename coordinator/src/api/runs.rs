//! `RunService`.

use rowcall_core::one_line;
use rowcall_proto::v1::{run_service_server::RunService, *};
use tonic::{Request, Response};

use super::{Api, Error, Messages, Page, Reply, Result, steer};
use crate::{
    SERVER, clock, ids,
    store::{Db, journal, runs},
};

/// Another space's run reads as one that does not exist, and so does one inside another space's workflow.
pub async fn find(db: &mut Db, space: &str, id: &str) -> Result<runs::Stored> {
    let run = runs::get(db, space, ids::Kind::Run.parse(id)).await?;
    run.filter(|run| !run.progress.is_sealed || run.root.is_none()).ok_or_else(|| Error::NotFound("run", id.to_owned()))
}

impl Api {
    pub(super) async fn find_run(&self, space: &str, id: &str) -> Result<runs::Stored> {
        find(&mut *self.shared.store.read().await?, space, id).await
    }

    pub(super) fn show(&self, run: runs::Stored) -> Run {
        let is_unserved =
            run.owner == SERVER && self.shared.folder.as_ref().is_some_and(|folder| !folder.is_alive(SERVER));
        let (is_sealed, is_going) = (run.progress.is_sealed, run.leased > 0);
        let is_its_own = matches!(run.standing.cause, PauseCause::Asked | PauseCause::Budget | PauseCause::Balance);
        let shows_nodes = !is_sealed && !run.is_at_rest();
        let reason = match self.shared.fault.borrow().as_ref() {
            _ if is_sealed && run.standing.state == RunState::Paused && !is_its_own => {
                "the workflow cannot go on: ask its space".to_owned()
            }
            _ if !run.is_running() => run.standing.reason,
            _ if is_unserved => "waiting for `rowcall serve`, which is not running".to_owned(),
            Some(fault) => format!("waiting, because {fault}"),
            None if !run.standing.reason.is_empty() => run.standing.reason,
            None if is_sealed && !run.progress.waiting.is_empty() => {
                "waiting for the workflow's models or tools".to_owned()
            }
            None => run.progress.waiting.clone(),
        };
        Run {
            id: ids::Kind::Run.show(run.id),
            state: run.standing.state.into(),
            model: run.model,
            dataset_id: run.dataset.map(|id| ids::Kind::Dataset.show(id)).unwrap_or_default(),
            rows: run.rows,
            reused: run.progress.reused,
            priority: run.priority,
            steps: if is_sealed { 0 } else { run.progress.steps },
            files: if is_sealed { 0 } else { run.progress.files },
            tool_errors: if is_sealed { 0 } else { run.progress.tool_errors },
            has_tools: run.progress.has_tools && !is_sealed,
            is_workflow: run.progress.is_workflow,
            is_sealed,
            nested_microcredits: run.progress.nested_charged,
            succeeded: run.progress.succeeded,
            truncated: run.progress.truncated,
            skipped: run.progress.skipped,
            failed: run.progress.failed,
            in_flight: run.leased,
            charged_microcredits: run.progress.all_charged(),
            held_microcredits: run.held + if is_going { run.progress.nested_held } else { 0 },
            budget_microcredits: run.budget,
            unconfirmed_calls: run.progress.unconfirmed + run.progress.nested_unconfirmed,
            pause_cause: run.standing.cause.into(),
            reason,
            last_failure: if run.progress.failed > 0 { run.progress.last_failure } else { String::new() },
            create_time: clock::timestamp(run.created_at),
            change_time: clock::timestamp(run.changed_at),
            dataset_name: run.dataset_name,
            running_nodes: if shows_nodes { run.progress.running_nodes } else { Vec::new() },
        }
    }

    async fn describe(&self, space: &str, id: &str) -> Result<RunDescription> {
        let mut db = self.shared.store.read().await?;
        let run = find(&mut db, space, id).await?;
        // A nested run's prompt is part of a workflow, which may be private.
        let mut spec = Some(runs::spec(&mut db, run.id).await?).filter(|it| run.root.is_none() && !it.model.is_empty());
        for tool in spec.iter_mut().flat_map(|spec| &mut spec.tools).flat_map(|tools| &mut tools.custom) {
            *tool = CustomTool { name: std::mem::take(&mut tool.name), ..CustomTool::default() };
        }
        Ok(RunDescription { spec, samples: journal::samples(&mut db, run.id).await? })
    }
}

#[tonic::async_trait]
impl RunService for Api {
    type WatchRunStream = Messages<Run>;
    type StreamResultsStream = Messages<StreamResultsResponse>;
    type ExportRunStream = Messages<ExportRunResponse>;
    type DownloadRunStream = Messages<DownloadFileResponse>;
    type ExportStepsStream = Messages<ExportStepsResponse>;

    async fn submit_run(&self, request: Request<SubmitRunRequest>) -> Reply<SubmitRunResponse> {
        let caller = self.admit(request.metadata(), Role::Member).await?;
        Ok(Response::new(self.submit(&caller, request.get_ref()).await?))
    }

    async fn estimate_run(&self, request: Request<EstimateRunRequest>) -> Reply<Estimate> {
        let caller = self.admit(request.metadata(), Role::Member).await?;
        let estimate = self.on_own_thread(async move |api| api.estimate(&caller, request.into_inner()).await);
        Ok(Response::new(estimate.await?))
    }

    async fn get_run(&self, request: Request<GetRunRequest>) -> Reply<Run> {
        let caller = self.admit(request.metadata(), Role::Viewer).await?;
        Ok(Response::new(self.show(self.find_run(&caller.space, &request.get_ref().run_id).await?)))
    }

    async fn describe_run(&self, request: Request<DescribeRunRequest>) -> Reply<RunDescription> {
        let caller = self.admit(request.metadata(), Role::Viewer).await?;
        Ok(Response::new(self.describe(&caller.space, &request.get_ref().run_id).await?))
    }

    async fn list_runs(&self, request: Request<ListRunsRequest>) -> Reply<ListRunsResponse> {
        let caller = self.admit(request.metadata(), Role::Viewer).await?;
        let page = Page::new(request.get_ref().page_size, &request.get_ref().page_token)?;
        let listed = runs::list(&mut *self.shared.store.read().await?, &caller.space, page.before, page.size).await?;
        let next_page_token = page.next_token(&listed, |run| run.serial);
        Ok(Response::new(ListRunsResponse {
            runs: listed.into_iter().map(|run| self.show(run)).collect(),
            next_page_token,
        }))
    }

    async fn watch_run(&self, request: Request<WatchRunRequest>) -> Reply<Self::WatchRunStream> {
        let caller = self.admit(request.metadata(), Role::Viewer).await?;
        let messages = self.clone().watch(caller.space.clone(), request.into_inner().run_id);
        self.stream(caller, messages)
    }

    async fn stream_results(&self, request: Request<StreamResultsRequest>) -> Reply<Self::StreamResultsStream> {
        let caller = self.admit(request.metadata(), Role::Viewer).await?;
        let messages = self.clone().results(caller.space.clone(), request.into_inner());
        self.stream(caller, messages)
    }

    async fn export_run(&self, request: Request<ExportRunRequest>) -> Reply<Self::ExportRunStream> {
        let caller = self.admit(request.metadata(), Role::Viewer).await?;
        let run = self.find_run(&caller.space, &request.get_ref().run_id).await?;
        self.stream(caller, self.clone().output(run, request.get_ref().after_row))
    }

    async fn download_run(&self, request: Request<DownloadRunRequest>) -> Reply<Self::DownloadRunStream> {
        let caller = self.admit(request.metadata(), Role::Viewer).await?;
        let run = self.find_run(&caller.space, &request.get_ref().run_id).await?;
        let parts = self.download(run, request.into_inner()).await?;
        self.stream(caller, parts)
    }

    async fn list_rows(&self, request: Request<ListRowsRequest>) -> Reply<ListRowsResponse> {
        let caller = self.admit(request.metadata(), Role::Viewer).await?;
        let run = self.find_run(&caller.space, &request.get_ref().run_id).await?;
        Ok(Response::new(self.rows(&run, request.get_ref()).await?))
    }

    async fn export_steps(&self, request: Request<ExportStepsRequest>) -> Reply<Self::ExportStepsStream> {
        let caller = self.admit(request.metadata(), Role::Viewer).await?;
        let run = self.find_run(&caller.space, &request.get_ref().run_id).await?;
        if run.progress.is_sealed {
            return Err(Error::Denied("the steps of another space's workflow are not shown".to_owned()).into());
        }
        self.stream(caller, self.clone().steps(run, request.into_inner()))
    }

    async fn pause_run(&self, request: Request<PauseRunRequest>) -> Reply<Run> {
        let caller = self.admit(request.metadata(), Role::Member).await?;
        let PauseRunRequest { run_id, reason } = request.into_inner();
        let reason = if reason.is_empty() { "it was asked to".to_owned() } else { one_line(&reason) };
        self.steer(&caller.space, &run_id, |run| steer::pause(run, reason)).await
    }

    async fn resume_run(&self, request: Request<ResumeRunRequest>) -> Reply<Run> {
        let caller = self.admit(request.metadata(), Role::Member).await?;
        let ResumeRunRequest { run_id, budget_microcredits } = request.into_inner();
        self.catch_up(self.find_run(&caller.space, &run_id).await?).await?;
        self.steer(&caller.space, &run_id, |run| self.resume(run, budget_microcredits)).await
    }

    async fn cancel_run(&self, request: Request<CancelRunRequest>) -> Reply<Run> {
        let caller = self.admit(request.metadata(), Role::Member).await?;
        self.steer(&caller.space, &request.get_ref().run_id, steer::cancel).await
    }

    async fn retry_run(&self, request: Request<RetryRunRequest>) -> Reply<Run> {
        let caller = self.admit(request.metadata(), Role::Member).await?;
        self.catch_up(self.find_run(&caller.space, &request.get_ref().run_id).await?).await?;
        self.steer(&caller.space, &request.get_ref().run_id, |run| self.retry(run)).await
    }

    async fn delete_run(&self, request: Request<DeleteRunRequest>) -> Reply<DeleteRunResponse> {
        let caller = self.admit(request.metadata(), Role::Member).await?;
        self.delete(&caller.space, &request.get_ref().run_id).await?;
        Ok(Response::new(DeleteRunResponse {}))
    }
}
