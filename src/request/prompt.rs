//! From a prompt file and flags to a request.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rowcall_core::{one_line, plan::Draft, prompt_file::PromptFile, providers::LOCAL};
use rowcall_documents::is_document_name;
use rowcall_proto::v1::{PromptSpec, SubmitRunRequest, Tools};

use super::{Request, folder};
use crate::{
    args,
    attachments::{Attachments, is_file_name},
    documents::Documents,
    files,
    input::Input,
    show,
};

impl Request {
    pub(super) fn of_prompt(args: &args::Run, mut file: PromptFile) -> Result<Self> {
        ensure!(
            args.flow == args::Flow::default(),
            "--message, --set and --node are for a workflow, and this is a prompt"
        );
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
        if let Some(name) = args.tools.iter().find(|name| name.ends_with(".yaml") || name.ends_with(".yml")) {
            bail!("--tools has taken `{name}` for a tool's name: put the file before it");
        }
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
        let draft = Draft::new(&spec, input.as_ref().map(|input| &input.columns[..])).inspect_err(|fault| {
            if let Some(input) = input.as_ref().filter(|input| fault.field == "prompt" && !input.is_folder()) {
                let (name, description) = (&input.name, &input.description);
                show::note(format!("Read {name} ({description}). --header-row and --sheet choose another header"));
            }
        })?;
        let (per_row, output) =
            (draft.per_row(), args.attend.output.path.clone().zip(Some(draft.output_columns().len())));
        files::check_outputs(&args.attend, &references.values().cloned().chain(input_path).collect::<Vec<_>>())?;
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
        Ok(Self { submit, per_row, input, references, files: Vec::new(), output })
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
        let is_image = |cell: &str| attachments.is_file(cell) && !is_document_name(cell);
        if let Some(&column) = named.iter().find(|column| is_for_tools(column) && cells(**column).any(is_image)) {
            bail!(
                "the column `{0}` names both images and documents, and tools read no images. In a prompt file, \
                 `files: [{0}]` sends images and PDFs to the model, and `files: []` only their names",
                one_line(&columns[column])
            );
        }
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

/// `local/FOLDER` with the folder's full path, since a worker has a working folder of its own.
fn locate_model(model: &str, locate: impl Fn(&Path) -> PathBuf) -> String {
    let name = model.split_once('/').filter(|(provider, _)| *provider == LOCAL).map(|(_, name)| Path::new(name));
    match name.and_then(|name| locate(name).canonicalize().ok()).filter(|path| path.join("config.json").exists()) {
        Some(folder) => format!("{LOCAL}/{}", folder.display()),
        None => model.to_owned(),
    }
}
