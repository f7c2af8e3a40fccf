//! From a workflow to its plan. Every model, tool, store and dataset that a node names is found here, before any call.

use std::fmt::Display;

use rowcall_core::{
    Invalid, limits, names,
    plan::{Draft, bind_inputs},
    targets,
    tools::{self, tasks::Task},
};
use rowcall_proto::{
    internal::{Flow, Plan, Port},
    v1::{PromptSpec, Reference, Sampling, Tools, WorkflowSpec},
};
use rowcall_workflow::{Form, Kind, Node, Workflow};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{
    Api, Error, Result,
    datasets::find,
    node_tasks::dataset_value,
    proposal::{Proposal, Scope},
    tools::{new_token, port},
};
use crate::{
    store::{datasets, presets},
    workflows,
};

const STATUS_COLUMN: &str = "output_status";
const ASK_ITS_SPACE: &str = "the workflow cannot be run now: ask its space";

/// What planning the nodes gathers for the run as a whole.
struct Planning<'a> {
    scope: &'a Scope,
    files: &'a [Reference],
    per_row: bool,
    ports: Vec<Port>,
    notes: Vec<String>,
    has_tools: bool,
}

/// All of a workflow's plan but its nodes.
pub fn outline(workflow: &Workflow, spec: &WorkflowSpec, dataset: Option<&datasets::Stored>) -> Result<Plan> {
    let (form, columns) = (workflow.form(), dataset.map(|stored| &stored.dataset.columns[..]));
    let fields = if let Form::Fields(fields) = &form { Some(&fields[..]) } else { None };
    // One node alone may not need the input that the whole would.
    let is_unneeded = !spec.node.is_empty() && fields.is_some_and(<[_]>::is_empty);
    let inputs = bind_inputs(fields, if is_unneeded { &[] } else { &spec.input }, columns)?;
    let output_columns: Vec<_> = workflow.fields().iter().cloned().chain([STATUS_COLUMN.to_owned()]).collect();
    let others = columns.into_iter().flatten().chain(workflow.fields().iter().filter(|field| *field == STATUS_COLUMN));
    if let Some(clash) = others.into_iter().find(|column| output_columns.contains(&names::tidy(column))) {
        let message = format!("the output would have two columns `{clash}`: rename the input's, or the field of End");
        return Err(Invalid::new("source", message).into());
    }
    let flow = Flow {
        source: spec.source.clone(),
        content_hash: Sha256::digest(workflow.content()).to_vec().into(),
        nodes: Vec::new(),
        inputs: inputs.templates,
        node: spec.node.clone(),
        given: spec.given.clone(),
        files: spec.files.clone(),
        is_text: workflow.is_text(),
    };
    let (per_row, fields, named_columns) = (dataset.is_some(), workflow.fields().to_vec(), inputs.named_columns);
    Ok(Plan { flow: Some(flow), per_row, named_columns, fields, output_columns, token: new_token(), ..Plan::default() })
}

fn at_node(node: &Node, fault: impl Display) -> Error {
    Invalid::new("source", format!("line {}, node `{}`: {fault}", node.line, node.name)).into()
}

/// An agent's prompt must fit its primary dataset, where that is known before the run.
fn check_columns(node: &Node, plans: &[Plan]) -> std::result::Result<(), Invalid> {
    let Kind::Agent { trial: Some((source, spec)), .. } = &node.kind else { return Ok(()) };
    let outputs: Value = serde_json::from_str(&plans[*source].fixed_outputs).unwrap_or_default();
    let columns = serde_json::from_value::<Vec<String>>(outputs["dataset"]["columns"].clone());
    columns.map_or(Ok(()), |columns| Draft::new(spec, Some(&columns)).map(drop))
}

