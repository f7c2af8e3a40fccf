//! Settles a delimited file's delimiter and header line. The extension names a delimiter, and csv-nose may
//! propose another. A proposal counts only if it splits the header, since sentences are full of punctuation.

use csv_nose::Sniffer;

use super::{Limits, ReadOptions, grid::Record, header, splitter::Splitter, text::Source};
use crate::error::{Cause, Fault};

const DELIMITERS: [u8; 4] = *b",;\t|";
const SNIFFED_BYTES: usize = 32 * 1024;

pub struct Dialect {
    pub delimiter: u8,
    pub header_line: u64,
}

pub fn delimiter_name(delimiter: u8) -> String {
    match delimiter {
        b',' => "comma".to_owned(),
        b';' => "semicolon".to_owned(),
        b'\t' => "tab".to_owned(),
        b'|' => "pipe".to_owned(),
        other => format!("{:?}", char::from(other)),
    }
}

/// `usual` is the delimiter that the extension names.
pub fn settle(source: &Source, usual: u8, options: &ReadOptions) -> Result<Dialect, Fault> {
    if options.delimiter.is_some_and(|delimiter| !delimiter.is_ascii() || b"\"\r\n".contains(&delimiter)) {
        return Err(Cause::BadDelimiter.into());
    }
    let limits = options.limits();
    let mut text = source.text_from(1, limits.row_bytes)?;
    let first_line = text.next_line(limits.row_bytes)?.map_or("", |(_, line)| line);
    if options.encoding.is_none() && first_line.contains('\0') {
        return Err(Cause::NotText.into());
    }
    // Excel obeys a first line such as `sep=;`, so some exporters write one.
    let declared = DELIMITERS.into_iter().find(|&d| first_line.as_bytes().strip_prefix(b"sep=") == Some(&[d]));
    let line = options.header_row.unwrap_or(if declared.is_some() { 2 } else { 1 });
    let start = Start { source, line, limits, is_header: options.header_row.is_some() };
    let delimiter = match options.delimiter.or(declared) {
        Some(delimiter) => delimiter,
        None => start.delimiter(usual)?,
    };
    Ok(Dialect { delimiter, header_line: header::line(&start.records(delimiter)?, options.header_row)? })
}

/// The part of the file in which the header is looked for.
struct Start<'a> {
    source: &'a Source,
    line: u64,
    limits: Limits,
    is_header: bool,
}

impl Start<'_> {
    fn delimiter(&self, usual: u8) -> Result<u8, Fault> {
        let Some(proposed) = self.sniff()?.filter(|&proposed| proposed != usual) else { return Ok(usual) };
        // A fault under one delimiter only speaks against it. The chosen one meets its faults again.
        let records = self.records(proposed).unwrap_or_default();
        let by_usual = self.records(usual).unwrap_or_default();
        let usual_width = by_usual.first().map_or(0, |first| first.width);
        let usual_fits = usual_width > 1 && by_usual.iter().all(|record| record.width == usual_width);
        let index = match if self.is_header { Ok(0) } else { header::find(&records, true) } {
            Ok(index) => index,
            Err(_) if usual_width > 1 => return Ok(usual),
            Err(ambiguous) => return Err(ambiguous),
        };
        let Some([header, rows @ ..]) = records.get(index..) else { return Ok(usual) };
        let proposed_fits = header.width > 1 && header::heads_table(header, rows);
        if usual_fits && proposed_fits && usual == b',' && index == 0 {
            return Err(Cause::AmbiguousDelimiter(delimiter_name(usual), delimiter_name(proposed)).at(header.line));
        }
        let splits_header = header.width > 1 && (proposed_fits || usual_width < header.width);
        Ok(if splits_header && !usual_fits { proposed } else { usual })
    }

    fn sniff(&self) -> Result<Option<u8>, Fault> {
        let mut text = self.source.text_from(self.line, self.limits.row_bytes)?;
        let mut sample = Vec::new();
        while let Ok(Some((_, line))) = text.next_line(SNIFFED_BYTES - sample.len().min(SNIFFED_BYTES)) {
            sample.extend(line.bytes().chain((!line.is_empty()).then_some(b'\n')));
        }
        // csv-nose cannot be told which delimiters and quotes to try, and favours lists inside cells. So it is
        // shown only the delimiters of the first line that has one with no space after it, as a header does.
        let is_divided = |line: &&[u8]| line.windows(2).any(|pair| DELIMITERS.contains(&pair[0]) && pair[1] != b' ');
        let divided = sample.split_inclusive(|&byte| byte == b'\n').find(is_divided).unwrap_or(&sample);
        let shown: Vec<u8> = DELIMITERS.into_iter().filter(|byte| divided.contains(byte)).chain(*b"\"\n").collect();
        for byte in sample.iter_mut().filter(|byte| !byte.is_ascii_alphanumeric() && !shown.contains(byte)) {
            *byte = b'x';
        }
        Ok(Sniffer::new().sniff_bytes(&sample).ok().map(|found| found.dialect.delimiter))
    }

    fn records(&self, delimiter: u8) -> Result<Vec<Record>, Fault> {
        header::sample(&mut Splitter::new(self.source, self.line, delimiter, self.limits)?)
    }
}
