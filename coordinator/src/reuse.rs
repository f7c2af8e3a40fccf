//! Finding the answers that a space has already bought for a new run's rows, in memory that does not grow with them.
//!
//! An answer is known by its request, its row's place among the rows with that request, and its index. So twin rows
//! keep their own answers. Nothing is indexed while runs go, which would slow every run for the sake of a few:
//! the earlier runs' rows and the new ones are sorted together when they are needed. All of this blocks its thread.

mod digest;
mod take_over;

use std::collections::BTreeMap;

use prost::Message;
use rowcall_core::{
    estimate::Measure,
    job::{self, Size},
    limits, reuse,
};
use rowcall_proto::{
    internal::{Plan, Steps},
    v1::{Row, Step},
};

use self::digest::{BLOCK_ROWS, Sieve};
pub use self::{digest::Digest, take_over::take_over};
use crate::{
    page,
    sort::{Sorted, Sorter},
    store::{self, Db, Result, Store, datasets, digests, journal, runs},
};

/// The source of the new run's own rows, which sort behind those of all earlier runs.
const NEW: u8 = u8::MAX;

/// The earlier runs that may have answers for `plan`, newest first.
pub async fn sources(db: &mut Db, space: &str, plan: &Plan) -> Result<Vec<runs::Stored>> {
    let mut runs = runs::with_recipe(db, space, &reuse::recipe(plan), limits::REUSED_RUNS).await?;
    runs.retain(|run| run.progress.steps > 0);
    Ok(runs)
}

/// The answers that were found, in the order of the new run's rows.
pub struct Bought {
    answers: Sorted,
    /// Of the latest run that made any of the requests. A few others of its calls may slip in.
    pub measure: Measure,
}

impl Bought {
    /// `dataset` has the run's `rows`, unless it runs once.
    pub async fn find(
        store: &Store,
        plan: &Plan,
        dataset: Option<i64>,
        rows: i64,
        sources: &[runs::Stored],
    ) -> Result<Self> {
        let (mut sorter, mut sieve) = (Sorter::new(), Sieve::new(rows));
        let (theirs, mut read) = (Sieve::of_sources(&mut *store.read().await?, sources).await?, 0);
        while read < rows && !sources.is_empty() {
            let chunk = datasets::rows_after(&mut *store.read().await?, dataset, read, rows).await?;
            for (request, row, _) in requests(plan, chunk, &mut read) {
                if theirs.as_ref().is_none_or(|theirs| theirs.may_have(request as u32)) {
                    sieve.add(request as u32);
                    sorter.push(&key(request, source_first(NEW, row)), &[])?;
                }
            }
        }
        let mut measure = Measure::default();
        for (source, run) in (0..NEW).zip(sources) {
            let measure = (measure.calls == 0).then_some(&mut measure);
            push_answers(store, plan, (source, run), &sieve, &mut sorter, measure).await?;
        }
        Ok(Self { answers: pair(by_place(sorter.finish()?)?, plan.flow.is_some())?, measure })
    }

    /// The next row that has any, with its answers.
    pub fn next(&mut self) -> Result<Option<(i64, Vec<Step>)>> {
        let Some((key, answers)) = self.answers.next()? else { return Ok(None) };
        let row = i64::from_be_bytes(key.try_into().unwrap_or_default());
        let steps = Steps::decode(answers)?.steps;
        Ok(Some((row, steps.into_iter().map(|step| Step { row, ..step }).collect())))
    }
}

/// The request, the number and the cells of each row that is not skipped. `read` counts the rows.
fn requests(plan: &Plan, rows: Vec<Row>, read: &mut i64) -> impl Iterator<Item = (u128, i64, Vec<String>)> {
    let numbers = *read + 1..;
    *read += rows.len() as i64;
    numbers
        .zip(rows)
        .filter_map(|(number, row)| job::cells(plan, row).map(|cells| (reuse::request(&cells), number, cells)))
}

fn key(request: u128, rest: u64) -> [u8; 24] {
    let mut key = [0; 24];
    key[..16].copy_from_slice(&request.to_be_bytes());
    key[16..].copy_from_slice(&rest.to_be_bytes());
    key
}

