//! Rows that wait in a nameless temporary file, for a format that must see them all before it writes the first.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Seek, Write},
    path::Path,
};

use super::BUFFER_BYTES;
use crate::Row;

pub struct Spool(BufWriter<File>);

impl Spool {
    pub fn create(folder: &Path) -> io::Result<Self> {
        Ok(Self(BufWriter::with_capacity(BUFFER_BYTES, tempfile::tempfile_in(folder)?)))
    }

    pub fn push(&mut self, row: &Row) -> io::Result<()> {
        serde_json::to_writer(&mut self.0, &(&row.cells, &row.json_cells))?;
        self.0.write_all(b"\n")
    }

    pub fn into_rows(self) -> io::Result<impl Iterator<Item = io::Result<Row>>> {
        let mut file = self.0.into_inner()?;
        file.rewind()?;
        Ok(BufReader::with_capacity(BUFFER_BYTES, file).lines().map(|line| {
            let (cells, json_cells) = serde_json::from_str(&line?)?;
            Ok(Row { cells, json_cells })
        }))
    }
}
