//! Who waits for whom: for edges, and so that the state is read and written as in the sequential order.
//!
//! Only nodes of the same scope wait for each other, a loop standing for its whole body, and always the later for
//! the earlier. A skipped node waits too, since those behind it count on that.

use std::collections::{BTreeSet, HashMap};

use fixedbitset::FixedBitSet;

use crate::{
    catalog::Role,
    edges::Port,
    graph::Graph,
    step::{Uses, Waits},
};

#[derive(Default)]
struct KeyHistory {
    writer: Option<usize>,
    readers_since: Vec<usize>,
}

pub(crate) fn find(graph: &Graph<'_>, uses: &[Uses]) -> Vec<Waits> {
    let mut waits = vec![Waits::default(); graph.nodes.len()];
    let mut histories: HashMap<(Option<usize>, usize), KeyHistory> = HashMap::new();
    for (node, vertex) in graph.nodes.iter().enumerate() {
        let members = node..vertex.body.end;
        let edges = graph.nodes[members.clone()].iter().flat_map(|member| &member.incoming);
        let edges = edges.filter(|edge| edge.port != Port::Next && edge.port != Port::Tools);
        let is_neighbour = |other: &usize| *other < node && graph.nodes[*other].scope == vertex.scope;
        let mut settled: BTreeSet<_> = edges.map(|edge| edge.from).filter(is_neighbour).collect();
        let mut started = BTreeSet::new();
        let keys = |of: fn(&Uses) -> &FixedBitSet| {
            uses[members.clone()].iter().flat_map(|uses| of(uses).ones()).collect::<BTreeSet<_>>()
        };
        let writes = keys(|uses| &uses.writes);
        for &key in keys(|uses| &uses.reads).union(&writes) {
            let history = histories.entry((vertex.scope, key)).or_default();
            settled.extend(history.writer);
            if !writes.contains(&key) {
                history.readers_since.push(node);
                continue;
            }
            history.writer = Some(node);
            for reader in history.readers_since.drain(..) {
                // A loop reads in every round; any other node only as it starts.
                let is_loop = graph.nodes[reader].written.is(Role::Loop);
                if is_loop { &mut settled } else { &mut started }.insert(reader);
            }
        }
        waits[node].count = (settled.len() + started.len()) as u32;
        settled.into_iter().for_each(|earlier| waits[earlier].on_settle.push(node));
        started.into_iter().for_each(|earlier| waits[earlier].on_start.push(node));
    }
    waits
}
