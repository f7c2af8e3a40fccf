//! What a service attaches to a turn that calls tools, and refuses to go on without.
//!
//! Unless the request turns thinking off, every such turn has it, so the check needs no memory. A signature covers the
//! thought and the tools' names; not ids or arguments, which a client may have to mend.

use serde_json::Value;

use super::parameters::{self, Checked};
use super::tools::Round;
use super::{ToolCall, Wire};
use crate::Service;

pub(super) fn signature(thought: &str, calls: &[ToolCall]) -> String {
    let mut hash = crc32fast::Hasher::new();
    hash.update(thought.as_bytes());
    calls.iter().for_each(|call| hash.update(call.name.as_bytes()));
    format!("signed{:08x}", hash.finalize())
}

pub(super) fn thinks(request: &Value) -> bool {
    request["thinking"]["type"] != "disabled" && request["reasoning"]["effort"] != "none"
}

pub(crate) fn check(service: Service, wire: Wire, body: &Value, Round { calls, opening }: &Round) -> Checked {
    let signs = |given: &Value, thought: &Value| *given == signature(thought.as_str().unwrap_or_default(), calls);
    let (name, is_whole) = match (wire, service) {
        (Wire::Chat, Service::Vllm | Service::LlamaCpp) => {
            let are_json = calls.iter().all(|call| serde_json::from_str::<Value>(&call.arguments).is_ok());
            return parameters::valid("tool_calls", are_json, "holds arguments that are not JSON");
        }
        (Wire::Chat, Service::Gemini) => {
            let given = &opening["tool_calls"][0]["extra_content"]["google"]["thought_signature"];
            ("thought_signature", signs(given, &Value::Null) || given == "skip_thought_signature_validator")
        }
        _ if !thinks(body) => return Ok(()),
        (Wire::Chat, Service::DeepSeek) => ("reasoning_content", opening["reasoning_content"].is_string()),
        (Wire::Chat, Service::OpenRouter) => {
            let details = &opening["reasoning_details"][0];
            ("reasoning_details", signs(&details["signature"], &details["text"]))
        }
        (Wire::Chat, _) => return Ok(()),
        (Wire::Responses, _) => {
            let summary = &opening["summary"];
            ("encrypted_content", summary.is_array() && signs(&opening["encrypted_content"], &summary[0]["text"]))
        }
        (Wire::Messages, _) => {
            ("thinking", opening["thinking"].is_string() && signs(&opening["signature"], &opening["thinking"]))
        }
    };
    parameters::valid(name, is_whole, "must come back unchanged with the tool calls of its turn")
}
