//! Sending a file as a dataset, read on a thread of its own and never held whole.

use std::path::Path;

use anyhow::Result;
use rowcall_core::limits;
use rowcall_proto::v1::{
    Dataset, Row, Rows, UploadDatasetRequest,
    upload_dataset_request::{End, Header, Part},
};
use rowcall_tables::{ReadOptions, Reader};
use tokio::sync::mpsc::{self, Sender};
use tokio_stream::wrappers::ReceiverStream;

use crate::{args::Read, client::Client, show};

const MESSAGE_BYTES: usize = 128 << 10;

pub struct Input<'a> {
    path: &'a Path,
    options: ReadOptions,
    reader: Reader,
}

impl<'a> Input<'a> {
    pub fn open(path: &'a Path, read: &Read) -> Result<Self> {
        let options = ReadOptions {
            encoding: read.encoding.clone(),
            delimiter: read.delimiter,
            header_row: read.header_row,
            max_row_bytes: limits::ROW_BYTES,
            max_columns: limits::COLUMNS,
        };
        Ok(Self { reader: Reader::open(path, &options)?, path, options })
    }

    pub fn columns(&self) -> &[String] {
        self.reader.columns()
    }

    /// Says what was read. A fault anywhere in the file is found here, so before any call.
    pub async fn upload(self, client: &Client, temporary: bool) -> Result<Dataset> {
        let Self { path, options, mut reader } = self;
        let description = reader.description();
        let name = rowcall_core::one_line(&path.file_name().unwrap_or_default().to_string_lossy());
        let name = &name[..name.floor_char_boundary(limits::NAME_BYTES)];
        let mut reconnection = client.reconnection();
        let dataset = loop {
            let header = Header { name: name.to_owned(), columns: reader.columns().to_vec(), temporary };
            let (sender, parts) = mpsc::channel(2);
            let reading = tokio::task::spawn_blocking(move || send_parts(reader, header, &sender));
            let reply = client.datasets().upload_dataset(ReceiverStream::new(parts)).await;
            reading.await??;
            match reply {
                Ok(dataset) => break dataset.into_inner(),
                Err(status) => reconnection.wait(status.into()).await?,
            }
            reader = Reader::open(path, &options)?;
        };
        let (rows, columns) = (show::count(dataset.row_count, "row"), show::names(&dataset.columns));
        show::note(format!("Read {} ({description}): {rows}; columns {columns}", path.display()));
        Ok(dataset)
    }
}

/// Stops without a word if the upload has ended: its reply says why.
fn send_parts(reader: Reader, header: Header, sender: &Sender<UploadDatasetRequest>) -> Result<()> {
    let send = |part| sender.blocking_send(UploadDatasetRequest { part: Some(part) }).is_ok();
    send(Part::Header(header));
    let (mut rows, mut bytes) = (Vec::new(), 0);
    for row in reader {
        let rowcall_tables::Row { cells, json_cells } = row?;
        bytes += cells.iter().map(|cell| cell.len() + 8).sum::<usize>();
        rows.push(Row { cells, json_cells });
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
