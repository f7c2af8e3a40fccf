//! The canvas tools. They edit one draft, the run's canvas, with the checks that a person gets, and run its nodes as
//! nested runs. Every edit is safe to repeat.

use futures::{StreamExt, TryStreamExt};
use prost::Message;
use rowcall_core::{Invalid, names, one_line, template, tools};
use rowcall_proto::{
    internal::{Flow, WorkflowFile},
    v1::{ExportStepsRequest, InputValue, WorkflowSpec},
};
use rowcall_workflow::{edit, node_types};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::{
    Api, Error, Result,
    children::Child,
    proposal::Scope,
    publishing::{draft, with_datasets},
    work::{Context, Done},
};
use crate::{
    ids,
    store::{
        Db, runs, spaces,
        workflows::{self as stored, Stored},
    },
    workflows,
};

/// With these, what a node gives depends on more than the outputs before it.
const STATEFUL_TYPES: [&str; 3] = ["set_state", "condition", "loop"];

impl Context {
    /// The name of the draft.
    pub fn canvas(&self) -> String {
        match ids::Kind::Run.show(self.run.id) {
            _ if !self.plan.canvas.is_empty() => self.plan.canvas.clone(),
            run if self.plan.per_row => format!("{run}.{}", self.call.row),
            run => run,
        }
    }
}

fn refused(fault: String) -> Error {
    Invalid::new("arguments", fault).into()
}

fn lineage(source: &str, node: &str) -> Option<Vec<u8>> {
    Some(Sha256::new_with_prefix(node).chain_update(edit::lineage(source, node)?).finalize().to_vec())
}

/// A run's own canvas starts as a copy of its workflow, so that no edit reaches a file or a version.
async fn open(db: &mut Db, context: &Context) -> Result<(Stored, WorkflowFile)> {
    let name = context.canvas();
    if let Some(canvas) = stored::find(db, context.home(), &name).await? {
        let file = draft(db, &canvas).await?;
        return Ok((canvas, file));
    }
    let is_own = name.starts_with(&ids::Kind::Run.show(context.root()));
    let Flow { source, files, .. } = runs::plan(db, context.root()).await?.flow.filter(|_| is_own).unwrap_or_default();
    Ok((Stored::new(context.home(), &name, is_own.then(|| context.root())), WorkflowFile { source, files }))
}

impl Api {
    pub(super) async fn use_canvas(&self, context: &Context, tool: &str) -> Result<Done> {
        let arguments = context.arguments();
        let word = |name: &str| names::tidy(arguments[name].as_str().unwrap_or_default());
        let (node, mut settings) = (word("name"), arguments["settings"].as_object().cloned().unwrap_or_default());
        let result = match tool {
            "create_node_tool" => {
                settings.insert("type".to_owned(), word("type").into());
                self.edit(context, |source| edit::create_node(source, &node, settings.into())).await?
            }
            "update_node_tool" => {
                self.edit(context, |source| edit::update_node(source, &node, settings.into())).await?
            }
            "create_edge_tool" => {
                self.edit(context, |source| edit::create_edge(source, &word("from"), &word("to"))).await?
            }
            tools::SAVE_DOCUMENT => {
                self.edit(context, |source| add_document(source, &word("title"), &arguments)).await?
            }
            rowcall_core::tools::RUN_NODE => return self.run_node(context, node).await,
            _ => self.look(context, tool, &node).await?,
        };
        Ok(Done::Text(result.to_string()))
    }

    async fn edit(
        &self,
        context: &Context,
        change: impl FnOnce(&str) -> std::result::Result<String, String>,
    ) -> Result<Value> {
        let mut locked = spaces::lock(&self.shared.store, context.home()).await?;
        let (mut canvas, before) = open(&mut locked.db, context).await?;
        let source = change(&before.source).map_err(refused)?;
        let file = with_datasets(&mut locked.db, context.home(), source, &[], &before).await?;
        if file != before {
            stored::save_draft(&mut locked, &mut canvas, &file).await?;
        }
        locked.commit().await?;
        let left = workflows::faults(&file.source)
            .into_iter()
            .map(|fault| json!({"node": fault.node, "fault": fault.message}));
        Ok(
            json!({"canvas": canvas.name, "revision": canvas.revision, "before_the_whole_can_run": Value::from_iter(left)}),
        )
    }

    async fn look(&self, context: &Context, tool: &str, node: &str) -> Result<Value> {
        let mut db = self.shared.store.read().await?;
        let (canvas, WorkflowFile { source, .. }) = open(&mut db, context).await?;
        let outline = edit::outline(&source).map_err(refused)?;
        let (settings, missing) = (outline["nodes"].get(node), || Error::NotFound("node", node.to_owned()));
        Ok(match tool {
            "get_node_info" => {
                let nodes = outline["nodes"].as_object().into_iter().flatten();
                let types = node_types().into_iter().map(|kind| (kind.name.to_owned(), Value::from(kind.description)));
                let datasets = context
                    .plan
                    .ports
                    .iter()
                    .map(|port| (port.name.clone(), Value::from(ids::Kind::Dataset.show(port.dataset))));
                json!({
                    "canvas": canvas.name,
                    "nodes": Map::from_iter(nodes.map(|(name, settings)| (name.clone(), settings["type"].clone()))),
                    "edges": outline["edges"],
                    "node_types": Map::from_iter(types),
                    "datasets": Map::from_iter(datasets),
                    "your_model": context.node().targets.first().map(|target| &target.model),
                    "other_models": Vec::from_iter(self.shared.config.models_for(context.home()).map(|(name, _)| name)),
                })
            }
            "get_node_info_detail" => {
                let wanted = settings.and_then(|settings| settings["type"].as_str()).unwrap_or(node);
                let kind = node_types().into_iter().find(|kind| kind.name == wanted).ok_or_else(missing)?;
                json!({
                    "type": kind.name,
                    "description": kind.description,
                    "settings": settings,
                    "inputs": kind.inputs,
                    "handles": kind.handles,
                    "outputs": kind.outputs,
                    "settings_schema": kind.plain_schema(),
                })
            }
            _ => {
                let result =
                    stored::node_result(&mut db, canvas.id, &lineage(&source, node).ok_or_else(missing)?).await?;
                let (_, outputs) = result.ok_or_else(|| {
                    refused(format!("`{}` has not run since it or a node before it was changed", one_line(node)))
                })?;
                serde_json::from_slice(&outputs).unwrap_or_default()
            }
        })
    }

