//! Limits on what users send. `docs/limits.md` states each of them.

use rowcall_proto::v1::Row;

use crate::{Invalid, files::is_data_url};

const MIB: usize = 1 << 20;

/// All cells of one row together, and so also one cell.
pub const ROW_BYTES: usize = 16 * MIB;
/// The files of one row together. As Base64 they take a third more, and the row's cells share that room.
pub const FILE_BYTES: usize = 21 * MIB;
pub const COLUMNS: usize = 16_384;
/// All column names together.
pub const HEADER_BYTES: usize = MIB;
pub const ROWS: i64 = 100_000_000;
pub const UPLOAD_BYTES: u64 = 64 << 30;
pub const MESSAGE_BYTES: usize = 32 * MIB;
/// A prompt or a system message as written.
pub const TEMPLATE_BYTES: usize = MIB;
pub const INLINE_DATASET_BYTES: usize = 8 * MIB;
/// A `{{dataset}}` that is repeated for every row needs a budget once its copies add up to this.
pub const REPEATED_DATASET_BYTES: i64 = 10 * MIB as i64;
/// A prompt and its system message with the cells filled in.
pub const PROMPT_BYTES: usize = 32 * MIB;
pub const REPLY_BYTES: usize = 16 * MIB;
pub const ANSWERS: i32 = 100;
pub const SCHEMA_BYTES: usize = 256 << 10;
pub const FALLBACKS: usize = 8;
pub const STOPS: usize = 16;
pub const TURNS: i32 = 200;
/// Providers take no more.
pub const TOOLS: usize = 128;
/// No more than a mask has bits.
pub const CALLS_IN_A_TURN: usize = 32;
/// The most that `max_result_bytes` can be.
pub const RESULT_BYTES: usize = MIB;
/// Runs inside runs.
pub const DEPTH: u32 = 4;
pub const WORKFLOW_BYTES: usize = 2 * MIB;
/// What one node of a workflow gives.
pub const OUTPUT_BYTES: usize = 16 * MIB;
pub const REFERENCES: usize = 32;
pub const DOCUMENT_BYTES: usize = 512 * MIB;
pub const DOCUMENTS: i64 = 1_000_000;
/// A file that a tool makes.
pub const SAVED_FILE_BYTES: usize = 30 * MIB;
/// How many of a space's latest runs with the same prompt and model a new run takes answers from.
pub const REUSED_RUNS: i64 = 100;
/// Labels, model names, output columns and idempotency keys.
pub const NAME_BYTES: usize = 256;
pub const API_CALLS_PER_SECOND: u32 = 2_000;
pub const REASON_CHARS: usize = 600;
/// The largest price, budget or balance, in microcredits. Sums of many such still fit 64 bits.
pub const MICROCREDITS: i64 = 1_000_000_000_000_000_000;

/// A size as the docs write it.
pub const SAVED_TOOLS: usize = 500;
pub const SAVED_TOOL_BYTES: usize = 64 << 10;

pub fn mib(bytes: usize) -> String {
    format!("{} MiB", bytes / MIB)
}

pub fn check_name(field: &'static str, name: &str) -> Result<(), Invalid> {
    if name.len() > NAME_BYTES || name.contains(char::is_control) {
        return Err(Invalid::new(field, format!("{field} must be one line of at most {NAME_BYTES} bytes")));
    }
    Ok(())
}

/// The name of a workflow, a preset or a vector store, as it is stored.
pub fn saved_name(field: &'static str, name: &str) -> Result<String, Invalid> {
    let name = crate::names::tidy(name);
    if !(1..=64).contains(&name.chars().count()) || !name.chars().all(|c| c.is_alphanumeric() || " -_".contains(c)) {
        let shown = crate::one_line(&name);
        return Err(Invalid::new(
            field,
            format!("`{shown}` is no name: one has 1 to 64 letters, digits, spaces, `-` or `_`"),
        ));
    }
    Ok(name)
}

pub fn is_sha256(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

pub fn check_columns(columns: &[String]) -> Result<(), Invalid> {
    if columns.is_empty() || columns.len() > COLUMNS {
        return Err(Invalid::new("columns", format!("a dataset has 1 to {COLUMNS} columns, not {}", columns.len())));
    }
    if columns.iter().map(String::len).sum::<usize>() > HEADER_BYTES {
        return Err(Invalid::new("columns", format!("the column names are longer than {}", mib(HEADER_BYTES))));
    }
    Ok(())
}

/// Checks row `number` of a dataset of `columns` columns, and gives its size.
pub fn check_row(row: &Row, number: i64, columns: usize) -> Result<usize, Invalid> {
    let bytes: usize = row.cells.iter().map(String::len).sum();
    let file_bytes: usize = row.files.iter().map(|file| file.data_url.len()).sum();
    let fault = if number > ROWS {
        format!("is past the limit of {ROWS} rows")
    } else if row.cells.len() != columns {
        format!("has {} cells, but there are {columns} columns", row.cells.len())
    } else if bytes > ROW_BYTES {
        format!("is larger than the limit of {}", mib(ROW_BYTES))
    } else if !row.json_cells.is_sorted_by(|a, b| a < b) || row.json_cells.last() >= Some(&(columns as u32)) {
        "has json_cells that are not ascending indexes of its cells".to_owned()
    } else if bytes + file_bytes > FILE_BYTES / 3 * 4 + MIB {
        format!("has files that are larger than the limit of {}", mib(FILE_BYTES))
    } else if !row.files.iter().all(|file| (file.cell as usize) < columns && is_data_url(&file.data_url)) {
        "has a file that names no cell, or is no data URL of an image or a PDF".to_owned()
    } else if !row.documents.is_sorted_by(|a, b| a.cell < b.cell)
        || !row.documents.iter().all(|document| (document.cell as usize) < columns && is_sha256(&document.sha256))
    {
        "has documents that are not in the order of their cells, or lack a SHA-256 in lower-case hex".to_owned()
    } else {
        return Ok(bytes + file_bytes);
    };
    Err(Invalid::new("rows", format!("row {number} {fault}")))
}
