//! Sending a dataset, read on a thread of its own and never held whole.

use std::path::Path;

use anyhow::Result;
use rowcall_core::limits;
use rowcall_proto::v1::{
    Dataset, Row, Rows, UploadDatasetRequest,
    upload_dataset_request::{End, Header, Part},
};
use tokio::sync::mpsc::{self, Sender};
use tokio_stream::wrappers::ReceiverStream;

use crate::{
    attachments::Attachments,
    client::Client,
    documents::Documents,
    input::{self, Input},
    show,
};

const MESSAGE_BYTES: usize = 128 << 10;

impl Input {
    /// Says what was read. A fault anywhere in the file is found here, so before any call.
    pub async fn upload(mut self, client: &Client, temporary: bool) -> Result<Dataset> {
        let name = rowcall_core::one_line(&Path::new(&self.name).file_name().unwrap_or_default().to_string_lossy());
        let name = name[..name.floor_char_boundary(limits::NAME_BYTES)].to_owned();
        let (columns, column_types) = (self.columns.clone(), self.column_types.clone());
        let header = Header { name, columns, column_types, temporary, file: None };
        let documents = self.documents.take().unwrap_or_default();
        let uploaded = documents.upload(client).await?;
        let mut reconnection = client.reconnection();
        let dataset = loop {
            let (sender, parts) = mpsc::channel(2);
            let (rows, attachments, documents, header) =
                (self.rows()?, self.attachments.clone(), documents.clone(), header.clone());
            let output = self.output.clone();
            let reading = tokio::task::spawn_blocking(move || {
                send_parts(rows, attachments, &documents, output.as_deref(), header, &sender)
            });
            let reply = client.datasets().upload_dataset(ReceiverStream::new(parts)).await;
            reading.await??;
            match reply {
                Ok(dataset) => break dataset.into_inner(),
                Err(status) => reconnection.wait(status.into()).await?,
            }
        };
        let (rows, columns) = (show::count(dataset.row_count, "row"), show::names(&dataset.columns));
        let documents = match dataset.document_count {
            0 => String::new(),
            count => format!("; {}, {uploaded} new", show::count(count, "document")),
        };
        show::note(format!("Read {} ({}): {rows}; columns {columns}{documents}", self.name, self.description));
        Ok(dataset)
    }
}

/// Stops without a word if the upload has ended: its reply says why.
fn send_parts(
    reader: input::Rows,
    attachments: Option<Attachments>,
    documents: &Documents,
    output: Option<&Path>,
    header: Header,
    sender: &Sender<UploadDatasetRequest>,
) -> Result<()> {
    let send = |part| sender.blocking_send(UploadDatasetRequest { part: Some(part) }).is_ok();
    let columns = header.columns.clone();
    send(Part::Header(header));
    let (mut rows, mut bytes) = (Vec::new(), 0);
    for (number, row) in (1_i64..).zip(reader) {
        let rowcall_tables::Row { cells, json_cells } = row?;
        if let Some(output) = output {
            rowcall_tables::check_cells(output, number.unsigned_abs(), &columns, &cells)?;
        }
        let files = attachments.as_ref().map_or(Ok(Vec::new()), |attachments| attachments.read(&cells, number))?;
        bytes += input::size(&cells) + files.iter().map(|file| file.data_url.len()).sum::<usize>();
        rows.push(Row { documents: documents.of_row(&cells), cells, json_cells, files });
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
