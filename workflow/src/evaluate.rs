//! What one node makes of the row as it stands: its outputs, or a task for the engine. This changes nothing.

use std::sync::Arc;

use serde_json::{Map, Value};

use crate::{
    Machine, Task, Workflow,
    catalog::Role,
    step::{Carries, Link, Loop, Op, Script, Test},
    template::{Root, Roots},
    values::{Room, Type, object},
};

/// The node that made an input, and which of its outputs that is. `None` is all of them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin {
    node: usize,
    output: Option<&'static str>,
}

pub(crate) enum Evaluated<'w> {
    /// A handle, and the outputs.
    Took(usize, Arc<Value>),
    Set(String, Value),
    Task(Task),
    Loop(&'w Loop),
    StandIn,
}

pub(crate) struct View<'w, 'm> {
    pub workflow: &'w Workflow,
    pub machine: &'m Machine,
    pub node: usize,
}

impl Roots for View<'_, '_> {
    fn root(&self, root: Root) -> &Value {
        match (root, self.machine.slots[self.node].input) {
            (Root::Node(node), _) | (Root::Previous, Some(Origin { node, .. })) => self.outputs(node),
            (Root::State, _) => &self.machine.state,
            (Root::UserMessage, _) => &self.outputs(0)["userMessage"],
            (Root::Input, Some(Origin { node, output })) => {
                output.map_or(self.outputs(node), |output| &self.outputs(node)[output])
            }
            (Root::Input | Root::Previous, None) => &Value::Null,
        }
    }
}

