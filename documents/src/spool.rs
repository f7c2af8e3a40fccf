//! A list on disk, written once and then read from any position. It holds no file open between reads, because a
//! dataset has one for each of its documents.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Seek, SeekFrom, Write},
    marker::PhantomData,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use serde::{Serialize, de::DeserializeOwned};

/// One line of JSON an item, and a second file of where each line starts.
pub struct Spool<T> {
    path: PathBuf,
    len: u64,
    item: PhantomData<T>,
}

fn starts_path(path: &Path) -> PathBuf {
    path.with_extension("starts")
}

impl<T: DeserializeOwned> Spool<T> {
    /// The first `len` items that a [`Writer`] wrote at `path`.
    pub fn written(path: PathBuf, len: u64) -> Self {
        Self { path, len, item: PhantomData }
    }

    /// The items from `index`, which counts from 0.
    pub fn read_from(&self, index: u64) -> io::Result<impl Iterator<Item = io::Result<T>> + use<T>> {
        let mut items = File::open(&self.path)?;
        if (1..self.len).contains(&index) {
            let mut start = [0; 8];
            File::open(starts_path(&self.path))?.read_exact_at(&mut start, index * 8)?;
            items.seek(SeekFrom::Start(u64::from_le_bytes(start)))?;
        }
        let lines = BufReader::new(items).lines().zip(index..self.len);
        Ok(lines.map(|(line, _)| Ok(serde_json::from_str(&line?)?)))
    }

    pub fn get(&self, index: u64) -> io::Result<T> {
        self.read_from(index)?.next().unwrap_or_else(|| Err(io::ErrorKind::UnexpectedEof.into()))
    }
}

pub struct Writer<T> {
    spool: Spool<T>,
    items: BufWriter<File>,
    starts: BufWriter<File>,
    bytes: u64,
}

impl<T: Serialize + DeserializeOwned> Writer<T> {
    pub fn create(path: PathBuf) -> io::Result<Self> {
        let items = BufWriter::new(File::create(&path)?);
        let starts = BufWriter::new(File::create(starts_path(&path))?);
        Ok(Self { spool: Spool::written(path, 0), items, starts, bytes: 0 })
    }

    pub fn count(&self) -> u64 {
        self.spool.len
    }

    pub fn push(&mut self, item: &T) -> io::Result<()> {
        let mut line = serde_json::to_vec(item)?;
        line.push(b'\n');
        self.starts.write_all(&self.bytes.to_le_bytes())?;
        self.items.write_all(&line)?;
        self.bytes += line.len() as u64;
        self.spool.len += 1;
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<Spool<T>> {
        self.items.flush()?;
        self.starts.flush()?;
        Ok(self.spool)
    }
}
