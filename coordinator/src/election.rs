//! Which coordinator of a cluster dispatches. The leader's every transaction renews its lease, and a follower
//! takes a lease that it has seen stand still for `TAKE_OVER_AFTER`. No two machines' clocks are compared.

use std::time::{Duration, Instant};

use crate::{
    clock, ids,
    store::{Result, Store, leader},
};

const TAKE_OVER_AFTER: Duration = Duration::from_secs(3);
const LOOK_EVERY: Duration = Duration::from_millis(300);

pub struct Candidate(i64);

impl Candidate {
    pub fn new() -> Self {
        Self(ids::random())
    }

    /// Waits until this coordinator leads, and gives its term.
    pub async fn win(&self, store: &Store) -> Result<i64> {
        let mut watched = None;
        loop {
            let mut db = store.read().await?;
            let lease = leader::get(&mut db).await?;
            let since = watched.filter(|(seen, _)| *seen == lease).map_or_else(Instant::now, |(_, since)| since);
            watched = Some((lease, since));
            if lease.holder == 0 || lease.holder == self.0 || since.elapsed() > TAKE_OVER_AFTER {
                // The time keeps terms rising, and so workers listening, after the store is restored from a backup.
                let term = clock::now().max(lease.term + 1);
                if let Some(term) = leader::take(&mut db, lease, self.0, term).await? {
                    return Ok(term);
                }
            }
            drop(db);
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }

    /// Lets another take over at once.
    pub async fn resign(&self, store: &Store) -> Result<()> {
        leader::resign(&mut *store.read().await?, self.0).await
    }
}
