//! Why a table cannot be read or written. Inner code reports a [`Fault`]; the public types add the file's name.

use std::{fmt, io, path::Path};

/// A failure whose text names the file, the line where there is one, and the cause.
#[derive(Debug)]
pub struct Error {
    file: String,
    fault: Fault,
}

impl Error {
    /// Whether the reader of the output went away, as `head` does.
    pub fn is_broken_pipe(&self) -> bool {
        matches!(&self.fault.cause, Cause::Io(error) if error.kind() == io::ErrorKind::BrokenPipe)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.fault.line {
            Some(line) => write!(f, "{}, line {line}: {}", self.file, self.fault.cause),
            None => write!(f, "{}: {}", self.file, self.fault.cause),
        }
    }
}

impl std::error::Error for Error {}

#[derive(Debug)]
pub(crate) struct Fault {
    line: Option<u64>,
    cause: Cause,
}

impl Fault {
    pub fn in_file(self, path: &Path) -> Error {
        Error { file: path.display().to_string(), fault: self }
    }
}

impl From<Cause> for Fault {
    fn from(cause: Cause) -> Self {
        Self { line: None, cause }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Cause::Io(error).into()
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error("{0}")]
    Io(io::Error),
    #[error("{0} is not supported; use CSV (.csv) or JSON Lines (.jsonl)")]
    UnsupportedFormat(&'static str),
    #[error("the name must end in .csv, .tsv, .txt, .jsonl or .ndjson, which tells the format")]
    UnknownFormat,
    #[error("this is a folder, not a file")]
    Folder,
    #[error("this is a pipe or a device, not a regular file")]
    NotRegular,
    #[error("cannot write in the folder {folder}: {error}")]
    Unwritable { folder: String, error: io::Error },
    #[error("the file is read-only")]
    ReadOnly,
    #[error("the file is empty: it names no columns")]
    Empty,
    #[error("unknown encoding {0:?}; try utf-8, utf-16le, cp949 or windows-1252")]
    UnknownEncoding(String),
    #[error("bytes that are not valid {0}; save the file as UTF-8, or name its encoding with --encoding")]
    InvalidBytes(&'static str),
    #[error("the first line holds NUL bytes, so this is no text file, or it needs --encoding utf-16le")]
    NotText,
    #[error("the delimiter must be one ASCII character other than a quote or a line break")]
    BadDelimiter,
    #[error("the delimiter could be {0} or {1}; choose with --delimiter")]
    AmbiguousDelimiter(String, String),
    #[error("this could be the header, or a title above a header on line {0}; choose with --header-row")]
    AmbiguousHeader(u64),
    #[error("--header-row {0} names no line with text on it; lines count from 1")]
    NoHeaderThere(u64),
    #[error("{0} is for CSV and TSV, and this file is JSON Lines")]
    NotForJsonLines(&'static str),
    #[error("a quote opens a cell and is never closed")]
    UnclosedQuote,
    #[error(
        "a quote opens a cell and is not closed properly: text follows the next quote, on line {0}; \
         close the cell, and double any quote inside it"
    )]
    StrayQuote(u64),
    #[error(
        "quotes make one row of {0} lines that each look like a row; if they are rows, save the file as CSV, \
         and if not, give --delimiter tab"
    )]
    QuotesJoinRows(usize),
    #[error(
        "the row has {cells} cells, but the header on line {header_line} has {columns}; put quotes around a cell \
         that holds the delimiter ({delimiter}), or set --delimiter or --header-row"
    )]
    TooManyCells { cells: usize, columns: usize, header_line: u64, delimiter: String },
    #[error("the row is larger than the limit of {}", size(*.0))]
    RowTooLarge(usize),
    #[error("a quote opens a cell and is not closed within the limit of {} for a row", size(*.0))]
    QuotedRowTooLarge(usize),
    #[error("more columns than the limit of {0}")]
    TooManyColumns(usize),
    #[error("each line must be one whole JSON object: {0}")]
    InvalidJson(String),
    #[error("the key {0:?} appears twice in one object")]
    DuplicateKey(String),
    #[error("the workbook is protected by a password; save a copy without one")]
    Password,
    #[error("this is an old .xls workbook or another old Office file; save it as .xlsx or CSV")]
    OldWorkbook,
    #[error("this is no XLSX workbook, or a damaged one: {0}")]
    BadWorkbook(String),
    #[error("{part} unpacks to more than the limit of {}; save the sheet as CSV", size(*limit))]
    UnpacksTooLarge { part: String, limit: usize },
    #[error("there is no sheet {name:?}; the sheets are {sheets:?}")]
    NoSuchSheet { name: String, sheets: Vec<String> },
    #[error("the file changed while it was read")]
    Changed,
    #[error("a row has {cells} cells, but the table has {columns} columns")]
    WrongWidth { cells: usize, columns: usize },
    #[error("an earlier write failed, so the output is incomplete")]
    Incomplete,
}

impl Cause {
    pub fn at(self, line: u64) -> Fault {
        Fault { line: Some(line), cause: self }
    }
}

fn size(bytes: usize) -> String {
    if bytes.is_multiple_of(1 << 20) { format!("{} MiB", bytes >> 20) } else { format!("{bytes} bytes") }
}
