//! Workflow files, their checks, and the state machine that runs a row. Nothing here does I/O or reads a clock.
//!
//! A file's text becomes a `draft`, whose `edges` make a `graph`; `compile` turns each node into a `step`, and the
//! `machine` runs the steps. Every stage goes on past a fault, so that one check reports them all.

mod canvas;
mod catalog;
mod compile;
mod draft;
mod edges;
pub mod edit;
mod evaluate;
mod fault;
mod graph;
mod input;
pub mod limits;
mod machine;
mod outcome;
mod part;
mod payload;
mod references;
mod result;
mod script;
mod settings;
mod state;
mod step;
mod template;
mod values;
mod waits;
mod workflow;
mod yaml;

pub use self::{
    catalog::{NodeType, json_schema, node_types},
    fault::Fault,
    input::{Form, Input},
    machine::{Action, Machine, Task},
    outcome::{Outcome, outputs},
    workflow::{Kind, Node, Workflow},
    yaml::is_workflow,
};
