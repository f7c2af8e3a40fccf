//! The tools that a cluster's workers have. The leader hears of them, and every coordinator needs to know.

use prost::Message;
use rowcall_proto::internal::Toolkit;

use super::{Db, Result};

pub async fn get(db: &mut Db) -> Result<Option<Toolkit>> {
    let record: Option<(Vec<u8>,)> = select!("SELECT data FROM toolkit").fetch_optional(db).await?;
    Ok(record.map(|(data,)| Toolkit::decode(&*data)).transpose()?)
}

pub async fn set(db: &mut Db, toolkit: &Toolkit) -> Result<()> {
    sql!("DELETE FROM toolkit").execute(&mut *db).await?;
    sql!("INSERT INTO toolkit VALUES ($1)", toolkit.encode_to_vec()).execute(db).await?;
    Ok(())
}
