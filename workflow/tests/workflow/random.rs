//! Random workflows, whose tasks end in random orders, against the sequential interpreter.

use std::collections::{BTreeMap, BTreeSet};

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use rowcall_workflow::{Outcome, Task};
use serde_json::{Map, Value, json};

use crate::{
    engine::{run_in_order, workflow},
    interpreter::{Does, Interpreter, KEYS, Node, Read, reply},
};

struct Maker {
    rng: StdRng,
    nodes: Vec<Node>,
    upstream: Vec<BTreeSet<usize>>,
}

type Exit = (usize, String);

impl Maker {
    fn key(&mut self) -> &'static str {
        KEYS.choose(&mut self.rng).unwrap()
    }

    fn some(&mut self, exits: &[Exit]) -> Vec<Exit> {
        let count = *[1, 1, 2, 3].choose(&mut self.rng).unwrap();
        exits.sample(&mut self.rng, count).cloned().collect()
    }

    /// Distinct ones.
    fn reads(&mut self, upstream: &BTreeSet<usize>, count: usize) -> Vec<Read> {
        let outputs = upstream.iter().filter_map(|&node| match self.nodes[node].does {
            Does::Ask(_) => Some(Read::Output(node, "result")),
            Does::Choose(_) => Some(Read::Output(node, "case")),
            Does::Repeat(..) => Some(Read::Output(node, "iteration")),
            _ => None,
        });
        let all: Vec<_> = outputs.chain(KEYS.map(Read::State)).chain([Read::State("held"), Read::Input]).collect();
        all.sample(&mut self.rng, count).cloned().collect()
    }

    fn add(
        &mut self,
        scope: Option<usize>,
        exits: &[Exit],
        does: impl FnOnce(&mut Self, &BTreeSet<usize>) -> Does,
    ) -> usize {
        let (after, mut upstream) = (self.some(exits), BTreeSet::new());
        for (from, _) in &after {
            upstream.extend(self.upstream[*from].iter().chain([from]));
        }
        let does = does(self, &upstream);
        self.nodes.push(Node { does, scope, place_in_file: self.rng.random(), after, next: Vec::new() });
        self.upstream.push(upstream);
        self.nodes.len() - 1
    }

    fn scope(&mut self, scope: Option<usize>, depth: usize, first: Exit) -> Vec<Exit> {
        let mut exits = vec![first];
        for _ in 0..self.rng.random_range(1..12 - 3 * depth) {
            let node = self.add(scope, &exits, |this, upstream| match this.rng.random_range(0..12) {
                0..3 => Does::Add(
                    this.key(),
                    (0..this.rng.random_range(0..3)).map(|_| this.key()).collect(),
                    this.rng.random_range(1..9),
                ),
                3 => Does::Copy(this.reads(upstream, 1).remove(0)),
                4..6 => Does::Choose(
                    (0..this.rng.random_range(1..3)).map(|_| (this.key(), this.rng.random_range(2..4))).collect(),
                ),
                6..8 if depth < 3 => {
                    Does::Repeat(this.rng.random_bool(0.7).then(|| (this.key(), 3)), this.rng.random_range(1..4))
                }
                _ => Does::Ask(this.reads(upstream, 3)),
            });
            let handles = match self.nodes[node].does.clone() {
                Does::Choose(cases) => (0..cases.len()).map(|at| format!("c{at}")).chain(["else".to_owned()]).collect(),
                Does::Repeat(..) => {
                    let inner = self.scope(Some(node), depth + 1, (node, "body".to_owned()));
                    self.nodes[node].next = self.some(&inner);
                    self.upstream[node].extend(node + 1..self.nodes.len());
                    vec!["exit".to_owned(), "max_reached".to_owned()]
                }
                _ => vec![String::new()],
            };
            exits.extend(handles.into_iter().map(|handle| (node, handle)));
        }
        exits
    }
}

fn make(seed: u64) -> Vec<Node> {
    let mut maker = Maker { rng: StdRng::seed_from_u64(seed), nodes: Vec::new(), upstream: Vec::new() };
    maker.add(None, &[], |_, _| Does::Start);
    let exits = maker.scope(None, 0, (0, String::new()));
    for _ in 0..maker.rng.random_range(1..4) {
        maker.add(None, &exits, |this, upstream| {
            let fields: Vec<_> = ["v", "w", "x", "y", "z"].sample(&mut this.rng, 4).copied().collect();
            Does::End(fields.into_iter().zip(this.reads(upstream, 4)).collect())
        });
    }
    maker.nodes
}

