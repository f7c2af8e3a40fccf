//! A workflow as plain data, and the simplest way to run one: a node at a time, in order, by recursion.

use std::{
    collections::BTreeMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use serde_json::{Map, Value, json};

pub const KEYS: [&str; 3] = ["a", "b", "c"];

#[derive(Clone, Debug)]
pub enum Read {
    State(&'static str),
    Output(usize, &'static str),
    Input,
}

#[derive(Clone, Debug)]
pub enum Does {
    Start,
    Ask(Vec<Read>),
    /// Sets the key to the sum of the others and of a number.
    Add(&'static str, Vec<&'static str>, i64),
    /// Into the key `held`.
    Copy(Read),
    /// Each case is true if the key is a multiple of the number.
    Choose(Vec<(&'static str, i64)>),
    Repeat(Option<(&'static str, i64)>, i64),
    End(Vec<(&'static str, Read)>),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub does: Does,
    pub scope: Option<usize>,
    pub place_in_file: u64,
    /// Nodes, each with a handle or "".
    pub after: Vec<(usize, String)>,
    pub next: Vec<(usize, String)>,
}

pub fn reply(node: &str, cells: &[String]) -> String {
    let mut hasher = DefaultHasher::new();
    (node, cells).hash(&mut hasher);
    format!("{:x}", hasher.finish())
}

struct Done {
    /// When it ran.
    time: usize,
    handle: String,
    outputs: Value,
    passes: Value,
}

pub struct Interpreter<'a> {
    nodes: &'a [Node],
    state: Value,
    time: usize,
    done: BTreeMap<usize, Done>,
    /// What each node was asked, in order.
    pub asked: BTreeMap<String, Vec<Vec<String>>>,
    pub fields: Option<Map<String, Value>>,
}

impl<'a> Interpreter<'a> {
    pub fn run(nodes: &'a [Node]) -> Self {
        let state = json!({"a": 0, "b": 1, "c": 2, "held": null});
        let mut this = Self { nodes, state, time: 0, done: BTreeMap::new(), asked: BTreeMap::new(), fields: None };
        this.scope(None);
        this
    }

    fn scope(&mut self, scope: Option<usize>) {
        let mut left: Vec<_> = (0..self.nodes.len()).filter(|&node| self.nodes[node].scope == scope).collect();
        left.sort_by_key(|&node| self.nodes[node].place_in_file);
        while let Some(at) =
            left.iter().position(|&node| self.nodes[node].after.iter().all(|(from, _)| !left.contains(from)))
        {
            let node = left.remove(at);
            if let Some(input) = self.input(&self.nodes[node].after).or((node == 0).then_some(json!("hello"))) {
                self.node(node, input);
            }
        }
    }

    fn input(&self, edges: &[(usize, String)]) -> Option<Value> {
        let taken = edges.iter().filter_map(|(from, handle)| self.done.get(from).filter(|done| done.handle == *handle));
        taken.max_by_key(|done| done.time).map(|done| done.passes.clone())
    }

    fn read(&self, read: &Read, input: &Value) -> Value {
        match read {
            Read::State(key) => self.state[key].clone(),
            Read::Output(node, output) => self.done.get(node).map_or(Value::Null, |done| done.outputs[output].clone()),
            Read::Input => input.clone(),
        }
    }

    fn divides(&self, (key, number): &(&str, i64)) -> bool {
        self.state[key].as_i64().unwrap() % number == 0
    }

    fn is_in(&self, node: usize, outer: usize) -> bool {
        self.nodes[node].scope.is_some_and(|scope| scope == outer || self.is_in(scope, outer))
    }

    fn node(&mut self, node: usize, input: Value) {
        self.time += 1;
        let mut done = Done { time: self.time, handle: String::new(), outputs: Value::Null, passes: input.clone() };
        match &self.nodes[node].does {
            Does::Start => {}
            Does::Ask(reads) => {
                let text =
                    |value: Value| if value.is_null() { String::new() } else { value.to_string().replace('"', "") };
                let cells: Vec<_> = reads.iter().map(|read| text(self.read(read, &input))).collect();
                done.passes = reply(&format!("n{node}"), &cells).into();
                done.outputs = json!({"result": done.passes});
                self.asked.entry(format!("n{node}")).or_default().push(cells);
            }
            Does::Add(key, others, number) => {
                let sum: i64 = others.iter().map(|other| self.state[other].as_i64().unwrap()).sum();
                self.state[key] = ((sum + number) % 1009).into();
            }
            Does::Copy(read) => self.state["held"] = self.read(read, &input),
            Does::Choose(cases) => {
                done.handle =
                    cases.iter().position(|case| self.divides(case)).map_or("else".into(), |at| format!("c{at}"));
                done.outputs = json!({"case": done.handle});
            }
            Does::Repeat(exit, most) => {
                for round in 1..=*most {
                    let body: Vec<_> = (0..self.nodes.len()).filter(|&other| self.is_in(other, node)).collect();
                    self.done.retain(|other, _| !body.contains(other));
                    done.outputs = json!({"iteration": round});
                    self.done.insert(
                        node,
                        Done {
                            time: done.time,
                            handle: "body".into(),
                            outputs: done.outputs.clone(),
                            passes: input.clone(),
                        },
                    );
                    self.scope(Some(node));
                    done.handle =
                        if exit.as_ref().is_some_and(|exit| self.divides(exit)) { "exit" } else { "max_reached" }
                            .into();
                    if done.handle == "exit" {
                        break;
                    }
                }
                done.passes = self.input(&self.nodes[node].next).unwrap_or_default();
            }
            Does::End(fields) => {
                let values: Vec<_> = fields.iter().map(|(field, read)| (*field, self.read(read, &input))).collect();
                for (field, value) in values {
                    self.fields.get_or_insert_default().entry(field).or_insert(value);
                }
            }
        }
        self.done.insert(node, done);
    }
}
