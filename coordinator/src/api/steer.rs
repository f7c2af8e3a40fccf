//! Pausing, resuming, cancelling, retrying and deleting. Each changes the run in SQL, under its space's lock, and
//! the dispatcher follows. Asking twice is the same as asking once.

use std::time::Duration;

use rowcall_core::{
    Invalid,
    credits::{self, Credits},
};
use rowcall_proto::v1::{PauseCause, Run, RunState};
use tonic::Response;

use super::{Api, Error, Reply, Result, runs::find};
use crate::{
    ids,
    store::{
        removal,
        runs::{self, Standing, Stored},
        spaces,
    },
};

/// How long a deletion waits for the calls of a stopped run: past a cancel's grace, and past a dead worker's lease.
const DELETE_PATIENCE: Duration = Duration::from_secs(15);

pub fn pause(run: &mut Stored, reason: String) -> Result<()> {
    if run.is_running() {
        run.standing = Standing::paused(PauseCause::Asked, reason);
    }
    Ok(())
}

pub fn cancel(run: &mut Stored) -> Result<()> {
    if run.standing.state != RunState::Finished {
        run.standing = Standing::of(RunState::Cancelled);
    }
    Ok(())
}

fn refuse_nested(run: &Stored) -> Result<()> {
    let message = |root| format!("the run is a part of {}, and follows that", ids::Kind::Run.show(root));
    run.root.map_or(Ok(()), |root| Err(Error::WrongState(message(root))))
}

fn refuse_cancelled(run: &Stored) -> Result<()> {
    if run.standing.state == RunState::Cancelled {
        return Err(Error::WrongState(
            "the run is cancelled: to go on with it, give the command or request that started it again".to_owned(),
        ));
    }
    Ok(())
}

impl Api {
    pub(super) async fn steer(
        &self,
        space: &str,
        id: &str,
        change: impl FnOnce(&mut Stored) -> Result<()>,
    ) -> Reply<Run> {
        let mut locked = spaces::lock(&self.shared.store, space).await?;
        let mut run = find(&mut locked.db, space, id).await?;
        refuse_nested(&run)?;
        change(&mut run)?;
        if run.is_running() && run.owner == self.shared.owner() {
            self.check_providers(&runs::plan(&mut locked.db, run.id).await.map_err(Error::from)?)?;
        }
        runs::steer(&mut locked, &run).await?;
        locked.commit().await?;
        self.shared.nudge.notify_one();
        Ok(Response::new(self.show(run)))
    }

    pub(super) fn resume(&self, run: &mut Stored, budget: Option<i64>) -> Result<()> {
        refuse_cancelled(run)?;
        if run.standing.state == RunState::Finished {
            run.budget = new_budget(run, budget)?;
            return Ok(());
        }
        self.set_going(run, budget)
    }

    pub(super) fn retry(&self, run: &mut Stored) -> Result<()> {
        refuse_cancelled(run)?;
        if run.progress.failed > 0 {
            run.retry = true;
        }
        // A retry that was cut short has reopened its rows already.
        if run.retry || run.standing.state == RunState::Paused {
            self.set_going(run, None)?;
        }
        Ok(())
    }

    /// Whoever sets a run going dispatches it, unless someone else is still at it.
    pub(super) fn set_going(&self, run: &mut Stored, budget: Option<i64>) -> Result<()> {
        let owner_is_dead = self.shared.folder.as_ref().is_some_and(|folder| !folder.is_alive(&run.owner));
        if run.is_at_rest() || owner_is_dead {
            run.owner = self.shared.owner().to_owned();
            (run.held, run.leased) = (0, 0);
        }
        run.budget = new_budget(run, budget)?;
        run.retry |= run.standing.cause == PauseCause::Failures;
        run.standing = Standing::of(RunState::Running);
        Ok(())
    }

    pub(super) async fn delete(&self, space: &str, id: &str) -> Result<()> {
        let deadline = tokio::time::Instant::now() + DELETE_PATIENCE;
        loop {
            let mut locked = spaces::lock(&self.shared.store, space).await?;
            let mut run = find(&mut locked.db, space, id).await?;
            refuse_nested(&run)?;
            if run.is_at_rest() {
                removal::hide_run(&mut locked, &run).await?;
                locked.commit().await?;
                return Ok(self.shared.purge().await?);
            }
            if run.is_running() || tokio::time::Instant::now() > deadline {
                return Err(Error::WrongState("the run is still making calls: cancel it first".to_owned()));
            }
            cancel(&mut run)?;
            runs::steer(&mut locked, &run).await?;
            locked.commit().await?;
            self.shared.nudge.notify_one();
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
    }
}

fn new_budget(run: &Stored, budget: Option<i64>) -> Result<Option<i64>> {
    let Some(budget) = budget else { return Ok(run.budget) };
    credits::check_amount("budget_microcredits", budget)?;
    let committed = run.progress.all_charged() + run.held + if run.is_at_rest() { 0 } else { run.progress.nested_held };
    if budget < committed {
        let message = format!(
            "a budget is the run's total, and {} credits is less than the {} that it has already been charged or holds",
            Credits(budget),
            Credits(committed)
        );
        return Err(Invalid::new("budget_microcredits", message).into());
    }
    Ok(Some(budget))
}
