//! What the leader hears of the workers, and every coordinator needs to know. Each table has no record, or one.

use prost::Message;
use rowcall_proto::{internal::Toolkit, v1::Fleet};
use sqlx::AssertSqlSafe;

use super::{Db, Result};

pub trait Record: Message + Default {
    const TABLE: &str;
}

impl Record for Toolkit {
    const TABLE: &str = "toolkit";
}

impl Record for Fleet {
    const TABLE: &str = "fleet";
}

pub async fn get<R: Record>(db: &mut Db) -> Result<Option<R>> {
    let text = AssertSqlSafe(format!("SELECT data FROM {}", R::TABLE));
    let record: Option<(Vec<u8>,)> = select!(text).fetch_optional(db).await?;
    Ok(record.map(|(data,)| R::decode(&*data)).transpose()?)
}

pub async fn set<R: Record>(db: &mut Db, record: &R) -> Result<()> {
    sql!(AssertSqlSafe(format!("DELETE FROM {}", R::TABLE))).execute(&mut *db).await?;
    sql!(AssertSqlSafe(format!("INSERT INTO {} VALUES ($1)", R::TABLE)), record.encode_to_vec()).execute(db).await?;
    Ok(())
}
