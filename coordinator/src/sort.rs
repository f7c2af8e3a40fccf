//! Sorting more entries than fit in memory. Every call may block on a temporary file.

use std::{borrow::Cow, convert::Infallible, io};

use grenad::{ChunkCreator, MergeFunction, MergerIter};
use tempfile::SpooledTempFile;

use crate::store::Result;

const MEMORY_BYTES: usize = 16 << 20;
/// A sort that is smaller than this touches no disk.
const SPOOLED_BYTES: usize = 1 << 20;
const OPEN_FILES: usize = 200;

struct KeepFirst;

impl MergeFunction for KeepFirst {
    type Error = Infallible;

    fn merge<'a>(&self, _key: &[u8], values: &[Cow<'a, [u8]>]) -> Result<Cow<'a, [u8]>, Infallible> {
        Ok(values[0].clone())
    }
}

struct Spool;

impl ChunkCreator for Spool {
    type Chunk = SpooledTempFile;
    type Error = io::Error;

    fn create(&self) -> io::Result<SpooledTempFile> {
        Ok(SpooledTempFile::new(SPOOLED_BYTES))
    }
}

pub struct Sorter(grenad::Sorter<KeepFirst, Spool>);
pub struct Sorted(MergerIter<SpooledTempFile, KeepFirst>);

impl Sorter {
    pub fn new() -> Self {
        let mut builder = grenad::Sorter::builder(KeepFirst);
        builder.dump_threshold(MEMORY_BYTES).max_nb_chunks(OPEN_FILES).sort_algorithm(grenad::SortAlgorithm::Unstable);
        Self(builder.chunk_creator(Spool).build())
    }

    /// No two keys may be the same.
    pub fn push(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        Ok(self.0.insert(key, value)?)
    }

    pub fn finish(self) -> Result<Sorted> {
        Ok(Sorted(self.0.into_stream_merger_iter()?))
    }
}

impl Sorted {
    /// The next key and its value.
    pub fn next(&mut self) -> Result<Option<(&[u8], &[u8])>> {
        Ok(self.0.next()?)
    }
}
