//! Spaces, their lock, and the requests that they have seen.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use rowcall_proto::v1::Space;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{Db, Error, Result, Store, Transaction};

/// A transaction that holds a space's lock.
pub struct Locked {
    pub db: Transaction,
    /// Above that of all earlier changes in the space.
    pub serial: i64,
    _turn: Option<OwnedSemaphorePermit>,
}

/// By space: one caller holds its lock, and one waits for it in the store. The others wait here, and so leave the
/// connections to other spaces and to the dispatcher.
#[derive(Default)]
pub struct Turns(Mutex<HashMap<String, Arc<Semaphore>>>);

impl Turns {
    fn of(&self, space: &str) -> Arc<Semaphore> {
        let mut spaces = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        spaces.entry(space.to_owned()).or_insert_with(|| Semaphore::new(2).into()).clone()
    }
}

pub async fn lock(store: &Store, space: &str) -> Result<Locked> {
    let _turn = store.turns.of(space).acquire_owned().await.ok();
    let mut db = store.write().await?;
    let text = "UPDATE spaces SET last_serial = last_serial + 1 WHERE name = $1 RETURNING last_serial";
    // All rows are fetched, since SQLite cannot commit while a statement is unfinished.
    let serials: Vec<(i64,)> = select!(text, space).fetch_all(&mut *db).await?;
    Ok(Locked { db, serial: serials.first().ok_or(Error::Missing("the space"))?.0, _turn })
}

impl Locked {
    pub async fn commit(self) -> Result<()> {
        Ok(self.db.commit().await?)
    }
}

/// False if the name is taken.
pub async fn insert(db: &mut Db, name: &str) -> Result<bool> {
    let text = "INSERT INTO spaces (name, granted) VALUES ($1, 0) ON CONFLICT DO NOTHING";
    Ok(sql!(text, name).execute(db).await?.rows_affected() == 1)
}

macro_rules! spaces {
    ($rest:literal) => {
        concat!(
            "SELECT name, granted - charged, charged,
                (SELECT CAST(COALESCE(SUM(held), 0) AS BIGINT) FROM runs WHERE space = spaces.name AND active = 1)
            FROM spaces ",
            $rest
        )
    };
}

fn space((name, balance, charged, held): (String, Option<i64>, i64, i64)) -> Space {
    Space { name, balance_microcredits: balance, charged_microcredits: charged, held_microcredits: held }
}

pub async fn get(db: &mut Db, name: &str) -> Result<Option<Space>> {
    Ok(select!(spaces!("WHERE name = $1"), name).fetch_optional(db).await?.map(space))
}

pub async fn list(db: &mut Db) -> Result<Vec<Space>> {
    Ok(select!(spaces!("ORDER BY name")).fetch_all(db).await?.into_iter().map(space).collect())
}

/// A request that came with an idempotency key, and what came of it.
pub struct Seen {
    pub request_hash: Vec<u8>,
    pub run: i64,
    pub disposition: i64,
}

pub async fn seen(db: &mut Db, space: &str, key_hash: &[u8]) -> Result<Option<Seen>> {
    let text = "SELECT request_hash, run, disposition FROM requests WHERE space = $1 AND key_hash = $2";
    let record = select!(text, space, key_hash).fetch_optional(db).await?;
    Ok(record.map(|(request_hash, run, disposition)| Seen { request_hash, run, disposition }))
}

pub async fn remember(db: &mut Db, space: &str, key_hash: &[u8], seen: Seen) -> Result<()> {
    let text = "INSERT INTO requests VALUES ($1, $2, $3, $4, $5)";
    sql!(text, space, key_hash, seen.request_hash, seen.run, seen.disposition).execute(db).await?;
    Ok(())
}