fn parts(key: &[u8]) -> (u128, u64) {
    let (request, rest) = key.split_at(16);
    (
        u128::from_be_bytes(request.try_into().unwrap_or_default()),
        u64::from_be_bytes(rest.try_into().unwrap_or_default()),
    )
}

fn source_first(source: u8, row: i64) -> u64 {
    u64::from(source) << 56 | row as u64
}

/// Adds an earlier run's rows. Those with no answer are there too, since they hold a place among their twins.
async fn push_answers(
    store: &Store,
    plan: &Plan,
    (source, run): (u8, &runs::Stored),
    sieve: &Sieve,
    sorter: &mut Sorter,
    mut measure: Option<&mut Measure>,
) -> Result<()> {
    let reading = async {
        let earlier = runs::plan(&mut *store.read().await?, run.id).await?;
        let last_page = journal::last_stepped_page(&mut *store.read().await?, run.id).await?;
        let (dataset, last_row) =
            (run.row_source(&earlier), last_page.map_or(0, |page| *page::rows(page).end()).min(run.rows));
        let (mut steps, mut steps_through) = (BTreeMap::new(), 0);
        for (block, mut read) in (0..).zip((0..last_row).step_by(BLOCK_ROWS as usize)) {
            let (end, stored) =
                (run.rows.min(read + BLOCK_ROWS), digests::get(&mut *store.read().await?, run.id, block).await?);
            let (stored, mut made) = (stored.map(|data| Digest::stored(read, data)), Digest::blank(read, end));
            while let Some(next) =
                stored.as_ref().map_or((read < end).then_some(read + 1), |it| it.next_wanted(read, sieve))
            {
                read = next - 1;
                let chunk = datasets::rows_after(&mut *store.read().await?, dataset, read, end).await?;
                for (request, row, cells) in requests(&earlier, chunk, &mut read) {
                    made.set(row, request);
                    if !sieve.may_have(request as u32) || row > last_row {
                        continue;
                    }
                    if row > steps_through {
                        (steps, steps_through) =
                            journal::steps_by_row(&mut *store.read().await?, run.id, page::of(row)).await?;
                    }
                    let steps = steps.remove(&row).unwrap_or_default();
                    if let Some(measure) = &mut measure {
                        measure.add(Size::of(&earlier, &cells), &steps);
                    }
                    let steps = reuse::answers(plan, &earlier, steps);
                    sorter.push(&key(request, source_first(source, row)), &Steps { steps }.encode_to_vec())?;
                }
            }
            if stored.is_none() {
                digests::insert(&mut *store.read().await?, run.id, block, &made.data).await?;
            }
        }
        Ok(())
    };
    match reading.await {
        // It was deleted meanwhile.
        Err(store::Error::Missing(_)) => Ok(()),
        outcome => outcome,
    }
}

/// From the order of request, source and row to that of request, place and source. A new row's value is its number.
fn by_place(mut entries: Sorted) -> Result<Sorted> {
    let (mut sorter, mut twins, mut place) = (Sorter::new(), None, 0);
    while let Some((found, answers)) = entries.next()? {
        let (request, rest) = parts(found);
        let (source, row) = (rest >> 56, (rest << 8 >> 8).to_be_bytes());
        place = if twins.replace((request, source)) == Some((request, source)) { place + 1 } else { 0 };
        let value = if source == u64::from(NEW) { &row } else { answers };
        if !value.is_empty() {
            sorter.push(&key(request, place << 8 | source), value)?;
        }
    }
    drop(entries);
    sorter.finish()
}

/// Gives each new row the answers at its request and place, each from the latest run that has it. A workflow's
/// steps build on each other, and so all come from one run.
fn pair(mut entries: Sorted, is_workflow: bool) -> Result<Sorted> {
    let (mut sorter, mut current, mut answers) = (Sorter::new(), None, Steps::default());
    while let Some((found, value)) = entries.next()? {
        let (request, rest) = parts(found);
        if current.replace((request, rest >> 8)) != Some((request, rest >> 8)) {
            answers.steps.clear();
        }
        if rest as u8 != NEW {
            if !is_workflow || answers.steps.is_empty() {
                answers.steps.extend(Steps::decode(value)?.steps.into_iter().skip(answers.steps.len()));
            }
        } else if !answers.steps.is_empty() {
            sorter.push(value, &answers.encode_to_vec())?;
        }
    }
    drop(entries);
    sorter.finish()
}
