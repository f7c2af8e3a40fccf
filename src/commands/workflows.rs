//! `rowcall workflow` and `rowcall preset`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rowcall_core::prompt_file::PromptFile;
use rowcall_proto::v1::*;
use serde_json::{Value, json};

use super::manage::deleted;
use crate::{Exit, args, client::Client, files, request, show};

pub fn check(path: &Path, json: bool) -> Result<Exit> {
    let parsed = rowcall_workflow::Workflow::parse(&files::read_text(path)?);
    if json {
        let object = |it: &rowcall_workflow::Fault| json!({"node": it.node, "line": it.line, "column": it.column, "message": it.message});
        show::line(json!({"faults": Value::from_iter(parsed.as_ref().err().into_iter().flatten().map(object))}));
    }
    let checked = request::check(path, parsed).map(|workflow| show::count(workflow.nodes().len() as i64, "node"));
    show::note(checked.as_ref().map_or_else(show::error, |nodes| format!("{}: {nodes}, no faults", path.display())));
    Ok(if checked.is_ok() { Exit::Done } else { Exit::Refused })
}

fn object(workflow: &Workflow) -> Value {
    let latest = workflow.versions.first();
    json!({
        "workflow": workflow.name,
        "revision": Some(workflow.revision).filter(|&revision| revision > 0),
        "version": latest.map(|latest| latest.version),
        "visibility": latest.map(|latest| show::word(latest.visibility().as_str_name())),
    })
}

/// Uploads the datasets that the file names. Gives its name and its text with them.
async fn read(client: &Client, path: &Path, name: Option<String>) -> Result<(String, String, Vec<Reference>)> {
    let source = files::read_text(path)?;
    ensure!(rowcall_workflow::is_workflow(&source), "{} is no workflow file: it has no `nodes`", path.display());
    let own = || rowcall_workflow::edit::name(&source);
    let name = name.or_else(own).unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into_owned());
    let files = request::upload_all(request::files_of(path, &source)?, client).await?;
    Ok((name, source, files))
}

async fn get(client: &Client, name: String, version: i64) -> Result<Workflow> {
    let request = GetWorkflowRequest { name, version };
    client.ask(async || client.workflows().get_workflow(request.clone()).await).await
}

pub async fn workflow(client: &Client, action: args::Workflow, json: bool) -> Result<()> {
    match action {
        args::Workflow::Save { file, name, revision } => {
            let (name, source, files) = read(client, &file, name).await?;
            let request = SaveWorkflowRequest { name, source, files, revision };
            let saved = client.ask(async || client.workflows().save_workflow(request.clone()).await).await?;
            let faults = if saved.faults.is_empty() {
                String::new()
            } else {
                format!(", with {}: see `rowcall workflow check`", show::count(saved.faults.len() as i64, "fault"))
            };
            if json {
                show::line(object(&saved))
            } else {
                show::note(format!("The draft of {} is at revision {}{faults}", saved.name, saved.revision))
            }
        }
        args::Workflow::Publish { workflow, name, visibility, revision } => {
            let path = Path::new(&workflow);
            if path.is_file() {
                request::check(path, rowcall_workflow::Workflow::parse(&files::read_text(path)?))?;
            }
            let (name, source, files) =
                if path.is_file() { read(client, path, name).await? } else { (workflow, String::new(), Vec::new()) };
            let visibility = match visibility {
                None => Visibility::Unspecified,
                Some(args::Visibility::Private) => Visibility::Private,
                Some(args::Visibility::Space) => Visibility::Space,
                Some(args::Visibility::Everyone) => Visibility::Everyone,
            };
            let request = PublishWorkflowRequest { name, visibility: visibility.into(), revision, source, files };
            let published = client.ask(async || client.workflows().publish_workflow(request.clone()).await).await?;
            let latest = published.versions.first().copied().unwrap_or_default();
            let (version, visibility) = (latest.version, show::word(latest.visibility().as_str_name()));
            if json {
                show::line(object(&published))
            } else {
                show::note(format!("Published {}@{version} (visibility: {visibility})", published.name))
            }
        }
        args::Workflow::List => {
            let all =
                client.ask(async || client.workflows().list_workflows(ListWorkflowsRequest {}).await).await?.workflows;
            show::list(
                json,
                "workflows",
                &["workflow", "revision", "version", "visibility"],
                all.iter().map(object).collect(),
            );
        }
        args::Workflow::Versions { name } => {
            let object = |it: &Version| json!({"version": it.version, "visibility": show::word(it.visibility().as_str_name()), "published": show::time(it.create_time)});
            let versions = get(client, name, 0).await?.versions.iter().map(object).collect();
            show::list(json, "versions", &["version", "visibility", "published"], versions);
        }
        args::Workflow::Show { name } => {
            let (name, version) = request::name_and_version(&name)?;
            let workflow = get(client, name, version.unwrap_or(0)).await?;
            ensure!(!workflow.source.is_empty(), "the file of {} is not shown to this key", workflow.name);
            let mut object = object(&workflow);
            object["source"] = workflow.source.as_str().into();
            show::line(if json { object.to_string() } else { show::for_stdout(workflow.source.trim_end()) });
        }
        args::Workflow::Delete { name } => {
            let request = DeleteWorkflowRequest { name };
            client.ask(async || client.workflows().delete_workflow(request.clone()).await).await?;
            deleted(json, &request.name);
        }
        args::Workflow::Check { .. } | args::Workflow::Schema => unreachable!("these need no connection"),
    }
    Ok(())
}

pub async fn preset(client: &Client, action: args::Preset, json: bool) -> Result<()> {
    let object = |preset: Preset| {
        let spec = preset.spec.unwrap_or_default();
        json!({"preset": preset.name, "model": spec.model, "system": spec.system, "tools": spec.tools.map(|tools| tools.names)})
    };
    match action {
        args::Preset::Save { name, file } => {
            let spec =
                PromptFile::parse(&files::read_text(&file)?).with_context(|| file.display().to_string())?.into_spec();
            let request = Preset { name, spec: Some(spec) };
            let saved = client.ask(async || client.workflows().save_preset(request.clone()).await).await?;
            if json { show::line(object(saved)) } else { show::note(format!("Saved the preset {}", saved.name)) }
        }
        args::Preset::List => {
            let all = client.ask(async || client.workflows().list_presets(ListPresetsRequest {}).await).await?.presets;
            show::list(json, "presets", &["preset", "model", "system", "tools"], all.into_iter().map(object).collect());
        }
        args::Preset::Delete { name } => {
            let request = DeletePresetRequest { name };
            client.ask(async || client.workflows().delete_preset(request.clone()).await).await?;
            deleted(json, &request.name);
        }
    }
    Ok(())
}
