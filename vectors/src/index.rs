//! One vector store's tables. Each call is whole or nothing, and a refusal leaves the caller's transaction usable.

use std::ops::Range;

use sqlx::{Any, AnyConnection, AssertSqlSafe, Connection, Executor, Transaction};

use crate::{Chunk, Error, Hit, postgres, sqlite, vector};

/// The most hits of one search.
pub const MAX_HITS: usize = 100;

/// Chunks in one statement. Each count is a prepared statement of its own, and a connection keeps a hundred.
const BATCH_CHUNKS: usize = 16;

/// The tables of the vector store `id`. The caller lets only one call write to them at a time.
#[derive(Clone, Copy, Debug)]
pub struct Index {
    pub id: i64,
    pub is_sqlite: bool,
}

/// A chunk as it is written.
pub(crate) struct Record<'a> {
    pub document: i64,
    pub number: i64,
    pub page: i64,
    /// Bytes, because Postgres's text cannot hold NUL.
    pub text: &'a [u8],
    pub vector: Vec<f32>,
}

/// A chunk's document, page and text, and its cosine distance.
pub(crate) type Found = (i64, i64, Vec<u8>, f64);

impl Index {
    /// Makes the tables if there are none. Refuses other dimensions than they were made with.
    pub async fn create(&self, db: &mut AnyConnection, dimensions: usize) -> Result<(), Error> {
        vector::check_dimensions(dimensions)?;
        if let Some(made) = self.dimensions(db).await? {
            return vector::check_fit(dimensions, made);
        }
        let tables = if self.is_sqlite { sqlite::tables(self, dimensions) } else { postgres::tables(self, dimensions) };
        self.change_schema(db, tables).await
    }

    /// Removes the tables, if there are any.
    pub async fn drop(&self, db: &mut AnyConnection) -> Result<(), Error> {
        // On Postgres the second name is an index's, which goes with its table.
        let statements = format!("DROP TABLE IF EXISTS {}; DROP TABLE IF EXISTS {}", self.chunks(), self.vectors());
        self.change_schema(db, statements).await
    }

    /// Stores a document's chunks from number `first` on, in place of any that have those numbers. The store's
    /// first chunks make its tables.
    pub async fn put(
        &self,
        db: &mut AnyConnection,
        document: i64,
        first: u32,
        chunks: &[(Chunk, Vec<f32>)],
    ) -> Result<(), Error> {
        let Some(dimensions) = chunks.first().map(|(_, vector)| vector.len()) else { return Ok(()) };
        vector::check_dimensions(dimensions)?;
        let numbers = i64::from(first)..i64::from(first) + chunks.len() as i64;
        let mut records = Vec::new();
        for (number, (chunk, vector)) in numbers.clone().zip(chunks) {
            vector::check_fit(vector.len(), dimensions)?;
            let (page, text) = (chunk.page.into(), chunk.text.as_bytes());
            records.push(Record { document, number, page, text, vector: vector::unit(vector)? });
        }

        self.create(db, dimensions).await?;
        let mut db = self.write(db).await?;
        self.delete(&mut db, document, numbers).await?;
        for batch in records.chunks(BATCH_CHUNKS) {
            if self.is_sqlite {
                sqlite::insert(self, &mut db, batch).await?;
            } else {
                postgres::insert(self, &mut db, batch).await?;
            }
        }
        Ok(db.commit().await?)
    }

    /// Removes a document's chunks, if there are any.
    pub async fn remove(&self, db: &mut AnyConnection, document: i64) -> Result<(), Error> {
        if self.dimensions(db).await?.is_none() {
            return Ok(());
        }
        let mut db = self.write(db).await?;
        self.delete(&mut db, document, 0..i64::MAX).await?;
        Ok(db.commit().await?)
    }

    /// The `limit` nearest chunks, best first, or all if the store has fewer. Exact on SQLite, and approximate on
    /// Postgres.
    pub async fn search(&self, db: &mut AnyConnection, vector: &[f32], limit: usize) -> Result<Vec<Hit>, Error> {
        if limit > MAX_HITS {
            return Err(Error::Refused(format!("a search gives at most {MAX_HITS} chunks, not {limit}")));
        }
        let Some(dimensions) = self.dimensions(db).await? else { return Ok(Vec::new()) };
        vector::check_fit(vector.len(), dimensions)?;
        let vector = vector::unit(vector)?;
        let found = if self.is_sqlite {
            sqlite::nearest(self, db, &vector, limit).await?
        } else {
            postgres::nearest(self, db, &vector, dimensions, limit).await?
        };
        let hit = |(document, page, text, distance): Found| Hit {
            document,
            chunk: Chunk { page: page as u32, text: String::from_utf8_lossy(&text).into_owned() },
            score: ((1.0 - distance).clamp(0.0, 1.0) * 10_000.0).round() / 100.0,
        };
        Ok(found.into_iter().map(hit).collect())
    }

    pub(crate) fn chunks(&self) -> String {
        format!("vector_chunks_{}", self.id.cast_unsigned())
    }

    pub(crate) fn vectors(&self) -> String {
        format!("vector_index_{}", self.id.cast_unsigned())
    }

    /// `None` until the tables are made.
    async fn dimensions(&self, db: &mut AnyConnection) -> sqlx::Result<Option<usize>> {
        let (query, table) =
            if self.is_sqlite { (sqlite::DIMENSIONS, self.vectors()) } else { (postgres::DIMENSIONS, self.chunks()) };
        let dimensions: Option<i64> = sqlx::query_scalar(query).bind(table).fetch_optional(db).await?;
        Ok(dimensions.map(|dimensions| dimensions as usize))
    }

    async fn delete(&self, db: &mut AnyConnection, document: i64, numbers: Range<i64>) -> sqlx::Result<()> {
        let returning = if self.is_sqlite { "RETURNING id" } else { "" };
        let statement =
            format!("DELETE FROM {} WHERE document = $1 AND number >= $2 AND number < $3 {returning}", self.chunks());
        let query = sqlx::query_scalar(AssertSqlSafe(statement)).bind(document).bind(numbers.start).bind(numbers.end);
        let ids: Vec<i64> = query.fetch_all(&mut *db).await?;
        for id in ids {
            sqlite::delete_vector(self, db, id).await?;
        }
        Ok(())
    }

    async fn change_schema(&self, db: &mut AnyConnection, statements: String) -> Result<(), Error> {
        let mut db = self.write(db).await?;
        db.execute(AssertSqlSafe(statements)).await?;
        Ok(db.commit().await?)
    }

    /// A transaction, or a savepoint in the caller's.
    async fn write<'a>(&self, db: &'a mut AnyConnection) -> sqlx::Result<Transaction<'a, Any>> {
        // SQLite fails at once, without waiting, where a transaction that has read goes on to write.
        if self.is_sqlite && !db.is_in_transaction() {
            db.begin_with("BEGIN IMMEDIATE").await
        } else {
            db.begin().await
        }
    }
}

/// The lists after `VALUES` for `count` records of `N` arguments. `list` is given the numbers of one's arguments.
pub(crate) fn values<const N: usize>(count: usize, list: impl Fn([usize; N]) -> String) -> String {
    let lists: Vec<_> = (0..count).map(|record| list(std::array::from_fn(|n| record * N + n + 1))).collect();
    lists.join(", ")
}
