//! The part of a workflow that one node needs, when it is run by itself.

use crate::{
    catalog::Role,
    draft::{Draft, START},
    edges::{BODY, Edge, Port},
    graph::Graph,
    step::Uses,
};

/// By place in the file: the node, all that is upstream of it, and the tools that give transforms their schemas.
pub(crate) fn lineage(draft: &Draft<'_>, edges: &[Edge], target: usize) -> Vec<bool> {
    let count = draft.nodes.len();
    let (mut kept, mut spread) = (vec![false; count], vec![false; count]);
    // With each node, whether what it leads to is wanted too, as it is in the body of a loop that runs to its end.
    let mut open = vec![(target, false)];
    let body = |node: usize| {
        let starts =
            edges.iter().filter(move |edge| edge.from == node && edge.handle == BODY && edge.port != Port::Next);
        starts.filter(|edge| draft.nodes[edge.from].is(Role::Loop)).map(|edge| (edge.to, true))
    };
    open.extend(body(target));
    while let Some((node, spreads)) = open.pop() {
        let forward = edges.iter().filter(|edge| edge.port != Port::Next);
        if spreads && !std::mem::replace(&mut spread[node], true) {
            open.extend(forward.clone().filter(|edge| edge.from == node).map(|edge| (edge.to, true)));
        }
        if !std::mem::replace(&mut kept[node], true) {
            for edge in forward.filter(|edge| edge.to == node) {
                open.push((edge.from, false));
                if edge.handle != BODY {
                    open.extend(body(edge.from));
                }
            }
        }
    }
    for edge in edges {
        let (from, to) = (&draft.nodes[edge.from], &draft.nodes[edge.to]);
        kept[edge.to] |=
            kept[edge.from] && from.is(Role::Transform) && from.value["schema"].is_null() && to.is_unbound_tool();
    }
    // Any node can name the Start, with no edge.
    if let Some(start) = draft.nodes.iter().find(|node| node.is(Role::Start)) {
        let mut texts = draft
            .nodes
            .iter()
            .filter(|node| kept[node.index])
            .map(|node| rowcall_core::names::tidy(&node.value.to_string()));
        kept[start.index] |=
            texts.any(|text| [&start.name, START, "userMessage"].iter().any(|name| text.contains(name)));
    }
    kept
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Need {
    Outputs(usize),
    Run(usize),
    /// What comes into a node, which it may only pass on.
    Input(usize),
}

/// Which nodes must run for `target` to, if those that are `given` need not.
///
/// A loop that the target is not in runs whole or not at all: one stand-in cannot serve for every round.
pub(crate) fn running(graph: &Graph<'_>, uses: &[Uses], given: &[bool], target: usize) -> Vec<bool> {
    let mut runs = vec![false; graph.nodes.len()];
    let holds_target = |node: usize| graph.nodes[node].body.contains(&target);
    let (mut open, mut seen) = (vec![Need::Run(target)], std::collections::HashSet::new());
    while let Some(need) = open.pop() {
        match need {
            _ if !seen.insert(need) => {}
            Need::Outputs(node) if given[node] && !graph.nodes[node].written.is(Role::ToolList) => {}
            Need::Outputs(node) => open.push(Need::Run(node)),
            Need::Input(node) => {
                for edge in
                    graph.nodes[node].incoming.iter().filter(|edge| edge.port != Port::Next || !holds_target(node))
                {
                    open.push(Need::Outputs(edge.from));
                    let passes = graph.nodes[edge.from].written.role.is_some_and(Role::passes_input);
                    open.extend(passes.then_some(Need::Input(edge.from)));
                }
            }
            Need::Run(node) => {
                let (vertex, used) = (&graph.nodes[node], &uses[node]);
                runs[node] = true;
                open.extend(vertex.scope.filter(|&outer| !holds_target(outer)).map(Need::Run));
                open.extend(vertex.body.clone().filter(|_| !holds_target(node)).map(Need::Run));
                let before = vertex.incoming.iter().filter(|edge| edge.port != Port::Next).map(|edge| edge.from);
                let writers = vertex.upstream.ones().filter(|&other| !uses[other].writes.is_disjoint(&used.reads));
                open.extend(before.chain(writers).chain(used.nodes.iter().copied()).map(Need::Outputs));
                let takes_dataset = vertex.incoming.iter().any(|edge| matches!(edge.port, Port::Dataset(_)));
                open.extend((used.input || takes_dataset).then_some(Need::Input(node)));
            }
        }
    }
    runs
}
