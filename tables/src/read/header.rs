//! Tells a title from a header. The first record is the header unless there is evidence of a table below it;
//! where the evidence supports both readings, the user is asked.

use std::collections::HashSet;

use super::grid::{Record, Records, is_filled};
use crate::error::{Cause, Fault};

const MAX_TITLE_LINES: usize = 10;
const SAMPLE_RECORDS: usize = 50;
const SAMPLE_BYTES: usize = 1024 * 1024;

/// The next records, enough to find a header in, up to the first broken one.
pub fn sample(records: &mut impl Records) -> Result<Vec<Record>, Fault> {
    let (mut sample, mut bytes) = (Vec::new(), 0);
    while sample.len() < 3 || (sample.len() < SAMPLE_RECORDS && bytes < SAMPLE_BYTES) {
        match records.next_record() {
            Ok(Some(record)) => {
                bytes += record.cells.iter().map(|cell| cell.len() + size_of::<String>()).sum::<usize>();
                sample.push(record);
            }
            Err(fault) if sample.is_empty() => return Err(fault),
            Ok(None) | Err(_) => break,
        }
    }
    Ok(sample)
}

/// The header's line. If the user has said which is `wanted`, the sample starts there.
pub fn line(sample: &[Record], wanted: Option<u64>) -> Result<u64, Fault> {
    match wanted {
        Some(line) if sample.first().is_some_and(|first| first.line == line) => Ok(line),
        Some(line) => Err(Cause::NoHeaderThere(line).into()),
        None => Ok(sample.get(find(sample, false)?).ok_or(Cause::Empty)?.line),
    }
}

/// The index of the header among the file's first records. With a `guessed_delimiter`, a title takes more
/// evidence, since the file may just as well be one sound column of lists such as `red;green`.
pub fn find(records: &[Record], guessed_delimiter: bool) -> Result<usize, Fault> {
    // Two rows of header, as merged cells above groups of columns leave them.
    if let [groups, header, rows @ ..] = records
        && (2..filled(header).count()).contains(&filled(groups).count())
        && groups.width == header.width
        && groups.cells.first().is_some_and(|cell| is_filled(cell))
        && !header.follows_empty_row
        && heads_numbers(header, rows)
    {
        return Err(Cause::AmbiguousHeader(groups.line, header.line).at(groups.line));
    }
    for index in 1..records.len().min(MAX_TITLE_LINES + 1) {
        let (titles, header, rows) = (&records[..index], &records[index], &records[index + 1..]);
        if !could_be_titles(titles, header, rows) || !heads_table(header, rows) {
            continue;
        }
        if filled(header).next().is_some_and(|(_, name)| is_number(name)) {
            break;
        }
        if heads_numbers(header, rows) {
            return Ok(index);
        }
        let padded = titles[0].width == header.width;
        // One column of sentences: punctuation, unlike a delimiter, has a space after it.
        if !padded && filled(header).skip(1).any(|(_, name)| name.starts_with(' ') || ends_sentence(name)) {
            break;
        }
        if !padded && !header.follows_empty_row && recurs(header, rows) {
            break;
        }
        let several_words = filled(&titles[0]).any(|(_, title)| title.trim().contains(' '));
        let all_names = filled(header).all(|(_, name)| !is_number(name) && !ends_sentence(name));
        if header.follows_empty_row || (all_names && (padded || (several_words && !guessed_delimiter))) {
            return Ok(index);
        }
        return Err(Cause::AmbiguousHeader(titles[0].line, header.line).at(titles[0].line));
    }
    Ok(0)
}

/// Whether four rows in five have the header's shape. The rest may be broken, and are refused when reached.
pub fn heads_table(header: &Record, rows: &[Record]) -> bool {
    let fitting = rows.iter().filter(|row| row.width == header.width && row.used_width() <= header.used_width());
    rows.iter().any(|row| filled(row).count() > 1) && fitting.count() * 5 >= rows.len() * 4
}

/// A title fills one cell, or fewer than the header if an empty row sets it apart. So may the lines below a title,
/// such as `Author | Kim`, if the header stands above numbers. A line that starts further right and fills all but
/// one cell is rather a header that leaves its index column unnamed.
fn could_be_titles(titles: &[Record], header: &Record, rows: &[Record]) -> bool {
    let names = filled(header).count();
    let is_set_apart = header.follows_empty_row || (filled(&titles[0]).count() == 1 && heads_numbers(header, rows));
    let most_cells = if is_set_apart { names - 1 } else { 1 };
    let first_column = |record| filled(record).next().map(|(column, _)| column);
    names > 1
        && (first_column(&titles[0]) <= first_column(header) || filled(&titles[0]).count() + 1 < names)
        && titles.iter().all(|title| filled(title).count() <= most_cells)
}

/// Whether some name stands above nothing but numbers.
fn heads_numbers(header: &Record, rows: &[Record]) -> bool {
    let holds_numbers =
        |column| rows.iter().all(|row| row.cells.get(column).is_some_and(|cell: &String| is_number(cell)));
    rows.len() > 1 && filled(header).any(|(column, name)| !is_number(name) && holds_numbers(column))
}

/// Whether one of the supposed names is also a value further down.
fn recurs(header: &Record, rows: &[Record]) -> bool {
    let names: HashSet<_> = filled(header).map(|(_, name)| name).collect();
    rows.iter().flat_map(filled).any(|(_, cell)| names.contains(cell))
}

fn filled(record: &Record) -> impl Iterator<Item = (usize, &str)> {
    record.cells.iter().map(String::as_str).enumerate().filter(|(_, cell)| is_filled(cell))
}

/// Dates, times and amounts count as numbers.
fn is_number(cell: &str) -> bool {
    cell.contains(|c: char| c.is_ascii_digit()) && !cell.contains(char::is_alphabetic)
}

fn ends_sentence(cell: &str) -> bool {
    cell.ends_with(['.', '!', '。']) && !cell.eq_ignore_ascii_case("no.")
}
