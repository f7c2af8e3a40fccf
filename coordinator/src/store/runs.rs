//! Runs, as the API makes, reads and steers them.

use prost::Message;
use rowcall_proto::{
    internal::{Plan, Progress},
    v1::{PauseCause, PromptSpec, RunState},
};
use sqlx::{Row, any::AnyRow};

use super::{Db, Error, Result, datasets, spaces::Locked};
use crate::clock;

/// Whether a run goes on and, if it is paused, why not.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Standing {
    pub state: RunState,
    pub cause: PauseCause,
    pub reason: String,
}

impl Standing {
    pub fn of(state: RunState) -> Self {
        Self { state, ..Self::default() }
    }

    pub fn paused(cause: PauseCause, reason: impl Into<String>) -> Self {
        Self { state: RunState::Paused, cause, reason: reason.into() }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Stored {
    pub id: i64,
    pub space: String,
    pub serial: i64,
    /// If a job has started it: the run at the top.
    pub root: Option<i64>,
    pub dataset: Option<i64>,
    pub dataset_name: String,
    pub model: String,
    pub rows: i64,
    pub fresh: bool,
    pub created_at: i64,
    /// When its state last changed.
    pub changed_at: i64,
    pub standing: Standing,
    pub budget: Option<i64>,
    pub priority: i32,
    pub owner: String,
    pub retry: bool,
    pub progress: Progress,
    pub held: i64,
    pub leased: i64,
    /// The space's, at the moment when the run was read.
    pub revision: i64,
}

impl Stored {
    pub fn is_running(&self) -> bool {
        self.standing.state == RunState::Running
    }

    /// The dataset whose rows are the run's. Without one, the run has one row with no cells.
    pub fn row_source(&self, plan: &Plan) -> Option<i64> {
        self.dataset.filter(|_| plan.per_row)
    }

    pub fn is_at_rest(&self) -> bool {
        !self.is_running() && self.leased == 0
    }
}

macro_rules! runs_where {
    ($rest:literal) => {
        concat!(
            "SELECT id, space, serial, root, dataset, model, row_count, fresh, created_at, changed_at, state,
                pause_cause, reason, budget, priority, owner, retry, progress, held, leased, revision,
                COALESCE((SELECT name FROM datasets WHERE datasets.id = dataset), '') AS dataset_name
            FROM runs JOIN spaces ON name = space WHERE state > 0 AND ",
            $rest
        )
    };
}

fn stored(record: AnyRow) -> Result<Stored> {
    let number = |name| record.try_get::<i64, _>(name);
    Ok(Stored {
        id: number("id")?,
        space: record.try_get("space")?,
        serial: number("serial")?,
        root: record.try_get("root")?,
        dataset: record.try_get("dataset")?,
        dataset_name: record.try_get("dataset_name")?,
        model: record.try_get("model")?,
        rows: number("row_count")?,
        fresh: number("fresh")? == 1,
        created_at: number("created_at")?,
        changed_at: number("changed_at")?,
        standing: Standing {
            state: RunState::try_from(number("state")? as i32).unwrap_or_default(),
            cause: PauseCause::try_from(number("pause_cause")? as i32).unwrap_or_default(),
            reason: record.try_get("reason")?,
        },
        budget: record.try_get("budget")?,
        priority: number("priority")? as i32,
        owner: record.try_get("owner")?,
        retry: number("retry")? == 1,
        progress: Progress::decode(&*record.try_get::<Vec<u8>, _>("progress")?)?,
        held: number("held")?,
        leased: number("leased")?,
        revision: number("revision")?,
    })
}

async fn all(db: &mut Db, query: super::Query<'_>) -> Result<Vec<Stored>> {
    query.fetch_all(db).await?.into_iter().map(stored).collect()
}

/// Given the space too, Postgres may read all of its runs, by a plan that it made while the table was small.
pub async fn get(db: &mut Db, space: &str, id: i64) -> Result<Option<Stored>> {
    Ok(all(db, sql!(runs_where!("id = $1"), id)).await?.pop().filter(|run| run.space == space))
}

/// A run that workers may hold jobs of, in whichever space.
pub async fn get_active(db: &mut Db, id: i64) -> Result<Option<Stored>> {
    Ok(all(db, sql!(runs_where!("active = 1 AND id = $1"), id)).await?.pop())
}

pub async fn latest(db: &mut Db, space: &str, fingerprint: &[u8]) -> Result<Option<Stored>> {
    let text = runs_where!("space = $1 AND fingerprint = $2 ORDER BY serial DESC LIMIT 1");
    Ok(all(db, sql!(text, space, fingerprint)).await?.pop())
}

/// Newest first.
pub async fn with_recipe(db: &mut Db, space: &str, recipe: &[u8], count: i64) -> Result<Vec<Stored>> {
    all(db, sql!(runs_where!("space = $1 AND recipe = $2 ORDER BY serial DESC LIMIT $3"), space, recipe, count)).await
}

pub async fn list(db: &mut Db, space: &str, before: i64, count: i64) -> Result<Vec<Stored>> {
    all(
        db,
        sql!(
            runs_where!("space = $1 AND root IS NULL AND serial < $2 ORDER BY serial DESC LIMIT $3"),
            space,
            before,
            count
        ),
    )
    .await
}

/// The runs of every owner that may need dispatching.
pub async fn active(db: &mut Db) -> Result<Vec<Stored>> {
    all(db, sql!(runs_where!("active = 1 ORDER BY serial"))).await
}

pub async fn paused_for(db: &mut Db, space: &str, cause: PauseCause) -> Result<Vec<Stored>> {
    all(db, sql!(runs_where!("space = $1 AND pause_cause = $2"), space, cause as i64)).await
}

pub async fn at_rest_since(db: &mut Db, time: i64) -> Result<Vec<Stored>> {
    all(db, sql!(runs_where!("root IS NULL AND state <> 1 AND leased = 0 AND changed_at < $1 LIMIT 100"), time)).await
}

pub async fn plan(db: &mut Db, id: i64) -> Result<Plan> {
    let record: Option<(Vec<u8>,)> = select!("SELECT plan FROM plans WHERE run = $1", id).fetch_optional(db).await?;
    let (encoded,) = record.ok_or(Error::Missing("a run's plan"))?;
    Plan::understand(&encoded)?
        .ok_or_else(|| Error::Unreadable("its plan has a setting that this one lacks".to_owned()))
}

pub async fn spec(db: &mut Db, id: i64) -> Result<PromptSpec> {
    let record: Option<(Vec<u8>,)> = select!("SELECT spec FROM plans WHERE run = $1", id).fetch_optional(db).await?;
    Ok(PromptSpec::decode(&*record.ok_or(Error::Missing("a run's plan"))?.0)?)
}

/// Why a running run is not being dispatched at all. Empty once it is.
pub async fn set_obstacle(db: &mut Db, id: i64, reason: &str) -> Result<()> {
    sql!("UPDATE runs SET reason = $1 WHERE id = $2 AND state = 1", reason, id).execute(db).await?;
    Ok(())
}

/// Only for a run at rest: a dispatcher reads the plan once.
pub async fn set_plan(locked: &mut Locked, id: i64, plan: &Plan) -> Result<()> {
    sql!("UPDATE plans SET plan = $1 WHERE run = $2", plan.encode_to_vec(), id).execute(&mut *locked.db).await?;
    Ok(())
}

/// The run stays hidden until `reveal`.
pub async fn insert(
    locked: &mut Locked,
    run: &Stored,
    fingerprint: &[u8],
    recipe: &[u8],
    spec: &PromptSpec,
    plan: &Plan,
) -> Result<()> {
    sql!(
        "INSERT INTO runs (id, space, serial, fingerprint, dataset, model, row_count, fresh, created_at, changed_at,
            state, budget, owner, progress, recipe, priority, root)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $9, -1, $10, $11, $12, $13, $14, $15)",
        run.id,
        &run.space,
        run.serial,
        fingerprint,
        run.dataset,
        &run.model,
        run.rows,
        i64::from(run.fresh),
        run.created_at,
        run.budget,
        &run.owner,
        run.progress.encode_to_vec(),
        recipe,
        i64::from(run.priority),
        run.root,
    )
    .execute(&mut *locked.db)
    .await?;
    let text = "INSERT INTO plans VALUES ($1, $2, $3)";
    sql!(text, run.id, spec.encode_to_vec(), plan.encode_to_vec()).execute(&mut *locked.db).await?;
    for port in plan.ports.iter().filter(|port| !port.is_primary) {
        datasets::add_use(&mut locked.db, run.id, port.dataset).await?;
    }
    Ok(())
}

