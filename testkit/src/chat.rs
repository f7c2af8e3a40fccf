//! OpenAI's chat-completions contract, shared by the tests' `Provider` and the benchmark's stand-in.

use hyper::Method;
use hyper::http::request::Parts;
use serde_json::{Value, json};

/// An error reply.
pub struct Refusal {
    pub status: u16,
    pub code: String,
    pub message: String,
    pub param: Option<String>,
}

impl Refusal {
    pub fn new(status: u16, code: &str, message: &str) -> Self {
        Self { status, code: code.to_owned(), message: message.to_owned(), param: None }
    }

    fn parameter(name: &str, code: &str, problem: &str) -> Self {
        Self { param: Some(name.to_owned()), ..Self::new(400, code, &format!("The parameter '{name}' {problem}.")) }
    }

    pub fn body(&self) -> String {
        let kind = match self.status {
            429 if self.code == "insufficient_quota" => "insufficient_quota",
            429 => "requests",
            500.. => "server_error",
            _ => "invalid_request_error",
        };
        json!({"error": {"message": self.message, "type": kind, "param": self.param, "code": self.code}}).to_string()
    }
}

/// Refuses what the real service refuses. `body` is null if the request held no JSON.
pub fn check(request: &Parts, body: &Value) -> Result<(), Refusal> {
    if request.method != Method::POST || request.uri.path() != "/v1/chat/completions" {
        return Err(Refusal::new(404, "unknown_url", &format!("No route for {} {}.", request.method, request.uri)));
    }
    let Some(parameters) = body.as_object() else {
        return Err(Refusal::new(400, "invalid_json", "The body is not a JSON object."));
    };
    if let Some((name, _)) = parameters.iter().find(|(_, value)| value.is_null()) {
        return Err(Refusal::parameter(name, "invalid_type", "cannot be null"));
    }
    if parameters.contains_key("n") {
        return Err(Refusal::parameter("n", "unsupported_parameter", "is not supported by this model"));
    }
    if body["model"].as_str().is_none_or(str::is_empty) {
        return Err(Refusal::parameter("model", "missing_required_parameter", "is required"));
    }
    if body["messages"].as_array().is_none_or(Vec::is_empty) {
        return Err(Refusal::parameter("messages", "missing_required_parameter", "is required"));
    }
    Ok(())
}

/// The text of the last message in one of `roles`, whether it came as a string or in parts.
pub fn last_message(body: &Value, roles: &[&str]) -> Option<String> {
    let in_role = |message: &&Value| message["role"].as_str().is_some_and(|role| roles.contains(&role));
    match &body["messages"].as_array()?.iter().rfind(in_role)?["content"] {
        Value::Array(parts) => Some(parts.iter().filter_map(|part| part["text"].as_str()).collect()),
        content => content.as_str().map(str::to_owned),
    }
}

/// Counts of tokens. `cached` is a part of `input`.
#[derive(Clone, Copy)]
pub struct Usage {
    pub input: u64,
    pub cached: u64,
    pub output: u64,
}

impl Usage {
    /// A token for every four bytes, rounded up.
    pub fn estimate(prompt: &str, answer: &str) -> Self {
        let tokens = |text: &str| text.len().div_ceil(4) as u64;
        Self { input: tokens(prompt), cached: 0, output: tokens(answer) }
    }
}

/// The body of a successful reply to `request`.
pub fn completion(request: &Value, answer: &str, finish_reason: &str, usage: Usage) -> String {
    // Formatted, not built as a `Value`: the stand-in shares its cores with what the benchmark measures.
    format!(
        concat!(
            r#"{{"id":"chatcmpl-stand-in","object":"chat.completion","created":1700000000,"model":{model},"#,
            r#""choices":[{{"index":0,"finish_reason":{finish_reason},"#,
            r#""message":{{"role":"assistant","content":{answer},"refusal":null}}}}],"#,
            r#""usage":{{"prompt_tokens":{input},"completion_tokens":{output},"total_tokens":{total},"#,
            r#""prompt_tokens_details":{{"cached_tokens":{cached}}},"#,
            r#""completion_tokens_details":{{"reasoning_tokens":0}}}}}}"#,
        ),
        model = request["model"],
        finish_reason = Value::from(finish_reason),
        answer = Value::from(answer),
        input = usage.input,
        output = usage.output,
        total = usage.input + usage.output,
        cached = usage.cached,
    )
}
