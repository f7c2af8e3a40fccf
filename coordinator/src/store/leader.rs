//! The leader's lease.

use super::{Db, Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub struct Lease {
    pub term: i64,
    /// 0 if nobody holds it.
    pub holder: i64,
    beats: i64,
}

pub async fn get(db: &mut Db) -> Result<Lease> {
    let (term, holder, beats) = select!("SELECT term, holder, beats FROM leader").fetch_one(db).await?;
    Ok(Lease { term, holder, beats })
}

/// Gives the new term, unless the lease has moved on since it was `seen`.
pub async fn take(db: &mut Db, seen: Lease, holder: i64, term: i64) -> Result<Option<i64>> {
    let text = "UPDATE leader SET term = $1, holder = $2 WHERE term = $3 AND beats = $4";
    let taken = sql!(text, term, holder, seen.term, seen.beats).execute(db).await?;
    Ok((taken.rows_affected() == 1).then_some(term))
}

/// Renews the lease. As a transaction's first statement, it also keeps a deposed leader from writing.
pub async fn fence(db: &mut Db, term: i64) -> Result<()> {
    let renewed = sql!("UPDATE leader SET beats = beats + 1 WHERE term = $1", term).execute(db).await?;
    if renewed.rows_affected() == 1 { Ok(()) } else { Err(Error::Deposed) }
}

pub async fn resign(db: &mut Db, holder: i64) -> Result<()> {
    sql!("UPDATE leader SET holder = 0 WHERE holder = $1", holder).execute(db).await?;
    Ok(())
}
