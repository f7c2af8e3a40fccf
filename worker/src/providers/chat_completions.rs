//! OpenAI's chat completions, and the servers that copy it.

use rowcall_core::providers::{OutputLimitField, Provider, Service, Wire};
use rowcall_proto::{internal::Tool, v1::Sampling};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json, value::RawValue};

use super::{
    Call, Model, structured, tool_calls,
    turns::{Asked, Exchange, Format, Turn},
    wire::{self, Answer, End, Fields, Reading},
};
use crate::prompt::Part;

#[derive(Serialize)]
pub struct Request<'a> {
    #[serde(flatten)]
    fields: &'a wire::Written,
    #[serde(skip_serializing_if = "Option::is_none")]
    seed: Option<i64>,
    messages: Vec<Turn<'a>>,
}

#[derive(Deserialize)]
struct Completion<M> {
    choices: Option<Vec<Choice<M>>>,
    usage: Option<Usage>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Choice<M> {
    message: Option<M>,
    finish_reason: Option<String>,
    error: Option<Value>,
}

#[derive(Default, Deserialize)]
struct Message<'a> {
    /// Text, or a list of parts.
    #[serde(default)]
    content: Value,
    refusal: Option<String>,
    #[serde(borrow)]
    tool_calls: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    prompt_tokens: Value,
    completion_tokens: Value,
    total_tokens: Value,
    prompt_tokens_details: Value,
    /// DeepSeek's name for the cached ones.
    prompt_cache_hit_tokens: Value,
}

pub fn set(fields: &mut Fields, provider: &Provider, sampling: &Sampling, max_output_tokens: i32) {
    let limit = match provider.output_limit_field() {
        OutputLimitField::MaxCompletionTokens => "max_completion_tokens",
        OutputLimitField::MaxTokens => "max_tokens",
    };
    fields.set(limit, Some(max_output_tokens));
    fields.set_sampling(sampling, "stop");
    if sampling.seed.is_some() {
        // Each call sets its own.
        fields.0.remove("seed");
    }
    match provider.service() {
        Service::OpenRouter => fields.set_in("reasoning", "effort", wire::effort(sampling)),
        _ => fields.set("reasoning_effort", wire::effort(sampling)),
    }
}

/// Gives whether that tells the model all of the schema.
pub fn set_schema(fields: &mut Fields, service: Service, schema: &Value) -> bool {
    let (format, is_whole) = match service {
        Service::DeepSeek => ((schema["type"] == "object").then(|| json!({"type": "json_object"})), false),
        _ => match structured::for_openai(schema) {
            Some((format, is_whole)) => (Some(json!({"type": "json_schema", "json_schema": format})), is_whole),
            None => (None, false),
        },
    };
    fields.set("response_format", format);
    // These bind the model's output to the schema, and never show it.
    is_whole && !matches!(service, Service::Ollama | Service::Vllm | Service::LlamaCpp)
}

pub fn tool(tool: &Tool) -> Value {
    json!({"type": "function", "function": tool_calls::describe(tool, "parameters")})
}

pub fn request<'a>(model: &'a Model, call: &'a Call<'_>) -> Request<'a> {
    let seed =
        model.plan.sampling.as_ref().and_then(|sampling| sampling.seed).map(|seed| seed.wrapping_add(call.answers));
    let format = Format { wire: Wire::ChatCompletions, part, tell };
    Request { fields: &model.fields, seed, messages: format.turns(model, &call.prompt) }
}

fn tell<'a>(calls: &[Exchange<'a>]) -> Vec<Turn<'a>> {
    calls.iter().map(|call| Turn::Told { role: "tool", tool_call_id: call.id, content: call.marked_text() }).collect()
}

/// The body is read a second time, since only a turn with tool calls is needed whole.
fn asked(body: &[u8]) -> serde_json::Result<Asked> {
    let (mut asked, reply) = (Asked::default(), serde_json::from_slice::<Completion<Map<String, Value>>>(body)?);
    let mut turn = reply.choices.into_iter().flatten().next().and_then(|choice| choice.message).unwrap_or_default();
    turn.retain(|name, value| !value.is_null() || name == "content");
    turn.entry("role").or_insert("assistant".into());
    for call in
        turn.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten().filter(|it| it.is_object())
    {
        let id = asked.id(&mut call["id"]);
        let mut function = call["function"].as_object_mut().map(std::mem::take).unwrap_or_default();
        asked.add(id, &mut function);
        (call["type"], call["function"]) = ("function".into(), function.into());
    }
    asked.keep_turn(Wire::ChatCompletions, &[turn.into()]);
    Ok(asked)
}

fn part(part: &Part<'_>) -> Value {
    match part {
        Part::Text(text) => json!({"type": "text", "text": text}),
        Part::Shared(text) => json!({"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}),
        Part::File(file) if file.is_pdf => {
            json!({"type": "file", "file": {"filename": "file.pdf", "file_data": file.url}})
        }
        Part::File(file) => json!({"type": "image_url", "image_url": {"url": file.url}}),
    }
}

pub fn read(body: &[u8]) -> serde_json::Result<Reading> {
    let completion: Completion<Message<'_>> = serde_json::from_slice(body)?;
    let mut choice = completion.choices.into_iter().flatten().next();
    if let Some(error) = completion.error.or_else(|| choice.as_mut()?.error.take()) {
        return Ok(Reading::Error(error));
    }
    let Some(choice) = choice else { return Ok(Reading::Nothing) };
    let (message, usage) = (choice.message.unwrap_or_default(), completion.usage.unwrap_or_default());
    let end = match (choice.finish_reason.map(|reason| reason.to_lowercase()).as_deref(), message.refusal) {
        (_, Some(refusal)) if !refusal.is_empty() => End::Refused(refusal),
        (Some("error" | "abort" | "insufficient_system_resource"), _) => return Ok(Reading::Nothing),
        (Some(reason), _) if reason.starts_with("content_filter") => End::Filtered,
        // Gateways pass on the words of the model behind them.
        (
            Some(
                "safety"
                | "recitation"
                | "blocklist"
                | "prohibited_content"
                | "spii"
                | "guardrail_intervened"
                | "refusal",
            ),
            _,
        ) => End::Filtered,
        (Some("length" | "model_length" | "max_tokens" | "max_output_tokens" | "model_context_window_exceeded"), _) => {
            End::CutOff
        }
        _ => End::Whole,
    };
    let input_tokens = wire::count(&usage.prompt_tokens);
    // Gemini counts its thinking only in the total.
    let beyond_input =
        wire::count(&usage.total_tokens).zip(input_tokens).map(|(total, input)| total.saturating_sub(input));
    Ok(Reading::Answer(Answer {
        text: match message.content {
            Value::String(text) => text,
            Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            _ => String::new(),
        },
        end,
        asked: if message.tool_calls.is_some_and(|calls| calls.get() != "[]") {
            asked(body)?
        } else {
            Asked::default()
        },
        input_tokens,
        cached_input_tokens: wire::count(&usage.prompt_tokens_details["cached_tokens"])
            .or(wire::count(&usage.prompt_cache_hit_tokens)),
        output_tokens: wire::count(&usage.completion_tokens).max(beyond_input),
    }))
}
