//! A parsed document. Every kind is a list of pages; in text files and tables, a page is a run of numbered rows.

use std::{io, ops::Range, path::PathBuf};

use serde::{Deserialize, Serialize};

use crate::spool::Spool;

#[derive(Default, Serialize, Deserialize)]
pub struct Page {
    /// In composed Unicode (NFC).
    pub text: String,
    /// Each row's number, and where it ends in `text`. A line break follows it.
    pub rows: Vec<(u64, usize)>,
    /// Why the page's content is not in `text`.
    pub gap: Option<String>,
}

impl Page {
    /// The rows with their numbers, or the whole text where there are none.
    pub fn passages(&self) -> impl Iterator<Item = (Option<u64>, &str)> {
        let mut start = 0;
        let rows = self.rows.iter().map(move |&(number, end)| {
            let text = self.text.get(start..end).unwrap_or_default();
            start = end + 1;
            (Some(number), text)
        });
        rows.chain(self.rows.is_empty().then_some((None, self.text.as_str())))
    }
}

/// What a kind of file is counted in.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Unit {
    #[default]
    Page,
    Slide,
    Line,
    Row,
}

impl Unit {
    pub fn name(self) -> &'static str {
        match self {
            Self::Page => "page",
            Self::Slide => "slide",
            Self::Line => "line",
            Self::Row => "row",
        }
    }
}

/// A sheet of a workbook, or all the rows of another file.
#[derive(Default, Serialize, Deserialize)]
pub struct Sheet {
    pub name: Option<String>,
    /// What to show above rows, so that their cells have names.
    pub header: Option<String>,
    pub pages: Range<u64>,
    pub last_row: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Outline {
    pub unit: Unit,
    pub pages: u64,
    pub sheets: Vec<Sheet>,
    /// A workbook's sheets again, with formulas for rows. Their pages follow the counted ones.
    pub formulas: Vec<Sheet>,
    /// What of the file could not be read.
    pub losses: Vec<String>,
    /// What else a reader should know.
    pub remark: Option<String>,
}

pub struct Document {
    pub outline: Outline,
    pub pages: Spool<Page>,
}

impl Document {
    pub fn new(outline: Outline, path: PathBuf) -> Self {
        let stored = outline.formulas.last().map_or(outline.pages, |sheet| sheet.pages.end);
        Self { outline, pages: Spool::written(path, stored) }
    }

    /// The pages from `index`, with their indexes. Both count from 0.
    pub fn pages_from(&self, index: u64) -> io::Result<impl Iterator<Item = io::Result<(u64, Page)>>> {
        Ok((index..self.outline.pages).zip(self.pages.read_from(index)?).map(|(index, page)| Ok((index, page?))))
    }

    /// The sheet's pages from the one that holds `row`, or the next row after it.
    pub fn pages_from_row(&self, sheet: &Sheet, row: u64) -> io::Result<impl Iterator<Item = io::Result<Page>>> {
        let Range { mut start, mut end } = sheet.pages;
        while start < end {
            let middle = start.midpoint(end);
            match self.pages.get(middle)?.rows.last() {
                Some(&(last, _)) if last < row => start = middle + 1,
                _ => end = middle,
            }
        }
        Ok(self.pages.read_from(start)?.take((sheet.pages.end - start) as usize))
    }

    /// The text of each page, slide or sheet. A text file or a table is one sheet.
    pub fn texts(&self) -> io::Result<Vec<String>> {
        let mut texts = self.pages_from(0)?.map(|page| Ok(page?.1.text));
        if self.outline.sheets.is_empty() {
            return texts.collect();
        }
        let whole = |sheet: &Sheet| {
            // A workbook's header is also its first row.
            let header = sheet.header.iter().filter(|_| sheet.name.is_none()).map(|header| Ok(format!("{header}\n")));
            header.chain(texts.by_ref().take((sheet.pages.end - sheet.pages.start) as usize)).collect()
        };
        self.outline.sheets.iter().map(whole).collect()
    }

    /// A place in words, such as `slide 3` or `sheet "Sales", row 12`.
    pub fn place(&self, page: u64, row: Option<u64>) -> String {
        let unit = self.outline.unit;
        let within = match row {
            Some(row) => format!("{} {row}", unit.name()),
            None if unit == Unit::Slide => format!("slide {}", page + 1),
            None => format!("page {}", page + 1),
        };
        let sheet = self.outline.sheets.iter().find(|sheet| sheet.pages.contains(&page));
        match sheet.and_then(|sheet| sheet.name.as_ref()) {
            Some(name) => format!("sheet \"{name}\", {within}"),
            None => within,
        }
    }
}
