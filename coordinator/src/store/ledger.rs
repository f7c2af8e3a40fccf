//! Grants, and what the charges add up to. Charges are written with their steps, in `batch`.

use std::time::{Duration, UNIX_EPOCH};

use rowcall_proto::v1::{GetCreditsResponse, Grant, Space, Spending};

use super::{Db, Result, spaces::Locked};
use crate::{clock, ids};

/// `None` is unlimited.
pub async fn set_balance(locked: &mut Locked, space: &Space, balance: Option<i64>) -> Result<()> {
    let granted = balance.map(|balance| balance + space.charged_microcredits);
    sql!("UPDATE spaces SET granted = $1 WHERE name = $2", granted, &space.name).execute(&mut *locked.db).await?;
    let amount = balance.unwrap_or(0) - space.balance_microcredits.unwrap_or(0);
    let text = "INSERT INTO grants VALUES ($1, $2, $3, $4)";
    sql!(text, &space.name, locked.serial, amount, clock::now()).execute(&mut *locked.db).await?;
    Ok(())
}

macro_rules! spending_by {
    ($column:literal, $filter:literal) => {
        concat!(
            "SELECT ",
            $column,
            ", CAST(SUM(calls) AS BIGINT), CAST(SUM(amount) AS BIGINT) FROM charges
            WHERE space = $1 ",
            $filter,
            " GROUP BY 1 ORDER BY MAX(day) DESC, 3 DESC LIMIT 1000"
        )
    };
}

pub async fn summary(db: &mut Db, space: Space) -> Result<GetCreditsResponse> {
    fn spending<T>(records: Vec<(T, i64, i64)>, name: impl Fn(T) -> String) -> Vec<Spending> {
        let entry = |(key, calls, charged_microcredits)| Spending { name: name(key), calls, charged_microcredits };
        records.into_iter().map(entry).collect()
    }
    let date = |day: i64| {
        let midnight = UNIX_EPOCH + Duration::from_millis((day * clock::DAY) as u64);
        format!("{:.10}", humantime::format_rfc3339(midnight).to_string())
    };
    let name = &space.name;
    let text = "SELECT amount, created_at FROM grants WHERE space = $1 ORDER BY serial DESC LIMIT 1000";
    let grants: Vec<(i64, i64)> = select!(text, name).fetch_all(&mut *db).await?;
    let by_run = select!(spending_by!("run", "AND kind <> 'unconfirmed'"), name).fetch_all(&mut *db).await?;
    let by_model = select!(spending_by!("name", "AND kind = 'model'"), name).fetch_all(&mut *db).await?;
    let by_tool = select!(spending_by!("name", "AND kind = 'tool'"), name).fetch_all(&mut *db).await?;
    let by_day = select!(spending_by!("day", "AND kind <> 'unconfirmed'"), name).fetch_all(&mut *db).await?;
    let text = "SELECT CAST(COALESCE(SUM(calls), 0) AS BIGINT) FROM charges WHERE space = $1 AND kind = 'unconfirmed'";
    let (unconfirmed_calls,) = select!(text, name).fetch_one(&mut *db).await?;
    let grant = |(microcredits, time)| Grant { microcredits, create_time: clock::timestamp(time) };
    Ok(GetCreditsResponse {
        grants: grants.into_iter().map(grant).collect(),
        by_run: spending(by_run, |run| ids::Kind::Run.show(run)),
        by_model: spending(by_model, |name: String| name),
        by_tool: spending(by_tool, |name: String| name),
        by_day: spending(by_day, date),
        unconfirmed_calls,
        space: Some(space),
    })
}