fn written(nodes: &[Node]) -> String {
    let name = |read: &Read| match read {
        Read::State(key) => format!("{{{{state.{key}}}}}"),
        Read::Output(node, output) => format!("{{{{n{node}.{output}}}}}"),
        Read::Input => "{{input}}".to_owned(),
    };
    let when = |(key, number): &(&str, i64)| format!("state.{key} % {number} == 0");
    let mut order: Vec<_> = nodes.iter().enumerate().collect();
    order.sort_by_key(|(_, node)| node.place_in_file);
    let (mut all, mut edges) = (Map::new(), Vec::new());
    for (index, node) in order {
        let settings = match &node.does {
            Does::Start => json!({"type": "start"}),
            Does::Ask(reads) => {
                json!({"type": "llm", "model": "m", "prompt": reads.iter().map(name).collect::<String>()})
            }
            Does::Add(key, others, number) => {
                let code: String = others.iter().map(|other| format!("state.{other} + ")).collect();
                json!({"type": "set_state", "set": {*key: format!("{code}{number}")}})
            }
            Does::Copy(read) => json!({"type": "set_state", "from": name(read), "key": "held"}),
            Does::Choose(cases) => {
                let cases =
                    cases.iter().enumerate().map(|(at, case)| json!({"name": format!("c{at}"), "when": when(case)}));
                json!({"type": "condition", "cases": cases.collect::<Value>()})
            }
            Does::Repeat(exit, most) => {
                json!({"type": "loop", "exit_when": exit.as_ref().map(when), "max_iterations": most})
            }
            Does::End(fields) => {
                json!({"type": "end", "output": fields.iter().map(|(field, read)| (*field, name(read))).collect::<Value>()})
            }
        };
        all.insert(format!("n{index}"), settings);
        for ((from, handle), port) in
            node.after.iter().map(|edge| (edge, "")).chain(node.next.iter().map(|edge| (edge, ".next")))
        {
            edges.push(format!("n{from}{}{handle} -> n{index}{port}", if handle.is_empty() { "" } else { "." }));
        }
    }
    let state = json!({"a": {"type": "integer"}, "b": {"default": 1}, "c": {"default": 2}, "held": {}});
    format!("{:#}", json!({"state": state, "nodes": all, "edges": edges}))
}

fn outcome(node: &str, task: &Task) -> Option<Outcome> {
    Some(match task {
        Task::Model { cells } => Outcome::Answer { text: reply(node, cells), is_json: false },
        Task::Call(call) => {
            let (key, code) = (call["set"][0][0].as_str()?, call["set"][0][1].as_str()?);
            let term =
                |term: &str| term.parse().unwrap_or_else(|_| call["globals"]["state"][&term[6..]].as_i64().unwrap());
            Outcome::Outputs(json!({key: code.split(" + ").map(term).sum::<i64>() % 1009}))
        }
    })
}

#[test]
fn any_order_of_completion_gives_the_sequential_result() {
    let (mut finished, mut failed, mut choices) = (0, 0, 0);
    for seed in 0..300 {
        let nodes = make(seed);
        let (text, expected) = (written(&nodes), Interpreter::run(&nodes));
        let workflow = workflow(&text);
        let fields = expected.fields.map(|fields| {
            workflow
                .fields()
                .iter()
                .map(|field| (field.clone(), fields.get(field).cloned().unwrap_or_default()))
                .collect::<Value>()
        });
        *if fields.is_some() { &mut finished } else { &mut failed } += 1;
        for order in 0..6 {
            let mut play = || {
                let mut rng = StdRng::seed_from_u64(order);
                run_in_order(&workflow, &["hello"], outcome, |count| {
                    choices += usize::from(count > 1);
                    if order == 0 { count - 1 } else { rng.random_range(0..count) }
                })
            };
            let (run, mut asked) = (play(), BTreeMap::<_, Vec<_>>::new());
            assert_eq!(run.tasks, play().tasks, "a replay of seed {seed} differs");
            for (node, task) in run.tasks {
                if let Task::Model { cells } = task {
                    asked.entry(node).or_default().push(cells);
                }
            }
            assert_eq!(asked, expected.asked, "seed {seed}: {text}");
            assert_eq!(run.result.as_ref().ok(), fields.as_ref(), "seed {seed}: {text}");
            assert!(run.result.err().is_none_or(|reason| reason.starts_with("no End was reached: node")));
        }
    }
    assert!(finished > 200 && failed > 3 && choices > 5_000, "{finished} {failed} {choices}");
}
