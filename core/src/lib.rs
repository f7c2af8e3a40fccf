//! Rowcall's rules. Nothing here does I/O or reads a clock.

pub mod config;
pub mod conversation;
pub mod credits;
pub mod estimate;
pub mod fallback;
pub mod files;
pub mod governor;
pub mod job;
pub mod lease;
pub mod limits;
pub mod models;
pub mod names;
pub mod output;
pub mod plan;
pub mod prompt_file;
pub mod providers;
pub mod retry;
pub mod reuse;
pub mod schema;
pub mod targets;
pub mod template;
pub mod tools;

/// Input that is refused before anything is spent.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Invalid {
    /// The request's field or the file's key that is at fault.
    pub field: &'static str,
    pub message: String,
}

impl Invalid {
    pub fn new(field: &'static str, message: impl Into<String>) -> Self {
        Self { field, message: message.into() }
    }
}

/// Outside text as one short line that is safe to store in SQL and to print on a terminal.
pub fn one_line(text: &str) -> String {
    let mut line: String =
        text.trim().chars().take(limits::REASON_CHARS).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if text.trim().chars().nth(limits::REASON_CHARS).is_some() {
        line.push('…');
    }
    line
}
