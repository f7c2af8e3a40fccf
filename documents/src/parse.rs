//! Parsing, in child processes. The parent names a file and where its pages go, and the child answers with an
//! [`Outline`]. A child that crashes, hangs or outgrows its memory costs only the document that it had.

mod child;
mod office;
mod pages;
mod pdf;
mod pool;
mod text;
mod workbook;

use std::{ffi::OsString, io, path::PathBuf};

pub use child::parser_main;
pub use rowcall_children::max_processes;
use serde::{Deserialize, Serialize};

use crate::document::Outline;
use pages::Pages;

/// A command that ends up in [`parser_main`]. It starts with no environment, so `program` is a full path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parser {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
}

type Read = fn(&std::path::Path, &mut Pages) -> Result<(), Failure>;

const KINDS: &[(&str, Read)] = &[
    ("pdf", pdf::read),
    ("docx", office::read_docx),
    ("pptx", office::read_pptx),
    ("xlsx", workbook::read),
    ("xlsm", workbook::read),
    ("csv", text::read_table),
    ("tsv", text::read_table),
    ("txt", text::read),
    ("md", text::read),
    ("markdown", text::read),
];

fn kind_of(name: &str) -> Option<&'static (&'static str, Read)> {
    let (_, extension) = name.trim().rsplit_once('.')?;
    KINDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(extension))
}

pub fn extension_of(name: &str) -> Option<&'static str> {
    kind_of(name).map(|&(extension, _)| extension)
}

/// Whether the name's extension, in any letter case, is of a kind that the tools read.
pub fn is_document_name(name: &str) -> bool {
    kind_of(name).is_some()
}

#[derive(Serialize, Deserialize)]
struct Request {
    original: PathBuf,
    pages: PathBuf,
}

type Answer = Result<Outline, Failure>;

#[derive(Serialize, Deserialize)]
enum Failure {
    /// The document is at fault, and will be again.
    Unreadable(String),
    Disk(String),
}

impl Failure {
    fn damaged(cause: impl std::fmt::Display) -> Self {
        Self::Unreadable(format!("the file is damaged, or not what its name says ({cause})"))
    }

    fn locked() -> Self {
        Self::Unreadable("the file is password-protected".to_owned())
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Disk(error.to_string())
    }
}