/// The progress of a run that nobody dispatches: it is being made, or is at rest.
pub async fn idle_progress(locked: &mut Locked, id: i64) -> Result<Option<Progress>> {
    let text = "SELECT progress FROM runs WHERE id = $1 AND state NOT IN (0, 1) AND leased = 0 AND retry = 0";
    let record: Option<(Vec<u8>,)> = select!(text, id).fetch_optional(&mut *locked.db).await?;
    Ok(record.map(|(progress,)| Progress::decode(&*progress)).transpose()?)
}

/// A dispatcher that still has the run in memory sees the space's new revision, and loads it again.
pub async fn set_idle_progress(locked: &mut Locked, run: &Stored, progress: &Progress) -> Result<()> {
    raise_revision(locked, &run.space).await?;
    let text = "UPDATE runs SET progress = $1, changed_at = $2 WHERE id = $3";
    sql!(text, progress.encode_to_vec(), clock::now(), run.id).execute(&mut *locked.db).await?;
    Ok(())
}

/// Sets a hidden run going, and gives it as it stands.
pub async fn reveal(locked: &mut Locked, run: &Stored) -> Result<Stored> {
    sql!("UPDATE runs SET state = 1, active = 1 WHERE id = $1 AND state = -1", run.id).execute(&mut *locked.db).await?;
    get(&mut locked.db, &run.space, run.id).await?.ok_or(Error::Missing("the new run, which stood still too long"))
}

/// Writes all that is changed under the space's lock, and the holds of a run whose owner has died. The dispatcher
/// sees the space's new revision before it next acts there.
pub async fn steer(locked: &mut Locked, run: &Stored) -> Result<()> {
    raise_revision(locked, &run.space).await?;
    sql!(
        "UPDATE runs SET state = $1, pause_cause = $2, reason = $3, budget = $4, owner = $5, retry = $6, held = $7,
            leased = $8, active = $9, changed_at = $10, priority = $11 WHERE id = $12",
        run.standing.state as i64,
        run.standing.cause as i64,
        &run.standing.reason,
        run.budget,
        &run.owner,
        i64::from(run.retry),
        run.held,
        run.leased,
        i64::from(!run.is_at_rest()),
        clock::now(),
        i64::from(run.priority),
        run.id,
    )
    .execute(&mut *locked.db)
    .await?;
    Ok(())
}

async fn raise_revision(locked: &mut Locked, space: &str) -> Result<()> {
    sql!("UPDATE spaces SET revision = revision + 1 WHERE name = $1", space).execute(&mut *locked.db).await?;
    Ok(())
}