    async fn run_node(&self, context: &Context, node: String) -> Result<Done> {
        let arguments = context.arguments();
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let input: Vec<_> = match arguments["form"].as_object().filter(|form| !form.is_empty()) {
            Some(form) => {
                form.iter().map(|(name, value)| InputValue { name: name.clone(), text: text(value) }).collect()
            }
            None => vec![InputValue {
                name: String::new(),
                text: arguments["message"].as_str().unwrap_or_default().to_owned(),
            }],
        };
        let mut spec = WorkflowSpec { input, ..WorkflowSpec::default() };
        let input_hash = Sha256::digest(spec.encode_to_vec()).to_vec();
        let propose = async {
            let mut db = self.shared.store.read().await?;
            let (canvas, WorkflowFile { source, files }) = open(&mut db, context).await?;
            let given = Value::from(earlier_results(&mut db, &canvas, &source, &node, &input_hash).await?).to_string();
            drop(db);
            spec = WorkflowSpec { source, files, given, node: node.clone(), ..std::mem::take(&mut spec) };
            let scope = Scope { agents_tools: Some(context.node().tools.clone()), ..context.scope()? };
            self.propose_workflow(&scope, &spec, Some(canvas.name), None, 1).await
        };
        let run = match self.child(context, propose).await? {
            Child::Going(child) => return Ok(Done::Waiting(child)),
            Child::Finished(run) => *run,
        };
        let source = runs::plan(&mut *self.shared.store.read().await?, run.id).await?.flow.unwrap_or_default().source;
        let (failure, mut results) = ((run.progress.failed > 0).then(|| run.progress.last_failure.clone()), Map::new());
        let mut messages = self.clone().steps(run, ExportStepsRequest::default()).boxed();
        while let Some(message) = messages.try_next().await? {
            let ends = message.steps.into_iter().filter_map(|step| Some((step.node, step.node_end?)));
            results
                .extend(ends.filter(|(_, end)| end.failure.is_empty()).map(|(node, end)| (node, end.outputs.into())));
        }
        let mut locked = spaces::lock(&self.shared.store, context.home()).await?;
        let (mut canvas, file) = open(&mut locked.db, context).await?;
        if canvas.revision == 0 {
            stored::save_draft(&mut locked, &mut canvas, &file).await?;
        }
        for (lineage, outputs) in
            results.iter().filter_map(|(node, outputs)| Some((lineage(&source, node)?, outputs.as_str()?)))
        {
            stored::set_node_result(&mut locked.db, canvas.id, &lineage, &input_hash, outputs).await?;
        }
        locked.commit().await?;
        failure.map_or_else(
            || Ok(Done::Text(results.get(&node).map(text).unwrap_or_default())),
            |failure| Err(refused(failure)),
        )
    }
}

/// The outputs that stand in for the nodes before `node`, so that those are not bought again.
async fn earlier_results(
    db: &mut Db,
    canvas: &Stored,
    source: &str,
    node: &str,
    input_hash: &[u8],
) -> Result<Map<String, Value>> {
    let (outline, mut given) = (edit::outline(source).map_err(refused)?, Map::new());
    let nodes = outline["nodes"].as_object().into_iter().flatten();
    if nodes.clone().any(|(_, settings)| STATEFUL_TYPES.iter().any(|kind| settings["type"] == *kind)) {
        return Ok(given);
    }
    for (name, _) in nodes.filter(|(name, settings)| *name != node && settings["type"] != "start") {
        let result = stored::node_result(db, canvas.id, &lineage(source, name).unwrap_or_default()).await?;
        let outputs = result
            .filter(|(input, _)| input == input_hash)
            .and_then(|(_, outputs)| serde_json::from_slice(&outputs).ok());
        given.extend(outputs.map(|outputs| (name.clone(), outputs)));
    }
    Ok(given)
}

/// Named for its title, with a number where another node has that name.
fn add_document(source: &str, title: &str, arguments: &Value) -> std::result::Result<String, String> {
    let text = template::escape(arguments["content"].as_str().unwrap_or_default());
    let node = json!({"type": "document", "title": template::escape(title), "text": text});
    let words: Vec<_> = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let stem = format!("{:.40}", ["document"].into_iter().chain(words).collect::<Vec<_>>().join("_"));
    let outline = edit::outline(source)?;
    let mut names = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
    let name = names.find(|name| outline["nodes"].get(name).is_none_or(|other| *other == node)).unwrap_or_default();
    edit::create_node(source, &name, node)
}
