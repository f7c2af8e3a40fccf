//! Submitting: check everything, then start a run or go on with the one that has the same content.

use rowcall_core::{Invalid, credits, reuse::recipe, tools};
use rowcall_proto::{
    internal::{Plan, Progress},
    v1::{Disposition, RunState, SubmitRunRequest, SubmitRunResponse},
};
use rowcall_telemetry::Span;

use super::{Api, Caller, Result, idempotency::Idempotency, proposal::Proposal};
use crate::{
    clock, ids, reuse,
    store::{
        self, datasets, removal,
        runs::{self, Standing, Stored},
        spaces::{self, Locked},
    },
};

impl Api {
    pub(super) async fn submit(&self, caller: &Caller, request: &SubmitRunRequest) -> Result<SubmitRunResponse> {
        let space = caller.space.as_str();
        credits::check_amount("budget_microcredits", request.budget_microcredits.unwrap_or(0))?;
        let idempotency = Idempotency::new(space, &request.idempotency_key, request)?;
        let proposal = self.propose(caller, request).await?;
        let earlier = runs::latest(&mut *self.shared.store.read().await?, space, &proposal.fingerprint).await?;
        if let Some(run) = earlier.filter(|_| !request.fresh) {
            self.catch_up(run).await?;
        }

        let mut locked = spaces::lock(&self.shared.store, space).await?;
        let mut found = self.go_on(&mut locked, space, request, &proposal, &idempotency).await?;
        let (run, disposition) = match found {
            Some(found) => found,
            None => {
                let mut run = self.make(&mut locked, space, request, &proposal, None).await?;
                let sources = proposal.prepare_reuse(&mut locked.db, &run).await?;
                if !sources.is_empty() {
                    // This takes too long to keep the lock, and the same request may come in meanwhile.
                    locked.commit().await?;
                    // If it fails, upkeep removes the hidden run.
                    self.take_over(run.clone(), sources).await?;
                    locked = spaces::lock(&self.shared.store, space).await?;
                    found = self.go_on(&mut locked, space, request, &proposal, &idempotency).await?;
                }
                if found.is_some() {
                    removal::hide_run(&mut locked, &run).await?;
                } else {
                    run = runs::reveal(&mut locked, &run).await?;
                    idempotency.remember(&mut locked, run.id, Disposition::Started as i64).await?;
                }
                found.unwrap_or((run, Disposition::Started))
            }
        };
        // An earlier run keeps the tools that it began with.
        let tools = if run.progress.has_tools && !run.progress.is_workflow {
            runs::plan(&mut locked.db, run.id).await?.tools
        } else {
            Vec::new()
        };
        locked.commit().await?;
        self.shared.nudge.notify_one();
        let tools = tools.into_iter().map(|tool| tool.name).collect();
        Ok(SubmitRunResponse {
            run: Some(self.show(run)),
            disposition: disposition.into(),
            tools,
            notes: proposal.notes,
            is_text: proposal.plan.flow.is_some_and(|flow| flow.is_text),
        })
    }

    /// Goes on with the run that the same request made earlier. `None` if it is to start a new one.
    async fn go_on(
        &self,
        locked: &mut Locked,
        space: &str,
        request: &SubmitRunRequest,
        proposal: &Proposal,
        idempotency: &Idempotency<'_>,
    ) -> Result<Option<(Stored, Disposition)>> {
        if let Some(seen) = idempotency.earlier(locked).await? {
            let run =
                runs::get(&mut locked.db, space, seen.run).await?.ok_or(store::Error::Missing("a submitted run"))?;
            return Ok(Some((run, Disposition::try_from(seen.disposition as i32).unwrap_or_default())));
        }
        let Some(mut run) = runs::latest(&mut locked.db, space, &proposal.fingerprint).await? else { return Ok(None) };
        let disposition = dispose(&run, request.fresh);
        match disposition {
            Disposition::Started => return Ok(None),
            Disposition::Reused => {}
            _ => {
                let (plan, max_turns) = (runs::plan(&mut locked.db, run.id).await?, proposal.plan.max_turns);
                self.check_providers(&plan)?;
                if plan.max_turns != max_turns && run.is_at_rest() {
                    runs::set_plan(locked, run.id, &Plan { max_turns, ..plan }).await?;
                }
                run.retry |= disposition == Disposition::Retried;
                run.priority = request.priority.unwrap_or(run.priority);
                self.set_going(&mut run, request.budget_microcredits)?;
                runs::steer(locked, &run).await?;
            }
        }
        idempotency.remember(locked, run.id, disposition as i64).await?;
        Ok(Some((run, disposition)))
    }

