//! Sending a file as a dataset, read on a thread of its own and never held whole.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rowcall_core::limits;
use rowcall_proto::v1::{
    Dataset, Row, Rows, UploadDatasetRequest,
    upload_dataset_request::{End, Header, Part},
};
use rowcall_tables::{ReadOptions, Reader};
use tokio::sync::mpsc::{self, Sender};
use tokio_stream::wrappers::ReceiverStream;

use crate::{args::Read, attachments::Attachments, client::Client, show};

const MESSAGE_BYTES: usize = 128 << 10;
const FIRST_ROWS: usize = 1_000;
const FIRST_ROWS_BYTES: usize = 4 << 20;

pub struct Input {
    path: PathBuf,
    options: ReadOptions,
    reader: Reader,
    /// Taken from `reader` already.
    first_rows: Vec<rowcall_tables::Row>,
    pub attachments: Option<Attachments>,
}

impl Input {
    pub fn open(path: &Path, read: &Read) -> Result<Self> {
        let options = ReadOptions {
            encoding: read.encoding.clone(),
            delimiter: read.delimiter,
            header_row: read.header_row,
            max_row_bytes: limits::ROW_BYTES,
            max_columns: limits::COLUMNS,
        };
        Ok(Self {
            reader: Reader::open(path, &options)?,
            path: path.to_owned(),
            options,
            first_rows: Vec::new(),
            attachments: None,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn first_rows(&mut self) -> Result<&[rowcall_tables::Row]> {
        let mut bytes = 0;
        while self.first_rows.len() < FIRST_ROWS
            && bytes < FIRST_ROWS_BYTES
            && let Some(row) = self.reader.next().transpose()?
        {
            bytes += size(&row.cells);
            self.first_rows.push(row);
        }
        Ok(&self.first_rows)
    }

    pub fn columns(&self) -> &[String] {
        self.reader.columns()
    }

    /// Says what was read. A fault anywhere in the file is found here, so before any call.
    pub async fn upload(self, client: &Client, temporary: bool) -> Result<Dataset> {
        let Self { path, options, mut reader, mut first_rows, attachments } = self;
        let description = reader.description();
        let name = rowcall_core::one_line(&path.file_name().unwrap_or_default().to_string_lossy());
        let name = &name[..name.floor_char_boundary(limits::NAME_BYTES)];
        let mut reconnection = client.reconnection();
        let dataset = loop {
            let header = Header { name: name.to_owned(), columns: reader.columns().to_vec(), temporary };
            let (sender, parts) = mpsc::channel(2);
            let (rows, attachments) =
                (std::mem::take(&mut first_rows).into_iter().map(Ok).chain(reader), attachments.clone());
            let reading = tokio::task::spawn_blocking(move || send_parts(rows, attachments, header, &sender));
            let reply = client.datasets().upload_dataset(ReceiverStream::new(parts)).await;
            reading.await??;
            match reply {
                Ok(dataset) => break dataset.into_inner(),
                Err(status) => reconnection.wait(status.into()).await?,
            }
            reader = Reader::open(&path, &options)?;
        };
        let (rows, columns) = (show::count(dataset.row_count, "row"), show::names(&dataset.columns));
        show::note(format!("Read {} ({description}): {rows}; columns {columns}", path.display()));
        Ok(dataset)
    }
}

fn size(cells: &[String]) -> usize {
    cells.iter().map(|cell| cell.len() + 8).sum()
}

/// Stops without a word if the upload has ended: its reply says why.
fn send_parts(
    reader: impl Iterator<Item = Result<rowcall_tables::Row, rowcall_tables::Error>>,
    attachments: Option<Attachments>,
    header: Header,
    sender: &Sender<UploadDatasetRequest>,
) -> Result<()> {
    let send = |part| sender.blocking_send(UploadDatasetRequest { part: Some(part) }).is_ok();
    send(Part::Header(header));
    let (mut rows, mut bytes) = (Vec::new(), 0);
    for (number, row) in (1..).zip(reader) {
        let rowcall_tables::Row { cells, json_cells } = row?;
        let files = attachments.as_ref().map_or(Ok(Vec::new()), |attachments| attachments.read(&cells, number))?;
        bytes += size(&cells) + files.iter().map(|file| file.data_url.len()).sum::<usize>();
        rows.push(Row { cells, json_cells, files });
        if bytes >= MESSAGE_BYTES {
            bytes = 0;
            if !send(Part::Rows(Rows { rows: std::mem::take(&mut rows) })) {
                return Ok(());
            }
        }
    }
    send(Part::Rows(Rows { rows }));
    send(Part::End(End {}));
    Ok(())
}
