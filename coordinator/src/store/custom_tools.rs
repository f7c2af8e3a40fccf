//! The custom tools that a space has saved.

use prost::Message;
use rowcall_proto::v1::CustomTool;

use super::{Db, Result};

pub async fn list(db: &mut Db, space: &str) -> Result<Vec<CustomTool>> {
    let text = "SELECT tool FROM custom_tools WHERE space = $1 ORDER BY name";
    let records: Vec<(Vec<u8>,)> = select!(text, space).fetch_all(db).await?;
    records.into_iter().map(|(tool,)| Ok(CustomTool::decode(&*tool)?)).collect()
}

pub async fn set(db: &mut Db, space: &str, tool: &CustomTool) -> Result<()> {
    let text =
        "INSERT INTO custom_tools VALUES ($1, $2, $3) ON CONFLICT (space, name) DO UPDATE SET tool = excluded.tool";
    sql!(text, space, &tool.name, tool.encode_to_vec()).execute(db).await?;
    Ok(())
}

/// False if there is none.
pub async fn delete(db: &mut Db, space: &str, name: &str) -> Result<bool> {
    let text = "DELETE FROM custom_tools WHERE space = $1 AND name = $2";
    Ok(sql!(text, space, name).execute(db).await?.rows_affected() == 1)
}