impl Api {
    /// `spec` has its source. With no `label`, the run goes by the name in that.
    pub(super) async fn propose_workflow(
        &self,
        scope: &Scope,
        spec: &WorkflowSpec,
        label: Option<String>,
        dataset: Option<&datasets::Stored>,
        most_rows: i64,
    ) -> Result<Proposal> {
        let workflow = workflows::parse(&spec.source, &spec.node, &spec.given)?;
        let mut plan = outline(&workflow, spec, dataset)?;
        if let Some(flow) = plan.flow.as_ref().filter(|_| dataset.is_none()) {
            let texts: Vec<_> = flow.inputs.iter().map(|input| input.texts.concat()).collect();
            workflow.read_input(&texts).map_err(|fault| Invalid::new("input", fault))?;
        }
        let (ports, notes, has_tools) = Default::default();
        let mut planning = Planning { scope, files: &spec.files, per_row: plan.per_row, ports, notes, has_tools };
        let mut nodes = vec![Plan::default(); workflow.nodes().len()];
        // Backwards, since a transform takes its schema from the node after it.
        for (index, node) in workflow.nodes().iter().enumerate().rev() {
            let planned = self.plan_node(node, &nodes, &mut planning).await.map_err(|error| match error {
                Error::Store(_) => error,
                _ if scope.is_sealed => Error::WrongState(ASK_ITS_SPACE.to_owned()),
                error => at_node(node, error),
            })?;
            let token = if planned.has_tools() { plan.token.clone() } else { String::new() };
            nodes[index] = Plan { token, is_for_a_row: scope.is_for_a_row, ..planned };
        }
        for node in workflow.nodes() {
            check_columns(node, &nodes).map_err(|fault| match scope.is_sealed {
                true => Error::WrongState(ASK_ITS_SPACE.to_owned()),
                false => at_node(node, fault),
            })?;
        }
        let given: Value = serde_json::from_str(&spec.given).unwrap_or_default();
        let names = workflow.nodes().iter().map(|node| node.name.as_str());
        if let Some(name) =
            given.as_object().into_iter().flat_map(|it| it.keys()).find(|name| !names.clone().any(|it| it == *name))
        {
            let message = format!(
                "given: there is no node `{}`.{}",
                rowcall_core::one_line(name),
                names::suggest(name, "nodes", names)
            );
            return Err(Invalid::new("given", message).into());
        }
        for id in given.as_object().into_iter().flatten().filter_map(|(_, outputs)| outputs["dataset"]["id"].as_str()) {
            planning.ports.push(port(
                String::new(),
                &find(&mut *self.shared.store.read().await?, &scope.home, id).await?,
                false,
            ));
        }
        plan.ports = planning.ports;
        plan.flow.iter_mut().for_each(|flow| flow.nodes = std::mem::take(&mut nodes));
        let label =
            format!("workflow {}", rowcall_core::one_line(&label.unwrap_or(workflow.name))).trim_end().to_owned();
        let notes = if scope.is_sealed { Vec::new() } else { planning.notes };
        Ok(Proposal {
            has_tools: planning.has_tools,
            budget: workflow.budget.map(|budget| budget.0),
            notes,
            ..Proposal::new(plan, label, scope, dataset, most_rows)
        })
    }

