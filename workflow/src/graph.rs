//! The shape of a workflow: which loop each node is in, the sequential order, and what is upstream of what.
//!
//! The order is Start, the sources, and then the topological order with ties by the file's. A loop is one node among
//! its neighbours, and its body follows it at once, so a body is a range of indexes.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, HashMap},
    ops::Range,
};

use fixedbitset::FixedBitSet;

use crate::{
    catalog::Role,
    draft::{Draft, Written},
    edges::{BODY, Edge, Port},
    fault::{Faults, Spot, Stops},
    limits,
};

/// Its indexes, also those in edges, are places in the sequential order.
pub(crate) struct Graph<'a> {
    pub nodes: Vec<Vertex<'a>>,
    /// By a node's place in the file.
    pub places: Vec<Option<usize>>,
}

pub(crate) struct Vertex<'a> {
    pub written: &'a Written<'a>,
    pub is_source: bool,
    /// The innermost loop that it is in.
    pub scope: Option<usize>,
    /// Empty unless it is a loop.
    pub body: Range<usize>,
    pub incoming: Vec<Edge>,
    /// The nodes that have settled, or are its loops, when it runs.
    pub upstream: FixedBitSet,
}

impl<'a> Graph<'a> {
    /// Of the nodes that `kept` marks, by their places in the file.
    pub fn new(draft: &'a Draft<'a>, edges: &[Edge], kept: &[bool], faults: &mut Faults) -> Self {
        let count = draft.nodes.len();
        let mut layout = Layout {
            draft,
            outgoing: vec![Vec::new(); count],
            incoming: vec![Vec::new(); count],
            scopes: vec![None; count],
        };
        for &edge in edges.iter().filter(|edge| kept[edge.from] && kept[edge.to]) {
            layout.outgoing[edge.from].push(edge);
            layout.incoming[edge.to].push(edge);
        }
        let mut roots: Vec<_> = (0..count).filter(|&node| kept[node]).collect();
        roots.sort_by_key(|&node| layout.rank(node));
        let (mut seen, mut finished) = (vec![false; count], Vec::new());
        for &root in &roots {
            layout.cut_cycles(root, &mut Vec::new(), &mut seen, &mut finished, faults);
        }
        layout.find_scopes(&finished, faults);
        let mut order = Vec::new();
        layout.order(None, &roots, &mut order);
        let mut graph = Self { nodes: Vec::new(), places: vec![None; count] };
        for (place, (node, _)) in order.iter().enumerate() {
            graph.places[*node] = Some(place);
        }
        for (node, body) in order {
            graph.push(&layout, node, body);
        }
        graph
    }

    fn push(&mut self, layout: &Layout<'a>, node: usize, body: Range<usize>) {
        let place = |node: usize| self.places[node];
        let renumber = |edge: &Edge| Some(Edge { from: place(edge.from)?, to: place(edge.to)?, ..*edge });
        let incoming: Vec<_> = layout.incoming[node].iter().filter_map(renumber).collect();
        let mut upstream = FixedBitSet::with_capacity(self.places.len());
        for edge in incoming.iter().filter(|edge| edge.port != Port::Next) {
            upstream.insert(edge.from);
            match self.nodes.get(edge.from) {
                Some(from) if edge.handle == BODY => upstream.union_with(&from.upstream),
                Some(_) => upstream.union_with(&self.upstream_at_end(edge.from)),
                None => {}
            }
        }
        let (written, scope) = (&layout.draft.nodes[node], layout.scopes[node].and_then(place));
        self.nodes.push(Vertex { written, is_source: layout.is_source(node), scope, body, incoming, upstream });
    }

    /// The node, its body, and all that is upstream of them.
    pub fn upstream_at_end(&self, node: usize) -> FixedBitSet {
        let mut all = FixedBitSet::with_capacity(self.places.len());
        for (member, vertex) in self.nodes.iter().enumerate().take(self.nodes[node].body.end).skip(node) {
            all.insert(member);
            all.union_with(&vertex.upstream);
        }
        all
    }

    /// The loops that a node is in, from the innermost.
    pub fn loops(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.nodes[node].scope, |&inner| self.nodes[inner].scope)
    }

    pub fn start(&self) -> Option<usize> {
        self.nodes.first().is_some_and(|first| first.written.is(Role::Start)).then_some(0)
    }
}

/// Its indexes are places in the file.
struct Layout<'a> {
    draft: &'a Draft<'a>,
    outgoing: Vec<Vec<Edge>>,
    incoming: Vec<Vec<Edge>>,
    scopes: Vec<Option<usize>>,
}

