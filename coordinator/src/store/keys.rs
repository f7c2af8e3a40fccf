//! API keys. Only a key's hash is stored.

use rowcall_core::models::DEFAULT_SPACE;
use rowcall_proto::v1::{Key, Role};
use sha2::{Digest, Sha256};

use super::{Db, Result};
use crate::{clock, ids};

type Record = (i64, String, String, i64, i64, i64);

macro_rules! keys_where {
    ($rest:literal) => {
        concat!("SELECT id, name, space, role, revoked, created_at FROM api_keys WHERE ", $rest)
    };
}

fn key((id, name, space, role, revoked, created_at): Record) -> Key {
    let create_time = clock::timestamp(created_at);
    Key { id: ids::Kind::Key.show(id), name, space, role: role as i32, revoked: revoked == 1, create_time }
}

fn hash(secret: &str) -> Vec<u8> {
    Sha256::digest(secret).to_vec()
}

pub async fn insert(db: &mut Db, secret: &str, space: &str, role: Role, name: &str) -> Result<()> {
    let text = "INSERT INTO api_keys (id, hash, space, role, name, created_at) VALUES ($1, $2, $3, $4, $5, $6)
        ON CONFLICT (hash) DO NOTHING";
    sql!(text, ids::random(), hash(secret), space, role as i64, name, clock::now()).execute(db).await?;
    Ok(())
}

pub async fn adopt(db: &mut Db, secret: &str) -> Result<()> {
    insert(db, secret, DEFAULT_SPACE, Role::Administrator, "first key").await
}

pub async fn has_administrator(db: &mut Db) -> Result<bool> {
    let query = select!(keys_where!("role = $1 AND revoked = 0"), Role::Administrator as i64);
    Ok(query.fetch_optional(db).await?.map(key).is_some())
}

pub async fn find(db: &mut Db, secret: &str) -> Result<Option<Key>> {
    Ok(select!(keys_where!("hash = $1"), hash(secret)).fetch_optional(db).await?.map(key))
}

pub async fn get(db: &mut Db, space: &str, id: i64) -> Result<Option<Key>> {
    Ok(select!(keys_where!("space = $1 AND id = $2"), space, id).fetch_optional(db).await?.map(key))
}

pub async fn list(db: &mut Db, space: &str) -> Result<Vec<Key>> {
    let records = select!(keys_where!("space = $1 ORDER BY created_at"), space).fetch_all(db).await?;
    Ok(records.into_iter().map(key).collect())
}

pub async fn revoke(db: &mut Db, id: i64) -> Result<()> {
    sql!("UPDATE api_keys SET revoked = 1 WHERE id = $1", id).execute(db).await?;
    Ok(())
}
