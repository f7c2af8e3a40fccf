//! The three ways to ask a model over HTTP, shared by the tests' `Provider` and the benchmark's stand-in.
//!
//! Each wire's file holds the shape of its answers and the rules for its requests. `Service` decides which rules apply.

pub(crate) mod chat;
mod conversation;
pub(crate) mod messages;
pub(crate) mod parameters;
mod refusal;
pub(crate) mod replay;
pub(crate) mod responses;
mod schema;
mod tools;

use serde_json::Value;

use crate::Service;
pub use conversation::{Conversation, File, Turn};
pub use refusal::Refusal;
pub use tools::{ToolCall, ToolResult, Tools};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wire {
    /// OpenAI's `/chat/completions`, which most other servers copy.
    Chat,
    /// OpenAI's `/responses`.
    Responses,
    /// Anthropic's `/messages`.
    Messages,
}

impl Wire {
    pub(crate) fn path(self) -> &'static str {
        match self {
            Self::Chat => "/chat/completions",
            Self::Responses => "/responses",
            Self::Messages => "/messages",
        }
    }

    /// The body of a successful reply to `request`.
    pub fn answer(self, service: Service, request: &Value, answer: &Answer) -> String {
        match self {
            Self::Chat => chat::answer(service, request, answer),
            Self::Responses => responses::answer(request, answer),
            Self::Messages => messages::answer(request, answer),
        }
    }
}

/// What a model said, whatever the wire.
pub struct Answer<'a> {
    pub text: &'a str,
    pub reasoning: Option<&'a str>,
    pub calls: &'a [ToolCall],
    pub finish: &'a Finish,
    pub usage: Usage,
}

impl Answer<'_> {
    /// A model that thinks does so before every tool call, even if it shows nothing of it.
    fn thought(&self, request: &Value) -> Option<&str> {
        self.reasoning.or((!self.calls.is_empty() && replay::thinks(request)).then_some(""))
    }
}

/// Why the model stopped.
#[derive(Clone, PartialEq)]
pub enum Finish {
    Complete,
    CutOff,
    Filtered,
    /// The answer's text is the refusal.
    Refused,
    /// A reason in the wire's own word.
    Other(String),
}

/// Counts of tokens. `cached` and `cache_written` are parts of `input`.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub input: u64,
    pub cached: u64,
    pub cache_written: u64,
    pub output: u64,
}

pub(crate) const BYTES_PER_TOKEN: usize = 4;

pub(crate) fn tokens(text: &str) -> u64 {
    text.len().div_ceil(BYTES_PER_TOKEN) as u64
}

impl Usage {
    /// A token for every four bytes, rounded up.
    pub fn estimate(prompt: &str, answer: &str, calls: &[ToolCall]) -> Self {
        let output = tokens(answer) + calls.iter().map(|call| tokens(&call.arguments)).sum::<u64>();
        Self { input: tokens(prompt), output, ..Self::default() }
    }
}

/// The items of an array, and none of anything else.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
