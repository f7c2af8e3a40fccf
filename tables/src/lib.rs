//! Reads and writes datasets as streams of rows, in memory that does not grow with the file.
//!
//! A cell comes out as it was typed. What is broken or ambiguous is an [`Error`] that names the file, the line
//! and the cause. This crate knows nothing of runs or prompts, so duplicate and empty column names pass through.

mod calendar;
mod error;
mod format;
mod json;
mod parquet;
mod read;
mod unquoted;
mod workbook;
mod write;

pub use error::Error;
pub use format::Format;
pub use read::{ReadOptions, Reader, open_text};
pub use workbook::Workbook;
pub use write::{Writer, Written, check_cells, check_output, check_size};

/// One record of a table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    /// One cell per column.
    pub cells: Vec<String>,
    /// Ascending indexes of the cells whose text is JSON (number, bool, null, array or object, as written in
    /// the file). An empty cell that is listed here is an absent key.
    pub json_cells: Vec<u32>,
}

impl Row {
    /// Each cell as a format without types holds it, with JSON's `null` as an empty cell.
    fn plain_cells(&self) -> impl Iterator<Item = &str> {
        self.typed_cells().map(|(cell, is_json)| if is_json && cell == "null" { "" } else { cell })
    }

    /// Each cell, and whether its text is JSON.
    fn typed_cells(&self) -> impl Iterator<Item = (&str, bool)> {
        let mut json_cells = self.json_cells.iter().peekable();
        self.cells.iter().zip(0..).map(move |(cell, index)| {
            while json_cells.next_if(|&&listed| listed < index).is_some() {}
            (cell.as_str(), json_cells.peek() == Some(&&index))
        })
    }
}
