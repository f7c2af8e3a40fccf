//! `rowcall run`: from a prompt file and flags to a submitted run.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rowcall_core::{models::LOCAL, plan::Draft, prompt_file::PromptFile};
use rowcall_proto::v1::{Disposition, PromptSpec, Run, SubmitRunRequest};

use super::attend::{self, Start};
use crate::{
    Exit,
    args::{self, Global},
    files,
    session::Session,
    show,
    upload::Input,
};

pub async fn run(args: args::Run, global: &Global) -> Result<Exit> {
    let folder = args.file.as_deref().and_then(Path::parent);
    let file = args.file.as_deref().map(read_prompt_file).transpose()?.unwrap_or_default();
    let in_folder = |path: &Path| folder.unwrap_or(Path::new("")).join(path);
    let model = match (args.model, file.model) {
        (Some(model), _) => locate_model(model, Path::to_owned),
        (None, Some(model)) => locate_model(model, in_folder),
        (None, None) => anyhow::bail!("no model is named: give --model, or `model` in a prompt file"),
    };
    let spec = PromptSpec {
        prompt: args
            .prompt
            .or(file.prompt)
            .context("there is no prompt: give --prompt, or `prompt` in a prompt file")?,
        model,
        system: file.system.unwrap_or_default(),
        answers: file.answers,
        output_column: args.output_column.or(file.output_column).unwrap_or_default(),
        max_output_tokens: file.max_output_tokens,
        per_row: file.per_row,
    };
    let input_path = args.input.or_else(|| file.input.as_deref().map(in_folder));
    let input = input_path.as_deref().map(|path| Input::open(path, &args.read)).transpose()?;
    // The server checks this too, but only after the whole upload.
    let is_single = !Draft::new(&spec, input.as_ref().map(Input::columns))?.per_row();
    if let Some(output) = &args.attend.output.path {
        files::check_output(output, input_path.as_deref())?;
    }

    let mut session = Session::open(global, folder).await?;
    let client = session.client.clone();
    let submit = async {
        let dataset_id = match input {
            Some(input) => input.upload(&client, true).await?.id,
            None => String::new(),
        };
        let client = if dataset_id.is_empty() { client.clone() } else { client.patient() };
        let request = SubmitRunRequest {
            spec: Some(spec),
            dataset_id,
            budget_microcredits: args.budget.or(file.budget).map(|budget| budget.0),
            idempotency_key: super::idempotency_key(),
            fresh: args.fresh,
        };
        let reply = client.ask(async || client.runs().submit_run(request.clone()).await).await?;
        let (disposition, run) = (reply.disposition(), reply.run.unwrap_or_default());
        show::note(announce(disposition, &run));
        Ok(Start { run, disposition: Some(disposition), is_single })
    };
    let exit = attend::attend(&mut session, &args.attend, global.json, submit).await;
    session.close().await;
    exit
}

fn read_prompt_file(path: &Path) -> Result<PromptFile> {
    let is_table = rowcall_tables::Format::of(path).is_ok();
    ensure!(!is_table, "{0} is a dataset, not a prompt file: give it as --input {0}", path.display());
    PromptFile::parse(&files::read_text(path)?).with_context(|| path.display().to_string())
}

/// `local/FOLDER` with the folder's full path, since a worker has a working folder of its own.
fn locate_model(model: String, locate: impl Fn(&Path) -> std::path::PathBuf) -> String {
    let name = model.split_once('/').filter(|(provider, _)| *provider == LOCAL).map(|(_, name)| Path::new(name));
    match name.and_then(|name| locate(name).canonicalize().ok()).filter(|path| path.join("config.json").exists()) {
        Some(folder) => format!("{LOCAL}/{}", folder.display()),
        None => model,
    }
}

fn announce(disposition: Disposition, run: &Run) -> String {
    let (id, rows, ended) = (&run.id, show::count(run.rows, "row"), run.ended_rows());
    match disposition {
        Disposition::Started | Disposition::Unspecified => format!("Started {id}: {rows} with {}", run.model),
        Disposition::Joined => format!("Going on with {id}, which is still running: {ended} of {rows} done"),
        Disposition::Resumed => format!("Going on with {id}, which had stopped: {ended} of {rows} done"),
        Disposition::Retried => format!("Retrying the {} of {id}", show::count(run.failed, "failed row")),
        Disposition::Reused => format!("Reusing the answers of {id}: nothing is bought (--fresh buys new ones)"),
    }
}
