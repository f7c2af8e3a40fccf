//! Brings the schema up to date, in one transaction, however many processes start together.

use sqlx::{AssertSqlSafe, Connection, Executor};

use super::{Db, Error, Result};

/// Only ever append: a released migration has run on users' data. The release before goes on running during an upgrade,
/// so a migration only adds, and no statement selects `*`, which Postgres refuses to repeat once a column is added.
const MIGRATIONS: [&str; 3] = [
    include_str!("../../migrations/0001.sql"),
    include_str!("../../migrations/0002.sql"),
    include_str!("../../migrations/0003.sql"),
];

/// Compressing these would cost Postgres more time than all else that it does for a row.
const POSTGRES_STORAGE: &str = "ALTER TABLE chunks ALTER data SET STORAGE EXTERNAL;
    ALTER TABLE steps ALTER data SET STORAGE EXTERNAL;
    ALTER TABLE results ALTER data SET STORAGE EXTERNAL;
    ALTER TABLE pages ALTER jobs SET STORAGE EXTERNAL";

pub async fn run(db: &mut Db, is_sqlite: bool) -> Result<()> {
    // A store that is up to date opens without a write, and so also on a full disk.
    if version(db).await.is_ok_and(|version| version == MIGRATIONS.len()) {
        return Ok(());
    }
    let mut db = db.begin_with(super::begin(is_sqlite)).await?;
    if !is_sqlite {
        db.execute("DO $$ BEGIN PERFORM pg_advisory_xact_lock(hashtext('rowcall')); END $$").await?;
    }
    db.execute("CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY)").await?;
    let applied = version(&mut db).await?;
    if applied > MIGRATIONS.len() {
        return Err(Error::Setup(format!(
            "the store has schema version {applied}, and this rowcall knows only up to {}: upgrade rowcall",
            MIGRATIONS.len()
        )));
    }
    for (version, migration) in (1_i64..).zip(MIGRATIONS).skip(applied) {
        db.execute(AssertSqlSafe(migration.replace("BLOB", if is_sqlite { "BLOB" } else { "BYTEA" }))).await?;
        sql!("INSERT INTO migrations VALUES ($1)", version).execute(&mut *db).await?;
    }
    if !is_sqlite {
        db.execute(POSTGRES_STORAGE).await?;
    }
    Ok(db.commit().await?)
}

async fn version(db: &mut Db) -> Result<usize> {
    let (version,): (i64,) = select!("SELECT COALESCE(MAX(version), 0) FROM migrations").fetch_one(db).await?;
    Ok(version as usize)
}