    /// Stores a new run, hidden.
    pub(super) async fn make(
        &self,
        locked: &mut Locked,
        space: &str,
        request: &SubmitRunRequest,
        proposal: &Proposal,
        root: Option<i64>,
    ) -> Result<Stored> {
        let plan = &proposal.plan;
        self.check_providers(plan)?;
        if request.budget_microcredits.is_none() {
            proposal.without_budget.clone()?;
        }
        for dataset in plan.ports.iter().map(|port| port.dataset).chain(proposal.dataset) {
            // It may have been deleted before the lock was taken.
            datasets::of_run(&mut locked.db, dataset).await?;
        }
        let (has_tools, is_workflow, is_sealed) = (proposal.has_tools, plan.flow.is_some(), !plan.home.is_empty());
        let trace = Some(Span::current()).filter(Span::is_sampled).map(|span| span.header()).unwrap_or_default();
        let run = Stored {
            id: ids::random(),
            space: space.to_owned(),
            serial: locked.serial,
            dataset: proposal.dataset,
            root,
            model: proposal.label.clone(),
            rows: proposal.rows,
            fresh: request.fresh,
            created_at: clock::now(),
            standing: Standing::of(RunState::Running),
            budget: request.budget_microcredits.or(proposal.budget.filter(|_| root.is_none())),
            priority: request.priority.unwrap_or(0),
            owner: self.shared.owner().to_owned(),
            progress: Progress { has_tools, is_workflow, is_sealed, trace, ..Progress::default() },
            ..Stored::default()
        };
        // Another space's prompts and answers are not this one's to take over.
        let recipe = if is_sealed && root.is_some() { Vec::new() } else { recipe(plan) };
        runs::insert(locked, &run, &proposal.fingerprint, &recipe, &request.spec.clone().unwrap_or_default(), plan)
            .await?;
        Ok(run)
    }

    async fn take_over(&self, run: Stored, sources: Vec<Stored>) -> Result<()> {
        self.on_own_thread(async move |api| Ok(reuse::take_over(&api.shared.store, &run, &sources).await?)).await
    }

    /// Before a stopped run goes on, gives it the answers that other runs have bought since it began.
    pub(super) async fn catch_up(&self, run: Stored) -> Result<()> {
        let is_done = run.standing.state == RunState::Finished && run.progress.failed == 0;
        if is_done
            || !run.is_at_rest()
            || run.fresh
            || run.dataset.is_none()
            || run.progress.has_tools
            || run.progress.is_workflow
        {
            return Ok(());
        }
        let mut db = self.shared.store.read().await?;
        let plan = runs::plan(&mut db, run.id).await?;
        let mut sources = reuse::sources(&mut db, &run.space, &plan).await?;
        drop(db);
        sources.retain(|other| other.id != run.id && (!other.is_at_rest() || other.changed_at >= run.created_at));
        if sources.is_empty() { Ok(()) } else { self.take_over(run, sources).await }
    }

    /// In a data folder the only worker is in this process, so a run that it cannot do would wait for ever.
    pub(super) fn check_providers(&self, plan: &Plan) -> Result<()> {
        let tools = plan.nodes().iter().flat_map(|node| &node.tools);
        let embedders = tools.clone().filter_map(|tool| tool.embedder.as_ref());
        for target in plan.nodes().iter().flat_map(|node| &node.targets).chain(embedders) {
            let is_known = self.shared.config.provider_names().any(|name| name == target.provider);
            let cause = match self.shared.unusable_providers.get(&target.provider) {
                Some(cause) => cause.clone(),
                None if is_known || self.shared.folder.is_none() => continue,
                None => format!("the configuration has no provider `{}` (see --config)", target.provider),
            };
            return Err(Invalid::new("model", format!("model `{}` cannot be called: {cause}", target.model)).into());
        }
        for tool in tools.filter(|_| self.shared.folder.is_some()) {
            let cause = match self.shared.unusable_providers.get(&tools::provider(&tool.source)) {
                Some(cause) => cause,
                None if self.shared.config.knows_tool(&tool.source) => continue,
                None => "the configuration does not have it (see --config)",
            };
            return Err(Invalid::new("tools", format!("the run's tool `{}` is not set up: {cause}", tool.name)).into());
        }
        Ok(())
    }
}

/// What the same request does, given the latest run that it made.
fn dispose(earlier: &Stored, fresh: bool) -> Disposition {
    let is_same_try = !fresh || earlier.fresh;
    match earlier.standing.state {
        RunState::Running if is_same_try => Disposition::Joined,
        RunState::Paused if is_same_try => Disposition::Resumed,
        _ if fresh => Disposition::Started,
        RunState::Cancelled => Disposition::Resumed,
        _ if earlier.progress.failed > 0 => Disposition::Retried,
        _ if earlier.dataset.is_some() && !earlier.progress.has_tools => Disposition::Reused,
        _ => Disposition::Started,
    }
}
