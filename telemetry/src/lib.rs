//! Traces and metrics. Every name that leaves the process is in this crate, and nothing here takes a prompt, an answer,
//! a tool's arguments, a key, or the text of an error, which may quote any of them.
//!
//! Until `Exporters::start` has turned something on, all of it does nothing.

mod api;
mod calls;
mod exporters;
mod meters;
mod span;

pub use self::{
    api::observe_api_call,
    calls::{ModelCalls, ToolCall},
    exporters::Exporters,
    meters::{COORDINATOR, Leading, Tally, WORKER, count_not_understood},
    span::{Span, TRACEPARENT},
};

const NAME: &str = "rowcall";