    async fn plan_node(&self, node: &Node, later: &[Plan], planning: &mut Planning<'_>) -> Result<Plan> {
        let (config, scope, per_row) = (&self.shared.config, planning.scope, planning.per_row);
        let of_tool = |tool| Plan { tools: vec![tool], per_row, ..Plan::default() };
        Ok(match &node.kind {
            Kind::Inside => Plan::default(),
            Kind::Model { spec, preset, names, schema_of_tool } => {
                let mut spec = self.with_preset(scope, spec, preset.as_deref()).await?;
                if let Some(tool) = schema_of_tool.and_then(|node| later[node].tools.first()) {
                    spec.schema.clone_from(&tool.parameters);
                }
                let draft = Draft::new(&spec, Some(&names[..]).filter(|names| !names.is_empty()))?;
                let mut plan = Plan { per_row, ..draft.plan(config, &scope.home, "")? };
                self.equip_node(&spec, &mut plan, planning).await?;
                plan
            }
            Kind::Tool { name, custom } => {
                let (names, custom) = (Vec::from_iter(name.clone()), Vec::from_iter(custom.clone()));
                let mut plan = Plan { per_row, ..Plan::default() };
                self.bind_tools(scope, &Tools { defaults: false, names, custom }, &mut plan).await?;
                let [tool] = &mut plan.tools[..] else {
                    return Err(Invalid::new("tool", "that is a server with several tools: name one").into());
                };
                // No model has to read it.
                let configured = config.tool_setting(&tool.source, |settings| settings.max_result_bytes);
                tool.max_result_bytes = configured.unwrap_or(limits::RESULT_BYTES as u32);
                planning.has_tools = true;
                plan
            }
            Kind::Rag { store } => {
                planning.has_tools = true;
                of_tool(self.embedding_tool(&scope.home, store, Task::Rag).await?)
            }
            Kind::Agent { spec, preset, ports, has_primary, goes_on, .. } => {
                let spec = self.with_preset(scope, spec, preset.as_deref()).await?;
                targets::resolve(&spec, config, &scope.home)?;
                let port = |(place, name): (usize, &String)| Port {
                    name: name.clone(),
                    is_primary: place == 0 && *has_primary,
                    ..Port::default()
                };
                let mut trial = Plan {
                    ports: ports.iter().enumerate().map(port).collect(),
                    per_row: *has_primary,
                    ..Plan::default()
                };
                self.equip_node(&spec, &mut trial, planning).await?;
                if !spec.has_tools() && trial.ports.iter().any(|port| !port.is_primary) {
                    return Err(Invalid::new(
                        "tools",
                        "only tools can read a dataset that is not the first: turn them on",
                    )
                    .into());
                }
                Plan {
                    child: Some(spec),
                    ports: trial.ports,
                    goes_on_after_failed_rows: *goes_on,
                    ..of_tool(Task::Agent.tool(config))
                }
            }
            Kind::Dataset { file, id } => {
                let bound = planning.files.iter().find(|file| file.port == node.name).map(|file| &file.dataset_id);
                let unbound = || Invalid::new("files", "its `file` has not been uploaded with the workflow");
                let mut plan = of_tool(Task::Dataset.tool(config));
                if let Some(id) = if file.is_some() { Some(bound.ok_or_else(unbound)?) } else { id.as_ref() } {
                    let stored = find(&mut *self.shared.store.read().await?, &scope.home, id).await?;
                    plan.fixed_outputs = json!({"dataset": dataset_value(&stored)}).to_string();
                    planning.ports.push(port(node.name.clone(), &stored, false));
                }
                plan
            }
            Kind::Python => {
                let choice = Tools { names: vec![tools::PYTHON.to_owned()], ..Tools::default() };
                self.bind_tools(scope, &choice, &mut Plan::default()).await?;
                of_tool(Task::Python.tool(config))
            }
            Kind::SetState => of_tool(Task::SetState.tool(config)),
            Kind::TextOutput => of_tool(Task::TextOutput.tool(config)),
        })
    }

    async fn equip_node(&self, spec: &PromptSpec, plan: &mut Plan, planning: &mut Planning<'_>) -> Result<()> {
        if let Some(choice) = spec.tools.as_ref().filter(|_| spec.has_tools()) {
            let notes = self.bind_tools(planning.scope, choice, plan).await?;
            planning.notes.extend(notes.into_iter().filter(|note| !planning.notes.contains(note)).collect::<Vec<_>>());
            planning.has_tools = true;
        }
        Ok(())
    }

    /// What a node sets itself overrides its preset.
    async fn with_preset(&self, scope: &Scope, own: &PromptSpec, name: Option<&str>) -> Result<PromptSpec> {
        let Some(name) = name else { return Ok(own.clone()) };
        let preset =
            presets::get(&mut *self.shared.store.read().await?, &scope.home, &limits::saved_name("preset", name)?)
                .await?;
        let (preset, own) = (preset.ok_or_else(|| Error::NotFound("preset", name.to_owned()))?, own.clone());
        fn either<T: Default + PartialEq>(own: T, preset: T) -> T {
            if own == T::default() { preset } else { own }
        }
        let (ours, theirs) = (own.sampling.clone().unwrap_or_default(), preset.sampling.unwrap_or_default());
        let sampling = Sampling {
            temperature: ours.temperature.or(theirs.temperature),
            top_p: ours.top_p.or(theirs.top_p),
            top_k: ours.top_k.or(theirs.top_k),
            seed: ours.seed.or(theirs.seed),
            stop: either(ours.stop, theirs.stop),
            reasoning_effort: either(ours.reasoning_effort, theirs.reasoning_effort),
        };
        Ok(PromptSpec {
            model: either(own.model, preset.model),
            fallback: either(own.fallback, preset.fallback),
            system: either(own.system, rowcall_core::template::escape(&preset.system)),
            tools: own.tools.or(preset.tools),
            max_turns: own.max_turns.or(preset.max_turns),
            max_output_tokens: own.max_output_tokens.or(preset.max_output_tokens),
            sampling: Some(sampling),
            ..own
        })
    }
}
