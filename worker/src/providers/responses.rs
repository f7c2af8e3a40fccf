//! OpenAI's Responses.

use rowcall_core::providers::Wire;
use rowcall_proto::{internal::Tool, v1::Sampling};
use serde::Serialize;
use serde_json::{Value, json};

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
    input: Vec<Turn<'a>>,
}

pub fn set(fields: &mut Fields, sampling: &Sampling, max_output_tokens: i32) {
    fields.set("max_output_tokens", Some(max_output_tokens));
    // Otherwise the provider keeps every row.
    fields.0.entry("store").or_insert(false.into());
    fields.set_sampling(sampling, "stop");
    fields.set_in("reasoning", "effort", wire::effort(sampling));
}

/// Gives whether that tells the model all of the schema.
pub fn set_schema(fields: &mut Fields, schema: &Value) -> bool {
    let Some((mut format, is_whole)) = structured::for_openai(schema) else { return false };
    format.insert("type".to_owned(), "json_schema".into());
    fields.set_in("text", "format", Some(format));
    is_whole
}

pub fn request<'a>(model: &'a Model, call: &'a Call<'_>) -> Request<'a> {
    let input = Format { wire: Wire::Responses, part, tell }.turns(model, &call.prompt);
    Request { fields: &model.fields, input }
}

pub fn tool(tool: &Tool) -> Value {
    let mut described = tool_calls::describe(tool, "parameters");
    (described["type"], described["strict"]) = ("function".into(), false.into());
    described
}

/// Nothing is stored with the provider, so an agent has to carry its reasoning itself. The GPT-4 family has none.
pub fn carry_reasoning(fields: &mut Fields, model_id: &str) {
    if !model_id.starts_with("gpt-4") {
        fields.0.entry("include").or_insert(json!(["reasoning.encrypted_content"]));
    }
}

fn tell<'a>(calls: &[Exchange<'a>]) -> Vec<Turn<'a>> {
    let output =
        |call: &Exchange<'_>| json!({"type": "function_call_output", "call_id": call.id, "output": call.marked_text()});
    calls.iter().map(output).map(Turn::Made).collect()
}

fn asked(output: &[Value]) -> Asked {
    let mut asked = Asked::default();
    if output.iter().any(|item| item["type"] == "function_call") {
        let mut output = output.to_vec();
        for item in output.iter_mut().filter(|item| item["type"] == "function_call") {
            let id = asked.id(&mut item["call_id"]);
            item.as_object_mut().into_iter().for_each(|function| asked.add(id.clone(), function));
        }
        asked.keep_turn(Wire::Responses, &output);
    }
    asked
}

fn part(part: &Part<'_>) -> Value {
    match part {
        Part::Text(text) | Part::Shared(text) => json!({"type": "input_text", "text": text}),
        Part::File(file) if !file.is_pdf => json!({"type": "input_image", "image_url": file.url, "detail": "auto"}),
        Part::File(file) if file.inline.is_none() => json!({"type": "input_file", "file_url": file.url}),
        Part::File(file) => json!({"type": "input_file", "filename": "file.pdf", "file_data": file.url}),
    }
}

pub fn read(body: &[u8]) -> serde_json::Result<Reading> {
    let response: Value = serde_json::from_slice(body)?;
    if !response["error"].is_null() {
        return Ok(Reading::Error(response["error"].clone()));
    }
    let Some(output) = response["output"].as_array() else { return Ok(Reading::Nothing) };
    let parts = || {
        output.iter().filter(|item| item["type"] == "message").filter_map(|item| item["content"].as_array()).flatten()
    };
    let refusal = parts().find_map(|part| part["refusal"].as_str());
    let end = match (refusal, response["status"].as_str(), response["incomplete_details"]["reason"].as_str()) {
        (Some(refusal), ..) => End::Refused(refusal.to_owned()),
        (_, None | Some("completed"), _) => End::Whole,
        (_, Some("incomplete"), Some("max_output_tokens")) => End::CutOff,
        (_, Some("incomplete"), Some("content_filter")) => End::Filtered,
        (_, Some("incomplete"), reason) => End::Unfinished(reason.unwrap_or("incomplete").to_owned()),
        _ => return Ok(Reading::Nothing),
    };
    let usage = &response["usage"];
    Ok(Reading::Answer(Answer {
        text: parts().filter_map(|part| part["text"].as_str()).collect(),
        end,
        asked: asked(output),
        input_tokens: wire::count(&usage["input_tokens"]),
        cached_input_tokens: wire::count(&usage["input_tokens_details"]["cached_tokens"]),
        output_tokens: wire::count(&usage["output_tokens"]),
    }))
}
