//! Chunks of documents, and their nearest neighbours in SQLite (sqlite-vec) and Postgres (pgvector).
//!
//! Each vector store has tables of its own, because a vector column has fixed dimensions. Which stores and
//! documents exist is the caller's to know.

mod chunking;
mod index;
mod postgres;
mod sqlite;
mod vector;

pub use chunking::{CHUNK_BYTES, chunks};
pub use index::{Index, MAX_HITS};
pub use sqlite::register;
use sqlx::AnyConnection;
pub use vector::MAX_DIMENSIONS;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Sql(#[from] sqlx::Error),
    /// For users. The same call would be refused again.
    #[error("{0}")]
    Refused(String),
}

/// A piece of a document that gets one vector.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chunk {
    /// From 1.
    pub page: u32,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    pub document: i64,
    pub chunk: Chunk,
    /// Cosine similarity times 100, to two decimals. A negative one is 0.
    pub score: f64,
}

/// Makes the database able to hold vectors, or says what it lacks. Call it outside a transaction; any number may
/// run at once. A SQLite connection must have been opened after [`register`].
pub async fn prepare(db: &mut AnyConnection, is_sqlite: bool) -> Result<(), Error> {
    if is_sqlite {
        sqlx::query("SELECT vec_version()").execute(db).await?;
        return Ok(());
    }
    postgres::prepare(db).await
}
