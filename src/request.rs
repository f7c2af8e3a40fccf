//! From a prompt file and flags to what the server is asked.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rowcall_core::{one_line, plan::Draft, prompt_file::PromptFile, providers::LOCAL};
use rowcall_documents::is_document_name;
use rowcall_proto::v1::{PromptSpec, Reference, SubmitRunRequest, Tools};

use crate::{
    args,
    attachments::{Attachments, is_file_name},
    client::Client,
    documents::Documents,
    files,
    input::Input,
    show,
};

pub struct Request {
    /// With no dataset yet.
    pub submit: SubmitRunRequest,
    pub per_row: bool,
    input: Option<Input>,
    /// Each with its port.
    references: Vec<(String, Input)>,
    /// With the columns that it adds to the input's.
    output: Option<(PathBuf, usize)>,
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
        let mut references = std::mem::take(&mut file.references);
        references.values_mut().for_each(|path| *path = in_folder(path));
        references.extend(args.references.clone());

        let mut spec = file.into_spec();
        if !args.tools.is_empty() {
            let names = args.tools.iter().filter(|name| !matches!(name.as_str(), "true" | "false")).cloned().collect();
            spec.tools =
                Some(Tools { defaults: args.tools.iter().any(|name| name == "true"), names, custom: Vec::new() });
        }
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
        let draft = Draft::new(&spec, input.as_ref().map(|input| &input.columns[..]))?;
        let (per_row, output) =
            (draft.per_row(), args.attend.output.path.clone().zip(Some(draft.output_columns().len())));
        if let Some((output, _)) = &output {
            files::check_output(output, &references.values().cloned().chain(input_path).collect::<Vec<_>>())?;
        }
        if let Some(input) = &mut input {
            attach_files(&mut spec, input, lists_files)?;
        }
        let open = |(port, path): (String, PathBuf)| Ok((port, Input::open(&path, &args::Read::default())?));
        let mut references = references.into_iter().map(open).collect::<Result<Vec<_>>>()?;
        let beside = args.file.as_deref().map(files::folder_of).transpose()?;
        for input in input.iter_mut().chain(references.iter_mut().map(|(_, input)| input)).filter(|_| spec.has_tools())
        {
            input.documents = Some(Documents::find(input, beside.as_deref())?);
        }
        let submit = SubmitRunRequest {
            spec: Some(spec),
            budget_microcredits: budget.map(|budget| budget.0),
            fresh: args.fresh,
            sample_rows: args.sample.unwrap_or(0),
            priority,
            ..SubmitRunRequest::default()
        };
        Ok(Self { submit, per_row, input, references, output })
    }

    /// Uploads the datasets, and gives the whole request with the client to send it through.
    pub async fn upload(self, client: &Client) -> Result<(SubmitRunRequest, Client)> {
        let (mut submit, mut client) = (self.submit, client.clone());
        if let Some(input) = self.input {
            let dataset = input.upload(&client, true).await?;
            if let Some((output, added)) = self.output.filter(|_| self.per_row) {
                let rows =
                    if submit.sample_rows > 0 { submit.sample_rows.min(dataset.row_count) } else { dataset.row_count };
                rowcall_tables::check_size(&output, rows as u64, dataset.columns.len() + added)?;
            }
            (submit.dataset_id, client) = (dataset.id, client.patient());
        }
        for (port, input) in self.references {
            submit.references.push(Reference { port, dataset_id: input.upload(&client, true).await?.id });
        }
        Ok((submit, client))
    }
}

/// Unless the prompt file lists the columns that hold files, they are those of the prompt's whose first cells name any.
/// An agent reads PDFs with its tools.
fn attach_files(spec: &mut PromptSpec, input: &mut Input, are_listed: bool) -> Result<()> {
    let mut attachments = Attachments::new(&input.folder, are_listed);
    let (columns, is_folder) = (input.columns.clone(), input.is_folder());
    if !are_listed {
        let (named, rows) = (Draft::new(spec, Some(&columns))?.prompt_columns(), input.first_rows()?);
        let cells = |column: usize| rows.iter().map(move |row| row.cells[column].trim());
        let is_for_tools = |&column: &usize| spec.has_tools() && cells(column).any(is_document_name);
        let named: Vec<_> =
            named.into_iter().filter(|column| !is_for_tools(column) && (!is_folder || *column == 0)).collect();
        let unread = cells(0).find(|cell| !is_file_name(cell)).filter(|_| is_folder && named.contains(&0));
        if let Some(cell) = unread {
            bail!("only tools can read `{}`: turn them on, as with `tools: [read_file_by_key]`", one_line(cell));
        }
        let holds_files = |&column: &usize| cells(column).any(|cell| attachments.is_file(cell));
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
    // JSON is YAML too.
    let is_table = rowcall_tables::Format::of(path).is_ok_and(|format| format != rowcall_tables::Format::Json);
    ensure!(!is_table, "{0} is a dataset, not a prompt file: give it as --input {0}", path.display());
    PromptFile::parse(&files::read_text(path)?).with_context(|| path.display().to_string())
}

/// `local/FOLDER` with the folder's full path, since a worker has a working folder of its own.
fn locate_model(model: &str, locate: impl Fn(&Path) -> PathBuf) -> String {
    let name = model.split_once('/').filter(|(provider, _)| *provider == LOCAL).map(|(_, name)| Path::new(name));
    match name.and_then(|name| locate(name).canonicalize().ok()).filter(|path| path.join("config.json").exists()) {
        Some(folder) => format!("{LOCAL}/{}", folder.display()),
        None => model.to_owned(),
    }
}
