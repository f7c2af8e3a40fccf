//! What `run`, `resume`, `retry` and `watch` share: follow the run, write its output, and say how it ended.

use anyhow::{Result, bail, ensure};
use rowcall_proto::v1::{Disposition, Estimate, EstimateRunRequest, PauseCause, Run, RunState};
use rowcall_tables::Row;
use serde_json::Value;

use super::{estimate, runs};
use crate::{
    Exit, args::Attend, client::Client, download, files, follow::Follower, saved, session::Session, show,
    signals::Signals,
};

/// What there is to say of a stopped run beyond its counts.
#[derive(Default)]
struct Extras {
    /// A single run's answer, for `--json`.
    output: Option<Value>,
    projection: Option<Estimate>,
}

/// A run that has just been set going.
pub struct Start {
    pub run: Run,
    /// `None` if it was steered and not submitted.
    pub disposition: Option<Disposition>,
    pub single: Option<Single>,
    /// For a sample, the run that it is a sample of.
    pub whole: Option<EstimateRunRequest>,
}

/// A run that runs once, and not once for each row.
#[derive(Clone, Copy)]
pub enum Single {
    Prompt { answers: usize, is_json: bool },
    Workflow { is_text: bool },
}

impl Start {
    pub fn steered(run: Run) -> Self {
        Self { run, disposition: None, single: None, whole: None }
    }
}

pub async fn attend(
    session: &mut Session,
    args: &Attend,
    json: bool,
    start: impl Future<Output = Result<Start>>,
) -> Result<Exit> {
    ensure!(
        !args.detach || session.client.is_remote(),
        "--detach needs --server: an embedded run ends with its command"
    );
    session.start_working();
    let mut start = start.await?;
    if args.detach {
        show::line(if json { show::run_object(&start.run).to_string() } else { start.run.id });
        return Ok(Exit::Done);
    }

    let mut signals = Signals::listen()?;
    let is_ours = !session.client.is_remote() && start.disposition != Some(Disposition::Joined);
    let outcome = async {
        Follower { session, signals: &mut signals, is_ours, args }.follow(&mut start.run).await?;
        let client = session.client.patient();
        let extras = async {
            let output = deliver(&client, &start, args, json).await?;
            Ok(Extras { output, projection: project(&client, &start).await? })
        };
        tokio::select! {
            extras = extras => extras,
            () = signals.next() => bail!("interrupted before the output was written"),
        }
    };
    let outcome = outcome.await;
    Ok(conclude(&start.run, outcome, json))
}

pub async fn watch(session: &Session, id: &str, json: bool) -> Result<Exit> {
    let mut run = runs::get(&session.client, id).await?;
    let outcome = Follower { session, signals: &mut Signals::listen()?, is_ours: false, args: &Attend::default() }
        .follow(&mut run)
        .await;
    Ok(conclude(&run, outcome.map(|()| Extras::default()), json))
}

/// Writes the output of a run that has stopped, and gives the answer that `--json` shows for a single one.
async fn deliver(client: &Client, start: &Start, args: &Attend, json: bool) -> Result<Option<Value>> {
    let (run, exact) = (&start.run, args.output.exact);
    match (&args.output.path, run.state()) {
        (_, RunState::Running) => return Ok(None),
        (Some(path), RunState::Finished) => {
            download::write_output(client, &run.id, Some(path), exact).await?;
            if start.whole.is_none() {
                // There is none unless this run or one before it had stopped early.
                std::fs::remove_file(files::partial(path)).ok();
            }
        }
        (Some(path), _) => download::write_output(client, &run.id, Some(&files::partial(path)), exact).await?,
        (None, _) if json || start.disposition.is_none() => {}
        (None, _) => download::write_output(client, &run.id, None, exact).await?,
    }
    saved::write(client, run, &args.saved, args.output.path.as_deref()).await?;
    let Some(single) = start.single.filter(|_| json) else { return Ok(None) };
    let (mut columns, mut row) = (Vec::new(), Row::default());
    download::output(client, &run.id, |(names, _), rows| {
        columns.extend(names);
        rows.into_iter().for_each(|found| row = found);
        Ok(true)
    })
    .await?;
    let value = |index: usize, is_json: bool| {
        let text = row.cells.get(index).cloned().unwrap_or_default();
        let is_json = is_json || row.json_cells.contains(&(index as u32));
        serde_json::from_str(&text).ok().filter(|_| is_json).unwrap_or(Value::String(text))
    };
    // The last column is the status.
    columns.pop();
    Ok(Some(match single {
        _ if run.answered_rows() == 0 => Value::Null,
        Single::Prompt { answers: 1, is_json } => value(0, is_json),
        Single::Prompt { answers, is_json } => (0..answers).map(|index| value(index, is_json)).collect(),
        Single::Workflow { is_text: true } => value(0, false),
        Single::Workflow { .. } => columns.into_iter().zip((0..).map(|index| value(index, false))).collect(),
    }))
}

/// What the rest would cost, after a sample that has answers to go by.
async fn project(client: &Client, Start { run, whole, .. }: &Start) -> Result<Option<Estimate>> {
    match whole {
        Some(whole) if run.state() == RunState::Finished && run.answered_rows() > 0 => {
            estimate::ask(client, whole).await.map(Some)
        }
        _ => Ok(None),
    }
}

fn conclude(run: &Run, outcome: Result<Extras>, json: bool) -> Exit {
    let mut object = show::run_object(run);
    let exit = match outcome {
        Ok(Extras { output, projection }) => {
            show::note(show::run_text(run));
            if let Some(advice) = advice(run) {
                show::note(advice);
            }
            if let Some(output) = output {
                object["output"] = output;
            }
            if let Some(projection) = projection {
                show::note(format!("Without --sample or --fresh, {}", estimate::text(&projection)));
                if run.has_tools || run.is_workflow {
                    show::note("The full run of an agent or a workflow makes these rows' calls again.");
                }
                object["projection"] = estimate::object(&projection);
            }
            match run.state() {
                RunState::Finished if run.failed == 0 => Exit::Done,
                RunState::Finished => Exit::FailedRows,
                _ => Exit::Stopped,
            }
        }
        Err(error) => {
            let message = show::error(&error);
            let advice = match run.state() {
                RunState::Finished => format!("`rowcall export {}` writes its output and buys nothing.", run.id),
                _ => "The same command goes on with it.".to_owned(),
            };
            show::note(format!("error: {message}\nWhat {} has finished is kept. {advice}", run.id));
            object["error"] = message.into();
            Exit::Stopped
        }
    };
    if json {
        show::line(object);
    }
    exit
}

fn advice(run: &Run) -> Option<&'static str> {
    Some(match (run.state(), run.pause_cause()) {
        (RunState::Running, _) => "It goes on without this command. `rowcall pause` stops it.",
        (RunState::Finished, _) if run.failed > 0 => "The same command, without --fresh, tries the failed rows again.",
        (_, PauseCause::Budget) => "To go on, give the same command with a larger --budget.",
        (_, PauseCause::Balance) => {
            "To go on, top up the space with `rowcall credits grant`. The same command then writes the whole output."
        }
        (RunState::Paused, _) => "The same command goes on from here.",
        _ => return None,
    })
}
