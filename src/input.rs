//! A dataset on this machine: a table, standard input, or a folder.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rowcall_core::limits;
use rowcall_tables::{ReadOptions, Reader, Row};
use tempfile::{NamedTempFile, TempPath};

use crate::{args::Read, attachments::Attachments, documents::Documents, files, folder};

const FIRST_ROWS: usize = 1_000;
const FIRST_ROWS_BYTES: usize = 4 << 20;

pub type Rows = Box<dyn Iterator<Item = Result<Row, rowcall_tables::Error>> + Send>;

enum Origin {
    Table(PathBuf, ReadOptions),
    Piped(TempPath, ReadOptions),
    Folder(Vec<Row>),
}

pub struct Input {
    /// For people.
    pub name: String,
    pub description: String,
    pub columns: Vec<String>,
    pub column_types: Vec<String>,
    /// What the names of files in its cells are relative to.
    pub folder: PathBuf,
    pub attachments: Option<Attachments>,
    pub documents: Option<Documents>,
    /// The file that its cells will be written to, and so have to fit.
    pub output: Option<PathBuf>,
    origin: Origin,
    /// The rows that have been looked at, and the rest of that reading.
    first_rows: Vec<Row>,
    rest: Option<Rows>,
}

impl Input {
    pub fn open(path: &Path, read: &Read) -> Result<Self> {
        let mut options = ReadOptions {
            name: None,
            format: read.format,
            sheet: read.sheet.clone(),
            encoding: read.encoding.clone(),
            delimiter: read.delimiter,
            header_row: read.header_row,
            max_row_bytes: limits::ROW_BYTES,
            max_columns: limits::COLUMNS,
        };
        let mut name = path.display().to_string();
        let origin = if path == Path::new("-") {
            // Workbooks and Parquet files are read from their end, and an upload may have to start again.
            let mut file = NamedTempFile::new()?;
            std::io::copy(&mut std::io::stdin(), &mut file).context("cannot read standard input")?;
            name.clone_from(options.name.insert("standard input".to_owned()));
            Origin::Piped(file.into_temp_path(), options)
        } else if path.is_dir() {
            Origin::Folder(folder::rows(path)?)
        } else {
            Origin::Table(path.to_owned(), options)
        };
        let folder = if path.is_dir() { path.canonicalize()? } else { files::folder_of(path)? };
        Self::new(name, folder, origin)
    }

    fn new(name: String, folder: PathBuf, origin: Origin) -> Result<Self> {
        let (description, columns, column_types, rest) = match origin.reader()? {
            Some(reader) => {
                (reader.description(), reader.columns().to_vec(), reader.column_types(), Some(Box::new(reader) as Rows))
            }
            None => ("a folder".to_owned(), folder::COLUMNS.map(str::to_owned).into(), Vec::new(), None),
        };
        let (attachments, documents, output, first_rows) = Default::default();
        Ok(Self {
            name,
            description,
            columns,
            column_types,
            folder,
            attachments,
            documents,
            output,
            origin,
            first_rows,
            rest,
        })
    }

    /// One document, or those of a folder, as a folder's rows. Images are left out.
    pub fn documents(path: &Path) -> Result<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        ensure!(path.exists(), "there is no {}", path.display());
        let (mut rows, folder) = match path.is_dir() {
            true => (folder::rows(path)?, path.canonicalize()?),
            false => (vec![Row { cells: vec![name; 2], json_cells: Vec::new() }], files::folder_of(path)?),
        };
        rows.retain(|row| rowcall_documents::is_document_name(&row.cells[0]));
        ensure!(!rows.is_empty(), "{} is or has no PDF, DOCX, PPTX, XLSX, CSV, TXT or Markdown file", path.display());
        Ok(Self {
            description: "documents".to_owned(),
            ..Self::new(path.display().to_string(), folder, Origin::Folder(rows))?
        })
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.origin, Origin::Folder(_))
    }

    /// Enough of them to tell what the columns hold.
    pub fn first_rows(&mut self) -> Result<&[Row]> {
        if self.first_rows.is_empty() {
            let (mut rows, mut bytes) = (self.rows()?, 0);
            while self.first_rows.len() < FIRST_ROWS
                && bytes < FIRST_ROWS_BYTES
                && let Some(row) = rows.next().transpose()?
            {
                bytes += size(&row.cells);
                self.first_rows.push(row);
            }
            self.rest = Some(rows);
        }
        Ok(&self.first_rows)
    }

    /// All of them, from the start.
    pub fn rows(&mut self) -> Result<Rows> {
        Ok(match (self.rest.take(), &self.origin) {
            (Some(rest), _) => Box::new(std::mem::take(&mut self.first_rows).into_iter().map(Ok).chain(rest)),
            (None, Origin::Folder(rows)) => Box::new(rows.clone().into_iter().map(Ok)),
            (None, origin) => Box::new(origin.reader()?.into_iter().flatten()),
        })
    }
}

impl Origin {
    fn reader(&self) -> Result<Option<Reader>> {
        Ok(match self {
            Self::Table(path, options) => Some(Reader::open(path, options)?),
            Self::Piped(path, options) => Some(Reader::open(path, options)?),
            Self::Folder(_) => None,
        })
    }
}

pub fn size(cells: &[String]) -> usize {
    cells.iter().map(|cell| cell.len() + 8).sum()
}
