//! Collects a document's pages on disk, and notes what is missing from them.

use std::{collections::BTreeMap, io, path::PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::{Answer, Failure};
use crate::{
    document::{Outline, Page, Sheet},
    reply::shorten,
    spool::Writer,
};

pub const MAX_TEXT_BYTES: usize = 64 << 20;
pub const MAX_PAGES: u64 = 50_000;
/// The size of a page in a file that has none of its own.
pub const PAGE_BYTES: usize = 5_000;
const HEADER_BYTES: usize = 1_000;

pub struct Pages {
    pub outline: Outline,
    writer: Writer<Page>,
    bytes: usize,
    has_text: bool,
    /// The numbers of the pages without their content, by cause.
    gaps: BTreeMap<&'static str, Vec<u64>>,
}

impl Pages {
    pub fn create(path: PathBuf) -> io::Result<Self> {
        let writer = Writer::create(path)?;
        Ok(Self { outline: Outline::default(), writer, bytes: 0, has_text: false, gaps: BTreeMap::new() })
    }

    /// Once it is, pages and rows are dropped.
    pub fn is_full(&self) -> bool {
        self.bytes >= MAX_TEXT_BYTES || self.writer.count() >= MAX_PAGES
    }

    pub fn add(&mut self, text: &str, gap: Option<&'static str>) -> io::Result<()> {
        if self.is_full() {
            return Ok(());
        }
        if let Some(gap) = gap {
            self.gaps.entry(gap).or_default().push(self.writer.count() + 1);
        }
        let text = self.admit(text.trim());
        self.has_text |= gap.is_none() && !text.is_empty();
        self.writer.push(&Page { text, rows: Vec::new(), gap: gap.map(str::to_owned) })?;
        self.outline.pages += 1;
        Ok(())
    }

    pub fn add_sheet(
        &mut self,
        name: Option<&str>,
        header: Option<&str>,
        rows: impl Iterator<Item = (u64, String)>,
    ) -> io::Result<()> {
        let header = header.map(|header| shorten(header, HEADER_BYTES));
        let sheet = Sheet { header, ..self.write_rows(name, rows)? };
        self.outline.sheets.push(sheet);
        self.outline.pages = self.writer.count();
        Ok(())
    }

    /// Only after the last [`add_sheet`](Self::add_sheet).
    pub fn add_formulas(&mut self, name: &str, rows: impl Iterator<Item = (u64, String)>) -> io::Result<()> {
        let sheet = self.write_rows(Some(name), rows)?;
        self.outline.formulas.push(sheet);
        Ok(())
    }

    fn write_rows(&mut self, name: Option<&str>, rows: impl Iterator<Item = (u64, String)>) -> io::Result<Sheet> {
        let first = self.writer.count();
        let mut last_row = 0;
        let mut page = Page::default();
        for (number, text) in rows {
            if self.is_full() {
                break;
            }
            let text = self.admit(&text);
            self.has_text |= !text.trim().is_empty();
            page.text += &text;
            page.rows.push((number, page.text.len()));
            page.text.push('\n');
            last_row = number;
            if page.text.len() >= PAGE_BYTES {
                self.writer.push(&std::mem::take(&mut page))?;
            }
        }
        if !page.rows.is_empty() {
            self.writer.push(&page)?;
        }
        Ok(Sheet { name: name.map(str::to_owned), header: None, pages: first..self.writer.count(), last_row })
    }

    fn admit(&mut self, text: &str) -> String {
        let text = &text[..text.ceil_char_boundary(MAX_TEXT_BYTES.saturating_sub(self.bytes))];
        self.bytes += text.len() + 1;
        text.nfc().filter(|&letter| !letter.is_control() || matches!(letter, '\n' | '\t')).collect()
    }

    pub fn finish(mut self) -> Answer {
        if self.is_full() {
            let limit = format!("{} MiB of text or {MAX_PAGES} pages", MAX_TEXT_BYTES >> 20);
            self.outline.losses.push(format!("the file is too long, and only the first {limit} were read"));
        }
        let has_header = self.outline.sheets.iter().any(|sheet| sheet.header.is_some());
        if !self.has_text && !has_header {
            let causes = self.outline.losses.iter().map(String::as_str).chain(self.gaps.into_keys());
            let causes = causes.collect::<Vec<_>>().join("; ");
            return Err(Failure::Unreadable(if causes.is_empty() { "the file holds no text".into() } else { causes }));
        }
        for (gap, numbers) in self.gaps {
            let runs = numbers.chunk_by(|number, next| number + 1 == *next).map(|run| match run {
                [first, .., last] => format!("{first}-{last}"),
                _ => run[0].to_string(),
            });
            let runs = shorten(&runs.collect::<Vec<_>>().join(", "), 100);
            let plural = if numbers.len() > 1 { "s" } else { "" };
            self.outline.losses.push(format!("{}{plural} {runs}: {gap}", self.outline.unit.name()));
        }
        self.writer.finish()?;
        Ok(self.outline)
    }
}
