//! Chat-model presets.

use prost::Message;
use rowcall_proto::v1::{Preset, PromptSpec};

use super::{Db, Result};

pub async fn list(db: &mut Db, space: &str) -> Result<Vec<Preset>> {
    let text = "SELECT name, spec FROM presets WHERE space = $1 ORDER BY name LIMIT 1000";
    let records: Vec<(String, Vec<u8>)> = select!(text, space).fetch_all(db).await?;
    records.into_iter().map(|(name, spec)| Ok(Preset { name, spec: Some(PromptSpec::decode(&*spec)?) })).collect()
}

pub async fn get(db: &mut Db, space: &str, name: &str) -> Result<Option<PromptSpec>> {
    let text = "SELECT spec FROM presets WHERE space = $1 AND name = $2";
    let record: Option<(Vec<u8>,)> = select!(text, space, name).fetch_optional(db).await?;
    Ok(record.map(|(spec,)| PromptSpec::decode(&*spec)).transpose()?)
}

pub async fn set(db: &mut Db, space: &str, name: &str, spec: &PromptSpec) -> Result<()> {
    let text = "INSERT INTO presets VALUES ($1, $2, $3) ON CONFLICT (space, name) DO UPDATE SET spec = excluded.spec";
    sql!(text, space, name, spec.encode_to_vec()).execute(db).await?;
    Ok(())
}

/// False if there is none.
pub async fn delete(db: &mut Db, space: &str, name: &str) -> Result<bool> {
    Ok(sql!("DELETE FROM presets WHERE space = $1 AND name = $2", space, name).execute(db).await?.rows_affected() == 1)
}
