//! What a test can see of one request, whatever its wire.

use std::collections::BTreeMap;
use std::time::Instant;

use hyper::http::request::Parts;
use serde_json::Value;

use crate::Service;
use crate::wire::{Conversation, File, ToolResult, Turn, Wire};

#[derive(Clone, Debug)]
pub struct Call {
    /// Its place among all calls, from 0.
    pub number: usize,
    /// How many earlier calls had the same prompt. An agent's earlier rounds are among them.
    pub attempt: usize,
    pub at: Instant,
    pub wire: Wire,
    /// With its query, if it has one.
    pub path: String,
    /// By name, in lower case.
    pub headers: BTreeMap<String, String>,
    /// The whole header, `Bearer ` included.
    pub authorization: Option<String>,
    /// Null if the request held no JSON.
    pub body: Value,
    /// The text of the first user turn.
    pub prompt: String,
    pub system: Option<String>,
    /// Every message but the system's.
    pub turns: Vec<Turn>,
    /// Images and PDFs that came inline.
    pub files: Vec<File>,
    /// Images and PDFs that came as links.
    pub file_urls: Vec<String>,
    /// The names of the tools that it offers.
    pub tools: Vec<String>,
    /// Those of its whole history, in order.
    pub tool_results: Vec<ToolResult>,
    /// How many of the assistant's turns so far called tools.
    pub rounds: usize,
    /// The limit on output tokens, if it came under a name that the service reads.
    pub output_limit: Option<u64>,
    /// What a limit on tokens counts: the text of all messages, and `output_limit`.
    pub tokens: u64,
    /// The error's message, if the service's rules or its limits kept the call from the script.
    pub refused: Option<String>,
}

impl Call {
    /// Leaves `number`, `attempt` and `refused` to the provider.
    pub(super) fn new(service: Service, request: &Parts, body: Value, conversation: Conversation) -> Self {
        let wire = service.wire(request);
        let headers = request.headers.iter();
        let headers: BTreeMap<_, String> =
            headers.map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into())).collect();
        let output_limit = service.output_limit(wire, &body);
        Self {
            number: 0,
            attempt: 0,
            at: Instant::now(),
            wire,
            path: request.uri.to_string(),
            authorization: headers.get("authorization").cloned(),
            headers,
            body,
            prompt: conversation.prompt().to_owned(),
            tokens: conversation.tokens().saturating_add(output_limit.unwrap_or(0)),
            output_limit,
            system: conversation.system,
            turns: conversation.turns,
            files: conversation.files,
            file_urls: conversation.file_urls,
            rounds: conversation.tools.rounds(),
            tools: conversation.tools.offered,
            tool_results: conversation.tools.results,
            refused: None,
        }
    }
}