impl Layout<'_> {
    fn is_source(&self, node: usize) -> bool {
        let role = self.draft.nodes[node].role;
        self.incoming[node].is_empty() && matches!(role, Some(Role::Dataset | Role::Document | Role::ToolList))
    }

    fn rank(&self, node: usize) -> (bool, bool, usize) {
        (!self.draft.nodes[node].is(Role::Start), !self.is_source(node), node)
    }

    fn name(&self, node: usize) -> &str {
        &self.draft.nodes[node].name
    }

    fn spot(&self, edge: &Edge) -> Spot<'_> {
        Spot { stops: Stops::Everything, ..edge.spot(self.draft) }
    }

    /// Reports and removes each edge that closes a cycle. `finished` gets a node after all that it leads to.
    fn cut_cycles(
        &mut self,
        node: usize,
        path: &mut Vec<usize>,
        seen: &mut [bool],
        finished: &mut Vec<usize>,
        faults: &mut Faults,
    ) {
        if std::mem::replace(&mut seen[node], true) {
            return;
        }
        path.push(node);
        for edge in self.outgoing[node].clone().into_iter().filter(|edge| edge.port != Port::Next) {
            match path.iter().position(|&earlier| earlier == edge.to) {
                Some(first) => self.cut(edge, &path[first..], faults),
                None => self.cut_cycles(edge.to, path, seen, finished, faults),
            }
        }
        path.pop();
        finished.push(node);
    }

    fn cut(&mut self, edge: Edge, cycle: &[usize], faults: &mut Faults) {
        let names: Vec<_> = cycle.iter().chain([&edge.to]).map(|&node| self.name(node)).collect();
        let hint = match self.draft.nodes[edge.to].is(Role::Loop) {
            true => format!("A round ends at `{}.next`", self.name(edge.to)),
            false => "Only a loop node repeats".to_owned(),
        };
        faults.add(self.spot(&edge), format!("{} is a cycle. {hint}", rowcall_core::one_line(&names.join(" -> "))));
        self.outgoing[edge.from].retain(|other| other.index != edge.index);
        self.incoming[edge.to].retain(|other| other.index != edge.index);
    }

    fn scope_of(&self, edge: &Edge) -> Option<usize> {
        let opens = self.draft.nodes[edge.from].is(Role::Loop) && edge.handle == BODY;
        if opens { Some(edge.from) } else { self.scopes[edge.from] }
    }

    fn loops(&self, scope: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(scope, |&inner| self.scopes[inner])
    }

    fn find_scopes(&mut self, finished: &[usize], faults: &mut Faults) {
        // Where a node's edges disagree, it belongs to the loop whose `next` it leads to: that picks the edge to blame.
        let mut feeds = vec![FixedBitSet::new(); self.scopes.len()];
        for &node in finished {
            for edge in &self.outgoing[node] {
                let fed =
                    if edge.port == Port::Next { FixedBitSet::from_iter([edge.to]) } else { feeds[edge.to].clone() };
                feeds[node].union_with(&fed);
            }
        }
        for &node in finished.iter().rev() {
            let edges = self.incoming[node].iter().filter(|edge| edge.port != Port::Next && !self.is_source(edge.from));
            let fit = |scope: &Option<usize>| match (
                scope.is_some_and(|scope| feeds[node].contains(scope)),
                self.loops(*scope).count(),
            ) {
                (true, depth) => depth as isize,
                (false, depth) => -(depth as isize),
            };
            self.scopes[node] = edges.map(|edge| self.scope_of(edge)).max_by_key(fit).flatten();
        }
        for &node in finished {
            self.check_scope(node, faults);
        }
    }

    fn check_scope(&self, node: usize, faults: &mut Faults) {
        let (written, scope) = (&self.draft.nodes[node], self.scopes[node]);
        if written.is(Role::Loop) && self.loops(scope).count() == limits::LOOP_NESTING {
            let spot = Spot { stops: Stops::Everything, ..written.spot(written.place) };
            faults.add(spot, format!("loops nest at most {} deep", limits::LOOP_NESTING));
        }
        for edge in self.incoming[node].iter().filter(|edge| edge.port == Port::Next || !self.is_source(edge.from)) {
            let from = self.scope_of(edge);
            let to = if edge.port == Port::Next { Some(node) } else { scope.filter(|_| !written.is(Role::End)) };
            let fault = match (from, to) {
                (Some(left), _) if !self.loops(to).any(|outer| outer == left) => {
                    let name = self.name(left);
                    format!("out of the body of `{name}`. A body ends at `{name}.next`; go on from `{name}.exit`")
                }
                (_, Some(entered)) if from != to => {
                    let name = self.name(entered);
                    format!("into the body of `{name}`, which only `{name}.body` starts")
                }
                _ => continue,
            };
            faults.gap(self.spot(edge), format!("`{}` leads {fault}", edge.canonical(self.draft)));
        }
    }

    /// Adds the nodes of one scope, each with the range that its body takes.
    fn order(&self, scope: Option<usize>, nodes: &[usize], order: &mut Vec<(usize, Range<usize>)>) {
        let is_inside =
            |edge: &&Edge| edge.port != Port::Next && self.scopes[edge.from] == scope && self.scopes[edge.to] == scope;
        let members = nodes.iter().copied().filter(|&node| self.scopes[node] == scope);
        let mut waits: HashMap<_, _> =
            members.map(|node| (node, self.incoming[node].iter().filter(is_inside).count())).collect();
        let mut ready: BinaryHeap<_> =
            waits.iter().filter(|(_, waits)| **waits == 0).map(|(&node, _)| Reverse(self.rank(node))).collect();
        while let Some(Reverse((_, _, node))) = ready.pop() {
            let place = order.len();
            order.push((node, 0..0));
            if self.draft.nodes[node].is(Role::Loop) {
                self.order(Some(node), nodes, order);
            }
            order[place].1 = place + 1..order.len();
            for edge in self.outgoing[node].iter().filter(is_inside) {
                if *waits.entry(edge.to).and_modify(|waits| *waits -= 1).or_default() == 0 {
                    ready.push(Reverse(self.rank(edge.to)));
                }
            }
        }
    }
}
