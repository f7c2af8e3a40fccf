//! Ruling out earlier rows without reading them. A digest has four bytes of each row's request, for a block of a run.
//! A small run gets its own when it is submitted, and a large one when a later run first reads it.

use std::collections::HashSet;

use rowcall_core::{limits, reuse};
use rowcall_proto::internal::Plan;

use super::requests;
use crate::store::{Db, Result, datasets, digests, runs};

pub const BLOCK_ROWS: i64 = 16_384;
const SMALL_ROWS: i64 = 1_024;
const SIEVE_BITS_PER_ROW: usize = 1 << 15;
const FEWEST_SIEVE_BITS: usize = 1 << 22;
const MOST_SIEVE_BITS: usize = 1 << 27;

pub struct Digest {
    after_row: i64,
    pub data: Vec<u8>,
}

impl Digest {
    /// A skipped row keeps its zeros.
    pub fn blank(after_row: i64, last_row: i64) -> Self {
        Self { after_row, data: vec![0; (last_row - after_row) as usize * 4] }
    }

    pub fn stored(after_row: i64, data: Vec<u8>) -> Self {
        Self { after_row, data }
    }

    pub fn set(&mut self, row: i64, request: u128) {
        self.data.as_chunks_mut().0[(row - self.after_row - 1) as usize] = (request as u32).to_le_bytes();
    }

    fn marks(&self) -> impl Iterator<Item = u32> {
        self.data.as_chunks().0.iter().copied().map(u32::from_le_bytes)
    }

    /// The first row after `read` that the new run may want.
    pub fn next_wanted(&self, read: i64, sieve: &Sieve) -> Option<i64> {
        let rest = &self.data.as_chunks().0[(read - self.after_row) as usize..];
        rest.iter().position(|&mark| sieve.may_have(u32::from_le_bytes(mark))).map(|place| read + place as i64 + 1)
    }

    /// `None` unless all of the run's rows are in one chunk.
    pub async fn of_small_run(db: &mut Db, plan: &Plan, dataset: Option<i64>, rows: i64) -> Result<Option<Self>> {
        if !(1..=SMALL_ROWS).contains(&rows) {
            return Ok(None);
        }
        let (chunk, mut digest, mut read) =
            (datasets::rows_after(db, dataset, 0, rows).await?, Self::blank(0, rows), 0);
        requests(plan, chunk, &mut read).for_each(|(request, row, _)| digest.set(row, request));
        Ok((read == rows).then_some(digest))
    }

    /// The earlier runs that may have answers for this small one, newest first. One query rules out the other small
    /// ones.
    pub async fn sources(&self, db: &mut Db, space: &str, plan: &Plan) -> Result<Vec<runs::Stored>> {
        let (own, mut sources) = (self.marks().collect::<HashSet<_>>(), Vec::new());
        for (id, data) in digests::latest(db, space, &reuse::recipe(plan), limits::REUSED_RUNS, SMALL_ROWS).await? {
            if data.is_none_or(|data| Self::stored(0, data).marks().any(|mark| own.contains(&mark))) {
                sources.extend(runs::get(db, space, id).await?.filter(|run| run.progress.steps > 0));
            }
        }
        Ok(sources)
    }
}

/// Tells most of the requests that one side does not make, so that the other's need not be read or sorted.
pub struct Sieve(Vec<u64>);

impl Sieve {
    pub fn new(rows: i64) -> Self {
        Self(vec![0; (rows as usize).saturating_mul(SIEVE_BITS_PER_ROW).clamp(FEWEST_SIEVE_BITS, MOST_SIEVE_BITS) / 64])
    }

    /// Of all the requests that `sources` make, if each has one digest. That is the usual case after a sample.
    pub async fn of_sources(db: &mut Db, sources: &[runs::Stored]) -> Result<Option<Self>> {
        if sources.iter().any(|run| run.rows > BLOCK_ROWS) {
            return Ok(None);
        }
        let mut sieve = Self::new(sources.iter().map(|run| run.rows).sum());
        for run in sources {
            let Some(data) = digests::get(db, run.id, 0).await? else { return Ok(None) };
            Digest::stored(0, data).marks().for_each(|mark| sieve.add(mark));
        }
        Ok(Some(sieve))
    }

    fn place(&self, mark: u32) -> (usize, u64) {
        (mark as usize / 64 % self.0.len(), 1 << (mark % 64))
    }

    pub fn add(&mut self, mark: u32) {
        let (word, bit) = self.place(mark);
        self.0[word] |= bit;
    }

    pub fn may_have(&self, mark: u32) -> bool {
        let (word, bit) = self.place(mark);
        self.0[word] & bit != 0
    }
}
