//! Removing runs and datasets. Each is first hidden, under its space's lock. Its records then go a few at a time,
//! so that nothing else waits for long, and `purge` takes up whatever a crash left hidden.

use sqlx::AssertSqlSafe;

use super::{
    Db, Result, Store, files, runs,
    spaces::{self, Locked},
    workflows,
};

/// Also hides the runs that it has started, and the datasets of each that are temporary and have no other use.
pub async fn hide_run(locked: &mut Locked, run: &runs::Stored) -> Result<()> {
    let text = "SELECT id, dataset FROM runs WHERE root = $1";
    let nested: Vec<(i64, Option<i64>)> = select!(text, run.id).fetch_all(&mut *locked.db).await?;
    for (id, dataset) in nested.into_iter().chain([(run.id, run.dataset)]) {
        hide_one_run(locked, id, dataset).await?;
    }
    Ok(())
}

async fn hide_one_run(locked: &mut Locked, id: i64, primary: Option<i64>) -> Result<()> {
    let db = &mut *locked.db;
    sql!("UPDATE runs SET state = 0, active = 0, dataset = NULL WHERE id = $1", id).execute(&mut *db).await?;
    sql!("DELETE FROM requests WHERE run = $1", id).execute(&mut *db).await?;
    let text = "DELETE FROM dataset_uses WHERE owner = $1 RETURNING dataset";
    let references: Vec<(i64,)> = select!(text, id).fetch_all(&mut *db).await?;
    for dataset in references.into_iter().map(|(dataset,)| dataset).chain(primary) {
        hide_dataset(locked, dataset, Some(i64::MAX)).await?;
    }
    Ok(())
}

/// Gives up the runs that were still being made at `time`.
pub async fn hide_unmade_runs(db: &mut Db, time: i64) -> Result<()> {
    sql!("UPDATE runs SET state = 0, dataset = NULL WHERE state = -1 AND changed_at < $1", time).execute(db).await?;
    Ok(())
}

/// False if a run uses the dataset. With `temporary_before`, also unless it is temporary and untouched since then.
pub async fn hide_dataset(locked: &mut Locked, id: i64, temporary_before: Option<i64>) -> Result<bool> {
    let text = "UPDATE datasets SET fingerprint = NULL, touched_at = 0 WHERE id = $1
        AND is_temporary >= $2 AND touched_at < $3 AND NOT EXISTS (SELECT 1 FROM runs WHERE dataset = $1)
        AND NOT EXISTS (SELECT 1 FROM dataset_uses WHERE dataset = $1)";
    let query = sql!(text, id, i64::from(temporary_before.is_some()), temporary_before.unwrap_or(i64::MAX));
    Ok(query.execute(&mut *locked.db).await?.rows_affected() == 1)
}

/// Each with its space. An upload that never ended is temporary too.
pub async fn unused_temporary_datasets(db: &mut Db, before: i64) -> Result<Vec<(String, i64)>> {
    let text = "SELECT space, id FROM datasets WHERE is_temporary = 1 AND touched_at BETWEEN 1 AND $1
        AND NOT EXISTS (SELECT 1 FROM runs WHERE dataset = datasets.id)
        AND NOT EXISTS (SELECT 1 FROM dataset_uses WHERE dataset = datasets.id) LIMIT 100";
    Ok(select!(text, before).fetch_all(db).await?)
}

/// Removes all that is hidden, but for the bytes of files.
pub async fn purge(store: &Store) -> Result<()> {
    let mut db = store.read().await?;
    let runs: Vec<(i64, String)> = select!("SELECT id, space FROM runs WHERE state = 0").fetch_all(&mut *db).await?;
    let text = "SELECT id, space FROM datasets WHERE touched_at = 0";
    let datasets: Vec<(i64, String)> = select!(text).fetch_all(&mut *db).await?;
    drop(db);
    if runs.is_empty() && datasets.is_empty() {
        return Ok(());
    }
    for (owner, space) in runs.iter().chain(&datasets) {
        let mut locked = spaces::lock(store, space).await?;
        files::remove_uses(&mut locked, *owner).await?;
        locked.commit().await?;
    }
    let mut db = store.read().await?;
    for (run, _) in runs {
        for table in ["pages", "steps", "results"] {
            delete_gradually(&mut db, table, "run", "page", run).await?;
        }
        sql!("DELETE FROM dataset_uses WHERE owner = $1", run).execute(&mut *db).await?;
        workflows::delete_canvases(&mut db, run).await?;
        delete_gradually(&mut db, "digests", "run", "block", run).await?;
        sql!("DELETE FROM samples WHERE run = $1", run).execute(&mut *db).await?;
        sql!("DELETE FROM plans WHERE run = $1", run).execute(&mut *db).await?;
        sql!("DELETE FROM runs WHERE id = $1", run).execute(&mut *db).await?;
    }
    for (dataset, _) in datasets {
        delete_gradually(&mut db, "chunks", "dataset", "last_row", dataset).await?;
        sql!("DELETE FROM datasets WHERE id = $1", dataset).execute(&mut *db).await?;
    }
    drop(db);
    store.scrub().await
}

async fn delete_gradually(
    db: &mut Db,
    table: &'static str,
    parent: &'static str,
    key: &'static str,
    id: i64,
) -> Result<()> {
    let text = format!(
        "DELETE FROM {table} WHERE {parent} = $1 AND {key} <=
            (SELECT MAX({key}) FROM (SELECT {key} FROM {table} WHERE {parent} = $1 ORDER BY {key} LIMIT 256) AS some_of)"
    );
    while sql!(AssertSqlSafe(text.as_str()), id).execute(&mut *db).await?.rows_affected() > 0 {}
    Ok(())
}
