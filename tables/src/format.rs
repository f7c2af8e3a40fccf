//! A file's format. An output's is told by its extension alone. An input's first bytes have a say too.

use std::{
    fmt,
    fs::{self, File},
    io::Read,
    path::Path,
    str::FromStr,
};

use crate::error::{Cause, Error, Fault};

/// Both an `.xls` file and an encrypted `.xlsx` file start so.
pub(crate) const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";
const COMPRESSED: Cause = Cause::UnsupportedFormat("a compressed file");
const SNIFFED_BYTES: u64 = 4096;

/// A format that can be both read and written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    Tsv,
    Xlsx,
    Json,
    JsonLines,
    Parquet,
}

impl Format {
    /// The format that the extension names, in any letter case.
    pub fn of(path: &Path) -> Result<Self, Error> {
        Self::by_extension(path).map_err(|cause| Fault::from(cause).in_file(path))
    }

    fn by_extension(path: &Path) -> Result<Self, Cause> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        extension.parse().map_err(|_| match extension.as_str() {
            "xls" => Cause::UnsupportedFormat("the old .xls format"),
            "xlsb" | "ods" | "numbers" | "cell" => Cause::UnsupportedFormat("this kind of workbook"),
            "gz" | "zip" | "zst" | "bz2" | "xz" => COMPRESSED,
            _ if path.is_dir() => Cause::Folder,
            _ => Cause::UnknownFormat,
        })
    }

    /// A workbook and a Parquet file are known by their signatures, also under another name. Text is
    /// known by the extension of `name`, or else by how it starts.
    pub(crate) fn of_input<R: Read>(
        path: &Path,
        name: &Path,
        text: impl FnOnce() -> Result<R, Fault>,
    ) -> Result<Self, Fault> {
        let start = first_bytes(path)?;
        let named = match Self::by_extension(name) {
            Err(Cause::UnknownFormat) => None,
            named => Some(named?),
        };
        if start.is_empty() {
            Err(Cause::Empty.into())
        } else if start.starts_with(b"PK\x03\x04") || start.starts_with(COMPOUND_FILE) {
            Ok(Self::Xlsx)
        } else if start.starts_with(b"PAR1\x15") {
            Ok(Self::Parquet)
        } else if start.starts_with(b"\x1f\x8b") || start.starts_with(b"\x28\xb5\x2f\xfd") {
            Err(COMPRESSED.into())
        } else if let Some(format) = named {
            Ok(format)
        } else if name.extension().is_some() {
            Err(Cause::NeedsFormat.into())
        } else {
            let mut start = Vec::new();
            text()?.take(SNIFFED_BYTES).read_to_end(&mut start)?;
            start.retain(|byte| !byte.is_ascii_whitespace());
            Ok(match start[..] {
                [b'[', b'{' | b']', ..] => Self::Json,
                [b'{', b'"' | b'}', ..] => Self::JsonLines,
                _ => Self::Csv,
            })
        }
    }
}

impl FromStr for Format {
    type Err = String;

    /// Takes an extension without its dot, in any letter case.
    fn from_str(name: &str) -> Result<Self, String> {
        match name.to_ascii_lowercase().as_str() {
            "csv" => Ok(Self::Csv),
            "tsv" | "txt" => Ok(Self::Tsv),
            "xlsx" => Ok(Self::Xlsx),
            "json" => Ok(Self::Json),
            "jsonl" | "ndjson" => Ok(Self::JsonLines),
            "parquet" => Ok(Self::Parquet),
            _ => Err(format!("unknown format {name:?}; use csv, tsv, xlsx, json, jsonl or parquet")),
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Csv => "CSV",
            Self::Tsv => "TSV",
            Self::Xlsx => "XLSX",
            Self::Json => "JSON",
            Self::JsonLines => "JSON Lines",
            Self::Parquet => "Parquet",
        })
    }
}

/// Every format is read more than once or from its end, which a pipe does not allow.
pub(crate) fn open_regular(path: &Path) -> Result<File, Fault> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(if metadata.is_dir() { Cause::Folder } else { Cause::NotRegular }.into());
    }
    Ok(File::open(path)?)
}

pub(crate) fn first_bytes(path: &Path) -> Result<Vec<u8>, Fault> {
    let mut start = Vec::new();
    open_regular(path)?.take(8).read_to_end(&mut start)?;
    Ok(start)
}
