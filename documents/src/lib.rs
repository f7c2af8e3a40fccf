//! The tools with which an agent looks into datasets and the documents that their cells refer to.
//!
//! Every call blocks, and any number may run at once. A [`Dataset`] fetches, parses and indexes only what a call
//! needs, once, and keeps it on disk. Documents are untrusted, so only child processes parse them.

mod arguments;
mod catalog;
mod dataset;
mod definitions;
mod document;
mod folder;
mod once;
mod parse;
mod reply;
mod search;
mod spool;
mod statistics;
mod tools;

pub use dataset::{Dataset, Record, Shape, Source};
pub use definitions::{Definition, definitions};
pub use parse::{Parser, is_document_name, parser_main};
pub use tools::call;

/// A dataset under the name by which the model knows it.
#[derive(Clone, Copy)]
pub struct Port<'a> {
    pub name: &'a str,
    pub is_primary: bool,
    pub dataset: &'a Dataset,
}

/// Why a call has no result, by what the caller does next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The arguments or the file are at fault. This goes back to the model.
    Tell(String),
    /// The source or the disk failed. Nothing of it is remembered, so the same call may work later.
    Retry(String),
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self::Retry(format!("cannot keep the dataset in the temporary folder: {error}"))
    }
}

impl From<tantivy::TantivyError> for Fault {
    fn from(error: tantivy::TantivyError) -> Self {
        Self::Retry(format!("the search index failed: {error}"))
    }
}
