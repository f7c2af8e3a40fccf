//! What the provider does with one call, and when.

use std::time::Duration;

use tokio::sync::watch;

use super::Call;
use crate::chat::{Refusal, Usage};

#[derive(Clone)]
#[must_use]
pub struct Reply {
    pub(super) content: Content,
    pub(super) headers: Vec<(String, String)>,
    pub(super) finish_reason: String,
    pub(super) usage: Option<Usage>,
    pub(super) gate: Option<Gate>,
    pub(super) delay: Option<Duration>,
}

#[derive(Clone)]
pub(super) enum Content {
    Text(String),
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

    /// An error in OpenAI's shape.
    pub fn error(status: u16, code: &str, message: &str) -> Self {
        Self::raw(status, Refusal::new(status, code, message).body())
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

    fn new(content: Content) -> Self {
        Self { content, headers: Vec::new(), finish_reason: "stop".into(), usage: None, gate: None, delay: None }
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

    pub fn finish_reason(self, reason: &str) -> Self {
        Self { finish_reason: reason.to_owned(), ..self }
    }

    /// Counts of tokens. `cached` is a part of `input`.
    pub fn usage(self, input: u64, cached: u64, output: u64) -> Self {
        Self { usage: Some(Usage { input, cached, output }), ..self }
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

    pub(super) async fn opened(&self) {
        self.0.subscribe().wait_for(|open| *open).await.expect("the gate holds its own sender");
    }
}
