//! SQLite: a table of chunks, and a sqlite-vec table of their vectors under the same ids. A search reads every vector.

use std::{
    ffi::{c_char, c_int},
    sync::Once,
};

use libsqlite3_sys::{sqlite3, sqlite3_api_routines, sqlite3_auto_extension};
use sqlx::{AnyConnection, AssertSqlSafe};

use crate::index::{Found, Index, Record, values};

/// sqlite-vec takes room for this many vectors at a time. Its default would cost the smallest store megabytes.
const BLOCK_VECTORS: usize = 128;

/// Reads the number in `float[384]`.
pub(crate) const DIMENSIONS: &str =
    "SELECT CAST(substr(sql, instr(sql, '[') + 1) AS INTEGER) FROM sqlite_master WHERE name = $1";

/// Makes sqlite-vec part of every SQLite connection that this process opens from now on.
#[allow(unsafe_code, reason = "only SQLite's C interface takes an extension that is linked in")]
pub fn register() {
    type Entry = unsafe extern "C" fn(*mut sqlite3, *mut *mut c_char, *const sqlite3_api_routines) -> c_int;
    static REGISTERED: Once = Once::new();
    // SAFETY: `Entry` is the function's signature in C. Its crate declares it without the arguments.
    REGISTERED.call_once(|| unsafe {
        sqlite3_auto_extension(Some(std::mem::transmute::<*const (), Entry>(sqlite_vec::sqlite3_vec_init as _)));
    });
}

pub(crate) fn tables(index: &Index, dimensions: usize) -> String {
    let (chunks, vectors) = (index.chunks(), index.vectors());
    format!(
        "CREATE TABLE {chunks} (id INTEGER PRIMARY KEY, document BIGINT NOT NULL, number BIGINT NOT NULL,
            page BIGINT NOT NULL, text BLOB NOT NULL, UNIQUE (document, number));
        CREATE VIRTUAL TABLE {vectors}
            USING vec0(embedding float[{dimensions}] distance_metric=cosine, chunk_size={BLOCK_VECTORS})"
    )
}

pub(crate) async fn insert(index: &Index, db: &mut AnyConnection, records: &[Record<'_>]) -> sqlx::Result<()> {
    let (chunks, vectors) = (index.chunks(), index.vectors());
    let lists =
        values(records.len(), |[document, number, page, text]| format!("(${document}, ${number}, ${page}, ${text})"));
    let mut query =
        sqlx::query(AssertSqlSafe(format!("INSERT INTO {chunks} (document, number, page, text) VALUES {lists}")));
    for record in records {
        query = query.bind(record.document).bind(record.number).bind(record.page).bind(record.text);
    }
    query.execute(&mut *db).await?;

    let lists = values(records.len(), |[document, number, vector]| {
        format!("((SELECT id FROM {chunks} WHERE document = ${document} AND number = ${number}), ${vector})")
    });
    let mut query = sqlx::query(AssertSqlSafe(format!("INSERT INTO {vectors} (rowid, embedding) VALUES {lists}")));
    for record in records {
        query = query.bind(record.document).bind(record.number).bind(bytes(&record.vector));
    }
    query.execute(db).await.map(drop)
}

/// One at a time, because sqlite-vec reads its whole table for `rowid IN (…)`.
pub(crate) async fn delete_vector(index: &Index, db: &mut AnyConnection, id: i64) -> sqlx::Result<()> {
    let statement = format!("DELETE FROM {} WHERE rowid = $1", index.vectors());
    sqlx::query(AssertSqlSafe(statement)).bind(id).execute(db).await.map(drop)
}

pub(crate) async fn nearest(
    index: &Index,
    db: &mut AnyConnection,
    vector: &[f32],
    limit: usize,
) -> sqlx::Result<Vec<Found>> {
    let (chunks, vectors) = (index.chunks(), index.vectors());
    let statement = format!(
        "WITH nearest AS MATERIALIZED (SELECT rowid AS id, distance FROM {vectors} WHERE embedding MATCH $1 AND k = $2)
        SELECT document, page, text, distance FROM nearest CROSS JOIN {chunks} USING (id)
        ORDER BY distance, document, number"
    );
    sqlx::query_as(AssertSqlSafe(statement)).bind(bytes(vector)).bind(limit as i64).fetch_all(db).await
}

fn bytes(vector: &[f32]) -> Vec<u8> {
    vector.iter().flat_map(|number| number.to_ne_bytes()).collect()
}
