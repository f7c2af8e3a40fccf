//! Fetching a run's output or its steps, going on from the last row after a broken connection, and writing tables.

use std::{
    io::{IsTerminal, stdout},
    path::Path,
};

use anyhow::{Result, anyhow, ensure};
use rowcall_proto::v1::{ExportDatasetRequest, ExportRunRequest, ExportStepsRequest, Step};
use rowcall_tables::{Row, Writer};

use crate::{
    args::{Output, Read},
    client::Client,
    files,
    input::Input,
    show,
};

const TERMINAL_ROWS: usize = 200;

/// Where a table goes.
pub enum Sink {
    File(Writer),
    Pipe(Writer),
    Terminal { columns: Vec<String>, rows: Vec<Vec<String>> },
}

impl Sink {
    /// With no `path`, standard output.
    pub fn open(path: Option<&Path>, exact: bool, columns: Vec<String>, types: &[String]) -> Result<Self> {
        Ok(match path {
            Some(path) => Self::File(Writer::create_typed(path, &columns, types, exact)?),
            None if stdout().is_terminal() => Self::Terminal { columns, rows: Vec::new() },
            None => Self::Pipe(Writer::json_lines(Box::new(stdout()), &columns)),
        })
    }

    /// False once no more rows are wanted.
    pub fn write(&mut self, row: Row) -> Result<bool> {
        match self {
            Self::File(writer) | Self::Pipe(writer) => match writer.write(&row) {
                Err(error) if error.is_broken_pipe() => Ok(false),
                outcome => Ok(outcome.map(|()| true)?),
            },
            Self::Terminal { rows, .. } => {
                rows.push(row.cells);
                Ok(rows.len() <= TERMINAL_ROWS)
            }
        }
    }

    pub fn finish(self, is_whole: bool) -> Result<()> {
        match self {
            Self::File(writer) => {
                let guarded = writer.finish()?.guarded_cells;
                if guarded > 0 {
                    let cells = show::count(guarded as i64, "cell");
                    show::note(format!(
                        "{cells} got a leading apostrophe, so that no spreadsheet runs a formula (--exact turns this off)."
                    ));
                }
            }
            Self::Pipe(writer) if is_whole => match writer.finish() {
                Err(error) if !error.is_broken_pipe() => return Err(error.into()),
                _ => {}
            },
            Self::Pipe(_) => {}
            Self::Terminal { columns, rows } => {
                show::table(&columns, rows.into_iter().take(TERMINAL_ROWS));
                if !is_whole {
                    show::note(format!(
                        "These are the first {TERMINAL_ROWS} rows. For all of them, add --output FILE."
                    ));
                }
            }
        }
        Ok(())
    }
}

/// `run` may be a dataset's id as well. Gives `visit` the columns and their types, which are empty after the first time, with each batch of rows, until it says false.
pub async fn output(
    client: &Client,
    run: &str,
    mut visit: impl FnMut((Vec<String>, Vec<String>), Vec<Row>) -> Result<bool>,
) -> Result<bool> {
    let (mut reconnection, mut after_row) = (client.reconnection(), 0);
    loop {
        let pass = async {
            let mut messages = match run.to_owned() {
                dataset_id if run.starts_with("dataset-") => {
                    client.datasets().export_dataset(ExportDatasetRequest { dataset_id, after_row }).await?
                }
                run_id => client.runs().export_run(ExportRunRequest { run_id, after_row }).await?,
            }
            .into_inner();
            while let Some(message) = messages.message().await? {
                reconnection.succeeded();
                after_row += message.rows.len() as i64;
                let rows = message.rows.into_iter().map(|row| Row { cells: row.cells, json_cells: row.json_cells });
                if !visit((message.columns, message.column_types), rows.collect())? {
                    return Ok(false);
                }
            }
            Ok(true)
        };
        match pass.await {
            Err(error) => reconnection.wait(error).await?,
            is_whole => return is_whole,
        }
    }
}

/// Refuses an output that could not be written, or that may be the run's input. Only the command that started the
/// run knew that file, so it is told by its columns.
pub async fn check_output(client: &Client, run: &str, wanted: &Output) -> Result<()> {
    let Some(path) = &wanted.path else { return Ok(()) };
    files::check_output(path, &[])?;
    let Ok(existing) = Input::open(path, &Read::default()) else { return Ok(()) };
    let (found, mut is_input) = (&existing.columns, false);
    output(client, run, |(columns, _), _| {
        is_input = columns.len() > found.len() && columns.starts_with(found);
        Ok(false)
    })
    .await?;
    ensure!(
        !is_input,
        "the output would replace the input, or a table like it, {}: choose another --output",
        path.display()
    );
    Ok(())
}

pub async fn write_output(client: &Client, run: &str, path: Option<&Path>, exact: bool) -> Result<()> {
    let mut sink = None;
    let is_whole = output(client, run, |(columns, types), rows| {
        let sink = match &mut sink {
            Some(sink) => sink,
            None => sink.insert(Sink::open(path, exact, columns, &types)?),
        };
        rows.into_iter().try_fold(true, |is_wanted, row| Ok(is_wanted && sink.write(row)?))
    })
    .await?;
    sink.ok_or_else(|| anyhow!("the server sent no output"))?.finish(is_whole)?;
    if let Some(path) = path {
        show::note(format!("Wrote {}", path.display()));
    }
    Ok(())
}

/// Gives `visit` the steps of one row at a time, until it says false.
pub async fn steps(
    client: &Client,
    mut request: ExportStepsRequest,
    mut visit: impl FnMut(&[Step]) -> Result<bool>,
) -> Result<bool> {
    let mut reconnection = client.reconnection();
    loop {
        let pass = async {
            let mut messages = client.runs().export_steps(request.clone()).await?.into_inner();
            while let Some(message) = messages.message().await? {
                reconnection.succeeded();
                for steps in message.steps.chunk_by(|a, b| a.row == b.row) {
                    request.after_row = steps[0].row;
                    if !visit(steps)? {
                        return Ok(false);
                    }
                }
            }
            Ok(true)
        };
        match pass.await {
            Err(error) => reconnection.wait(error).await?,
            is_whole => return is_whole,
        }
    }
}