impl<'w> View<'w, '_> {
    fn outputs(&self, node: usize) -> &Value {
        self.machine.slots[node].outputs.as_deref().unwrap_or(&Value::Null)
    }

    pub fn is_taken(&self, link: &Link) -> bool {
        self.machine.slots[link.from].took == Some(link.handle)
    }

    /// Of the first of these edges that was taken.
    pub fn origin(&self, links: &[Link]) -> Option<Origin> {
        let link = links.iter().find(|link| self.is_taken(link))?;
        let output = match link.carries {
            Carries::Input => return self.machine.slots[link.from].input,
            Carries::AllOutputs => None,
            Carries::Output(output) => Some(output),
            Carries::ResultOrDataset if self.outputs(link.from)["result"].is_null() => Some("dataset"),
            Carries::ResultOrDataset => Some("result"),
        };
        Some(Origin { node: link.from, output })
    }

    /// The node's type decides, so that no model's answer can pass for a dataset.
    /// Branches may share a port, but one dataset must not silently take another's place.
    fn dataset_at(&self, port: &str, links: &[Link]) -> Result<Option<Value>, String> {
        let mut came = links.chunks(1).filter_map(|link| self.dataset(self.origin(link)));
        let first = came.next();
        match came.any(|other| Some(other) != first) {
            true => Err(format!("two datasets came to the port `{port}`")),
            false => Ok(first),
        }
    }

    fn dataset(&self, origin: Option<Origin>) -> Option<Value> {
        let node = origin
            .map(|origin| origin.node)
            .filter(|&node| self.workflow.steps[node].role.is_some_and(Role::gives_dataset))?;
        self.outputs(node).get("dataset").filter(|dataset| !dataset.is_null()).cloned()
    }

    pub fn test(&self, test: &Test) -> Result<bool, String> {
        let root = |name: &str| test.variables.iter().find(|(known, _)| known == name).map(|&(_, root)| root);
        let tested = test.expression.test(&|name| root(name).map(|root| self.root(root)));
        tested.map_err(|fault| format!("{fault}, in `{}`", test.source))
    }

    pub fn evaluate(&self) -> Result<Evaluated<'w>, String> {
        let room = &mut Room::new();
        let arguments = match &self.workflow.steps[self.node].op {
            Op::Nothing => return Ok(Evaluated::StandIn),
            Op::Loop(repeat) => return Ok(Evaluated::Loop(repeat)),
            Op::Start => {
                return Ok(Evaluated::Took(0, self.machine.slots[self.node].outputs.clone().unwrap_or_default()));
            }
            Op::Fixed(outputs) => return Ok(Evaluated::Took(0, outputs.clone())),
            Op::End(fields) => return Ok(Evaluated::Took(0, Arc::new(fields.fill(self, room)?))),
            Op::Copy { key, from } => return Ok(Evaluated::Set(key.clone(), from.get(self).clone())),
            Op::Condition { cases, outputs } => {
                let mut handle = 0;
                while handle < cases.len() && !self.test(&cases[handle])? {
                    handle += 1;
                }
                return Ok(Evaluated::Took(handle, outputs[handle].clone()));
            }
            Op::Model(cells) => {
                let cells = cells.iter().map(|cell| cell.fill_text(self, room)).collect::<Result<_, _>>()?;
                return Ok(Evaluated::Task(Task::Model { cells }));
            }
            Op::TextOutput => {
                let origin = self.machine.slots[self.node].input;
                match self.dataset(origin.filter(|origin| origin.output == Some("dataset"))) {
                    Some(dataset) => object([("dataset", dataset)]),
                    None => return Ok(Evaluated::Took(0, Arc::new(object([("text", self.readable(origin).into())])))),
                }
            }
            Op::Call(arguments) => arguments.fill(self, room)?,
            Op::Tool { arguments: None, .. } => self.root(Root::Input).as_object().cloned().unwrap_or_default().into(),
            Op::Tool { arguments: Some(arguments), .. } => {
                Type::Object.admit(arguments.fill(self, room)?).map_err(|fault| format!("`arguments` {fault}"))?
            }
            Op::Script(script) => self.script(script),
            Op::Agent { prompt, system, ports } => {
                let dataset = |(port, links): &(String, Vec<Link>)| {
                    self.dataset_at(port, links)?.ok_or_else(|| format!("no dataset came to the port `{port}`"))
                };
                object([
                    ("prompt", prompt.fill_for_child(self, room)?.into()),
                    ("system", system.fill_for_child(self, room)?.into()),
                    ("datasets", ports.iter().map(dataset).collect::<Result<_, _>>()?),
                ])
            }
            Op::Python { code, dataset, state } => object([
                ("code", code.as_str().into()),
                ("dataset", self.dataset_at("dataset", dataset)?.unwrap_or_default()),
                ("globals", object([("input", self.root(Root::Input).clone()), ("state", self.state(state))])),
            ]),
        };
        Room::new().fit(&arguments)?;
        Ok(Evaluated::Task(Task::Call(arguments)))
    }

    fn state(&self, keys: &[String]) -> Value {
        keys.iter().map(|key| (key.clone(), self.machine.state[key].clone())).collect()
    }

    fn script(&self, script: &Script) -> Value {
        // In JavaScript, a field of null is an error.
        let global = |root| match (root, self.root(root)) {
            (Root::Node(skipped), Value::Null) => self.workflow.steps[skipped].blank.clone(),
            (_, value) => value.clone(),
        };
        let mut globals: Map<_, _> = script.globals.iter().map(|(name, root)| (name.clone(), global(*root))).collect();
        let nodes = globals
            .iter()
            .filter(|(name, _)| *name != "userMessage")
            .map(|(name, node)| (name.clone(), node.clone()))
            .collect();
        let own = [("nodes", nodes), ("state", self.state(&script.state)), ("input", self.root(Root::Input).clone())];
        let value = script.value.as_ref().map(|path| ("value", path.get(self).clone()));
        globals.extend(own.into_iter().chain(value).map(|(name, value)| (name.to_owned(), value)));
        let set = script.set.iter().map(|(key, code)| Value::from([key.as_str(), code.as_str()])).collect();
        object([("set", set), ("globals", globals.into())])
    }

    fn readable(&self, origin: Option<Origin>) -> String {
        let is_retrieved = origin.is_some_and(|origin| self.workflow.steps[origin.node].role == Some(Role::Rag));
        match self.root(Root::Input) {
            Value::Array(documents) if is_retrieved => {
                (1..).zip(documents).map(passage).collect::<Vec<_>>().join("\n\n")
            }
            value => plain(value),
        }
    }
}

fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => format!("{other:#}"),
    }
}

fn passage((number, document): (usize, &Value)) -> String {
    let page =
        document["page"].as_u64().filter(|page| *page > 0).map(|page| format!(", page {page}")).unwrap_or_default();
    let score = document["score"].as_f64().unwrap_or_default();
    format!("[{number}] {}{page} (score {score:.0})\n{}", plain(&document["source"]), plain(&document["text"]))
}
