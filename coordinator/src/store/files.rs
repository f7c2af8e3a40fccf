//! Which files there are, and which datasets and runs use them. A file is hidden, or given a use, only under its
//! space's lock. Its bytes have a name of their own, so that removing it cannot hit a later upload of the same.

use std::collections::BTreeSet;

use sqlx::Row;

use super::{Db, Result, spaces::Locked, with_values};
use crate::clock;

/// Milliseconds for which a file waits for its first use.
const KEPT_UNUSED: i64 = 3_600_000;

pub async fn find(db: &mut Db, space: &str, sha256: &str) -> Result<Option<i64>> {
    let text = "SELECT id FROM files WHERE space = $1 AND sha256 = $2";
    Ok(select!(text, space, sha256).fetch_optional(db).await?.map(|(id,)| id))
}

/// Keeps those of these files that there are for a while longer, and gives them.
pub async fn keep(locked: &mut Locked, space: &str, hashes: &[String]) -> Result<BTreeSet<String>> {
    let records: Vec<_> = hashes.iter().map(|hash| (space, hash, clock::now() + KEPT_UNUSED)).collect();
    let text = "WITH new (its_space, hash, kept_until) AS (VALUES {}) UPDATE files SET check_at = kept_until
        FROM new WHERE space = its_space AND sha256 = hash RETURNING sha256";
    let mut found = BTreeSet::new();
    for query in with_values(text, 3, &records, |query, (space, hash, time)| query.bind(*space).bind(*hash).bind(time))
    {
        for record in query.fetch_all(&mut *locked.db).await? {
            found.insert(record.try_get(0)?);
        }
    }
    Ok(found)
}

/// Before any byte is written, so that a crash leaves none that nobody knows of.
pub async fn begin(db: &mut Db, space: &str, id: i64) -> Result<()> {
    sql!("INSERT INTO files VALUES ($1, $2, NULL, $3)", id, space, clock::now() + KEPT_UNUSED).execute(db).await?;
    Ok(())
}

/// False if the upload stood still for so long that it was given up.
pub async fn reveal(locked: &mut Locked, id: i64, sha256: &str) -> Result<bool> {
    let text = "UPDATE files SET sha256 = $1, check_at = $2 WHERE id = $3 AND check_at > 0";
    Ok(sql!(text, sha256, clock::now() + KEPT_UNUSED, id).execute(&mut *locked.db).await?.rows_affected() == 1)
}

pub async fn give_up(db: &mut Db, id: i64) -> Result<()> {
    sql!("UPDATE files SET check_at = 0 WHERE id = $1 AND sha256 IS NULL", id).execute(db).await?;
    Ok(())
}

pub async fn add_uses(db: &mut Db, space: &str, owner: i64, hashes: BTreeSet<String>) -> Result<()> {
    let records: Vec<_> = hashes.into_iter().map(|hash| (owner, hash, space)).collect();
    let text = "INSERT INTO file_uses VALUES {} ON CONFLICT DO NOTHING";
    for query in with_values(text, 3, &records, |query, (owner, hash, space)| query.bind(owner).bind(hash).bind(*space))
    {
        query.execute(&mut *db).await?;
    }
    Ok(())
}

pub async fn is_used_by(db: &mut Db, owner: i64, sha256: &str) -> Result<bool> {
    let text = "SELECT 1 FROM file_uses WHERE owner = $1 AND sha256 = $2";
    Ok(sql!(text, owner, sha256).fetch_optional(db).await?.is_some())
}

/// A file that `owner` uses and that is not there.
pub async fn missing(locked: &mut Locked, owner: i64) -> Result<Option<String>> {
    let text = "SELECT sha256 FROM file_uses WHERE owner = $1 AND NOT EXISTS
        (SELECT 1 FROM files WHERE files.space = file_uses.space AND files.sha256 = file_uses.sha256) LIMIT 1";
    Ok(select!(text, owner).fetch_optional(&mut *locked.db).await?.map(|(hash,)| hash))
}

macro_rules! set_check_of_owned {
    ($rest:literal) => {
        concat!(
            "UPDATE files SET check_at = $2 WHERE (space, sha256) IN (SELECT space, sha256 FROM file_uses WHERE owner = $1)",
            $rest
        )
    };
}

/// The owner's files no longer wait for a use, and so will go with their last one.
pub async fn settle_uses(locked: &mut Locked, owner: i64) -> Result<()> {
    sql!(set_check_of_owned!(""), owner, 1_i64).execute(&mut *locked.db).await?;
    Ok(())
}

pub async fn settle(locked: &mut Locked, space: &str, sha256: &str) -> Result<()> {
    let text = "UPDATE files SET check_at = 1 WHERE space = $1 AND sha256 = $2";
    sql!(text, space, sha256).execute(&mut *locked.db).await?;
    Ok(())
}

pub async fn remove_uses(locked: &mut Locked, owner: i64) -> Result<()> {
    sql!(set_check_of_owned!(" AND check_at = 1"), owner, 2_i64).execute(&mut *locked.db).await?;
    sql!("DELETE FROM file_uses WHERE owner = $1", owner).execute(&mut *locked.db).await?;
    Ok(())
}

pub async fn spaces_to_check(db: &mut Db, now: i64) -> Result<Vec<(String,)>> {
    Ok(select!("SELECT DISTINCT space FROM files WHERE check_at BETWEEN 2 AND $1", now).fetch_all(db).await?)
}

/// Hides the files that are due for a check and have no use.
pub async fn check(locked: &mut Locked, space: &str, now: i64) -> Result<()> {
    let text = "UPDATE files SET check_at = 0, sha256 = NULL WHERE space = $1 AND check_at BETWEEN 2 AND $2
        AND NOT EXISTS (SELECT 1 FROM file_uses WHERE file_uses.space = $1 AND file_uses.sha256 = files.sha256)";
    sql!(text, space, now).execute(&mut *locked.db).await?;
    let text = "UPDATE files SET check_at = 1 WHERE space = $1 AND check_at BETWEEN 2 AND $2";
    sql!(text, space, now).execute(&mut *locked.db).await?;
    Ok(())
}

/// Some of those that are to go, in the order of their ids, each with its space.
pub async fn hidden(db: &mut Db) -> Result<Vec<(i64, String)>> {
    Ok(select!("SELECT id, space FROM files WHERE check_at = 0 ORDER BY id LIMIT 256").fetch_all(db).await?)
}

pub async fn forget(db: &mut Db, files: &[(i64, String)]) -> Result<()> {
    for query in with_values("DELETE FROM files WHERE id IN (VALUES {})", 1, files, |query, (id, _)| query.bind(id)) {
        query.execute(&mut *db).await?;
    }
    Ok(())
}
