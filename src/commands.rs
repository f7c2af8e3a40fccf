//! One module for each family of commands.

mod attend;
mod credits;
mod estimate;
mod manage;
mod probes;
mod run;
mod runs;
mod servers;
mod vector_stores;
mod workflows;

use anyhow::Result;
use rowcall_proto::v1::{ResumeRunRequest, RetryRunRequest};
use rowcall_telemetry::Exporters;

use self::attend::Start;
use crate::{
    Exit,
    args::{Command, Global, Workflow},
    download,
    session::Session,
};

/// An error means that nothing was spent.
pub async fn execute(command: Command, global: &Global, exporters: &Exporters) -> Result<Exit> {
    let outcome = match command {
        Command::Run(args) => return run::run(*args, global).await,
        Command::Estimate(args) => estimate::estimate(&args, global).await,
        Command::Workflow(Workflow::Check { file }) => return workflows::check(&file, global.json),
        Command::Workflow(Workflow::Schema) => {
            crate::show::line(format!("{:#}", rowcall_workflow::json_schema()));
            Ok(())
        }
        Command::Server(server) => servers::run(server, global, exporters).await,
        command => {
            let mut session = Session::open(global, None).await?;
            let exit = in_session(command, &mut session, global.json).await;
            session.close().await;
            return exit;
        }
    };
    outcome.map(|()| Exit::Done)
}

async fn in_session(command: Command, session: &mut Session, json: bool) -> Result<Exit> {
    let client = &session.client.clone();
    match command {
        Command::Watch { run } => return attend::watch(session, &run, json).await,
        Command::Resume { run, budget, attend } => {
            download::check_output(client, &run, &attend.output).await?;
            let request = ResumeRunRequest { run_id: run, budget_microcredits: budget.map(|budget| budget.0) };
            let resume = client.ask(async || client.runs().resume_run(request.clone()).await);
            return attend::attend(session, &attend, json, async { resume.await.map(Start::steered) }).await;
        }
        Command::Retry { run, attend } => {
            download::check_output(client, &run, &attend.output).await?;
            let retry = client.ask(async || client.runs().retry_run(RetryRunRequest { run_id: run.clone() }).await);
            return attend::attend(session, &attend, json, async { retry.await.map(Start::steered) }).await;
        }
        Command::VectorStore(action) => return vector_stores::vector_store(session, action, json).await,
        Command::Workflow(action) => workflows::workflow(client, action, json).await?,
        Command::Preset(action) => workflows::preset(client, action, json).await?,
        Command::Runs { limit } => runs::list(client, limit, json).await?,
        Command::Status { run } => crate::show::run(json, &runs::get(client, &run).await?),
        Command::Export { run, output, saved } => runs::export(client, &run, &output, &saved, json).await?,
        Command::Trace { run, row } => runs::trace(client, &run, row, json).await?,
        Command::Pause { run } => runs::pause(client, run, json).await?,
        Command::Cancel { run } => runs::cancel(client, run, json).await?,
        Command::Delete { run } => runs::delete(client, run, json).await?,
        Command::Dataset(action) => manage::dataset(client, action, json).await?,
        Command::Space(action) => manage::space(client, action, json).await?,
        Command::Key(action) => manage::key(client, action, json).await?,
        Command::Models => manage::models(client, json).await?,
        Command::Tools => manage::tools(client, json).await?,
        Command::Credits { action } => credits::credits(client, action, json).await?,
        Command::Run(_) | Command::Estimate(_) | Command::Server(_) => {
            unreachable!("these open their own connections")
        }
    }
    Ok(Exit::Done)
}

fn idempotency_key() -> String {
    format!("{:x}", rand::random::<u128>())
}
