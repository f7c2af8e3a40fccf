//! Reading a run's pages, steps and results, a bounded amount at a time.

use std::{collections::BTreeMap, ops::RangeInclusive};

use prost::Message;
use rowcall_proto::{
    internal::{Job, Jobs, Results, Steps},
    v1::{RowResult, Sample, Step},
};

use super::{Db, Result};
use crate::{
    clock,
    page::{self, Masks},
};

/// A read takes about this much, and at least one page.
const READ_BYTES: i64 = 1 << 20;

pub async fn masks(db: &mut Db, run: i64, pages: RangeInclusive<i64>) -> Result<BTreeMap<i64, Masks>> {
    let text = "SELECT page, ended, failed, stepped FROM pages WHERE run = $1 AND page BETWEEN $2 AND $3";
    let records: Vec<(i64, i64, i64, i64)> = select!(text, run, pages.start(), pages.end()).fetch_all(db).await?;
    Ok(records.into_iter().map(|(page, ended, failed, stepped)| (page, Masks { ended, failed, stepped })).collect())
}

/// In the order of their rows.
pub async fn open_jobs(db: &mut Db, run: i64) -> Result<Vec<Job>> {
    let text = "SELECT jobs FROM pages WHERE run = $1 AND length(jobs) > 0 ORDER BY page";
    decode_all(select!(text, run).fetch_all(db).await?, |jobs: Jobs| jobs.jobs)
}

/// Each row's steps come in the order in which they were made.
pub async fn steps(db: &mut Db, run: i64, pages: RangeInclusive<i64>) -> Result<Vec<Step>> {
    let text = "SELECT data FROM steps WHERE run = $1 AND page BETWEEN $2 AND $3 ORDER BY page, serial";
    decode_all(select!(text, run, pages.start(), pages.end()).fetch_all(db).await?, |steps: Steps| steps.steps)
}

pub fn by_row(steps: impl IntoIterator<Item = Step>) -> BTreeMap<i64, Vec<Step>> {
    let mut rows: BTreeMap<i64, Vec<Step>> = BTreeMap::new();
    for step in steps {
        rows.entry(step.row).or_default().push(step);
    }
    rows
}

/// The steps of each row from `first_page` on, and the last row that the read speaks for.
pub async fn steps_by_row(db: &mut Db, run: i64, first_page: i64) -> Result<(BTreeMap<i64, Vec<Step>>, i64)> {
    let last_page = steps_reach(db, run, first_page).await?.unwrap_or(first_page);
    Ok((by_row(steps(db, run, first_page..=last_page).await?), *page::rows(last_page).end()))
}

pub async fn last_stepped_page(db: &mut Db, run: i64) -> Result<Option<i64>> {
    let (page,) = select!("SELECT MAX(page) FROM steps WHERE run = $1", run).fetch_one(db).await?;
    Ok(page)
}

/// The last page of one read of steps that starts at `first_page`; `None` if there are no more.
pub async fn steps_reach(db: &mut Db, run: i64, first_page: i64) -> Result<Option<i64>> {
    let text =
        "SELECT page, CAST(length(data) AS BIGINT) FROM steps WHERE run = $1 AND page >= $2 ORDER BY page LIMIT 512";
    Ok(reach(select!(text, run, first_page).fetch_all(db).await?))
}

