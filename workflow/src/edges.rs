//! Edges: what each names, and whether what it carries fits where it leads.

use std::collections::{HashMap, HashSet};

use rowcall_core::{names, one_line};

use crate::{
    catalog::Role,
    draft::{Draft, Written},
    fault::{Faults, Spot, Stops},
    payload::{self, Payload},
};

/// A loop's handles, by index.
pub(crate) const BODY: usize = 0;
pub(crate) const EXIT: usize = 1;
pub(crate) const MAX_REACHED: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Port {
    Input,
    Next,
    Tools,
    /// By its index among the node's dataset ports.
    Dataset(usize),
}

impl Port {
    /// One of a type's `inputs`.
    pub fn named(name: &str) -> Self {
        match name {
            "next" => Self::Next,
            "tools" => Self::Tools,
            "dataset" => Self::Dataset(0),
            _ => Self::Input,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub from: usize,
    /// By its index among the node's handles; 0 where there are none.
    pub handle: usize,
    /// The output that it names in place of a handle.
    pub output: Option<&'static str>,
    pub to: usize,
    pub port: Port,
    /// Its place among the file's edges.
    pub index: usize,
}

/// A node's name, and the handle or port after it.
pub(crate) type End = (String, Option<String>);

pub(crate) fn split(text: &str) -> Option<(End, End)> {
    let end = |text: &str| match text.split_once('.') {
        Some((node, part)) => (names::tidy(node), Some(names::tidy(part))),
        None => (names::tidy(text), None),
    };
    text.split_once("->").filter(|(_, to)| !to.contains("->")).map(|(from, to)| (end(from), end(to)))
}

impl Edge {
    pub fn spot<'a>(&self, draft: &'a Draft<'_>) -> Spot<'a> {
        draft.nodes[self.to].spot(draft.place.at("edges").at(self.index))
    }

    /// With its handle and port, whether or not they were written.
    pub fn canonical(&self, draft: &Draft<'_>) -> String {
        let (from, to) = (&draft.nodes[self.from], &draft.nodes[self.to]);
        let handle = from.handles.get(self.handle).cloned().or(self.output.map(str::to_owned));
        let port = match self.port {
            Port::Input => None,
            Port::Next => Some("next".to_owned()),
            Port::Tools => Some("tools".to_owned()),
            Port::Dataset(index) => to.dataset_ports().into_iter().nth(index),
        };
        let dotted = |part: Option<String>| part.map(|part| format!(".{part}")).unwrap_or_default();
        format!("{}{} -> {}{}", from.name, dotted(handle), to.name, dotted(port))
    }
}

/// The sound edges, and the nodes at which a faulty one was aimed.
pub(crate) fn read(draft: &Draft<'_>, faults: &mut Faults) -> (Vec<Edge>, HashSet<usize>) {
    let (mut edges, mut aimed_at, mut seen, mut portless) = (Vec::new(), HashSet::new(), HashSet::new(), Vec::new());
    for (index, text) in draft.file.edges.iter().flatten().enumerate() {
        let spot = draft.place.at("edges").at(index).spot(Stops::Whole);
        let Some((text, ends)) = text.as_str().and_then(|text| Some((one_line(text), split(text)?))) else {
            faults.add(spot, "an edge is one text with one arrow, such as `A -> B` or `A.handle -> B.port`");
            continue;
        };
        let (from, to) = (draft.get(&ends.0.0), draft.get(&ends.1.0));

        let node = to.or(from).map(|node| draft.nodes[node].name.as_str());
        let spot = Spot { stops: to.map_or(Stops::Whole, Stops::Node), node, ..spot };
        match resolve(draft, index, &ends) {
            Ok(edge) if !seen.insert((edge.from, ends.0.1, edge.to, ends.1.1.clone())) => {
                faults.add(spot, format!("`{text}` is there twice"));
            }
            Ok(edge) if ends.1.1.is_none() && matches!(edge.port, Port::Dataset(_)) => portless.push(edge),
            Ok(edge) => edges.push(edge),
            Err(fault) => {
                aimed_at.extend(to);
                faults.add(spot, format!("`{text}`: {fault}"));
            }
        }
    }
    for edge in portless {
        let to = &draft.nodes[edge.to];
        let is_free = |port: &Port| !edges.iter().any(|other| other.to == edge.to && other.port == *port);
        match (0..to.dataset_ports().len()).map(Port::Dataset).find(is_free) {
            Some(port) => edges.push(Edge { port, ..edge }),
            None => {
                let more = if to.is(Role::Agent) { "add one under `ports`, or " } else { "" };
                let from = &draft.nodes[edge.from].name;
                let message = format!("no dataset port is free for `{from}`: {more}name a port to share it");
                faults.add(edge.spot(draft), message);
            }
        }
    }
    edges.sort_by_key(|edge| edge.index);
    let (may_branch, mut sources) = (draft.nodes.iter().any(|node| !node.handles.is_empty()), HashMap::new());
    for edge in edges.iter().filter(|edge| matches!(edge.port, Port::Dataset(_))) {
        let first = *sources.entry((edge.to, edge.port)).or_insert(edge.from);
        if first != edge.from && !may_branch && draft.nodes[edge.from].role.is_some_and(Role::gives_dataset) {
            let (text, first) = (edge.canonical(draft), &draft.nodes[first].name);
            faults.add(edge.spot(draft), format!("`{text}`: that port has the dataset of `{first}` already"));
        }
        if !may_carry_dataset(draft, &edges, edge.from) {
            let (text, from) = (edge.canonical(draft), &draft.nodes[edge.from].name);
            faults.gap(edge.spot(draft), format!("`{text}`: that port takes a dataset, and none comes into `{from}`"));
        }
    }
    (edges, aimed_at)
}

fn resolve(draft: &Draft<'_>, index: usize, ((from, handle), (to, port)): &(End, End)) -> Result<Edge, String> {
    let (from, to) = (&draft.nodes[draft.find(from)?], &draft.nodes[draft.find(to)?]);
    let (handle, output) = leave(draft, from, handle.as_deref())?;
    let port = enter(from, output, to, port.as_deref())?;
    Ok(Edge { from: from.index, handle, output, to: to.index, port, index })
}

fn leave(draft: &Draft<'_>, from: &Written<'_>, named: Option<&str>) -> Result<(usize, Option<&'static str>), String> {
    let (name, handles) = (&from.name, &from.handles);
    let Some(role) = from.role else { return Ok((0, None)) };
    let unknown = |named: &str, known: Vec<&str>| {
        format!("`{name}` has no handle `{}`.{}", one_line(named), draft.suggest(named, "handles", known.into_iter()))
    };
    match named {
        _ if role == Role::End => Err(format!("no edge can leave an End, which `{name}` is")),
        None if handles.is_empty() => Ok((0, None)),
        None => Err(format!("name a handle of `{name}`, as in `{name}.{}`: {}", handles[0], handles.join(", "))),
        Some(named) if handles.is_empty() => {
            let outputs = role.about().outputs.iter().copied().filter(|_| role != Role::Start);
            let output = outputs.clone().find(|output| *output == named);
            output.map(|output| (0, Some(output))).ok_or_else(|| unknown(named, outputs.collect()))
        }
        Some(named) => {
            let handle = handles.iter().position(|handle| handle == named);
            handle.map(|handle| (handle, None)).ok_or_else(|| unknown(named, handles.iter().map(|h| &**h).collect()))
        }
    }
}

/// A dataset edge that names no port gets the first for now.
fn enter(from: &Written<'_>, output: Option<&str>, to: &Written<'_>, named: Option<&str>) -> Result<Port, String> {
    let Some(role) = to.role else { return Ok(Port::Input) };
    let (name, datasets) = (&to.name, to.dataset_ports());
    if role.about().inputs.is_empty() {
        return Err(format!("no edge can lead to `{name}`, which is a {}", role.about().name));
    }
    let fixed = role.about().inputs.iter().copied().filter(|port| *port != "dataset");
    let gives = from.role.map_or(&[Payload::Value][..], |role| payload::given(role, output));
    let port = match named {
        Some(named) => match (datasets.iter().position(|port| port == named), fixed.clone().find(|p| *p == named)) {
            (Some(index), _) => Port::Dataset(index),
            (_, Some(fixed)) => Port::named(fixed),
            _ => {
                let hint =
                    names::suggest(named, "ports", datasets.iter().map(String::as_str).chain(fixed.map(|p| p as &str)));
                return Err(format!("`{name}` has no port `{}`.{hint}", one_line(named)));
            }
        },
        None if gives[0] == Payload::Tools && role.about().inputs.contains(&"tools") => Port::Tools,
        None if gives[0] == Payload::Dataset && !datasets.is_empty() => Port::Dataset(0),
        None => Port::Input,
    };
    if from.role.is_none() || payload::taken(role, port).iter().any(|taken| gives.contains(taken)) {
        return Ok(port);
    }
    let takes = match port {
        Port::Tools => "that port takes tools, from a tool_list",
        _ if gives[0] == Payload::Tools => "only the port `tools` of an llm or an agent_prompt takes them",
        Port::Dataset(_) => "that port takes a dataset",
        Port::Input | Port::Next => "that node takes a value: put a text_output between them",
    };
    let gives = match gives[0] {
        Payload::Tools => "tools",
        Payload::Dataset => "a dataset",
        Payload::Value => "a value",
    };
    Err(format!("`{}` gives {gives}, but {takes}", from.name))
}

/// Whether the node gives a dataset, or passes on what a node that does gave it.
fn may_carry_dataset(draft: &Draft<'_>, edges: &[Edge], node: usize) -> bool {
    let (mut seen, mut open) = (HashSet::from([node]), vec![node]);
    while let Some(node) = open.pop() {
        match draft.nodes[node].role {
            Some(role) if role.passes_input() => {
                open.extend(
                    edges.iter().filter(|edge| edge.to == node && seen.insert(edge.from)).map(|edge| edge.from),
                );
            }
            Some(role) if !role.gives_dataset() => {}
            _ => return true,
        }
    }
    false
}
