//! The digests of runs' requests.

use super::{Db, Result};

pub async fn get(db: &mut Db, run: i64, block: i64) -> Result<Option<Vec<u8>>> {
    let text = "SELECT data FROM digests WHERE run = $1 AND block = $2";
    Ok(select!(text, run, block).fetch_optional(db).await?.map(|(data,)| data))
}

pub async fn insert(db: &mut Db, run: i64, block: i64, data: &[u8]) -> Result<()> {
    let text = "INSERT INTO digests SELECT id, $2, $3 FROM runs WHERE id = $1 AND state <> 0 ON CONFLICT DO NOTHING";
    sql!(text, run, block, data).execute(db).await?;
    Ok(())
}

/// The ids of the latest `count` runs with a recipe, each with its digest if it has one and at most `rows` rows.
pub async fn latest(
    db: &mut Db,
    space: &str,
    recipe: &[u8],
    count: i64,
    rows: i64,
) -> Result<Vec<(i64, Option<Vec<u8>>)>> {
    let text = "SELECT id, (SELECT data FROM digests WHERE run = id AND block = 0 AND row_count <= $4) FROM runs
        WHERE space = $1 AND recipe = $2 AND state > 0 ORDER BY serial DESC LIMIT $3";
    Ok(select!(text, space, recipe, count, rows).fetch_all(db).await?)
}
