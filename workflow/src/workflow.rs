//! A workflow that has passed every check.

use std::{collections::HashSet, fmt, path::PathBuf, sync::Arc};

use indexmap::{IndexMap, IndexSet};
use rowcall_core::{credits::Credits, names};
use rowcall_proto::v1::{CustomTool, PromptSpec};
use serde_json::{Map, Value, json};

use crate::{
    Fault,
    catalog::Role,
    compile::Context,
    draft::Draft,
    edges::{self, Edge, Port},
    fault::{Faults, Spot, Stops},
    graph::Graph,
    part,
    settings::{Settings, Start, StartInput},
    state::State,
    step::{Loop, Op, Step, Uses},
    values::Type,
    waits, yaml,
};

pub struct Workflow {
    pub name: String,
    pub description: String,
    pub input: Option<PathBuf>,
    pub budget: Option<Credits>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) steps: Vec<Step>,
    /// `None` for a chat.
    pub(crate) form: Option<Vec<(String, Type)>>,
    pub(crate) state_types: IndexMap<String, Type>,
    pub(crate) state: Arc<Value>,
    /// The node that is run by itself.
    pub(crate) target: Option<usize>,
    pub(crate) ends: Vec<usize>,
    fields: Vec<String>,
    is_text: bool,
    content: String,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub name: String,
    pub line: usize,
    pub kind: Kind,
    /// For one row: the product of its loops' maxima, or 0 if something stands in for it.
    pub most_runs: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// The machine evaluates it.
    Inside,
    Model {
        /// Its prompt and system message still hold their `{{names}}`.
        spec: PromptSpec,
        preset: Option<String>,
        /// The distinct names in them.
        names: Vec<String>,
        /// The tool node whose parameters the answer must fit.
        schema_of_tool: Option<usize>,
    },
    Tool {
        name: Option<String>,
        custom: Option<CustomTool>,
    },
    Rag {
        store: String,
    },
    SetState,
    Agent {
        /// Each task brings the prompt and system message that replace these.
        spec: PromptSpec,
        preset: Option<String>,
        /// Those that are wired, in order.
        ports: Vec<String>,
        has_primary: bool,
        goes_on: bool,
        /// The one node that gives its primary dataset, and a spec that names the same columns as a task's will.
        trial: Option<(usize, Box<PromptSpec>)>,
    },
    /// A document too. With neither field it is made from the task's rows or text.
    Dataset {
        file: Option<PathBuf>,
        id: Option<String>,
    },
    Python,
    /// It gets a task only when its input is a dataset.
    TextOutput,
}

impl Workflow {
    pub fn parse(text: &str) -> Result<Self, Vec<Fault>> {
        let (workflow, faults, _) = Self::check(text, None).map_err(|fault| vec![fault])?;
        workflow.unless(faults.that_stop(|_| true))
    }

    /// For running one node. Only it and what it needs are checked and run, and the outputs in `given` stand in for
    /// running their nodes. The row finishes when the node first ends, with its outputs as the fields.
    pub fn parse_for(text: &str, node: &str, given: &Map<String, Value>) -> Result<Self, Vec<Fault>> {
        let (workflow, faults, running) = Self::check(text, Some((node, given))).map_err(|fault| vec![fault])?;
        workflow.unless(faults.that_stop(|stops| match stops {
            Stops::Everything => true,
            Stops::Node(node) => running.contains(&node),
            Stops::Whole => false,
        }))
    }

    fn unless(self, faults: Vec<Fault>) -> Result<Self, Vec<Fault>> {
        if faults.is_empty() { Ok(self) } else { Err(faults) }
    }

    /// In the sequential order. Actions name a node by its index here.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The output's fields, over all Ends.
    pub fn fields(&self) -> &[String] {
        &self.fields
    }

    /// Whether every End's output is one template, and not a mapping.
    pub fn is_text(&self) -> bool {
        self.is_text
    }

    /// Equal for files that differ only in layout, comments, `position`, `description`, `input` or `budget`.
    pub fn content(&self) -> String {
        self.content.clone()
    }

