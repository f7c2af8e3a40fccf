//! Workflows: their drafts, their versions, and what their nodes last gave. They change under their space's lock.

use prost::Message;
use rowcall_proto::{
    internal::WorkflowFile,
    v1::{self, Visibility},
};

use super::{Db, Error, Result, datasets, spaces::Locked};
use crate::{clock, ids};

pub struct Stored {
    pub id: i64,
    pub space: String,
    pub name: String,
    /// 0 until it is stored.
    pub revision: i64,
    pub run: Option<i64>,
    /// Newest first, each with the key that published it.
    pub versions: Vec<(v1::Version, String)>,
}

type Record = (i64, String, String, i64, Option<i64>);

impl Stored {
    pub fn new(space: &str, name: &str, run: Option<i64>) -> Self {
        Self {
            id: ids::random(),
            space: space.to_owned(),
            name: name.to_owned(),
            revision: 0,
            run,
            versions: Vec::new(),
        }
    }
}

async fn with_versions(db: &mut Db, (id, space, name, revision, run): Record) -> Result<Stored> {
    let text = "SELECT version, visibility, author, created_at FROM versions WHERE workflow = $1 ORDER BY version DESC";
    let records: Vec<(i64, i64, String, i64)> = select!(text, id).fetch_all(db).await?;
    let version = |(version, visibility, author, time)| {
        (v1::Version { version, visibility: visibility as i32, create_time: clock::timestamp(time) }, author)
    };
    Ok(Stored { id, space, name, revision, run, versions: records.into_iter().map(version).collect() })
}

pub async fn find(db: &mut Db, space: &str, name: &str) -> Result<Option<Stored>> {
    let text = "SELECT id, space, name, revision, run FROM workflows WHERE space = $1 AND name = $2";
    match select!(text, space, name).fetch_optional(&mut *db).await? {
        Some(record) => Ok(Some(with_versions(db, record).await?)),
        None => Ok(None),
    }
}

/// A space's own, and then those of others that have a version for everyone.
pub async fn list(db: &mut Db, space: &str) -> Result<Vec<Stored>> {
    let text = "SELECT id, space, name, revision, run FROM workflows WHERE run IS NULL
        AND (space = $1 OR id IN (SELECT workflow FROM versions WHERE visibility = $2))
        ORDER BY space <> $1, space, name LIMIT 1000";
    let mut all = Vec::new();
    for record in select!(text, space, Visibility::Everyone as i64).fetch_all(&mut *db).await? {
        all.push(with_versions(db, record).await?);
    }
    Ok(all)
}

/// Version 0 is the draft.
pub async fn file(db: &mut Db, id: i64, version: i64) -> Result<WorkflowFile> {
    let text = "SELECT draft FROM workflows WHERE id = $1 AND $2 = 0
        UNION ALL SELECT file FROM versions WHERE workflow = $1 AND version = $2";
    let record: Option<(Vec<u8>,)> = select!(text, id, version).fetch_optional(db).await?;
    Ok(WorkflowFile::decode(&*record.ok_or(Error::Missing("the workflow, which was deleted"))?.0)?)
}

async fn use_datasets(locked: &mut Locked, owner: i64, file: &WorkflowFile) -> Result<()> {
    for reference in &file.files {
        datasets::add_use(&mut locked.db, owner, ids::Kind::Dataset.parse(&reference.dataset_id)).await?;
    }
    Ok(())
}

pub async fn save_draft(locked: &mut Locked, stored: &mut Stored, file: &WorkflowFile) -> Result<()> {
    stored.revision += 1;
    let text = "INSERT INTO workflows VALUES ($1, $2, $3, $4, $5, $6)
        ON CONFLICT (id) DO UPDATE SET revision = excluded.revision, draft = excluded.draft";
    let Stored { id, space, name, revision, run, .. } = &*stored;
    sql!(text, id, space, name, revision, file.encode_to_vec(), run).execute(&mut *locked.db).await?;
    sql!("DELETE FROM dataset_uses WHERE owner = $1", id).execute(&mut *locked.db).await?;
    use_datasets(locked, *id, file).await
}

pub async fn add_version(
    locked: &mut Locked,
    stored: &mut Stored,
    file: &WorkflowFile,
    visibility: Visibility,
    author: &str,
) -> Result<()> {
    let (version, now) = (stored.versions.first().map_or(0, |(latest, _)| latest.version) + 1, clock::now());
    let text = "INSERT INTO versions VALUES ($1, $2, $3, $4, $5, $6)";
    sql!(text, stored.id, version, visibility as i64, author, now, file.encode_to_vec())
        .execute(&mut *locked.db)
        .await?;
    let version = v1::Version { version, visibility: visibility.into(), create_time: clock::timestamp(now) };
    stored.versions.insert(0, (version, author.to_owned()));
    use_datasets(locked, -stored.id, file).await
}

pub async fn delete(db: &mut Db, id: i64) -> Result<()> {
    for text in [
        "DELETE FROM node_results WHERE workflow = $1",
        "DELETE FROM versions WHERE workflow = $1",
        "DELETE FROM dataset_uses WHERE owner = $1 OR owner = 0 - $1",
        "DELETE FROM workflows WHERE id = $1",
    ] {
        sql!(text, id).execute(&mut *db).await?;
    }
    Ok(())
}

pub async fn delete_canvases(db: &mut Db, run: i64) -> Result<()> {
    let canvases: Vec<(i64,)> = select!("SELECT id FROM workflows WHERE run = $1", run).fetch_all(&mut *db).await?;
    for (id,) in canvases {
        delete(db, id).await?;
    }
    Ok(())
}

/// The hash of the input that it was run with, and its outputs.
pub async fn node_result(db: &mut Db, id: i64, lineage: &[u8]) -> Result<Option<(Vec<u8>, Vec<u8>)>> {
    let text = "SELECT input, outputs FROM node_results WHERE workflow = $1 AND lineage = $2";
    Ok(select!(text, id, lineage).fetch_optional(db).await?)
}

pub async fn set_node_result(db: &mut Db, id: i64, lineage: &[u8], input: &[u8], outputs: &str) -> Result<()> {
    let text = "INSERT INTO node_results VALUES ($1, $2, $3, $4)
        ON CONFLICT (workflow, lineage) DO UPDATE SET input = excluded.input, outputs = excluded.outputs";
    sql!(text, id, lineage, input, outputs.as_bytes()).execute(db).await?;
    Ok(())
}
