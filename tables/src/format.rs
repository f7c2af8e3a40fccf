//! A file's format, told by its extension alone.

use std::path::Path;

use crate::error::{Cause, Error, Fault};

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

impl std::str::FromStr for Format {
    type Err = String;

    /// Takes an extension without its dot, in any letter case.
    fn from_str(name: &str) -> Result<Self, String> {
        match name.to_ascii_lowercase().as_str() {
            "csv" => Ok(Self::Csv),
            "tsv" | "txt" => Ok(Self::Tsv),
            "xlsx" | "xlsm" => Ok(Self::Xlsx),
            "json" => Ok(Self::Json),
            "jsonl" | "ndjson" => Ok(Self::JsonLines),
            "parquet" => Ok(Self::Parquet),
            _ => Err(format!("unknown format {name:?}; use csv, tsv, xlsx, json, jsonl or parquet")),
        }
    }
}

impl Format {
    /// The format that the extension names, in any letter case.
    pub fn of(path: &Path) -> Result<Self, Error> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let cause = match extension.as_str() {
            "csv" => return Ok(Self::Csv),
            "tsv" | "txt" => return Ok(Self::Tsv),
            "jsonl" | "ndjson" => return Ok(Self::JsonLines),
            "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" | "numbers" => Cause::UnsupportedFormat("a workbook"),
            "parquet" => Cause::UnsupportedFormat("Parquet"),
            "json" => Cause::UnsupportedFormat("a JSON array"),
            "gz" | "zip" | "zst" | "bz2" | "xz" => Cause::UnsupportedFormat("a compressed file"),
            _ if path == Path::new("-") => Cause::UnsupportedFormat("standard input"),
            _ if path.is_dir() => Cause::Folder,
            _ => Cause::UnknownFormat,
        };
        Err(Fault::from(cause).in_file(path))
    }
}
