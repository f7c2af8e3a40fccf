//! Datasets and their rows. A dataset is hidden until its last row is stored.

use prost::Message;
use rowcall_proto::{
    internal::Columns,
    v1::{Dataset, Row, Rows},
};

use super::{Db, Error, Result, spaces::Locked, with_values};
use crate::{clock, ids};

/// In place of a serial.
const UNLISTED: i64 = -1;

pub struct Stored {
    pub id: i64,
    pub serial: i64,
    pub fingerprint: Vec<u8>,
    pub dataset: Dataset,
}

/// An encoded `Rows`, and the number of its last row.
pub struct Chunk {
    pub last_row: i64,
    pub data: Vec<u8>,
}

macro_rules! datasets_where {
    ($rest:literal) => {
        concat!(
            "SELECT id, serial, fingerprint, name, column_names, row_count, document_count, created_at FROM datasets
            WHERE fingerprint IS NOT NULL AND ",
            $rest
        )
    };
}

fn stored(record: (i64, i64, Vec<u8>, String, Vec<u8>, i64, i64, i64)) -> Result<Stored> {
    let (id, serial, fingerprint, name, columns, row_count, document_count, created_at) = record;
    let Columns { names: columns, types: column_types } = Columns::decode(&*columns)?;
    let (create_time, read_as) = (clock::timestamp(created_at), String::new());
    let shown = ids::Kind::Dataset.show(id);
    let dataset = Dataset { id: shown, name, columns, column_types, row_count, document_count, create_time, read_as };
    Ok(Stored { id, serial, fingerprint, dataset })
}

/// The `||` keeps Postgres from reading all of the space's, by a plan that it made while the table was small.
pub async fn get(db: &mut Db, space: &str, id: i64) -> Result<Option<Stored>> {
    select!(datasets_where!("space || '' = $1 AND id = $2"), space, id)
        .fetch_optional(db)
        .await?
        .map(stored)
        .transpose()
}

/// One that a run is known to use, in whichever space.
pub async fn of_run(db: &mut Db, id: i64) -> Result<Stored> {
    stored(select!(datasets_where!("id = $1"), id).fetch_optional(db).await?.ok_or(Error::Missing("a run's dataset"))?)
}

pub async fn add_use(db: &mut Db, owner: i64, id: i64) -> Result<()> {
    sql!("INSERT INTO dataset_uses VALUES ($1, $2) ON CONFLICT DO NOTHING", owner, id).execute(db).await?;
    Ok(())
}

pub async fn is_used_by(db: &mut Db, owner: i64, id: i64) -> Result<bool> {
    Ok(sql!("SELECT 1 FROM dataset_uses WHERE owner = $1 AND dataset = $2", owner, id)
        .fetch_optional(db)
        .await?
        .is_some())
}

pub async fn find(db: &mut Db, space: &str, fingerprint: &[u8]) -> Result<Option<Stored>> {
    select!(datasets_where!("space = $1 AND fingerprint = $2"), space, fingerprint)
        .fetch_optional(db)
        .await?
        .map(stored)
        .transpose()
}

pub async fn list(db: &mut Db, space: &str, before: i64, count: i64) -> Result<Vec<Stored>> {
    let query = select!(
        datasets_where!("space = $1 AND serial >= 0 AND serial < $2 ORDER BY serial DESC LIMIT $3"),
        space,
        before,
        count
    );
    query.fetch_all(db).await?.into_iter().map(stored).collect()
}

pub async fn begin(db: &mut Db, id: i64, space: &str, name: &str, columns: &Columns) -> Result<()> {
    let text =
        "INSERT INTO datasets (id, space, name, column_names, created_at, touched_at) VALUES ($1, $2, $3, $4, $5, $5)";
    sql!(text, id, space, name, columns.encode_to_vec(), clock::now()).execute(db).await?;
    Ok(())
}

/// Shows that the dataset is in use. One that is not temporary stays so.
pub async fn touch(db: &mut Db, id: i64, temporary: bool) -> Result<()> {
    let text = "UPDATE datasets SET touched_at = $1, is_temporary = is_temporary * $2 WHERE id = $3 AND touched_at > 0";
    let touched = sql!(text, clock::now(), i64::from(temporary), id).execute(db).await?;
    if touched.rows_affected() == 1 { Ok(()) } else { Err(Error::Missing("the upload, which stood still too long")) }
}

pub async fn append(db: &mut Db, id: i64, chunks: Vec<Chunk>) -> Result<()> {
    touch(db, id, true).await?;
    let records: Vec<_> = chunks.into_iter().map(|chunk| (id, chunk)).collect();
    let text = "INSERT INTO chunks VALUES {}";
    for query in with_values(text, 3, &records, |q, (id, chunk)| q.bind(id).bind(chunk.last_row).bind(&chunk.data)) {
        query.execute(&mut *db).await?;
    }
    Ok(())
}

pub async fn reveal(
    locked: &mut Locked,
    id: i64,
    fingerprint: &[u8],
    rows: i64,
    documents: i64,
    is_listed: bool,
) -> Result<()> {
    let serial = if is_listed { locked.serial } else { UNLISTED };
    let text = "UPDATE datasets SET fingerprint = $1, row_count = $2, document_count = $3, serial = $4 WHERE id = $5";
    sql!(text, fingerprint, rows, documents, serial, id).execute(&mut *locked.db).await?;
    Ok(())
}

/// The rows after `after_row`, up to the end of their chunk or to `through_row`. There must be some. With no
/// dataset, there is one row with no cells.
pub async fn rows_after(db: &mut Db, id: Option<i64>, after_row: i64, through_row: i64) -> Result<Vec<Row>> {
    let Some(id) = id else { return Ok(vec![Row::default()]) };
    let text = "SELECT last_row, data FROM chunks WHERE dataset = $1 AND last_row > $2 ORDER BY last_row LIMIT 1";
    let chunk: Option<(i64, Vec<u8>)> = select!(text, id, after_row).fetch_optional(db).await?;
    let (last_row, data) = chunk.ok_or(Error::Missing("rows of a dataset"))?;
    let mut rows = Rows::decode(&*data)?.rows;
    let too_early =
        rows.len().checked_sub((last_row - after_row) as usize).ok_or(Error::Missing("rows of a dataset"))?;
    rows.drain(..too_early);
    rows.truncate((through_row - after_row) as usize);
    Ok(rows)
}
