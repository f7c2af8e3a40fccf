//! A folder as a dataset: one row for each document and image in it, at any depth.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rowcall_core::limits;
use rowcall_tables::Row;
use walkdir::{DirEntry, WalkDir};

use crate::{attachments::is_file_name, show};

/// The path within the folder, and the file's own name.
pub const COLUMNS: [&str; 2] = ["file", "name"];

/// Hidden files, what a Mac adds to an archive, and the lock files of open Office documents.
fn is_clutter(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.depth() > 0
        && (name.starts_with('.')
            || name.starts_with("~$")
            || ["__MACOSX", "Thumbs.db", "desktop.ini"].contains(&&*name))
}

pub fn rows(folder: &Path) -> Result<Vec<Row>> {
    let (mut rows, mut others) = (Vec::new(), Vec::new());
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|entry| !is_clutter(entry)) {
        let entry = entry?;
        let (path, name) = (entry.path().strip_prefix(folder)?, entry.file_name().to_string_lossy());
        if entry.file_type().is_file() && (rowcall_documents::is_document_name(&name) || is_file_name(&name)) {
            let path =
                path.to_str().with_context(|| format!("the name of {} is not UTF-8: rename it", path.display()))?;
            let cells = vec![path.replace(std::path::MAIN_SEPARATOR, "/"), name.into_owned()];
            rows.push(Row { cells, json_cells: Vec::new() });
            ensure!(rows.len() as i64 <= limits::DOCUMENTS, "a folder has at most {} documents", limits::DOCUMENTS);
        } else if !entry.file_type().is_dir() {
            others.push(path.display().to_string());
        }
    }
    if !others.is_empty() {
        let (count, names) = (show::count(others.len() as i64, "file"), show::names(&others));
        show::note(format!(
            "Left out of {}, as links or kinds that cannot be read: {count}: {names}",
            folder.display()
        ));
    }
    ensure!(!rows.is_empty(), "the folder {} has no documents and no images", folder.display());
    Ok(rows)
}
