//! Submitting: check everything, then start a run or go on with the one that has the same content.

use rowcall_core::{Invalid, credits, reuse::recipe, tools};
use rowcall_proto::{
    internal::{Plan, Progress},
    v1::{Disposition, RunState, SubmitRunRequest, SubmitRunResponse},
};

use super::{
    Api, Result,
    datasets::find,
    idempotency::Idempotency,
    proposal::{self, Proposal},
};
use crate::{
    clock, ids, reuse,
    store::{
        self, removal,
        runs::{self, Standing, Stored},
        spaces::{self, Locked},
    },
};

impl Api {
    pub(super) async fn submit(&self, space: &str, request: &SubmitRunRequest) -> Result<SubmitRunResponse> {
        credits::check_amount("budget_microcredits", request.budget_microcredits.unwrap_or(0))?;
        let idempotency = Idempotency::new(space, &request.idempotency_key, request)?;
        let spec = proposal::required(&request.spec)?;
        let proposal = self.propose(space, spec, &request.dataset_id, &request.references, request.sample_rows).await?;
        let earlier = runs::latest(&mut *self.shared.store.read().await?, space, &proposal.fingerprint).await?;
        if let Some(run) = earlier.filter(|_| !request.fresh) {
            self.catch_up(run).await?;
        }

        let mut locked = spaces::lock(&self.shared.store, space).await?;
        let mut found = self.go_on(&mut locked, space, request, &proposal, &idempotency).await?;
        let (run, disposition) = match found {
            Some(found) => found,
            None => {
                let mut run = self.make(&mut locked, space, request, &proposal).await?;
                let buys_all = request.fresh || proposal.plan.has_tools();
                let sources = proposal.sources(&mut locked.db, space, buys_all).await?;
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
        let tools = if run.progress.has_tools { runs::plan(&mut locked.db, run.id).await?.0.tools } else { Vec::new() };
        locked.commit().await?;
        self.shared.nudge.notify_one();
        let tools = tools.into_iter().map(|tool| tool.name).collect();
        Ok(SubmitRunResponse {
            run: Some(self.show(run)),
            disposition: disposition.into(),
            tools,
            notes: proposal.notes,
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
                self.check_providers(&runs::plan(&mut locked.db, run.id).await?.0)?;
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
    async fn make(
        &self,
        locked: &mut Locked,
        space: &str,
        request: &SubmitRunRequest,
        proposal: &Proposal,
    ) -> Result<Stored> {
        let (spec, plan) = (proposal::required(&request.spec)?, &proposal.plan);
        self.check_providers(plan)?;
        if request.budget_microcredits.is_none() {
            proposal.without_budget.clone()?;
        }
        let references = request.references.iter().map(|reference| &reference.dataset_id);
        for dataset in references.chain(proposal.dataset.map(|_| &request.dataset_id)) {
            // It may have been deleted before the lock was taken.
            find(&mut locked.db, space, dataset).await?;
        }
        let run = Stored {
            id: ids::random(),
            space: space.to_owned(),
            serial: locked.serial,
            dataset: proposal.dataset,
            model: spec.model.clone(),
            rows: proposal.rows,
            fresh: request.fresh,
            created_at: clock::now(),
            standing: Standing::of(RunState::Running),
            budget: request.budget_microcredits,
            priority: request.priority.unwrap_or(0),
            owner: self.shared.owner().to_owned(),
            progress: Progress { has_tools: plan.has_tools(), ..Progress::default() },
            ..Stored::default()
        };
        runs::insert(locked, &run, &proposal.fingerprint, &recipe(plan), spec, plan).await?;
        Ok(run)
    }

    async fn take_over(&self, run: Stored, sources: Vec<Stored>) -> Result<()> {
        self.on_own_thread(async move |api| Ok(reuse::take_over(&api.shared.store, &run, &sources).await?)).await
    }

    /// Before a stopped run goes on, gives it the answers that other runs have bought since it began.
    pub(super) async fn catch_up(&self, run: Stored) -> Result<()> {
        let is_done = run.standing.state == RunState::Finished && run.progress.failed == 0;
        if is_done || !run.is_at_rest() || run.fresh || run.dataset.is_none() || run.progress.has_tools {
            return Ok(());
        }
        let mut db = self.shared.store.read().await?;
        let (plan, _) = runs::plan(&mut db, run.id).await?;
        let mut sources = reuse::sources(&mut db, &run.space, &plan).await?;
        drop(db);
        sources.retain(|other| other.id != run.id && (!other.is_at_rest() || other.changed_at >= run.created_at));
        if sources.is_empty() { Ok(()) } else { self.take_over(run, sources).await }
    }

    /// In a data folder the only worker is in this process, so a run that it cannot do would wait for ever.
    pub(super) fn check_providers(&self, plan: &Plan) -> Result<()> {
        for target in &plan.targets {
            let is_known = self.shared.config.provider_names().any(|name| name == target.provider);
            let cause = match self.shared.unusable_providers.get(&target.provider) {
                Some(cause) => cause.clone(),
                None if is_known || self.shared.folder.is_none() => continue,
                None => format!("the configuration has no provider `{}` (see --config)", target.provider),
            };
            return Err(Invalid::new("model", format!("model `{}` cannot be called: {cause}", target.model)).into());
        }
        for tool in plan.tools.iter().filter(|_| self.shared.folder.is_some()) {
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
