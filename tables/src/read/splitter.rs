//! Splits delimited text into records, strictly. The `csv` crate never reports a quote that is left open: it
//! folds the following rows into one cell, which here would be a paid call about the wrong text.

use memchr::{memchr, memchr3};

use super::{
    Limits,
    grid::{Record, Records},
    text::{Source, Text, line_breaks, line_ending},
};
use crate::error::{Cause, Fault};

pub struct Splitter {
    source: Source,
    text: Text,
    delimiter: u8,
    limits: Limits,
    usual_cells: usize,
}

enum Split {
    Record { record: Record, bytes: usize, line_breaks: u64 },
    NeedsMore { open_quote_line: Option<u64> },
}

impl Records for Splitter {
    fn restart(&mut self, line: u64) -> Result<(), Fault> {
        self.text = self.source.text_from(line, self.limits.row_bytes)?;
        Ok(())
    }

    fn next_record(&mut self) -> Result<Option<Record>, Fault> {
        let mut follows_empty_row = false;
        while !(self.text.is_complete() && self.text.pending().is_empty()) {
            match self.split()? {
                Split::Record { record, bytes, line_breaks } => {
                    self.text.consume(bytes, line_breaks);
                    if record.used_width() > 0 {
                        self.usual_cells = record.cells.len();
                        return Ok(Some(Record { follows_empty_row, ..record }));
                    }
                    follows_empty_row = true;
                }
                // One byte of slack, for a CR whose LF is not yet read.
                Split::NeedsMore { open_quote_line }
                    if self.text.pending().len().saturating_sub(1) > self.limits.row_bytes =>
                {
                    return Err(match open_quote_line {
                        Some(line) => Cause::QuotedRowTooLarge(self.limits.row_bytes).at(line),
                        None => Cause::RowTooLarge(self.limits.row_bytes).at(self.text.line()),
                    });
                }
                Split::NeedsMore { .. } => self.text.extend()?,
            }
        }
        Ok(None)
    }
}

impl Splitter {
    pub fn new(source: &Source, line: u64, delimiter: u8, limits: Limits) -> Result<Self, Fault> {
        let text = source.text_from(line, limits.row_bytes)?;
        Ok(Self { source: source.clone(), text, delimiter, limits, usual_cells: 0 })
    }

    /// Splits off the record that the pending text starts with.
    fn split(&self) -> Result<Split, Fault> {
        let (text, complete, line) = (self.text.pending(), self.text.is_complete(), self.text.line());
        let bytes = text.as_bytes();
        let mut cells = Vec::with_capacity(self.usual_cells);
        let (mut start, mut width, mut breaks) = (0, 0, 0);
        loop {
            let plain_end =
                || memchr3(self.delimiter, b'\n', b'\r', &bytes[start..]).map_or(bytes.len(), |n| start + n);
            let (cell, end) = if bytes.get(start) == Some(&b'"') {
                let Some((cell, length)) = unquote(&text[start..]) else {
                    if complete {
                        return Err(Cause::UnclosedQuote.at(line + breaks));
                    }
                    return Ok(Split::NeedsMore { open_quote_line: Some(line + breaks) });
                };
                let end = start + length;
                if bytes.get(end).is_none_or(|next| [self.delimiter, b'\n', b'\r'].contains(next)) {
                    breaks += line_breaks(&cell);
                    (cell, end)
                } else if plain_end() > end {
                    // As in `"Dune" is long`: the quotes hide no delimiter or line break, so they are just text.
                    (text[start..plain_end()].to_owned(), plain_end())
                } else {
                    return Err(Cause::StrayQuote(line + breaks + line_breaks(&cell)).at(line + breaks));
                }
            } else {
                let end = plain_end();
                (text[start..end].to_owned(), end)
            };
            if end > self.limits.row_bytes {
                return Err(Cause::RowTooLarge(self.limits.row_bytes).at(line));
            }
            if !cell.is_empty() {
                if width >= self.limits.columns {
                    return Err(Cause::TooManyColumns(self.limits.columns).at(line));
                }
                cells.resize_with(width, String::new);
                cells.push(cell);
            }
            width += 1;
            if bytes.get(end) == Some(&self.delimiter) {
                start = end + 1;
                continue;
            }
            let record = Record { cells, width, line, follows_empty_row: false };
            return Ok(match line_ending(&bytes[end..], complete) {
                Some(ending) => Split::Record { record, bytes: end + ending, line_breaks: breaks + 1 },
                None => Split::NeedsMore { open_quote_line: None },
            });
        }
    }
}

/// The content of the quoted cell that `text` starts with, and its length with the quotes, if it closes.
fn unquote(text: &str) -> Option<(String, usize)> {
    let mut cell = String::new();
    let mut start = 1;
    loop {
        let quote = start + memchr(b'"', &text.as_bytes()[start..])?;
        if text.as_bytes().get(quote + 1) != Some(&b'"') {
            cell.push_str(&text[start..quote]);
            return Some((cell, quote + 1));
        }
        cell.push_str(&text[start..=quote]);
        start = quote + 2;
    }
}
