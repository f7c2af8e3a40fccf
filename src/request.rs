//! From a file and flags to what the server is asked. The server checks all of it too, but only after the upload.

mod prompt;
mod workflow;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rowcall_core::prompt_file::PromptFile;
use rowcall_proto::v1::{Reference, SubmitRunRequest};
use rowcall_tables::Format;

pub use self::workflow::{check, files_of, name_and_version};
use crate::{args, client::Client, files, input::Input};

#[derive(Default)]
pub struct Request {
    /// With no datasets yet.
    pub submit: SubmitRunRequest,
    pub per_row: bool,
    pub input: Option<Input>,
    /// Each with its port, or with its node.
    references: Vec<(String, Input)>,
    files: Vec<(String, Input)>,
    /// With the columns that it adds to the input's.
    output: Option<(PathBuf, usize)>,
}

/// The folder that the file's paths are relative to.
pub fn folder(args: &args::Run) -> Option<&Path> {
    args.file.as_deref().and_then(Path::parent)
}

pub async fn upload_all(inputs: Vec<(String, Input)>, client: &Client) -> Result<Vec<Reference>> {
    let mut references = Vec::new();
    for (port, input) in inputs {
        references.push(Reference { port, dataset_id: input.upload(client, true).await?.id });
    }
    Ok(references)
}

impl Request {
    pub fn of(submit: SubmitRunRequest, input: Option<Input>) -> Self {
        Self { submit, per_row: input.is_some(), input, ..Self::default() }
    }

    pub fn new(args: &args::Run) -> Result<Self> {
        let Some(path) = args.file.as_deref() else {
            return if args.flow.workflow.is_some() {
                Self::of_workflow(args, None)
            } else {
                Self::of_prompt(args, PromptFile::default())
            };
        };
        // JSON is YAML too.
        let is_table = Format::of(path).is_ok_and(|format| format != Format::Json);
        ensure!(!is_table, "{0} is a dataset, not a prompt file: give it as --input {0}", path.display());
        match files::read_text(path)? {
            text if rowcall_workflow::is_workflow(&text) => Self::of_workflow(args, Some((path, text))),
            text => Self::of_prompt(args, PromptFile::parse(&text).with_context(|| path.display().to_string())?),
        }
    }

    /// Uploads the datasets, and gives the whole request with the client to send it through.
    pub async fn upload(self, client: &Client) -> Result<(SubmitRunRequest, Client)> {
        let (mut submit, mut client) = (self.submit, client.clone());
        if let Some(mut input) = self.input {
            input.output = self.output.as_ref().filter(|_| self.per_row).map(|(path, _)| path.clone());
            let dataset = input.upload(&client, true).await?;
            if let Some((output, added)) = self.output.filter(|_| self.per_row) {
                let rows =
                    if submit.sample_rows > 0 { submit.sample_rows.min(dataset.row_count) } else { dataset.row_count };
                rowcall_tables::check_size(&output, rows as u64, dataset.columns.len() + added)?;
            }
            (submit.dataset_id, client) = (dataset.id, client.patient());
        }
        submit.references = upload_all(self.references, &client).await?;
        if let Some(workflow) = &mut submit.workflow {
            workflow.files = upload_all(self.files, &client).await?;
        }
        Ok((submit, client))
    }
}
