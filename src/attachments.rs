//! Reading the images and PDFs that a dataset's cells name.
//!
//! Rows are untrusted. So only images and PDFs are ever read, and none from outside the dataset's folder unless the
//! prompt file lists the column.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use rowcall_core::{
    files::{File, MEDIA_TYPES, is_data_url},
    limits, one_line,
};
use rowcall_proto::v1;

use crate::files;

const EXTENSIONS: [&str; 6] = ["png", "jpg", "jpeg", "gif", "webp", "pdf"];

pub fn is_file_name(cell: &str) -> bool {
    let extension = cell.trim_end().rsplit_once('.').map_or("", |(_, extension)| extension);
    EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension)) && File::parse(cell).is_none()
}

#[derive(Clone)]
pub struct Attachments {
    /// The index and the name of each column that holds files.
    pub columns: Vec<(usize, String)>,
    folder: PathBuf,
    may_leave_folder: bool,
}

impl Attachments {
    pub fn new(folder: &Path, may_leave_folder: bool) -> Self {
        Self { columns: Vec::new(), folder: folder.to_owned(), may_leave_folder }
    }

    /// A web address does not count, since a prompt may well be about the address.
    pub fn is_file(&self, cell: &str) -> bool {
        is_data_url(cell) || (is_file_name(cell) && files::named(&self.folder, cell).is_some())
    }

    /// The files that the cells of row `number` name.
    pub fn read(&self, cells: &[String], number: i64) -> Result<Vec<v1::File>> {
        let (mut files, mut room) = (Vec::new(), limits::FILE_BYTES);
        for (column, name) in &self.columns {
            let cell = &cells[*column];
            if !cell.trim().is_empty() && cell != "null" && File::parse(cell).is_none() {
                let context = || format!("row {number}, column `{name}`: `{}`", one_line(cell));
                files.push(v1::File {
                    cell: *column as u32,
                    data_url: self.data_url(cell, &mut room).with_context(context)?,
                });
            }
        }
        Ok(files)
    }

    fn data_url(&self, cell: &str, room: &mut usize) -> Result<String> {
        let path = files::named(&self.folder, cell);
        let path = path.with_context(|| format!("there is no such file in {}", self.folder.display()))?;
        ensure!(
            self.may_leave_folder || path.starts_with(&self.folder),
            "it is outside the input's folder: to send it, list the column under `files` in a prompt file"
        );
        let too_large = || format!("the row's files are larger than the limit of {}", limits::mib(limits::FILE_BYTES));
        *room = room.checked_sub(fs::metadata(&path)?.len() as usize).with_context(too_large)?;
        let bytes = fs::read(&path)?;
        let media_type = infer::get(&bytes).map(|kind| kind.mime_type()).filter(|found| MEDIA_TYPES.contains(found));
        let media_type = media_type.context("it is no PNG, JPEG, GIF, WebP or PDF")?;
        Ok(format!("data:{media_type};base64,{}", BASE64_STANDARD.encode(bytes)))
    }
}
