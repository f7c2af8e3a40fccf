//! Parquet, compressed with snappy. A column has its declared type if every cell fits that, and otherwise the type
//! that holds all its cells. So the rows are spooled, and written in row groups at the end.

use std::{io, sync::Arc};

use parquet::{
    basic::Compression,
    errors::ParquetError,
    file::{properties::WriterProperties, writer::SerializedFileWriter},
};

use super::{Table, Written, draft::Draft, names::distinct, spool::Spool};
use crate::{
    Row,
    error::Fault,
    json::Value,
    parquet::{Guess, Kind, Shredder, schema},
};

/// The memory that the values of a row group take.
const GROUP_BYTES: usize = 32 << 20;

pub struct Parquet {
    draft: Draft,
    spool: Spool,
    columns: Vec<Column>,
}

struct Column {
    name: String,
    /// The declared type and a shredder that tries each cell on it, until one does not fit.
    declared: Option<(Kind, Shredder)>,
    guess: Guess,
}

impl Parquet {
    pub fn new(draft: Draft, columns: &[String], types: &[String]) -> Result<Self, Fault> {
        let column = |(index, name)| {
            let kind = types.get(index).and_then(|words: &String| Kind::parse(words));
            let declared = kind.and_then(|kind| Shredder::new(&kind).map(|shredder| (kind, shredder)).ok());
            Column { name, declared, guess: Guess::default() }
        };
        let columns = distinct(columns).into_iter().enumerate().map(column).collect();
        Ok(Self { spool: Spool::create(draft.folder())?, draft, columns })
    }
}

impl Table for Parquet {
    fn write(&mut self, row: &Row) -> Result<(), Fault> {
        for (column, value) in self.columns.iter_mut().zip(values(row)) {
            column.declared.take_if(|(_, shredder)| !shredder.fits(&value));
            column.guess.add(&value);
        }
        Ok(self.spool.push(row)?)
    }

    fn finish(self: Box<Self>) -> Result<Written, Fault> {
        let Self { mut draft, spool, columns } = *self;
        let settle = |Column { name, declared, guess }| (name, declared.map_or_else(|| guess.kind(), |(kind, _)| kind));
        let columns: Vec<_> = columns.into_iter().map(settle).collect();
        write_all(&mut draft, &columns, spool).map_err(io::Error::other)?;
        draft.publish()?;
        Ok(Written::default())
    }
}

fn values(row: &Row) -> impl Iterator<Item = Value<'_>> {
    row.typed_cells().map(|(text, is_json)| Value { text: text.into(), is_json })
}

fn write_all(draft: &mut Draft, columns: &[(String, Kind)], spool: Spool) -> Result<(), ParquetError> {
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut file = SerializedFileWriter::new(draft, Arc::new(schema::root(columns)?), Arc::new(properties))?;
    let mut shredders = columns.iter().map(|(_, kind)| Shredder::new(kind)).collect::<Result<Vec<_>, _>>()?;
    let mut rows = spool.into_rows()?.peekable();
    while rows.peek().is_some() {
        let mut bytes = 0;
        while bytes < GROUP_BYTES
            && let Some(row) = rows.next().transpose()?
        {
            for (shredder, value) in shredders.iter_mut().zip(values(&row)) {
                bytes += shredder.push(&value).ok_or_else(|| io::Error::other("a cell does not fit its column"))?;
            }
        }
        let mut group = file.next_row_group()?;
        for shredder in &mut shredders {
            shredder.write(&mut group)?;
        }
        group.close()?;
    }
    file.close().map(drop)
}
