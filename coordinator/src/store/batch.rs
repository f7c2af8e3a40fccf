//! What the dispatcher writes. One transaction takes `charge` and then `write`, so that steps, results, holds and
//! charges are stored together or not at all.

use std::collections::{BTreeMap, HashMap};

use prost::Message;
use rowcall_proto::{
    internal::{Progress, Results, Steps},
    v1::{RowResult, Step},
};
use rowcall_telemetry::Tally;
use sqlx::Row;

use super::{Db, Result, runs::Standing, with_values};
use crate::{
    clock,
    page::{self, Masks},
};

/// A space, as it stands under its lock.
#[derive(Clone, Copy, Debug, Default)]
pub struct Account {
    pub revision: i64,
    /// `None` is unlimited.
    pub balance: Option<i64>,
    /// By runs that another process dispatches.
    pub held_elsewhere: i64,
}

#[derive(Default)]
pub struct Batch {
    pub runs: Vec<RunChange>,
    pub stops: Vec<(i64, Standing)>,
    pub pages: Vec<PageChange>,
    pub steps: Vec<Entries>,
    pub results: Vec<Entries>,
    pub samples: Vec<Sample>,
    /// Not stored, but counted once the batch is.
    pub tally: Tally,
    charges: BTreeMap<(i64, &'static str, String), Charge>,
}

impl Batch {
    /// Runs with one root share its lines of the ledger, and a statement may change each line only once.
    pub fn charge(&mut self, new: Charge) {
        match new.kind {
            "model" => self.tally.model_microcredits += new.amount,
            "tool" => self.tally.tool_microcredits += new.amount,
            _ => self.tally.unconfirmed_calls += new.calls,
        }
        let key = (new.run, new.kind, new.name.clone());
        let line = self.charges.entry(key).or_insert(Charge { calls: 0, amount: 0, ..new });
        line.calls += new.calls;
        line.amount += new.amount;
    }

