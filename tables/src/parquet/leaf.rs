//! The entries of one leaf of a row group, decoded in batches that end with a row.

use std::vec;

use parquet::{
    column::reader::{ColumnReader, ColumnReaderImpl},
    data_type::{DataType, Int96},
    errors::ParquetError,
};

use super::scalar::Scalar;
use crate::{calendar::DAY, error::Cause};

const JULIAN_DAY_OF_1970: i128 = 2_440_588;

/// A list of levels is empty where they would all be 0.
pub struct Leaf {
    reader: ColumnReader,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    values: vec::IntoIter<Scalar>,
    entries: usize,
    next: usize,
}

impl Leaf {
    pub fn new(reader: ColumnReader) -> Self {
        let values = Vec::new().into_iter();
        Self { reader, definitions: Vec::new(), repetitions: Vec::new(), values, entries: 0, next: 0 }
    }

    pub fn refill(&mut self, rows: usize) -> Result<(), ParquetError> {
        self.definitions.clear();
        self.repetitions.clear();
        let batch = Batch { rows, definitions: &mut self.definitions, repetitions: &mut self.repetitions };
        let values = match &mut self.reader {
            ColumnReader::BoolColumnReader(reader) => batch.read(reader, Scalar::Bool),
            ColumnReader::Int32ColumnReader(reader) => batch.read(reader, |value| Scalar::Int(value.into())),
            ColumnReader::Int64ColumnReader(reader) => batch.read(reader, Scalar::Int),
            ColumnReader::Int96ColumnReader(reader) => batch.read(reader, nanoseconds),
            ColumnReader::FloatColumnReader(reader) => batch.read(reader, Scalar::Float32),
            ColumnReader::DoubleColumnReader(reader) => batch.read(reader, Scalar::Float64),
            ColumnReader::ByteArrayColumnReader(reader) => batch.read(reader, Scalar::Bytes),
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                batch.read(reader, |value| Scalar::Bytes(value.into()))
            }
        }?;
        (self.entries, self.next) = (values.len().max(self.definitions.len()), 0);
        self.values = values.into_iter();
        Ok(())
    }

    pub fn definition(&self) -> Result<i16, Cause> {
        if self.next < self.entries { Ok(self.definitions.get(self.next).copied().unwrap_or(0)) } else { Err(short()) }
    }

    pub fn repetition(&self) -> i16 {
        self.repetitions.get(self.next).copied().unwrap_or(0)
    }

    pub fn is_spent(&self) -> bool {
        self.next == self.entries
    }

    /// Passes an entry that has no value.
    pub fn pass(&mut self) -> Result<(), Cause> {
        self.definition().map(|_| self.next += 1)
    }

    pub fn take(&mut self) -> Result<Scalar, Cause> {
        self.next += 1;
        self.values.next().ok_or_else(short)
    }
}

struct Batch<'a> {
    rows: usize,
    definitions: &'a mut Vec<i16>,
    repetitions: &'a mut Vec<i16>,
}

impl Batch<'_> {
    fn read<T: DataType>(
        self,
        reader: &mut ColumnReaderImpl<T>,
        scalar: impl Fn(T::T) -> Scalar,
    ) -> Result<Vec<Scalar>, ParquetError> {
        let mut values = Vec::new();
        reader.read_records(self.rows, Some(self.definitions), Some(self.repetitions), &mut values)?;
        Ok(values.into_iter().map(scalar).collect())
    }
}

fn nanoseconds(value: Int96) -> Scalar {
    let word = |index: usize| i128::from(value.data()[index]);
    Scalar::Nanoseconds((word(2) - JULIAN_DAY_OF_1970) * DAY + (word(1) << 32) + word(0))
}

fn short() -> Cause {
    Cause::BadParquet("a column ends before the others".to_owned())
}
