//! From a node's settings to its kind, for the engine, and its step, for the machine.

mod data;
mod logic;
mod models;

use rowcall_core::names;
use serde_json::Value;

use crate::{
    Kind,
    catalog::Role,
    draft::{Draft, Written},
    edges::{Edge, Port},
    fault::Faults,
    graph::Graph,
    references::Binder,
    settings::{Settings, StartInput},
    state::{self, State},
    step::{Carries, Link, Op, Step, Uses, Waits},
};

pub(crate) struct Context<'a> {
    pub draft: &'a Draft<'a>,
    pub graph: &'a Graph<'a>,
    pub state: &'a State,
    /// The node that is run by itself.
    pub target: Option<usize>,
    /// Each node's outputs, if they are all known before it runs.
    pub offers: Vec<Option<Vec<String>>>,
}

impl<'a> Context<'a> {
    pub fn new(draft: &'a Draft<'a>, graph: &'a Graph<'a>, state: &'a State, target: Option<usize>) -> Self {
        let mut context = Self { draft, graph, state, target, offers: Vec::new() };
        context.offers = (0..graph.nodes.len()).map(|node| context.outputs(node)).collect();
        context
    }

    fn outputs(&self, node: usize) -> Option<Vec<String>> {
        let written = self.graph.nodes[node].written;
        let mut outputs = fixed_outputs(written);
        match written.settings.as_ref()? {
            Settings::Start(start) => {
                if let Some(StartInput::Form(fields)) = &start.input {
                    outputs = fields.keys().map(|field| names::tidy(field)).collect();
                }
            }
            Settings::End(end) => match &end.output {
                Some(Value::Object(fields)) => outputs.extend(fields.keys().map(|field| names::tidy(field))),
                _ => outputs.push("output".to_owned()),
            },
            Settings::SetState(_) => outputs = state::keys_set(written),
            Settings::Transform(_) if self.tool_after(node).is_some() => return None,
            Settings::Llm(_) | Settings::Transform(_) => {
                outputs.extend(models::schema_fields(written)?.into_iter().filter(|field| field != "result"));
            }
            _ => {}
        }
        Some(outputs)
    }

    /// The tool whose parameters are the schema of a transform that has none.
    fn tool_after(&self, node: usize) -> Option<usize> {
        let follows = |next: &usize| {
            let next = &self.graph.nodes[*next];
            next.written.is_unbound_tool()
                && next.written.settings.is_some()
                && next.incoming.iter().any(|edge| edge.from == node)
        };
        (0..self.graph.nodes.len()).find(follows).filter(|_| self.graph.nodes[node].written.value["schema"].is_null())
    }

    /// The edges into a node whose ports `wanted` picks, from the latest node to the earliest.
    fn links(&self, node: usize, wanted: impl Fn(Port) -> bool) -> Vec<Link> {
        let mut edges: Vec<_> = self.graph.nodes[node].incoming.iter().filter(|edge| wanted(edge.port)).collect();
        edges.sort_by_key(|edge| (std::cmp::Reverse(edge.from), edge.output));
        edges.into_iter().map(|edge| self.link(edge)).collect()
    }

    fn link(&self, edge: &Edge) -> Link {
        let from = &self.graph.nodes[edge.from];
        let has_own_result =
            || models::schema_fields(from.written).is_some_and(|fields| fields.iter().any(|f| f == "result"));
        let carries = match (edge.output, from.written.role) {
            (Some(output), _) => Carries::Output(output),
            (_, Some(role)) if role.passes_input() => Carries::Input,
            (_, Some(Role::Python)) => Carries::ResultOrDataset,
            (_, Some(Role::Start)) if from.written.value["input"].get("form").is_some() => Carries::AllOutputs,
            (_, Some(Role::Llm | Role::Transform)) if has_own_result() => Carries::AllOutputs,
            (_, role) => role
                .and_then(|role| role.about().outputs.first())
                .map_or(Carries::AllOutputs, |main| Carries::Output(main)),
        };
        Link { from: edge.from, handle: edge.handle, carries, triggers: !from.is_source }
    }

    pub fn compile(&self, node: usize, faults: &mut Faults) -> (Kind, Step, Uses) {
        let vertex = &self.graph.nodes[node];
        let written = vertex.written;
        let writes = state::keys_set(written).iter().filter_map(|key| self.state.types.get_index_of(key)).collect();
        let uses = Uses { writes, ..Uses::default() };
        let mut binder = Binder { context: self, node, written, upstream: vertex.upstream.clone(), uses, faults };
        let (kind, op) = written.settings.as_ref().map_or((Kind::Inside, Op::Nothing), |settings| binder.op(settings));

        let mut links = self.links(node, |port| port != Port::Next && port != Port::Tools);
        if written.is(Role::TextOutput) {
            links.sort_by_key(|link| link.carries != Carries::Output("dataset"));
        }
        let handles = written.handles.clone();
        let mut wired = vec![false; handles.len()];
        if !handles.is_empty() {
            let edges = self.graph.nodes.iter().flat_map(|other| &other.incoming);
            edges.filter(|edge| edge.from == node).for_each(|edge| wired[edge.handle] = true);
        }
        let outputs = self.offers[node].clone().unwrap_or_else(|| fixed_outputs(written));
        let step = Step {
            op,
            role: written.role,
            scope: vertex.scope,
            handles,
            wired,
            is_root: !links.iter().any(|link| link.triggers),
            links,
            blank: outputs.into_iter().map(|output| (output, Value::Null)).collect(),
            given: None,
            waits: Waits::default(),
        };
        (kind, step, binder.uses)
    }
}

fn fixed_outputs(written: &Written<'_>) -> Vec<String> {
    written.role.iter().flat_map(|role| &role.about().outputs).map(|&output| output.to_owned()).collect()
}

impl Binder<'_> {
    fn op(&mut self, settings: &Settings) -> (Kind, Op) {
        match settings {
            Settings::Start(_) => (Kind::Inside, self.start()),
            Settings::End(end) => (Kind::Inside, self.end(end)),
            Settings::Llm(llm) => self.llm(&llm.0, &llm.1),
            Settings::Transform(transform) => self.transform(&transform.0, &transform.1),
            Settings::Agent(agent) => self.agent(&agent.0, &agent.1, &agent.2),
            Settings::Tool(tool) => self.tool(tool),
            Settings::Rag(rag) => self.rag(rag),
            Settings::SetState(set) => self.set_state(set),
            Settings::Condition(condition) => (Kind::Inside, self.condition(condition)),
            Settings::Loop(settings) => (Kind::Inside, self.repeat(settings)),
            Settings::ToolList(list) => (Kind::Inside, data::tool_list(list)),
            Settings::Dataset(dataset) => self.dataset(dataset),
            Settings::Document(document) => self.document(document),
            Settings::Python(python) => self.python(python),
            Settings::TextOutput => {
                self.uses.input = true;
                (Kind::TextOutput, Op::TextOutput)
            }
        }
    }

    /// A fault in the setting `key` unless `holds`.
    fn require(&mut self, holds: bool, key: &str, message: impl Into<String>) {
        if !holds {
            self.faults.add(self.written.at(key), message);
        }
    }

    fn state_read(&self) -> Vec<String> {
        let keys = self.uses.reads.ones().filter_map(|key| self.context.state.types.get_index(key));
        keys.map(|(name, _)| name.clone()).collect()
    }
}
