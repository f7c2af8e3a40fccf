//! A dataset's two indexes on disk: of its documents' pages, and of its rows. They store no text.

use std::{
    fmt::Write,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

use tantivy::{
    IndexWriter, ReloadPolicy, Searcher, doc,
    schema::{FAST, Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions},
};
use tempfile::TempDir;

use super::{found::composed, terms};
use crate::{Dataset, Fault, document::Unit, once::Once, parse::max_processes};

const WRITER_BYTES: usize = 48 << 20;

pub(super) const TEXT: Field = Field::from_field_id(0);
/// The catalog's entry or the row's index, and the page's index.
pub(super) const NUMBERS: [&str; 2] = ["item", "page"];
/// In place of a page: a row, or a document's name alone.
pub(super) const NO_PAGE: u64 = u32::MAX as u64;

#[derive(Default)]
pub struct Indexes {
    documents: Once<Index>,
    rows: Once<Index>,
}

pub struct Index {
    pub(super) searcher: Searcher,
    /// A line for each document that is not wholly in the index.
    pub losses: Vec<String>,
    _folder: TempDir,
}

impl Index {
    pub fn of_documents(dataset: &Dataset) -> Result<&Self, Fault> {
        dataset.indexes.documents.get_or_make(|| Self::build(dataset, |writer| add_documents(dataset, writer)))
    }

    pub fn of_rows(dataset: &Dataset) -> Result<&Self, Fault> {
        dataset.indexes.rows.get_or_make(|| Self::build(dataset, |writer| add_rows(dataset, writer)))
    }

    fn build(dataset: &Dataset, fill: impl FnOnce(&IndexWriter) -> Result<Vec<String>, Fault>) -> Result<Self, Fault> {
        let mut schema = Schema::builder();
        let indexing = TextFieldIndexing::default().set_tokenizer("whitespace");
        let indexing = indexing.set_index_option(IndexRecordOption::WithFreqs);
        schema.add_text_field("text", TextOptions::default().set_indexing_options(indexing));
        for name in NUMBERS {
            schema.add_u64_field(name, FAST);
        }
        let folder = tempfile::tempdir_in(dataset.folder()?)?;
        let index = tantivy::Index::create_in_dir(folder.path(), schema.build())?;
        let mut writer = index.writer_with_num_threads(1, WRITER_BYTES)?;
        let losses = fill(&writer)?;
        writer.commit()?;
        writer.wait_merging_threads()?;
        let searcher = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?.searcher();
        Ok(Self { searcher, losses, _folder: folder })
    }
}

fn add<'a>(writer: &IndexWriter, item: u64, page: u64, texts: impl IntoIterator<Item = &'a str>) -> Result<(), Fault> {
    let mut spelled = String::new();
    for text in texts {
        terms::visit(&composed(text), |_, term| _ = write!(spelled, "{term} "));
    }
    writer.add_document(doc!(TEXT => spelled, Field::from_field_id(1) => item, Field::from_field_id(2) => page))?;
    Ok(())
}

fn add_rows(dataset: &Dataset, writer: &IndexWriter) -> Result<Vec<String>, Fault> {
    for (record, row) in dataset.rows()?.read_from(0)?.zip(0..) {
        let record = record?;
        let is_key = |index| record.documents.iter().any(|&(cell, _)| cell == index);
        let cells = record.cells.iter().zip(0..).filter(|&(_, index)| !is_key(index));
        add(writer, row, NO_PAGE, cells.map(|(cell, _)| cell.as_str()))?;
    }
    Ok(Vec::new())
}

fn add_documents(dataset: &Dataset, writer: &IndexWriter) -> Result<Vec<String>, Fault> {
    let count = dataset.catalog()?.count();
    let next = AtomicUsize::new(0);
    let work = || {
        let mut losses = Vec::new();
        while let Some(entry) = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&entry| entry < count) {
            losses.extend(add_document(dataset, writer, entry).inspect_err(|_| next.store(count, Ordering::Relaxed))?);
        }
        Ok::<_, Fault>(losses)
    };
    thread::scope(|scope| {
        // Twice the parsers, so that the next files are fetched while these are parsed.
        let threads: Vec<_> = (0..count.min(2 * max_processes())).map(|_| scope.spawn(work)).collect();
        let mut losses = Vec::new();
        for thread in threads {
            losses.extend(thread.join().map_err(|_| Fault::Retry("indexing panicked".to_owned()))??);
        }
        losses.sort();
        Ok(losses)
    })
}

/// Returns what was left out. The key is part of every page, so that "fridge filter" finds "filter" in fridge.pdf.
fn add_document(dataset: &Dataset, writer: &IndexWriter, entry: usize) -> Result<Option<String>, Fault> {
    let key = dataset.catalog()?.key(entry);
    add(writer, entry as u64, NO_PAGE, [key])?;
    let document = match dataset.document(entry)? {
        Ok(document) => document,
        Err(why) => return Ok(Some(format!("{key}: {why}"))),
    };
    for page in document.pages_from(0)? {
        let (index, page) = page?;
        if document.outline.unit == Unit::Row {
            // Each by itself, or the syllables of one name would be found among those of other rows.
            page.passages().try_for_each(|(_, row)| add(writer, entry as u64, index, [row, key]))?;
        } else if !page.text.is_empty() {
            add(writer, entry as u64, index, page.passages().map(|(_, text)| text).chain([key]))?;
        }
    }
    let losses = &document.outline.losses;
    Ok((!losses.is_empty()).then(|| format!("{key}: {}", losses.join("; "))))
}
