//! Text files by lines, and CSV and TSV by rows.

use std::{io::Read, path::Path};

use rowcall_tables::{ReadOptions, Reader};

use super::{Failure, Pages, pages::MAX_TEXT_BYTES};
use crate::document::Unit;

/// A longer line counts as several.
const LINE_BYTES: usize = 20_000;

pub fn read(path: &Path, pages: &mut Pages) -> Result<(), Failure> {
    let mut bytes = Vec::new();
    let decoded = rowcall_tables::open_text(path).map_err(Failure::damaged)?;
    decoded.take(MAX_TEXT_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(Failure::damaged)?;
    if bytes.iter().filter(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace()).count() > bytes.len() / 20 + 8
    {
        return Err(Failure::damaged("it is full of control codes"));
    }
    let text = String::from_utf8_lossy(&bytes);
    // Blank lines at the end are dropped, unless they hide that the file was cut at the limit.
    let lines = if bytes.len() > MAX_TEXT_BYTES { &text } else { text.trim_end() }
        .lines()
        .flat_map(|line| line.split('\r'))
        .flat_map(|line| wrapped(line, LINE_BYTES));
    pages.outline.unit = Unit::Line;
    Ok(pages.add_sheet(None, None, (1..).zip(lines.map(str::to_owned)))?)
}

/// Nobody can be asked about a file that is no regular table, and a model can still use its lines.
pub fn read_table(path: &Path, pages: &mut Pages) -> Result<(), Failure> {
    let open = || Reader::open(path, &ReadOptions::default());
    let checked = open().and_then(|mut rows| rows.try_for_each(|row| row.map(drop))).and_then(|()| open());
    let Ok(reader) = checked else {
        pages.outline.remark = Some("this is not a regular table, so it is shown as lines of text".to_owned());
        return read(path, pages);
    };
    let header = row_text(reader.columns());
    pages.outline.unit = Unit::Row;
    Ok(pages.add_sheet(None, Some(&header), (1..).zip(reader.map_while(Result::ok).map(|row| row_text(&row.cells))))?)
}

/// The cells on one line.
pub fn row_text(cells: &[String]) -> String {
    let plain = |cell: &String| cell.replace('|', "\\|").replace("\r\n", "\n").replace(['\r', '\n'], " ⏎ ");
    cells.iter().map(plain).collect::<Vec<_>>().join(" | ")
}

/// The text in one or more pieces of at most `bytes`, which end with a line or a word where they can.
pub fn wrapped(text: &str, bytes: usize) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let piece = if text.len() > bytes { crate::reply::start_of(text, bytes) } else { text };
        rest = Some(&text[piece.len()..]).filter(|rest| !rest.is_empty());
        Some(piece)
    })
}
