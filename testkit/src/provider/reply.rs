//! What the provider does with one call, and when.

use std::time::Duration;

use serde_json::Value;
use tokio::sync::watch;

use super::Call;
use crate::Service;
use crate::wire::{Answer, BYTES_PER_TOKEN, Finish, Refusal, ToolCall, Usage};

#[derive(Clone)]
#[must_use]
pub struct Reply {
    pub(super) content: Content,
    pub(super) headers: Vec<(String, String)>,
    finish: Finish,
    reasoning: Option<String>,
    calls: Vec<ToolCall>,
    usage: Option<Usage>,
    cache_written: u64,
    pub(super) gate: Option<Gate>,
    pub(super) delay: Option<Duration>,
}

#[derive(Clone)]
pub(super) enum Content {
    Text(String),
    Error(Refusal),
    Raw { status: u16, body: Vec<u8> },
    HangUp,
    Drip,
}

impl Reply {
    /// A completion. Unless `usage` says otherwise, four bytes of the prompt or of `text` count as a token.
    pub fn text(text: impl Into<String>) -> Self {
        Self::new(Content::Text(text.into()))
    }

    /// A completion of `echo: ` and the prompt.
    pub fn echo(call: &Call) -> Self {
        Self::text(format!("echo: {}", call.prompt))
    }

    /// Calls of tools, each a name and its arguments as text, which need not be JSON. In every turn their ids are
    /// `call_1`, `call_2` and so on.
    pub fn tool_calls(calls: &[(&str, &str)]) -> Self {
        let calls = calls.iter().zip(1..).map(|(&(name, arguments), number)| ToolCall {
            id: format!("call_{number}"),
            name: name.to_owned(),
            arguments: arguments.to_owned(),
        });
        Self { calls: calls.collect(), ..Self::text("") }
    }

    pub fn tool_call(name: &str, arguments: Value) -> Self {
        Self::tool_calls(&[(name, &arguments.to_string())])
    }

    /// The model declines, in these words. Anthropic gives them as `stop_details.explanation`.
    pub fn refusal(text: impl Into<String>) -> Self {
        Self { finish: Finish::Refused, ..Self::text(text) }
    }

    /// An error in the service's own shape. OpenRouter sends one of status 500 or above inside a 200.
    pub fn error(status: u16, code: &str, message: &str) -> Self {
        Self::new(Content::Error(Refusal::new(status, code, message)))
    }

    pub fn raw(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self::new(Content::Raw { status, body: body.into() })
    }

    /// Closes the connection without a byte.
    pub fn hang_up() -> Self {
        Self::new(Content::HangUp)
    }

    /// Sends the headers of a 200, then a space every 200 ms for ever.
    pub fn drip() -> Self {
        Self::new(Content::Drip)
    }

    pub(super) fn new(content: Content) -> Self {
        Self {
            content,
            headers: Vec::new(),
            finish: Finish::Complete,
            reasoning: None,
            calls: Vec::new(),
            usage: None,
            cache_written: 0,
            gate: None,
            delay: None,
        }
    }

    /// Waits this long; with `when`, from the opening of the gate.
    pub fn after(self, delay: Duration) -> Self {
        Self { delay: Some(delay), ..self }
    }

    /// Waits until `gate` is open.
    pub fn when(self, gate: &Gate) -> Self {
        Self { gate: Some(gate.clone()), ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Other ids for the tool calls, one for each.
    pub fn ids(mut self, ids: &[&str]) -> Self {
        assert_eq!(ids.len(), self.calls.len(), "one id for each tool call");
        self.calls.iter_mut().zip(ids).for_each(|(call, &id)| call.id = id.to_owned());
        self
    }

    /// Text that comes before the tool calls.
    pub fn saying(self, text: &str) -> Self {
        Self { content: Content::Text(text.to_owned()), ..self }
    }

    /// The answer reached the output limit.
    pub fn cut_off(self) -> Self {
        Self { finish: Finish::CutOff, ..self }
    }

    /// A content filter stopped the answer. Anthropic says `refusal`, with a `stop_details.category`.
    pub fn filtered(self) -> Self {
        Self { finish: Finish::Filtered, ..self }
    }

    /// `stop`, `length` and `content_filter` are put into each wire's words, and any other reason is sent as it is.
    /// On Responses it is why the answer is incomplete, except that `failed` is a status, with the text as its error.
    pub fn finish_reason(self, reason: &str) -> Self {
        let finish = match reason {
            "stop" => Finish::Complete,
            "length" => Finish::CutOff,
            "content_filter" => Finish::Filtered,
            _ => Finish::Other(reason.to_owned()),
        };
        Self { finish, ..self }
    }

    /// Thoughts that come before the answer and are no part of it.
    pub fn reasoning(self, text: &str) -> Self {
        Self { reasoning: Some(text.to_owned()), ..self }
    }

    /// Counts of tokens. `cached` is a part of `input`.
    pub fn usage(self, input: u64, cached: u64, output: u64) -> Self {
        Self { usage: Some(Usage { input, cached, output, cache_written: 0 }), ..self }
    }

    /// A further part of the input tokens: those written to the prompt cache.
    pub fn cache_written(self, tokens: u64) -> Self {
        Self { cache_written: tokens, ..self }
    }

    /// The body that answers `call` with `text`.
    pub(super) fn answer(&self, text: &str, service: Service, call: &Call) -> String {
        let limit = call.output_limit.filter(|_| service != Service::Generic && self.finish == Finish::Complete);
        let (text, finish) = match limit.map(|tokens| (tokens as usize).saturating_mul(BYTES_PER_TOKEN)) {
            Some(bytes) if text.len() > bytes => (&text[..text.floor_char_boundary(bytes)], &Finish::CutOff),
            _ => (text, &self.finish),
        };
        let usage = self.usage.unwrap_or_else(|| Usage::estimate(&call.prompt, text, &self.calls));
        let usage = Usage { cache_written: self.cache_written, ..usage };
        let answer = Answer { text, reasoning: self.reasoning.as_deref(), calls: &self.calls, finish, usage };
        call.wire.answer(service, &call.body, &answer)
    }
}

/// Holds replies until a test opens it. It starts closed, and its clones are the same gate.
#[derive(Clone, Default)]
pub struct Gate(watch::Sender<bool>);

impl Gate {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn open(&self) {
        self.0.send_replace(true);
    }

    pub(crate) async fn opened(&self) {
        self.0.subscribe().wait_for(|open| *open).await.expect("the gate holds its own sender");
    }
}
