//! A dataset's documents by key. Keys with the same bytes behind them share one parse.

use std::{collections::HashMap, io};

use crate::{Record, document::Document, once::Once, parse::extension_of, search::fold};

#[derive(Default)]
pub struct Catalog {
    /// Each key, and the number of its file.
    entries: Vec<(String, usize)>,
    files: Vec<StoredFile>,
    entries_by_name: HashMap<String, Vec<usize>>,
}

pub struct StoredFile {
    pub sha256: String,
    pub extension: Option<&'static str>,
    pub document: Once<Result<Document, String>>,
}

/// How well a key fits what was asked for, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Exact,
    Respelled,
    /// One of the two paths is the end of the other, as a bare file name is.
    End,
}

impl Catalog {
    pub fn of(records: impl Iterator<Item = io::Result<Record>>) -> io::Result<Self> {
        let mut catalog = Self::default();
        let mut file_numbers = HashMap::new();
        let mut files_by_key: HashMap<String, Vec<usize>> = HashMap::new();
        for record in records {
            let record = record?;
            for (cell, sha256) in record.documents {
                let Some(key) = record.cells.get(cell as usize) else { continue };
                let extension = extension_of(key);
                let file = *file_numbers.entry((sha256.clone(), extension)).or_insert_with(|| {
                    catalog.files.push(StoredFile { sha256, extension, document: Once::default() });
                    catalog.files.len() - 1
                });
                let namesakes = files_by_key.entry(key.clone()).or_default();
                if !namesakes.contains(&file) {
                    namesakes.push(file);
                    let key = if namesakes.len() == 1 { key.clone() } else { format!("{key} ({})", namesakes.len()) };
                    let name = file_name(&plain(&key)).to_owned();
                    catalog.entries_by_name.entry(name).or_default().push(catalog.entries.len());
                    catalog.entries.push((key, file));
                }
            }
        }
        Ok(catalog)
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn key(&self, entry: usize) -> &str {
        &self.entries[entry].0
    }

    pub fn file(&self, entry: usize) -> (usize, &StoredFile) {
        let number = self.entries[entry].1;
        (number, &self.files[number])
    }

    /// The entries that `asked` may mean.
    pub fn fits(&self, asked: &str) -> Vec<(Fit, usize)> {
        let wanted = plain(asked);
        let ends_with = |path: &str, end: &str| path.strip_suffix(end).is_some_and(|rest| rest.ends_with('/'));
        let fit = |&entry: &usize| match plain(self.key(entry)) {
            _ if self.key(entry) == asked => Some((Fit::Exact, entry)),
            key if key == wanted => Some((Fit::Respelled, entry)),
            key => (ends_with(&key, &wanted) || ends_with(&wanted, &key)).then_some((Fit::End, entry)),
        };
        self.entries_by_name.get(file_name(&wanted)).into_iter().flatten().filter_map(fit).collect()
    }

    /// Every entry, with how like `asked` its file name is, from 0 to 1.
    pub fn likenesses(&self, asked: &str) -> impl Iterator<Item = (f64, usize)> {
        let stem = |name: &str| name.rsplit_once('.').map_or(name, |(stem, _)| stem).chars().take(200).collect();
        let wanted: String = stem(file_name(&plain(asked)));
        self.entries_by_name.iter().flat_map(move |(name, entries)| {
            let likeness = strsim::jaro_winkler(&wanted, &stem(name));
            entries.iter().map(move |&entry| (likeness, entry))
        })
    }
}

fn plain(key: &str) -> String {
    let folded = fold(key.trim());
    folded.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/")
}

fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}
