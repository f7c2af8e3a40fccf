//! Tidying up: runs whose owner died, retention, and uploads that nobody used. Every pass can be cut short and
//! made again, and several coordinators may make one at once.

use std::time::Duration;

use rowcall_proto::v1::PauseCause;
use rowcall_telemetry::COORDINATOR;

use crate::{
    SERVER, Shared, clock,
    store::{
        Result, removal,
        runs::{self, Standing},
        spaces,
    },
};

const TICK: Duration = Duration::from_secs(1);
const STORE_PATIENCE: Duration = Duration::from_secs(5);
const TICKS_BETWEEN_SWEEPS: u64 = 60;
const UNUSED_DATASET_AGE: i64 = 3_600_000;

pub async fn run(shared: &Shared) {
    for tick in 0.. {
        let answers = tokio::time::timeout(STORE_PATIENCE, shared.fleet()).await;
        COORDINATOR.set_store_up(answers.is_ok_and(|fleet| fleet.is_ok()));
        let mut outcome = release_orphans(shared, false).await;
        if tick % TICKS_BETWEEN_SWEEPS == 0 {
            outcome = outcome.and(sweep(shared, clock::now()).await);
        }
        if let Err(error) = outcome {
            tracing::debug!(%error, "upkeep is put off");
        }
        tokio::time::sleep(TICK).await;
    }
}

/// In a data folder, gives back the holds of runs whose owner has died. A command's run is paused; a server's
/// goes on when the server is back. `at_start`, runs that this process seems to own are a dead namesake's.
pub async fn release_orphans(shared: &Shared, at_start: bool) -> Result<()> {
    let Some(folder) = &shared.folder else { return Ok(()) };
    let is_orphan = |run: &runs::Stored| {
        let is_dead = if run.owner == folder.owner() { at_start } else { !folder.is_alive(&run.owner) };
        is_dead && (run.owner != SERVER || run.leased > 0)
    };
    let active = runs::active(&mut *shared.store.read().await?).await?;
    for seen in active.iter().filter(|run| is_orphan(run)) {
        let mut locked = spaces::lock(&shared.store, &seen.space).await?;
        if let Some(mut run) = runs::get(&mut locked.db, &seen.space, seen.id).await?.filter(is_orphan) {
            (run.held, run.leased) = (0, 0);
            if run.is_running() && run.owner != SERVER {
                run.standing = Standing::paused(PauseCause::Asked, "the command that ran it was stopped");
            }
            runs::steer(&mut locked, &run).await?;
            locked.commit().await?;
        }
    }
    Ok(())
}

async fn sweep(shared: &Shared, now: i64) -> Result<()> {
    let store = &shared.store;
    // An embedded command's configuration is that of one project, and the folder holds the runs of all.
    let is_server = shared.owner() == SERVER;
    while let Some(days) = shared.config.retention_days.filter(|_| is_server) {
        let old = runs::at_rest_since(&mut *store.read().await?, now - (days * clock::DAY as f64) as i64).await?;
        if old.is_empty() {
            break;
        }
        for seen in old {
            let mut locked = spaces::lock(store, &seen.space).await?;
            if let Some(run) = runs::get(&mut locked.db, &seen.space, seen.id).await?.filter(runs::Stored::is_at_rest) {
                removal::hide_run(&mut locked, &run).await?;
                locked.commit().await?;
            }
        }
    }
    let before = now - UNUSED_DATASET_AGE;
    removal::hide_unmade_runs(&mut *store.read().await?, before).await?;
    let unused = removal::unused_temporary_datasets(&mut *store.read().await?, before).await?;
    for (space, dataset) in unused {
        let mut locked = spaces::lock(store, &space).await?;
        removal::hide_dataset(&mut locked, dataset, Some(before)).await?;
        locked.commit().await?;
    }
    shared.purge().await
}
