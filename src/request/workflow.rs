//! From a workflow and flags to a request.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use rowcall_core::names;
use rowcall_proto::v1::{InputValue, SubmitRunRequest, WorkflowSpec};
use rowcall_workflow::{Fault, Workflow, edit};
use serde_json::{Map, Value};

use super::Request;
use crate::{args, documents::Documents, files, input::Input};

/// Every fault, a line each.
pub fn check(path: &Path, parsed: Result<Workflow, Vec<Fault>>) -> Result<Workflow> {
    let line = |fault: &Fault| format!("{}: {fault}", path.display());
    parsed.map_err(|faults| anyhow!(faults.iter().map(line).collect::<Vec<_>>().join("\n")))
}

/// The dataset of each node that has a `file`.
pub fn files_of(path: &Path, source: &str) -> Result<Vec<(String, Input)>> {
    let (folder, mut inputs) = (files::folder_of(path)?, Vec::new());
    let outline = edit::outline(source).unwrap_or_default();
    for (node, file) in edit::files(source).into_iter().filter_map(|(node, file, _)| Some((node, file?))) {
        let file = path.parent().unwrap_or(Path::new("")).join(file);
        let is_document = outline["nodes"][&node]["type"] == "document";
        let input = if is_document { Input::documents(&file) } else { Input::open(&file, &args::Read::default()) };
        let mut input = input.with_context(|| format!("node `{node}`"))?;
        input.documents = Some(Documents::find(&mut input, Some(&folder))?);
        inputs.push((node, input));
    }
    Ok(inputs)
}

/// The version is `None` for the draft, and 0 if none is named.
pub fn name_and_version(text: &str) -> Result<(String, Option<i64>)> {
    let (name, version) = text.split_once('@').unwrap_or((text, "0"));
    let number = || {
        version
            .trim_start_matches('v')
            .parse()
            .with_context(|| format!("`{version}` is no version: write {name}@2 or {name}@draft"))
    };
    Ok((name.to_owned(), (version != "draft").then(number).transpose()?))
}

impl Request {
    /// With no `file`, the flags name a saved workflow.
    pub(super) fn of_workflow(args: &args::Run, file: Option<(&Path, String)>) -> Result<Self> {
        let has_prompt_flags = args.prompt.is_some() || args.model.is_some() || args.output_column.is_some();
        ensure!(
            !has_prompt_flags && args.tools.is_empty() && args.references.is_empty() && args.fallback.is_empty(),
            "--prompt, --model, --fallback, --tools, --reference and --output-column are for a prompt: a workflow's nodes have their own"
        );
        let (flow, mut given) = (&args.flow, Map::new());
        for (node, outputs) in &flow.given {
            let outputs: Map<_, _> =
                serde_json::from_str(outputs).with_context(|| format!("--given {node} is no JSON object"))?;
            given.insert(names::tidy(node), outputs.into());
        }
        let values = flow.message.iter().map(|text| (String::new(), text.clone())).chain(flow.set.clone());
        let mut spec = WorkflowSpec {
            input: values.map(|(name, text)| InputValue { name, text }).collect(),
            node: flow.node.as_deref().map(names::tidy).unwrap_or_default(),
            given: if given.is_empty() { String::new() } else { Value::from(given.clone()).to_string() },
            ..WorkflowSpec::default()
        };
        let (mut input, mut budget, mut fields, mut inputs) = (args.input.clone(), args.budget, 0, Vec::new());
        let mut read_paths = Vec::new();
        if let Some((path, source)) = file {
            let parsed = if spec.node.is_empty() {
                Workflow::parse(&source)
            } else {
                Workflow::parse_for(&source, &spec.node, &given)
            };
            let (workflow, beside) = (check(path, parsed)?, path.parent().unwrap_or(Path::new("")));
            // A message or a field that is given in full stands in for the file's dataset.
            let is_single = !spec.input.is_empty() && spec.input.iter().all(|value| !value.text.contains("{{"));
            input = input.or_else(|| workflow.input.as_ref().filter(|_| !is_single).map(|input| beside.join(input)));
            read_paths.extend(edit::files(&source).into_iter().filter_map(|(_, file, _)| Some(beside.join(file?))));
            (budget, fields, inputs) = (budget.or(workflow.budget), workflow.fields().len(), files_of(path, &source)?);
            spec.source = source;
        } else {
            let (name, version) = name_and_version(flow.workflow.as_deref().unwrap_or_default())?;
            (spec.name, spec.version, spec.draft) = (name, version.unwrap_or(0), version.is_none());
        }
        let output = args.attend.output.path.clone().zip(Some(fields + 1));
        read_paths.extend(input.clone());
        files::check_outputs(&args.attend, &read_paths)?;
        let submit = SubmitRunRequest {
            workflow: Some(spec),
            budget_microcredits: budget.map(|budget| budget.0),
            fresh: args.fresh,
            sample_rows: args.sample.unwrap_or(0),
            priority: args.priority,
            ..SubmitRunRequest::default()
        };
        let input = input.map(|path| Input::open(&path, &args.read)).transpose()?;
        Ok(Self { files: inputs, output, ..Self::of(submit, input) })
    }
}
