//! What the dispatcher reads from the store: the runs that are active, and their next rows.

use std::collections::BTreeMap;

use rowcall_proto::internal::Progress;
use rowcall_telemetry::count_not_understood;

use super::{Dispatcher, REFRESH_EVERY, begin};
use crate::{
    page,
    schedule::{Run, Slice},
    store::{Db, Error, Result, batch, datasets, journal, runs},
};

/// Bounds how long one pass reads for one run, such as a retry that passes over millions of finished rows.
const CHUNKS_PER_PASS: usize = 16;

impl Dispatcher<'_> {
    /// Learns what the API has changed.
    pub(super) async fn refresh(&mut self) -> Result<()> {
        self.refresh_at = self.clock.now() + REFRESH_EVERY;
        let mut active = runs::active(&mut *self.shared.store.read().await?).await?;
        active.retain(|run| run.owner == self.shared.owner());
        self.schedule.keep_only(active.iter().map(|run| run.id).collect());
        for mut stored in active {
            if stored.retry {
                stored.progress = Progress { failed: 0, started_through: 0, ..stored.progress };
                let mut db = begin(self.shared, self.term).await?;
                batch::reopen_failed(&mut db, stored.id, &stored.progress).await?;
                db.commit().await?;
                self.schedule.remove(stored.id);
            }
            if !self.schedule.steer(&stored, self.clock.now()) {
                self.take_up(stored).await?;
            }
            if self.clock.now() >= self.refresh_at {
                // Loading many runs must not cost the lease.
                begin(self.shared, self.term).await?.commit().await?;
                self.refresh_at = self.clock.now() + REFRESH_EVERY;
            }
        }
        Ok(())
    }

    /// A run that a newer coordinator has made is left for a newer leader, and holds up no other.
    async fn take_up(&mut self, stored: runs::Stored) -> Result<()> {
        let mut db = self.shared.store.read().await?;
        let (id, said) = (stored.id, stored.is_running().then(|| stored.standing.reason.clone()));
        let obstacle = match load(&mut db, stored).await {
            Ok(run) => {
                self.schedule.insert(run, self.clock.now());
                String::new()
            }
            Err(error @ Error::Unreadable(_)) => format!("waiting, because {error}"),
            Err(error) => return Err(error),
        };
        if said.is_some_and(|said| said != obstacle) {
            count_not_understood((!obstacle.is_empty()).into());
            runs::set_obstacle(&mut db, id, &obstacle).await?;
        }
        Ok(())
    }

    /// Reads rows for the runs that are short of them.
    pub(super) async fn feed(&mut self) -> Result<()> {
        let mut hungry = self.schedule.hungry_runs().peekable();
        if hungry.peek().is_none() {
            return Ok(());
        }
        let mut db = self.shared.store.read().await?;
        for run in hungry {
            for _ in 0..CHUNKS_PER_PASS {
                let Some(after_row) = run.wants_rows_after() else { break };
                let slice = read_slice(&mut db, run, after_row).await?;
                run.feed(slice);
            }
        }
        Ok(())
    }
}

async fn load(db: &mut Db, stored: runs::Stored) -> Result<Run> {
    let plan = runs::plan(db, stored.id).await?;
    let mut jobs = journal::open_jobs(db, stored.id).await?.into_iter().peekable();
    let mut run = Run::new(stored, plan)?;
    while let Some(job) = jobs.peek() {
        let slice = read_slice(db, &run, job.row - 1).await?;
        let last_row = slice.last_row();
        run.restore(slice, std::iter::from_fn(|| jobs.next_if(|job| job.row <= last_row)));
    }
    Ok(run)
}

/// The next rows of a run, with all that the store knows about them.
async fn read_slice(db: &mut Db, run: &Run, after_row: i64) -> Result<Slice> {
    let rows = datasets::rows_after(db, run.row_source(), after_row, run.rows).await?;
    let mut slice = Slice { after_row, rows, masks: BTreeMap::new(), steps: Vec::new() };
    slice.masks = journal::masks(db, run.id, page::of(after_row + 1)..=page::of(slice.last_row())).await?;
    for (&page, masks) in &slice.masks {
        if masks.stepped & !masks.ended != 0 {
            slice.steps.extend(journal::steps(db, run.id, page..=page).await?);
        }
    }
    Ok(slice)
}
