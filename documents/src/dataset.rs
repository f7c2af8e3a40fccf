//! One dataset's copy on this machine. Each part is made by the first call that needs it.

use std::{
    fs::{self, File},
    io::Write,
    path::Path,
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use crate::{
    Fault, Parser,
    catalog::{Catalog, Fit},
    document::Document,
    folder::Folder,
    once::Once,
    search::Indexes,
    spool::{Spool, Writer},
    statistics::{self, Summary},
};

/// A look at this many first rows does not fetch the rest.
const HEAD_ROWS: u64 = 100;

/// One row.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    pub cells: Vec<String>,
    /// Indexes of the cells whose text is JSON. An empty cell that is listed here is an absent key.
    pub json_cells: Vec<u32>,
    /// The cells that refer to a document, each with the file's SHA-256 in hex. The cell's text is the key.
    pub documents: Vec<(u32, String)>,
}

/// Where rows and files come from. An error is a passing fault.
pub trait Source: Send + Sync {
    /// Visits the rows in order. An error from `visit` must end the visit: that is also how a reader stops early.
    fn rows(&self, visit: &mut dyn FnMut(Record) -> Result<(), String>) -> Result<(), String>;
    fn file(&self, sha256: &str, to: &mut dyn Write) -> Result<(), String>;
}

/// What is known of a dataset without fetching it.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    pub columns: Vec<String>,
    pub rows: u64,
    pub documents: u64,
}

/// A dataset that the tools can read. Dropping it removes all that it put on disk.
pub struct Dataset {
    pub(crate) shape: Shape,
    pub(crate) indexes: Indexes,
    source: Arc<dyn Source>,
    parser: Parser,
    head: Once<Spool<Record>>,
    rows: Once<Spool<Record>>,
    statistics: Once<Vec<Summary>>,
    catalog: Once<Catalog>,
    folder: Once<Folder>,
}

impl Dataset {
    pub fn new(shape: Shape, source: Arc<dyn Source>, parser: Parser) -> Self {
        Self {
            shape,
            indexes: Indexes::default(),
            source,
            parser,
            head: Once::default(),
            rows: Once::default(),
            statistics: Once::default(),
            catalog: Once::default(),
            folder: Once::default(),
        }
    }

    /// The text of the document with exactly this key, by page, slide or sheet. Where only some pages cannot be
    /// read, they keep their places, and [`losses`](Self::losses) says so.
    pub fn pages(&self, key: &str) -> Result<Vec<String>, Fault> {
        Ok(self.readable(key)?.texts()?)
    }

    /// One line that says what is missing from the document's [`pages`](Self::pages). Empty if nothing is.
    pub fn losses(&self, key: &str) -> Result<String, Fault> {
        Ok(self.readable(key)?.outline.losses.join("; ").replace(char::is_control, " "))
    }

    fn readable(&self, key: &str) -> Result<&Document, Fault> {
        let fits = self.catalog()?.fits(key);
        let Some(&(_, entry)) = fits.iter().find(|(fit, _)| *fit == Fit::Exact) else {
            return Err(Fault::Tell(format!("No file has the key \"{key}\".")));
        };
        self.document(entry)?.as_ref().map_err(|cause| Fault::Tell(format!("{key} cannot be read: {cause}.")))
    }

    pub(crate) fn folder(&self) -> Result<&Path, Fault> {
        Ok(&self.folder.get_or_make(|| Ok(Folder::create()?))?.files)
    }

    pub(crate) fn rows(&self) -> Result<&Spool<Record>, Fault> {
        self.rows.get_or_make(|| self.fetch_rows("rows", u64::MAX))
    }

    /// At least the first `count` rows.
    pub(crate) fn first_rows(&self, count: u64) -> Result<&Spool<Record>, Fault> {
        if count <= HEAD_ROWS && self.shape.rows > HEAD_ROWS {
            return self.head.get_or_make(|| self.fetch_rows("head", HEAD_ROWS));
        }
        self.rows()
    }

    fn fetch_rows(&self, name: &str, most: u64) -> Result<Spool<Record>, Fault> {
        let mut writer = Writer::create(self.folder()?.join(name))?;
        let visited = self.source.rows(&mut |record| {
            writer.push(&record).map_err(|error| format!("cannot write to the temporary folder: {error}"))?;
            if writer.count() < most { Ok(()) } else { Err("no more rows are needed".to_owned()) }
        });
        if writer.count() < most {
            visited.map_err(Fault::Retry)?;
        }
        Ok(writer.finish()?)
    }

    pub(crate) fn statistics(&self) -> Result<&[Summary], Fault> {
        let make = || Ok(statistics::summarise(self.shape.columns.len(), self.rows()?.read_from(0)?)?);
        Ok(self.statistics.get_or_make(make)?)
    }

    pub(crate) fn catalog(&self) -> Result<&Catalog, Fault> {
        self.catalog.get_or_make(|| Ok(Catalog::of(self.rows()?.read_from(0)?)?))
    }

    /// The document of a catalog's entry, or why it cannot be read.
    pub(crate) fn document(&self, entry: usize) -> Result<&Result<Document, String>, Fault> {
        let (number, file) = self.catalog()?.file(entry);
        file.document.get_or_make(|| {
            let Some(extension) = file.extension else {
                return Ok(Err("files of this kind cannot be read".to_owned()));
            };
            let pages = self.folder()?.join(number.to_string());
            let original = pages.with_extension(extension);
            self.source.file(&file.sha256, &mut File::create(&original)?).map_err(Fault::Retry)?;
            let outline = self.parser.parse(&original, &pages)?;
            fs::remove_file(original)?;
            Ok(outline.map(|outline| Document::new(outline, pages)))
        })
    }
}
