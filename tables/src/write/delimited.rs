//! CSV and TSV in UTF-8. The file gets a byte-order mark when its first non-ASCII text arrives: Excel needs the
//! mark to read such text, and other tools are better off without it. Likewise, a TSV file gets quotes around
//! its first name when a row arrives that would be misread, if the file were taken for one without quoting.

use std::io::{self, Write};

use memchr::memchr3;

use super::{BUFFER_BYTES, Table, Written, draft::Draft, formula::is_formula};
use crate::{Row, error::Fault, unquoted};

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct Delimited {
    draft: Draft,
    buffer: Vec<u8>,
    delimiter: u8,
    exact: bool,
    has_byte_order_mark: bool,
    /// A TSV file's first name, while it stands without quotes.
    bare_name: Option<Vec<u8>>,
    guarded_cells: u64,
}

impl Delimited {
    pub fn new(draft: Draft, delimiter: u8, columns: &[String], exact: bool) -> Self {
        let mut table = Self {
            draft,
            buffer: Vec::new(),
            delimiter,
            exact,
            has_byte_order_mark: false,
            bare_name: None,
            guarded_cells: 0,
        };
        table.push_line(columns.iter().map(String::as_str));
        if delimiter == b'\t' && !table.buffer.starts_with(b"\"") {
            table.bare_name = table.buffer.split(|byte| b"\t\n".contains(byte)).next().map(<[u8]>::to_vec);
        }
        table
    }

    fn push_line<'a>(&mut self, cells: impl Iterator<Item = &'a str>) {
        let start = self.buffer.len();
        for (index, cell) in cells.enumerate() {
            if index > 0 {
                self.buffer.push(self.delimiter);
            }
            self.push_cell(cell);
        }
        if self.buffer.len() == start {
            // Most readers would skip an empty line, and shift every later row.
            self.buffer.extend_from_slice(b"\"\"");
        }
        self.buffer.push(b'\n');
    }

    fn push_cell(&mut self, cell: &str) {
        let bytes = cell.as_bytes();
        // Every common delimiter is quoted, since a reader's locale or guess decides which one splits the line.
        let quoted = memchr3(b',', b';', b'\t', bytes).is_some() || memchr3(b'"', b'\n', b'\r', bytes).is_some();
        if quoted {
            self.buffer.push(b'"');
        }
        if !self.exact && is_formula(cell) {
            self.buffer.push(b'\'');
            self.guarded_cells += 1;
        }
        let mut start = 0;
        if quoted {
            for quote in memchr::memchr_iter(b'"', bytes) {
                // The next piece starts at the same quote, which doubles it.
                self.buffer.extend_from_slice(&bytes[start..=quote]);
                start = quote;
            }
        }
        self.buffer.extend_from_slice(&bytes[start..]);
        if quoted {
            self.buffer.push(b'"');
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        if !self.has_byte_order_mark && !self.buffer.is_ascii() {
            self.draft.replace_start(0, BYTE_ORDER_MARK.as_bytes())?;
            self.has_byte_order_mark = true;
        }
        self.draft.write_all(&self.buffer)?;
        self.buffer.clear();
        Ok(())
    }

    fn quote_first_name(&mut self, name: &[u8]) -> io::Result<()> {
        self.flush()?;
        let mark = if self.has_byte_order_mark { BYTE_ORDER_MARK.as_bytes() } else { b"" };
        self.draft.replace_start(mark.len() + name.len(), &[mark, b"\"", name, b"\""].concat())
    }
}

impl Table for Delimited {
    fn write(&mut self, row: &Row) -> Result<(), Fault> {
        self.push_line(row.plain_cells());
        if let Some(name) = self.bare_name.take_if(|_| unquoted::joined_rows(&row.cells, "\n").is_some()) {
            self.quote_first_name(&name)?;
        }
        if self.buffer.len() >= BUFFER_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<Written, Fault> {
        self.flush()?;
        self.draft.publish()?;
        Ok(Written { guarded_cells: self.guarded_cells })
    }
}
