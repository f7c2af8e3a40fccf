//! From a prompt file and flags to what the server is asked.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rowcall_core::{plan::Draft, prompt_file::PromptFile, providers::LOCAL};
use rowcall_proto::v1::{PromptSpec, SubmitRunRequest};

use crate::{
    args,
    attachments::{Attachments, is_file_name},
    client::Client,
    files, show,
    upload::Input,
};

pub struct Request {
    /// With no dataset yet.
    pub submit: SubmitRunRequest,
    pub per_row: bool,
    input: Option<Input>,
}

/// The folder that the prompt file's paths are relative to.
pub fn folder(args: &args::Run) -> Option<&Path> {
    args.file.as_deref().and_then(Path::parent)
}

impl Request {
    /// The server checks all of this too, but only after the whole upload.
    pub fn new(args: &args::Run) -> Result<Self> {
        let mut file = args.file.as_deref().map(read_prompt_file).transpose()?.unwrap_or_default();
        let in_folder = |path: &Path| folder(args).unwrap_or(Path::new("")).join(path);
        let input_path = args.input.clone().or_else(|| file.input.as_deref().map(in_folder));
        let (budget, priority, lists_files) =
            (args.budget.or(file.budget), args.priority.or(file.priority), file.files.is_some());
        let prompt = args.prompt.clone().or(file.prompt.take());
        file.output_column = args.output_column.clone().or(file.output_column);

        let mut spec = file.into_spec();
        spec.model = args
            .model
            .as_ref()
            .map_or_else(|| locate_model(&spec.model, in_folder), |model| locate_model(model, Path::to_owned));
        ensure!(!spec.model.is_empty(), "no model is named: give --model, or `model` in a prompt file");
        spec.prompt = prompt.context("there is no prompt: give --prompt, or `prompt` in a prompt file")?;
        spec.fallback = match &args.fallback[..] {
            [] => spec.fallback.iter().map(|model| locate_model(model, in_folder)).collect(),
            models => models.iter().map(|model| locate_model(model, Path::to_owned)).collect(),
        };

        let mut input = input_path.as_deref().map(|path| Input::open(path, &args.read)).transpose()?;
        let per_row = Draft::new(&spec, input.as_ref().map(Input::columns))?.per_row();
        if let Some(input) = &mut input {
            attach_files(&mut spec, input, lists_files)?;
        }
        if let Some(output) = &args.attend.output.path {
            files::check_output(output, input_path.as_deref())?;
        }
        let submit = SubmitRunRequest {
            spec: Some(spec),
            budget_microcredits: budget.map(|budget| budget.0),
            fresh: args.fresh,
            sample_rows: args.sample.unwrap_or(0),
            priority,
            ..SubmitRunRequest::default()
        };
        Ok(Self { submit, per_row, input })
    }

    /// Uploads the input, and gives the whole request with the client to send it through.
    pub async fn upload(self, client: &Client) -> Result<(SubmitRunRequest, Client)> {
        let Some(input) = self.input else { return Ok((self.submit, client.clone())) };
        Ok((SubmitRunRequest { dataset_id: input.upload(client, true).await?.id, ..self.submit }, client.patient()))
    }
}

/// Unless the prompt file lists the columns that hold files, they are those of the prompt's whose first cells name any.
fn attach_files(spec: &mut PromptSpec, input: &mut Input, are_listed: bool) -> Result<()> {
    let mut attachments = Attachments::new(input.path(), are_listed)?;
    let columns = input.columns().to_vec();
    if !are_listed {
        let (named, rows) = (Draft::new(spec, Some(&columns))?.prompt_columns(), input.first_rows()?);
        let holds_files = |column: &usize| rows.iter().any(|row| attachments.is_file(&row.cells[*column]));
        let (of_files, of_text): (Vec<_>, Vec<_>) = named.into_iter().partition(holds_files);
        for column in
            of_text.into_iter().filter(|&column| rows.first().is_some_and(|row| is_file_name(&row.cells[column])))
        {
            show::note(format!("The cells of {} go as text: no such files are beside the input", columns[column]));
        }
        spec.files = of_files.into_iter().map(|column| columns[column].clone()).collect();
        if !spec.files.is_empty() {
            let names = show::names(&spec.files);
            show::note(format!(
                "The model gets the images and PDFs in {names} (`files: []` sends their names instead)"
            ));
        }
    }
    let file_columns = Draft::new(spec, Some(&columns))?.file_columns();
    attachments.columns = file_columns.into_iter().map(|column| (column, columns[column].clone())).collect();
    input.attachments = Some(attachments);
    Ok(())
}

fn read_prompt_file(path: &Path) -> Result<PromptFile> {
    let is_table = rowcall_tables::Format::of(path).is_ok();
    ensure!(!is_table, "{0} is a dataset, not a prompt file: give it as --input {0}", path.display());
    PromptFile::parse(&files::read_text(path)?).with_context(|| path.display().to_string())
}

/// `local/FOLDER` with the folder's full path, since a worker has a working folder of its own.
fn locate_model(model: &str, locate: impl Fn(&Path) -> std::path::PathBuf) -> String {
    let name = model.split_once('/').filter(|(provider, _)| *provider == LOCAL).map(|(_, name)| Path::new(name));
    match name.and_then(|name| locate(name).canonicalize().ok()).filter(|path| path.join("config.json").exists()) {
        Some(folder) => format!("{LOCAL}/{}", folder.display()),
        None => model.to_owned(),
    }
}
