//! An error reply, and the shapes that services give it.

use serde_json::{Value, json};

#[derive(Clone, Debug)]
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

    pub(crate) fn parameter(name: &str, code: &str, problem: &str) -> Self {
        Self { param: Some(name.to_owned()), ..Self::new(400, code, &format!("The parameter '{name}' {problem}.")) }
    }

    pub(crate) fn as_openai(&self) -> Value {
        let kind = match self.status {
            400 if self.code == "content_filter" => None,
            429 if self.code == "insufficient_quota" => Some("insufficient_quota"),
            429 if self.message.contains("tokens per min") => Some("tokens"),
            429 => Some("requests"),
            500.. => Some("server_error"),
            _ => Some("invalid_request_error"),
        };
        json!({"error": {"message": self.message, "type": kind, "param": self.param, "code": self.code}})
    }

    /// The status decides the type, and the code goes into `details`.
    pub(crate) fn as_anthropic(&self) -> Value {
        let kind = match self.status {
            401 => "authentication_error",
            402 => "billing_error",
            403 => "permission_error",
            404 => "not_found_error",
            409 => "conflict_error",
            429 => "rate_limit_error",
            504 => "timeout_error",
            529 => "overloaded_error",
            500.. => "api_error",
            _ => "invalid_request_error",
        };
        let mut error = json!({"type": kind, "message": self.message});
        if !self.code.is_empty() && self.code != kind {
            error["details"] = json!({"error_code": self.code});
        }
        json!({"type": "error", "error": error, "request_id": "req_stand_in"})
    }

    pub(crate) fn as_gemini(&self) -> Value {
        let status = match self.status {
            401 => "UNAUTHENTICATED",
            403 => "PERMISSION_DENIED",
            404 => "NOT_FOUND",
            429 => "RESOURCE_EXHAUSTED",
            503 => "UNAVAILABLE",
            504 => "DEADLINE_EXCEEDED",
            500.. => "INTERNAL",
            _ => "INVALID_ARGUMENT",
        };
        json!([{"error": {"code": self.status, "message": self.message, "status": status}}])
    }

    pub(crate) fn as_openrouter(&self) -> Value {
        json!({"error": {"code": self.status, "message": self.message, "metadata": {"provider_name": "stand-in"}}})
    }

    /// vLLM and llama.cpp repeat the status in `code`, and name the error in `type`.
    pub(crate) fn as_local_server(&self) -> Value {
        json!({"error": {"code": self.status, "message": self.message, "type": self.code}})
    }
}
