//! Chunking, and the index on real SQLite and Postgres.
#![cfg(test)]

mod chunking;
mod index;
mod postgres;

use rand::{RngExt, SeedableRng, rngs::StdRng};
use rowcall_testkit::Postgres;
use rowcall_vectors::{Chunk, Error, Hit, Index};
use sqlx::{AnyConnection, Connection};
use tempfile::TempDir;

enum Database {
    Sqlite(TempDir),
    Postgres(Postgres),
}

impl Database {
    fn sqlite() -> Self {
        Self::Sqlite(tempfile::tempdir().unwrap())
    }

    fn postgres() -> Self {
        Self::Postgres(Postgres::start_with_pgvector())
    }

    fn index(&self, id: i64) -> Index {
        Index { id, is_sqlite: matches!(self, Self::Sqlite(_)) }
    }

    async fn open(&self) -> AnyConnection {
        let url = match self {
            Self::Sqlite(folder) => format!("sqlite://{}/vectors.db?mode=rwc", folder.path().display()),
            Self::Postgres(postgres) => postgres.url(),
        };
        let mut db = connect(&url).await;
        rowcall_vectors::prepare(&mut db, matches!(self, Self::Sqlite(_))).await.unwrap();
        db
    }
}

async fn connect(url: &str) -> AnyConnection {
    sqlx::any::install_default_drivers();
    rowcall_vectors::register();
    AnyConnection::connect(url).await.unwrap()
}

fn chunk(text: &str, vector: &[f32]) -> (Chunk, Vec<f32>) {
    (Chunk { page: 1, text: text.to_owned() }, vector.to_vec())
}

/// Each chunk's text is its position.
fn random_chunks(seed: u64, count: usize, dimensions: usize) -> Vec<(Chunk, Vec<f32>)> {
    let mut random = StdRng::seed_from_u64(seed);
    let mut vector = || (0..dimensions).map(|_| random.random_range(-1.0..1.0)).collect::<Vec<_>>();
    (0..count).map(|position| chunk(&position.to_string(), &vector())).collect()
}

fn texts(hits: &[Hit]) -> Vec<&str> {
    hits.iter().map(|hit| hit.chunk.text.as_str()).collect()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T, Error>, part: &str) {
    assert!(matches!(&outcome, Err(Error::Refused(why)) if why.contains(part)), "{part:?} is not in {outcome:?}");
}
