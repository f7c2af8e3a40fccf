//! A node as the machine runs it: every name is an index, and every template is bound.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rowcall_expressions::cel::Expression;
use serde_json::Value;

use crate::{
    catalog::Role,
    template::{Path, Root, Shape, Text},
};

pub(crate) struct Step {
    pub op: Op,
    pub role: Option<Role>,
    pub scope: Option<usize>,
    pub handles: Vec<String>,
    /// For each handle, whether an edge leaves it.
    pub wired: Vec<bool>,
    /// Of those that are taken, the first gives the input.
    pub links: Vec<Link>,
    /// Whether it runs with no edge taken.
    pub is_root: bool,
    /// Its outputs, each of them null.
    pub blank: Value,
    /// What stands in for running it. Null if nothing does, and it is not needed.
    pub given: Option<Arc<Value>>,
    pub waits: Waits,
}

#[derive(Clone, Default)]
pub(crate) struct Waits {
    /// How often it stands in other nodes' lists.
    pub count: u32,
    /// The nodes that wait until this one has read the state.
    pub on_start: Vec<usize>,
    pub on_settle: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub from: usize,
    pub handle: usize,
    pub carries: Carries,
    /// False for an edge from a source, which is no reason to run.
    pub triggers: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Carries {
    Output(&'static str),
    AllOutputs,
    /// Python's `result` or, if it has none, its dataset.
    ResultOrDataset,
    /// What came into that node.
    Input,
}

pub(crate) enum Op {
    /// Of a node that is faulty, or that does not run.
    Nothing,
    Start,
    End(Shape),
    Fixed(Arc<Value>),
    Model(Vec<Shape>),
    Tool {
        arguments: Option<Shape>,
        goes_on: bool,
    },
    /// A node whose arguments are only templates.
    Call(Shape),
    Copy {
        key: String,
        from: Path,
    },
    Script(Script),
    /// With the outputs for each handle.
    Condition {
        cases: Vec<Test>,
        outputs: Vec<Arc<Value>>,
    },
    Loop(Loop),
    Agent {
        prompt: Text,
        system: Text,
        ports: Vec<(String, Vec<Link>)>,
    },
    Python {
        code: String,
        dataset: Vec<Link>,
        state: Vec<String>,
    },
    TextOutput,
}

pub(crate) struct Script {
    /// Keys and their code.
    pub set: Vec<(String, String)>,
    pub value: Option<Path>,
    /// It is shown no other keys, so it cannot depend on one that it was not ordered by.
    pub state: Vec<String>,
    pub globals: Vec<(String, Root)>,
}

pub(crate) struct Loop {
    pub exit_when: Option<Test>,
    pub max_iterations: u32,
    /// Where its body ends, which begins right after it.
    pub end: usize,
    pub next: Vec<Link>,
}

pub(crate) struct Test {
    pub source: String,
    pub expression: Expression,
    pub variables: Vec<(String, Root)>,
}

/// What a node reads and writes. Keys are indexes into the state's types.
#[derive(Default)]
pub(crate) struct Uses {
    pub nodes: Vec<usize>,
    pub input: bool,
    pub reads: FixedBitSet,
    pub writes: FixedBitSet,
}
