//! Copying bought answers into a run that nobody dispatches, a batch at a time under its space's lock.

use std::collections::BTreeMap;

use prost::Message;
use rowcall_core::{job, output};
use rowcall_proto::{internal::Plan, v1::Step};

use super::Bought;
use crate::{
    page::{self, Masks},
    store::{
        Result, Store,
        batch::{self, Batch},
        journal, runs, spaces,
    },
};

const WRITE_BYTES: usize = 1 << 20;

/// Gives each row the answers that it lacks and `sources` have, and its result if it then has them all.
/// It stops where the run has been set going or deleted meanwhile.
pub async fn take_over(store: &Store, run: &runs::Stored, sources: &[runs::Stored]) -> Result<()> {
    let plan = runs::plan(&mut *store.read().await?, run.id).await?;
    let mut bought = Bought::find(store, &plan, run.row_source(&plan), run.rows, sources).await?;
    loop {
        let (mut rows, mut bytes) = (BTreeMap::new(), 0);
        while bytes < WRITE_BYTES
            && let Some((row, answers)) = bought.next()?
        {
            bytes += answers.iter().map(Message::encoded_len).sum::<usize>();
            rows.insert(row, answers);
        }
        if rows.is_empty() || !write(store, &plan, run, rows).await? {
            return Ok(());
        }
    }
}

async fn write(store: &Store, plan: &Plan, run: &runs::Stored, rows: BTreeMap<i64, Vec<Step>>) -> Result<bool> {
    let mut locked = spaces::lock(store, &run.space).await?;
    let Some(mut progress) = runs::idle_progress(&mut locked, run.id).await? else { return Ok(false) };
    let page_of = |row: Option<&i64>| row.map_or(0, |&row| page::of(row));
    let before =
        journal::masks(&mut locked.db, run.id, page_of(rows.keys().next())..=page_of(rows.keys().next_back())).await?;

    let (mut added, mut steps, mut results) = (BTreeMap::<i64, Masks>::new(), Vec::new(), Vec::new());
    let mut own = (None, Vec::new());
    for (row, mut answers) in rows {
        let (page, bit) = (page::of(row), page::bit(row));
        let before = before.get(&page).copied().unwrap_or_default();
        if before.ended & !before.failed & bit != 0 {
            continue;
        }
        if before.stepped & bit != 0 && own.0 != Some(page) {
            own = (Some(page), journal::steps(&mut locked.db, run.id, page..=page).await?);
        }
        let mut all: Vec<Step> = own.1.iter().filter(|step| step.row == row && step.is_answer()).cloned().collect();
        answers.drain(..all.len().min(answers.len()));
        if answers.is_empty() {
            continue;
        }
        all.extend_from_slice(&answers);
        let added = added.entry(page).or_default();
        added.stepped |= bit;
        // A failed row keeps its result until it is retried, and then needs no call.
        // A workflow's row gets its result when the dispatcher replays its steps.
        if plan.flow.is_none() && job::answers_left(plan, &all) == 0 && before.ended & bit == 0 {
            let result = output::result(row, all, None);
            added.ended |= bit;
            progress.reused += 1;
            progress.count(&result);
            results.push(result);
        }
        steps.extend(answers);
    }
    let mut batch = Batch::default();
    batch.journal(run.id, &mut progress, steps.into_iter(), results.into_iter());
    batch::write(&mut locked.db, &batch).await?;
    batch::mark(&mut locked.db, run.id, added).await?;
    runs::set_idle_progress(&mut locked, run, &progress).await?;
    locked.commit().await?;
    Ok(true)
}