/// The current result of each row of the first of these pages, and the last row that the read speaks for.
pub async fn results_by_row(
    db: &mut Db,
    run: i64,
    pages: RangeInclusive<i64>,
) -> Result<(BTreeMap<i64, RowResult>, i64)> {
    let text = "SELECT page, CAST(length(data) AS BIGINT) FROM results WHERE run = $1 AND page BETWEEN $2 AND $3
        ORDER BY page LIMIT 512";
    let first_page = *pages.start();
    let Some(last_page) = reach(select!(text, run, first_page, pages.end()).fetch_all(&mut *db).await?) else {
        return Ok((BTreeMap::new(), *page::rows(*pages.end()).end()));
    };
    let masks = masks(db, run, first_page..=last_page).await?;
    let text = "SELECT data FROM results WHERE run = $1 AND page BETWEEN $2 AND $3 ORDER BY page, serial";
    let records = select!(text, run, first_page, last_page).fetch_all(db).await?;
    // A failed row that is being retried has a result here, but has not ended.
    let has_ended = |row| masks.get(&page::of(row)).is_some_and(|masks| masks.ended & page::bit(row) != 0);
    let mut current = BTreeMap::new();
    for result in decode_all(records, |results: Results| results.results)? {
        if has_ended(result.row) {
            current.insert(result.row, result);
        }
    }
    Ok((current, *page::rows(last_page).end()))
}

/// The next results, in the order in which they were recorded.
pub async fn results_after(db: &mut Db, run: i64, cursor: i64) -> Result<Vec<RowResult>> {
    let text = "SELECT serial, CAST(length(data) AS BIGINT) FROM results WHERE run = $1 AND serial > $2 ORDER BY serial LIMIT 512";
    let Some(last) = reach(select!(text, run, cursor).fetch_all(&mut *db).await?) else { return Ok(Vec::new()) };
    let text = "SELECT data FROM results WHERE run = $1 AND serial > $2 AND serial <= $3 ORDER BY serial";
    let mut results =
        decode_all(select!(text, run, cursor, last).fetch_all(db).await?, |results: Results| results.results)?;
    results.retain(|result| result.cursor > cursor);
    Ok(results)
}

/// The numbers of up to `count` failed rows, after the first `skipped` of them.
pub async fn failed_rows(db: &mut Db, run: i64, mut skipped: i64, count: usize) -> Result<Vec<i64>> {
    let text = "SELECT page, failed FROM pages WHERE run = $1 AND page > $2 AND failed <> 0 ORDER BY page LIMIT 4096";
    let (mut rows, mut after) = (Vec::new(), -1);
    loop {
        let pages: Vec<(i64, i64)> = select!(text, run, after).fetch_all(&mut *db).await?;
        let Some(&(last, _)) = pages.last() else { return Ok(rows) };
        for (page, failed) in pages {
            if skipped < failed.count_ones().into() {
                let of_page = page::rows(page).filter(|&row| failed & page::bit(row) != 0);
                rows.extend(of_page.skip(skipped as usize).take(count - rows.len()));
            }
            if rows.len() == count {
                return Ok(rows);
            }
            skipped = (skipped - i64::from(failed.count_ones())).max(0);
        }
        after = last;
    }
}

/// The latest ones, oldest first.
pub async fn samples(db: &mut Db, run: i64) -> Result<Vec<Sample>> {
    let text = "SELECT taken_at, ended, failed, charged FROM samples WHERE run = $1 ORDER BY taken_at DESC LIMIT 5000";
    let records: Vec<(i64, i64, i64, i64)> = select!(text, run).fetch_all(db).await?;
    let sample = |(time, ended, failed, charged_microcredits)| Sample {
        time: clock::timestamp(time),
        ended,
        failed,
        charged_microcredits,
    };
    Ok(records.into_iter().rev().map(sample).collect())
}

/// The key at which records of these sizes add up to one read.
fn reach(keys_and_sizes: Vec<(i64, i64)>) -> Option<i64> {
    let mut bytes = 0;
    let fits = |&(_, size): &(i64, i64)| {
        bytes += size;
        bytes - size < READ_BYTES
    };
    keys_and_sizes.into_iter().take_while(fits).last().map(|(key, _)| key)
}

fn decode_all<M: Message + Default, T>(records: Vec<(Vec<u8>,)>, entries: fn(M) -> Vec<T>) -> Result<Vec<T>> {
    let mut all = Vec::new();
    for (data,) in records {
        all.extend(entries(M::decode(&*data)?));
    }
    Ok(all)
}
