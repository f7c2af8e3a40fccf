//! Anthropic's Messages.

use rowcall_core::providers::Wire;
use rowcall_proto::{
    internal::Tool,
    v1::{Sampling, ToolCall},
};
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    Call, Model,
    structured::Closed,
    tool_calls,
    turns::{Asked, Content, Exchange, Format, Turn},
    wire::{self, Answer, End, Fields, Reading},
};
use crate::prompt::Part;

#[derive(Serialize)]
pub struct Request<'a> {
    #[serde(flatten)]
    fields: &'a wire::Written,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<Content<'a>>,
    messages: Vec<Turn<'a>>,
}

pub fn set(fields: &mut Fields, sampling: &Sampling, max_output_tokens: i32) {
    fields.set("max_tokens", Some(max_output_tokens));
    fields.set_sampling(sampling, "stop_sequences");
    fields.set_in("output_config", "effort", wire::effort(sampling));
}

/// Gives whether that tells the model all of the schema.
pub fn set_schema(fields: &mut Fields, schema: &Value) -> bool {
    let Some(closed) = Closed::of(schema) else { return false };
    fields.set_in("output_config", "format", Some(json!({"type": "json_schema", "schema": closed.schema})));
    !closed.lost_bounds
}

/// The current version refuses sampling settings, even for the models that have them.
pub fn version(model: &Model) -> (&'static str, &'static str) {
    let samples = ["temperature", "top_p", "top_k"].iter().any(|&name| model.fields.contains_key(name));
    ("anthropic-version", if samples { "2023-06-01" } else { "2026-10-21" })
}

pub fn request<'a>(model: &'a Model, call: &'a Call<'_>) -> Request<'a> {
    let messages = Format { wire: Wire::Messages, part, tell }.turns(model, &call.prompt);
    Request { fields: &model.fields, system: Content::of(&call.prompt.system, part), messages }
}

pub fn tool(tool: &Tool) -> Value {
    tool_calls::describe(tool, "input_schema")
}

fn tell<'a>(calls: &[Exchange<'a>]) -> Vec<Turn<'a>> {
    let result = |call: &Exchange<'_>| json!({"type": "tool_result", "tool_use_id": call.id, "content": call.text, "is_error": call.is_error});
    vec![Turn::Said { role: "user", content: Content::Parts(calls.iter().map(result).collect()) }]
}

fn asked(blocks: &[Value]) -> Asked {
    let mut asked = Asked::default();
    if blocks.iter().any(|block| block["type"] == "tool_use") {
        let mut blocks = blocks.to_vec();
        for block in blocks.iter_mut().filter(|block| block["type"] == "tool_use") {
            let (id, name) = (asked.id(&mut block["id"]), block["name"].as_str().unwrap_or_default().to_owned());
            let arguments = block["input"].as_str().map_or_else(|| block["input"].to_string(), str::to_owned);
            block["name"] = tool_calls::plain(&name).into();
            if !block["input"].is_object() {
                block["input"] = json!({});
            }
            asked.calls.push(ToolCall { id, name, arguments, error: String::new() });
        }
        asked.keep_turn(Wire::Messages, &[json!({"role": "assistant", "content": blocks})]);
    }
    asked
}

fn part(part: &Part<'_>) -> Value {
    match part {
        Part::Text(text) => json!({"type": "text", "text": text}),
        Part::Shared(text) => json!({"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}),
        Part::File(file) => json!({
            "type": if file.is_pdf { "document" } else { "image" },
            "source": match file.inline {
                Some((media_type, data)) => json!({"type": "base64", "media_type": media_type, "data": data}),
                None => json!({"type": "url", "url": file.url}),
            },
        }),
    }
}

pub fn read(body: &[u8]) -> serde_json::Result<Reading> {
    let message: Value = serde_json::from_slice(body)?;
    if !message["error"].is_null() {
        return Ok(Reading::Error(message["error"].clone()));
    }
    let Some(blocks) = message["content"].as_array() else { return Ok(Reading::Nothing) };
    let text: String =
        blocks.iter().filter(|block| block["type"] == "text").filter_map(|block| block["text"].as_str()).collect();
    let (details, asked) = (&message["stop_details"], asked(blocks));
    let end = match message["stop_reason"].as_str() {
        None | Some("end_turn" | "stop_sequence") => End::Whole,
        Some("tool_use") if !asked.calls.is_empty() => End::Whole,
        Some("max_tokens" | "model_context_window_exceeded") => End::CutOff,
        Some("refusal") if details["category"].is_string() => End::Filtered,
        Some("refusal") => End::Refused(details["explanation"].as_str().unwrap_or(&text).to_owned()),
        Some(reason) => End::Unfinished(reason.to_owned()),
    };
    let count = |name: &str| wire::count(&message["usage"][name]);
    let cached = count("cache_read_input_tokens");
    let in_cache = cached.unwrap_or(0).saturating_add(count("cache_creation_input_tokens").unwrap_or(0));
    let input_tokens = count("input_tokens").map(|others| others.saturating_add(in_cache));
    Ok(Reading::Answer(Answer {
        text,
        end,
        asked,
        input_tokens,
        cached_input_tokens: cached,
        output_tokens: count("output_tokens"),
    }))
}
