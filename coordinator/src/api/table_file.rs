//! Reading a table that was uploaded as a file, with the reader that the command line uses.

use std::sync::Arc;

use futures::StreamExt;
use rowcall_core::{Invalid, limits};
use rowcall_proto::{
    internal::Columns,
    v1::{Row, TableFile, UploadDatasetRequest, upload_dataset_request::Part},
};
use rowcall_tables::{Format, ReadOptions, Reader};
use tempfile::{NamedTempFile, TempPath};
use tokio::{io::AsyncWriteExt, sync::Semaphore, task::spawn_blocking};
use tonic::Streaming;

use super::{
    Error, MESSAGE_BYTES, Result,
    upload::{Table, next_part},
};
use crate::store;

pub async fn read(
    name: &str,
    file: &TableFile,
    parts: Streaming<UploadDatasetRequest>,
    threads: &Arc<Semaphore>,
) -> Result<Table> {
    let options = options(name, file)?;
    let path = spool(parts).await?;
    let permit = threads.clone().acquire_owned().await;
    let (mut reader, path) = blocking(move || Ok((Reader::open(&path, &options)?, path))).await?;
    let columns = Columns { names: reader.columns().to_vec(), types: reader.column_types() };
    let read_as = reader.description();
    let rows = async_stream::try_stream! {
        let _kept = (path, permit);
        loop {
            let rows;
            (rows, reader) = blocking(move || Ok((next_rows(&mut reader)?, reader))).await?;
            if rows.is_empty() {
                break;
            }
            yield rows;
        }
    };
    Ok(Table { columns, rows: rows.boxed(), read_as })
}

fn options(name: &str, file: &TableFile) -> Result<ReadOptions> {
    let given = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    let format =
        given(&file.format).map(|format| format.parse::<Format>().map_err(|error| error.to_string())).transpose();
    Ok(ReadOptions {
        name: given(name).or_else(|| given("the file")),
        format: format.map_err(|message| Invalid::new("format", message))?,
        encoding: given(&file.encoding),
        delimiter: match file.delimiter.as_bytes() {
            [] => None,
            &[byte] => Some(byte),
            _ => return Err(Invalid::new("delimiter", "delimiter must be one ASCII character").into()),
        },
        header_row: Some(file.header_row).filter(|&row| row > 0),
        sheet: given(&file.sheet),
        max_row_bytes: limits::ROW_BYTES,
        max_columns: limits::COLUMNS,
    })
}

/// Workbooks and Parquet files are read from their end.
async fn spool(mut parts: Streaming<UploadDatasetRequest>) -> Result<TempPath> {
    let (file, path) = NamedTempFile::new().map_err(store::Error::from)?.into_parts();
    let (mut file, mut size) = (tokio::fs::File::from_std(file), 0);
    loop {
        let data = match next_part(&mut parts).await? {
            Part::Data(data) => data,
            Part::End(_) => break,
            _ => return Err(Invalid::new("data", "after a header with a file come `data`, and then the `end`").into()),
        };
        size += data.len() as u64;
        if size > limits::UPLOAD_BYTES {
            let message = format!("the file is larger than the limit of {} GiB", limits::UPLOAD_BYTES >> 30);
            return Err(Invalid::new("data", message).into());
        }
        file.write_all(&data).await.map_err(store::Error::from)?;
    }
    file.flush().await.map_err(store::Error::from)?;
    Ok(path)
}

fn next_rows(reader: &mut Reader) -> std::result::Result<Vec<Row>, rowcall_tables::Error> {
    let (mut rows, mut bytes) = (Vec::new(), 0);
    while bytes < MESSAGE_BYTES
        && let Some(row) = reader.next().transpose()?
    {
        bytes += row.cells.iter().map(|cell| cell.len() + 8).sum::<usize>();
        rows.push(Row { json_cells: row.json_cells, ..Row::of(row.cells) });
    }
    Ok(rows)
}

async fn blocking<T: Send + 'static>(
    read: impl FnOnce() -> std::result::Result<T, rowcall_tables::Error> + Send + 'static,
) -> Result<T> {
    let outcome = spawn_blocking(read).await.map_err(|_| Invalid::new("data", "the file is damaged"))?;
    outcome.map_err(|error| Error::from(Invalid::new("data", error.to_string())))
}
