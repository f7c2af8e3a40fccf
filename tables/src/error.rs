//! Why a table cannot be read or written. Inner code reports a [`Fault`]; the public types add the file's name.

use std::{fmt, io, path::Path};

use crate::Format;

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
        f.write_str(&self.file)?;
        match &self.fault.place {
            Place::File => {}
            Place::Line(line) => write!(f, ", line {line}")?,
            Place::Row(row) => write!(f, ", row {row}")?,
        }
        write!(f, ": {}", self.fault.cause)
    }
}

impl std::error::Error for Error {}

#[derive(Debug)]
pub(crate) struct Fault {
    place: Place,
    cause: Cause,
}

#[derive(Debug)]
enum Place {
    File,
    Line(u64),
    Row(u64),
}

impl Fault {
    /// For a file that has rows, but no lines.
    pub fn by_rows(self) -> Self {
        match self.place {
            Place::Line(line) => self.cause.at_row(line),
            _ => self,
        }
    }

    pub fn in_file(self, path: &Path) -> Error {
        Error { file: path.display().to_string(), fault: self }
    }
}

impl From<Cause> for Fault {
    fn from(cause: Cause) -> Self {
        Self { place: Place::File, cause }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Cause::Io(error).into()
    }
}

const OTHER_FORMATS: &str = "CSV, JSON Lines and Parquet hold it whole";

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error("{0}")]
    Io(io::Error),
    #[error("{0} is not supported; use CSV, XLSX, JSON Lines or Parquet")]
    UnsupportedFormat(&'static str),
    #[error("the name must end in .csv, .tsv, .txt, .xlsx, .json, .jsonl or .parquet, which tells the format")]
    UnknownFormat,
    #[error("the name's extension tells no format; give --format csv, tsv, xlsx, json, jsonl or parquet")]
    NeedsFormat,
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
    #[error(
        "the encoding is unclear: this text could be CP949 or {0}; give --encoding cp949 if it is Korean, \
         or else name its encoding, or save the file as UTF-8"
    )]
    DoubtfulEncoding(&'static str),
    #[error("the first line holds NUL bytes, so this is no text file, or it needs --encoding utf-16le")]
    NotText,
    #[error("the delimiter must be one ASCII character other than a quote or a line break")]
    BadDelimiter,
    #[error("the delimiter could be {0} or {1}; choose with --delimiter")]
    AmbiguousDelimiter(String, String),
    #[error("this could be the header, or a title above it; choose with --header-row {0} or --header-row {1}")]
    AmbiguousHeader(u64, u64),
    #[error("--header-row {0} names no line or row with text on it; they count from 1")]
    NoHeaderThere(u64),
    #[error("{0} does not apply to this file, which is {1}")]
    NotForFormat(&'static str, Format),
    #[error("a quote opens a cell and is never closed")]
    UnclosedQuote,
    #[error(
        "a quote opens a cell and is not closed properly: text follows the next quote, on line {0}; \
         close the cell, and double any quote inside it"
    )]
    StrayQuote(u64),
    #[error(
        "quotes make one row of {0} lines that each look like a row; if they are rows, save the file as CSV or \
         remove the quotes, and if not, give --delimiter tab"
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
    InvalidJsonLine(String),
    #[error("the file must be a JSON array of objects: {0}")]
    InvalidJson(String),
    #[error(
        "the file is one JSON object, not an array of objects; save the array of rows alone, as \
         pandas does with orient=\"records\", or give --format jsonl if it is one row"
    )]
    LoneObject,
    #[error("{0:?} holds half of a surrogate pair")]
    HalfSurrogate(String),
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
    #[error("the sheet {name:?} is empty; choose among {sheets:?} with --sheet")]
    EmptySheet { name: String, sheets: Vec<String> },
    #[error("there is no sheet {name:?}; the sheets are {sheets:?}")]
    NoSuchSheet { name: String, sheets: Vec<String> },
    #[error(
        "cell {0} has a formula whose result is not in the file; open the workbook in a spreadsheet and save it again"
    )]
    Uncalculated(String),
    #[error("this is no Parquet file, or a damaged or encrypted one: {0}")]
    BadParquet(String),
    #[error("{0} compression is not supported; save the file with snappy, zstd, gzip or lz4")]
    UnsupportedCompression(&'static str),
    #[error("a column is nested deeper than the limit of {0} levels")]
    TooDeep(usize),
    #[error("the footer is larger than the limit of {}; save the file with fewer row groups", size(*.0))]
    FooterTooLarge(usize),
    #[error("the column {column:?} holds {value}")]
    BadValue { column: String, value: &'static str },
    #[error("XLSX holds at most {most} {what}, and this table has more; {OTHER_FORMATS}")]
    TooLargeForXlsx { most: u64, what: &'static str },
    #[error(
        "the cell in column {column:?} has {length} characters, and XLSX holds at most {most} in a cell; \
         {OTHER_FORMATS}"
    )]
    CellTooLongForXlsx { column: String, length: usize, most: usize },
    #[error("the file changed while it was read")]
    Changed,
    #[error("a row has {cells} cells, but the table has {columns} columns")]
    WrongWidth { cells: usize, columns: usize },
    #[error("an earlier write failed, so the output is incomplete")]
    Incomplete,
}

impl Cause {
    pub fn at(self, line: u64) -> Fault {
        Fault { place: Place::Line(line), cause: self }
    }

    pub fn at_row(self, row: u64) -> Fault {
        Fault { place: Place::Row(row), cause: self }
    }
}

fn size(bytes: usize) -> String {
    if bytes.is_multiple_of(1 << 20) { format!("{} MiB", bytes >> 20) } else { format!("{bytes} bytes") }
}
