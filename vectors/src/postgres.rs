//! Postgres: one table of chunks with their vectors, and pgvector's HNSW index over it.
//!
//! The index holds 16-bit numbers, because with 32 it ends at 2,000 dimensions. Scores come from the table's 32.

use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor};

use crate::{
    Error,
    index::{Found, Index, Record, values},
};

/// The first with iterative scans.
const MIN_VERSION: [u32; 2] = [0, 8];

/// Names the advisory lock under which the extension is made.
const EXTENSION_LOCK: i64 = i64::from_be_bytes(*b"pgvector");

/// The planner would often read the whole table, since it does not count vectors that are stored out of line. An
/// iterative scan goes on past removed chunks, which stay in the index until a vacuum.
const SEARCH_SETTINGS: &str =
    "SET LOCAL enable_seqscan = off; SET LOCAL hnsw.ef_search = 200; SET LOCAL hnsw.iterative_scan = relaxed_order";

pub(crate) const DIMENSIONS: &str =
    "SELECT atttypmod::bigint FROM pg_attribute WHERE attrelid = to_regclass($1) AND attname = 'embedding'";

pub(crate) async fn prepare(db: &mut AnyConnection) -> Result<(), Error> {
    let mut db = db.begin().await?;
    // `IF NOT EXISTS` alone fails when two run at once.
    sqlx::query("SELECT 1 FROM pg_advisory_xact_lock($1)").bind(EXTENSION_LOCK).execute(&mut *db).await?;
    let outcome = install(&mut db).await;
    if outcome.is_ok() {
        db.commit().await?
    } else {
        db.rollback().await?
    }
    outcome
}

async fn install(db: &mut AnyConnection) -> Result<(), Error> {
    let installed = "SELECT extversion, extnamespace::regnamespace::text, to_regtype('vector') IS NOT NULL
        FROM pg_extension WHERE extname = 'vector'";
    if sqlx::query(installed).fetch_optional(&mut *db).await?.is_none() {
        db.execute("CREATE EXTENSION vector").await.map_err(explain)?;
    }
    let (version, schema, is_visible): (String, String, bool) = sqlx::query_as(installed).fetch_one(db).await?;
    if version.split('.').map(|part| part.parse().unwrap_or(0)).lt(MIN_VERSION) {
        let remedy = "install a newer one on the server, and run `ALTER EXTENSION vector UPDATE`";
        return Err(refusal(&format!("this database has {version}: {remedy}")));
    }
    if !is_visible {
        return Err(refusal(&format!("it is in the schema {schema}: add that to the search_path of Rowcall's role")));
    }
    Ok(())
}

fn explain(error: sqlx::Error) -> Error {
    match error.as_database_error().and_then(|error| error.code()).as_deref() {
        // Not supported, or before Postgres 15, no such file.
        Some("0A000" | "58P01") => refusal(
            "this server lacks it: install the package postgresql-VERSION-pgvector, or use the image pgvector/pgvector",
        ),
        Some("42501") => {
            refusal("Rowcall's role may not create it: have a superuser run `CREATE EXTENSION vector` in this database")
        }
        _ => error.into(),
    }
}

fn refusal(cause: &str) -> Error {
    let [major, minor] = MIN_VERSION;
    Error::Refused(format!("vector stores need the Postgres extension pgvector, {major}.{minor} or later, and {cause}"))
}

pub(crate) fn tables(index: &Index, dimensions: usize) -> String {
    let (chunks, vectors) = (index.chunks(), index.vectors());
    format!(
        "CREATE TABLE {chunks} (document BIGINT NOT NULL, number BIGINT NOT NULL, page BIGINT NOT NULL,
            text BYTEA NOT NULL, embedding vector({dimensions}) NOT NULL, PRIMARY KEY (document, number));
        CREATE INDEX {vectors} ON {chunks} USING hnsw ((embedding::halfvec({dimensions})) halfvec_cosine_ops)"
    )
}

pub(crate) async fn insert(index: &Index, db: &mut AnyConnection, records: &[Record<'_>]) -> sqlx::Result<()> {
    let lists = values(records.len(), |[document, number, page, text, vector]| {
        format!("(${document}, ${number}, ${page}, ${text}, ${vector}::vector)")
    });
    let statement = format!("INSERT INTO {} (document, number, page, text, embedding) VALUES {lists}", index.chunks());
    let mut query = sqlx::query(AssertSqlSafe(statement));
    for Record { document, number, page, text, vector } in records {
        query = query.bind(document).bind(number).bind(page).bind(*text).bind(literal(vector));
    }
    query.execute(db).await.map(drop)
}

pub(crate) async fn nearest(
    index: &Index,
    db: &mut AnyConnection,
    vector: &[f32],
    dimensions: usize,
    limit: usize,
) -> sqlx::Result<Vec<Found>> {
    let ordered_by = |order: &str| {
        // In a subquery, the vector is parsed once and not for each row.
        let statement = format!(
            "SELECT document, page, text, distance FROM (
                SELECT document, number, page, text, embedding <=> (SELECT $1::vector) AS distance
                FROM {} ORDER BY {order} LIMIT $2
            ) AS nearest ORDER BY distance, document, number",
            index.chunks()
        );
        sqlx::query_as(AssertSqlSafe(statement)).bind(literal(vector)).bind(limit as i64)
    };
    let indexed = ordered_by(&format!("embedding::halfvec({dimensions}) <=> (SELECT $1::halfvec({dimensions}))"));
    let mut scope = db.begin().await?;
    scope.execute(SEARCH_SETTINGS).await?;
    let found = indexed.fetch_all(&mut *scope).await?;
    // The settings would otherwise last to the end of the caller's transaction.
    scope.rollback().await?;
    if found.len() == limit {
        return Ok(found);
    }
    // Either the store is this small, or the scan gave up among removed chunks.
    ordered_by("distance").fetch_all(db).await
}

/// The portable driver binds no arrays.
fn literal(vector: &[f32]) -> String {
    format!("[{}]", vector.iter().map(f32::to_string).collect::<Vec<_>>().join(","))
}
