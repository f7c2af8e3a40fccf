//! A run's output as the bytes of a file, from the writer that the command line uses. A workbook and a Parquet file are
//! whole only at their end, so each is written to a temporary file first.

use std::{fs::File, path::Path};

use futures::{Stream, TryStreamExt};
use rowcall_core::Invalid;
use rowcall_proto::v1::{DownloadFileResponse, DownloadRunRequest};
use rowcall_tables::{Format, Row, Writer};
use tokio_util::io::ReaderStream;

use super::{Api, Error, MESSAGE_BYTES, Result};
use crate::store::{self, runs};

impl Api {
    pub(super) async fn download(
        &self,
        run: runs::Stored,
        request: DownloadRunRequest,
    ) -> Result<impl Stream<Item = Result<DownloadFileResponse>> + use<>> {
        request.format.parse::<Format>().map_err(|error| Invalid::new("format", error.to_string()))?;
        let file = self.on_own_thread(async move |api| {
            let folder = tempfile::tempdir().map_err(store::Error::from)?;
            let path = folder.path().join("output").with_extension(request.format.trim_start_matches('.'));
            api.write_output(run, &path, request.exact).await?;
            Ok(File::open(path).map_err(store::Error::from)?)
        });
        let parts = ReaderStream::with_capacity(tokio::fs::File::from_std(file.await?), MESSAGE_BYTES);
        Ok(parts.map_ok(|data| DownloadFileResponse { data }).map_err(|error| Error::from(store::Error::from(error))))
    }

    /// Blocks its thread.
    async fn write_output(self, run: runs::Stored, path: &Path, exact: bool) -> Result<()> {
        let unfit = |error: rowcall_tables::Error| {
            Invalid::new("format", error.to_string().replace(&*path.to_string_lossy(), "the output"))
        };
        let rows = run.rows as u64;
        let mut messages = std::pin::pin!(self.output(run, 0));
        let head = messages.try_next().await?.unwrap_or_default();
        rowcall_tables::check_size(path, rows, head.columns.len()).map_err(unfit)?;
        let mut writer = Writer::create_typed(path, &head.columns, &head.column_types, exact).map_err(unfit)?;
        while let Some(message) = messages.try_next().await? {
            for row in message.rows {
                writer.write(&Row { cells: row.cells, json_cells: row.json_cells }).map_err(unfit)?;
            }
        }
        Ok(writer.finish().map(drop).map_err(unfit)?)
    }
}