    /// Adds to a run's journal, numbering the entries on from `progress`.
    pub fn journal(
        &mut self,
        run: i64,
        progress: &mut Progress,
        steps: impl Iterator<Item = Step>,
        results: impl Iterator<Item = RowResult>,
    ) {
        for (page, steps) in by_page(steps, |step| step.row) {
            progress.steps += steps.len() as i64;
            self.steps.push(Entries { run, page, serial: progress.steps, data: Steps { steps }.encode_to_vec() });
        }
        for (page, mut results) in by_page(results, |result| result.row) {
            for result in &mut results {
                progress.results += 1;
                result.cursor = progress.results;
            }
            self.results.push(Entries {
                run,
                page,
                serial: progress.results,
                data: Results { results }.encode_to_vec(),
            });
        }
    }
}

fn by_page<T>(entries: impl Iterator<Item = T>, row: fn(&T) -> i64) -> BTreeMap<i64, Vec<T>> {
    let mut pages: BTreeMap<i64, Vec<T>> = BTreeMap::new();
    for entry in entries {
        pages.entry(page::of(row(&entry))).or_default().push(entry);
    }
    pages
}

pub struct RunChange {
    pub id: i64,
    pub progress: Vec<u8>,
    pub held: i64,
    pub leased: i64,
    pub at_rest: bool,
}

pub struct Sample {
    pub run: i64,
    pub time: i64,
    pub ended: i64,
    pub failed: i64,
    pub charged: i64,
}

pub struct PageChange {
    pub run: i64,
    pub page: i64,
    pub masks: Masks,
    pub jobs: Vec<u8>,
}

/// One record of the journal.
pub struct Entries {
    pub run: i64,
    pub page: i64,
    pub serial: i64,
    pub data: Vec<u8>,
}

pub struct Charge {
    pub space: String,
    pub run: i64,
    pub day: i64,
    pub kind: &'static str,
    /// Of the model or the tool.
    pub name: String,
    pub calls: i64,
    pub amount: i64,
}

/// Takes each space's lock and charges it its amount.
pub async fn charge(db: &mut Db, owner: &str, amounts: &[(String, i64)]) -> Result<HashMap<String, Account>> {
    let text = "WITH new (space, amount) AS (VALUES {}) UPDATE spaces SET charged = charged + amount
        FROM new WHERE name = space RETURNING name, revision, granted - charged";
    let mut accounts = HashMap::new();
    for query in with_values(text, 2, amounts, |query, (space, amount)| query.bind(space).bind(amount)) {
        for record in query.fetch_all(&mut *db).await? {
            let account = Account { revision: record.try_get(1)?, balance: record.try_get(2)?, held_elsewhere: 0 };
            accounts.insert(record.try_get(0)?, account);
        }
    }
    if accounts.values().any(|account| account.balance.is_some()) {
        let text = "SELECT space, held FROM runs WHERE active = 1 AND owner <> $1";
        let holds: Vec<(String, i64)> = select!(text, owner).fetch_all(db).await?;
        for (space, held) in holds {
            accounts.entry(space).and_modify(|account| account.held_elsewhere += held);
        }
    }
    Ok(accounts)
}

pub async fn write(db: &mut Db, batch: &Batch) -> Result<()> {
    let lines: Vec<_> = batch.charges.values().collect();
    let runs = with_values(
        "WITH new (run, progress, held, leased, active) AS (VALUES {}) UPDATE runs
        SET progress = new.progress, held = new.held, leased = new.leased, active = new.active FROM new WHERE id = run",
        5,
        &batch.runs,
        |query, run| {
            query.bind(run.id).bind(&run.progress).bind(run.held).bind(run.leased).bind(i64::from(!run.at_rest))
        },
    );
    let stops = with_values(
        "WITH new (run, state, cause, reason, changed_at) AS (VALUES {}) UPDATE runs
        SET state = new.state, pause_cause = cause, reason = new.reason, changed_at = new.changed_at FROM new WHERE id = run",
        5,
        &batch.stops,
        |query, (run, to)| query.bind(run).bind(to.state as i64).bind(to.cause as i64).bind(&to.reason).bind(clock::now()),
    );
    let pages = with_values(
        "INSERT INTO pages VALUES {} ON CONFLICT (run, page) DO UPDATE
        SET ended = excluded.ended, failed = excluded.failed, stepped = excluded.stepped, jobs = excluded.jobs",
        6,
        &batch.pages,
        |query, PageChange { run, page, masks, jobs }| {
            query.bind(run).bind(page).bind(masks.ended).bind(masks.failed).bind(masks.stepped).bind(jobs)
        },
    );
    let journal = |text, entries| {
        with_values(text, 4, entries, |query, Entries { run, page, serial, data }| {
            query.bind(run).bind(page).bind(serial).bind(data)
        })
    };
    let steps = journal("INSERT INTO steps VALUES {}", &batch.steps);
    let results = journal("INSERT INTO results VALUES {}", &batch.results);
    let charges = with_values(
        "INSERT INTO charges VALUES {} ON CONFLICT (space, run, day, kind, name) DO UPDATE
        SET calls = charges.calls + excluded.calls, amount = charges.amount + excluded.amount",
        7,
        &lines,
        |query, Charge { space, run, day, kind, name, calls, amount }| {
            query.bind(space).bind(run).bind(day).bind(*kind).bind(name).bind(calls).bind(amount)
        },
    );
    let samples = with_values(
        "INSERT INTO samples VALUES {} ON CONFLICT DO NOTHING",
        5,
        &batch.samples,
        |query, Sample { run, time, ended, failed, charged }| {
            query.bind(run).bind(time).bind(ended).bind(failed).bind(charged)
        },
    );
    let queries: Vec<_> =
        runs.chain(stops).chain(pages).chain(steps).chain(results).chain(charges).chain(samples).collect();
    for query in queries {
        query.execute(&mut *db).await?;
    }
    Ok(())
}

/// Adds bits to the masks of a run's pages, and leaves their jobs alone.
pub async fn mark(db: &mut Db, run: i64, pages: BTreeMap<i64, Masks>) -> Result<()> {
    let records: Vec<_> = pages.into_iter().map(|(page, masks)| (run, page, masks)).collect();
    let text = "INSERT INTO pages VALUES {} ON CONFLICT (run, page) DO UPDATE
        SET ended = pages.ended | excluded.ended, stepped = pages.stepped | excluded.stepped";
    for query in with_values(text, 6, &records, |query, (run, page, masks)| {
        query.bind(run).bind(page).bind(masks.ended).bind(masks.failed).bind(masks.stepped).bind(Vec::<u8>::new())
    }) {
        query.execute(&mut *db).await?;
    }
    Ok(())
}

/// Makes a run's failed rows ones that have yet to start. `progress` is the run's with that counted in.
pub async fn reopen_failed(db: &mut Db, run: i64, progress: &Progress) -> Result<()> {
    let text = "UPDATE pages SET ended = ended & ~failed, failed = 0 WHERE run = $1 AND failed <> 0";
    sql!(text, run).execute(&mut *db).await?;
    sql!("UPDATE runs SET retry = 0, progress = $1 WHERE id = $2", progress.encode_to_vec(), run).execute(db).await?;
    Ok(())
}