    /// The workflow can run only if none of the faults stops it. The set has the running nodes' places in the file.
    pub(crate) fn check(
        text: &str,
        part: Option<(&str, &Map<String, Value>)>,
    ) -> Result<(Self, Faults, HashSet<usize>), Fault> {
        let (file, place) = yaml::read(text)?;
        let mut faults = Faults::default();
        let draft = Draft::read(text, file, &place, &mut faults);
        let state = State::read(&draft, &mut faults);
        let (edges, aimed_at) = edges::read(&draft, &mut faults);
        let target = part.map(|(node, _)| draft.find(node)).transpose();
        let target =
            target.map_err(|message| Fault { node: None, line: place.at("nodes").line, column: 1, message })?;
        let kept = target.map_or_else(|| vec![true; draft.nodes.len()], |target| part::lineage(&draft, &edges, target));
        let graph = Graph::new(&draft, &edges, &kept, &mut faults);
        check_whole(&draft, &graph, &aimed_at, &mut faults);

        let context = Context::new(&draft, &graph, &state, target.and_then(|target| graph.places[target]));
        let (mut nodes, mut steps, mut uses) = (Vec::<Node>::new(), Vec::<Step>::new(), Vec::new());
        for (index, vertex) in graph.nodes.iter().enumerate() {
            let (kind, step, used) = context.compile(index, &mut faults);
            let most_runs = vertex.scope.map_or(1, |outer| match &steps[outer].op {
                Op::Loop(repeat) => nodes[outer].most_runs.saturating_mul(repeat.max_iterations.into()),
                _ => 0,
            });
            nodes.push(Node { name: vertex.written.name.clone(), line: vertex.written.place.line, kind, most_runs });
            steps.push(step);
            uses.push(used);
        }
        for (step, waits) in steps.iter_mut().zip(waits::find(&graph, &uses)) {
            step.waits = waits;
        }
        if let Some((target, (_, given))) = context.target.zip(part) {
            stand_in(&context, &uses, target, given, &mut nodes, &mut steps);
        }

        let written = |node: usize| graph.nodes[node].written;
        let all = 0..nodes.len();
        let ends: Vec<_> = context
            .target
            .map_or_else(|| all.clone().filter(|&node| written(node).is(Role::End)).collect(), |target| vec![target]);
        let fields: IndexSet<_> =
            ends.iter().filter_map(|&end| steps[end].blank.as_object()).flat_map(Map::keys).cloned().collect();
        let form =
            match graph.start().filter(|&start| steps[start].given.is_none()).map(|start| &written(start).settings) {
                Some(Some(Settings::Start(Start { input: Some(StartInput::Form(fields)) }))) => {
                    Some(fields.iter().map(|(name, kind)| (names::tidy(name), *kind)).collect())
                }
                Some(_) => None,
                None => Some(Vec::new()),
            };
        let name = names::tidy(draft.file.name.as_deref().unwrap_or_default());
        let mut content = canonical(&draft, &edges, graph.nodes.iter().map(|vertex| vertex.written.index).collect());
        content["name"] = name.as_str().into();
        if let Some(target) = context.target {
            content["part"] = json!([
                target,
                steps.iter().map(|step| step.given.as_deref().map(|given| [given])).collect::<Vec<_>>()
            ]);
        }
        let running = all.filter(|&node| steps[node].given.is_none()).map(|node| written(node).index).collect();
        let workflow = Self {
            name,
            description: draft.file.description.clone().unwrap_or_default(),
            input: draft.file.input.clone(),
            budget: draft.file.budget,
            is_text: ends.iter().all(|&end| written(end).is(Role::End) && !written(end).value["output"].is_object()),
            fields: fields.into_iter().collect(),
            content: content.to_string(),
            target: context.target,
            state_types: state.types,
            state: Arc::new(state.defaults.into()),
            nodes,
            steps,
            form,
            ends,
        };
        Ok((workflow, faults, running))
    }
}

