//! Vector stores and their documents. The chunks are the `rowcall_vectors` crate's.

use rowcall_proto::v1::{VectorDocument, VectorStore};

use super::{Db, Result};

pub struct Stored {
    pub id: i64,
    pub model: String,
    /// What the provider called the model when the store was made.
    pub model_id: String,
}

/// False if the name is taken.
pub async fn insert(db: &mut Db, space: &str, name: &str, stored: &Stored) -> Result<bool> {
    let text = "INSERT INTO vector_stores VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING";
    Ok(sql!(text, stored.id, space, name, &stored.model, &stored.model_id).execute(db).await?.rows_affected() == 1)
}

pub async fn find(db: &mut Db, space: &str, name: &str) -> Result<Option<Stored>> {
    let text = "SELECT id, model, model_id FROM vector_stores WHERE space = $1 AND name = $2";
    Ok(select!(text, space, name).fetch_optional(db).await?.map(|(id, model, model_id)| Stored { id, model, model_id }))
}

pub async fn exists(db: &mut Db, id: i64) -> Result<bool> {
    Ok(sql!("SELECT 1 FROM vector_stores WHERE id = $1", id).fetch_optional(db).await?.is_some())
}

pub async fn list(db: &mut Db, space: &str) -> Result<Vec<VectorStore>> {
    let text =
        "SELECT vector_stores.name, model, COUNT(store), CAST(COALESCE(SUM(chunks), 0) AS BIGINT) FROM vector_stores
        LEFT JOIN vector_documents ON store = vector_stores.id WHERE space = $1 GROUP BY 1, 2 ORDER BY 1 LIMIT 1000";
    let records = select!(text, space).fetch_all(db).await?;
    Ok(records
        .into_iter()
        .map(|(name, model, documents, chunks)| VectorStore { name, model, documents, chunks })
        .collect())
}

pub async fn delete(db: &mut Db, id: i64) -> Result<()> {
    sql!("DELETE FROM vector_documents WHERE store = $1", id).execute(&mut *db).await?;
    sql!("DELETE FROM vector_stores WHERE id = $1", id).execute(db).await?;
    Ok(())
}

fn document((name, chunks, is_whole): (String, i64, i64)) -> VectorDocument {
    VectorDocument { name, chunks, is_whole: is_whole == 1 }
}

pub async fn documents(db: &mut Db, store: i64, after: &str) -> Result<Vec<VectorDocument>> {
    let text =
        "SELECT name, chunks, is_whole FROM vector_documents WHERE store = $1 AND name > $2 ORDER BY name LIMIT 1000";
    Ok(select!(text, store, after).fetch_all(db).await?.into_iter().map(document).collect())
}

pub async fn has_documents(db: &mut Db, store: i64) -> Result<bool> {
    Ok(sql!("SELECT 1 FROM vector_documents WHERE store = $1 LIMIT 1", store).fetch_optional(db).await?.is_some())
}

pub async fn get_document(db: &mut Db, store: i64, id: i64) -> Result<Option<VectorDocument>> {
    let text = "SELECT name, chunks, is_whole FROM vector_documents WHERE store = $1 AND id = $2";
    Ok(select!(text, store, id).fetch_optional(db).await?.map(document))
}

/// A part that comes a second time takes nothing back.
pub async fn set_document(db: &mut Db, store: i64, id: i64, document: &VectorDocument) -> Result<()> {
    let text = "INSERT INTO vector_documents VALUES ($1, $2, $3, $4, $5) ON CONFLICT (store, id) DO UPDATE
        SET chunks = excluded.chunks, is_whole = excluded.is_whole WHERE excluded.chunks > vector_documents.chunks";
    sql!(text, store, id, &document.name, document.chunks, i64::from(document.is_whole)).execute(db).await?;
    Ok(())
}

/// Removes those of that name, but for the one to `keep`, and gives their ids.
pub async fn remove_documents(db: &mut Db, store: i64, name: &str, keep: i64) -> Result<Vec<(i64,)>> {
    let text = "DELETE FROM vector_documents WHERE store = $1 AND name = $2 AND id <> $3 RETURNING id";
    Ok(select!(text, store, name, keep).fetch_all(db).await?)
}