impl fmt::Debug for Workflow {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Workflow").field("name", &self.name).field("nodes", &self.nodes).finish_non_exhaustive()
    }
}

/// The state, these nodes, by their places in the file, and the edges between them.
pub(crate) fn canonical(draft: &Draft<'_>, edges: &[Edge], nodes: Vec<usize>) -> Value {
    let between = edges.iter().filter(|edge| nodes.contains(&edge.from) && nodes.contains(&edge.to));
    let mut edges: Vec<_> = between.map(|edge| edge.canonical(draft)).collect();
    edges.sort();
    let mut state = draft.file.state.clone().unwrap_or_default();
    state.sort_keys();
    state.values_mut().filter_map(Value::as_object_mut).for_each(Map::sort_keys);
    json!({"state": state, "nodes": nodes.iter().map(|&node| draft.nodes[node].canonical()).collect::<Vec<_>>(), "edges": edges})
}

/// What only a whole workflow must have.
fn check_whole(draft: &Draft<'_>, graph: &Graph<'_>, aimed_at: &HashSet<usize>, faults: &mut Faults) {
    let spot = draft.place.at("nodes").spot(Stops::Whole);
    for (role, fault) in [
        (Role::Start, "there is no Start: add a node of type `start`"),
        (Role::End, "there is no End: add a node of type `end`"),
    ] {
        if !draft.nodes.iter().any(|node| node.is(role)) {
            faults.gap(spot, fault);
        }
    }
    for (index, vertex) in graph.nodes.iter().enumerate() {
        let written = vertex.written;
        let spot = Spot { stops: Stops::Whole, ..written.spot(written.place) };
        let is_led_to = vertex.incoming.iter().any(|edge| edge.port != Port::Tools && edge.port != Port::Next);
        let has_faulty_edge = aimed_at.contains(&written.index);
        if written.is(Role::Start) && index > 0 {
            faults.add(spot, format!("a workflow has one Start, and that is `{}`", graph.nodes[0].written.name));
        } else if !is_led_to
            && !has_faulty_edge
            && !vertex.is_source
            && written.role.is_some_and(|role| role != Role::Start)
        {
            faults.gap(spot, "it is unreachable: no edge leads to it from the Start or from a dataset");
        }
    }
}

/// Turns the nodes that need not run for `target` into their stand-ins.
fn stand_in(
    context: &Context<'_>,
    uses: &[Uses],
    target: usize,
    given: &Map<String, Value>,
    nodes: &mut [Node],
    steps: &mut [Step],
) {
    let graph = context.graph;
    let (mut outputs, upstream) = (vec![None; nodes.len()], &graph.nodes[target].upstream);
    for (name, value) in given {
        let node = context.draft.get(name).and_then(|node| graph.places[node]);
        if let Some(node) =
            node.filter(|&node| node != target && (upstream.contains(node) || graph.start() == Some(node)))
        {
            outputs[node] = Some(value);
        }
    }
    let runs = part::running(graph, uses, &outputs.iter().map(Option::is_some).collect::<Vec<_>>(), target);
    let schemas: Vec<_> = (0..nodes.len())
        .filter(|&node| runs[node])
        .filter_map(|node| match nodes[node].kind {
            Kind::Model { schema_of_tool, .. } => schema_of_tool,
            _ => None,
        })
        .collect();
    for (index, (node, step)) in nodes.iter_mut().zip(steps).enumerate().filter(|&(index, _)| !runs[index]) {
        node.most_runs = 0;
        if !schemas.contains(&index) {
            node.kind = Kind::Inside;
        }
        step.given = Some(Arc::new(outputs[index].cloned().unwrap_or_default()));
        // A loop still goes round once, for the stand-ins in its body.
        let next = if let Op::Loop(repeat) = &step.op { repeat.next.clone() } else { Vec::new() };
        let once = Loop { exit_when: None, max_iterations: 1, end: graph.nodes[index].body.end, next };
        step.op = if step.role == Some(Role::Loop) { Op::Loop(once) } else { Op::Nothing };
    }
}
