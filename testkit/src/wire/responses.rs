//! OpenAI's Responses.

use serde_json::{Value, json};

use super::parameters::{self, Checked};
use super::{Answer, Finish, items, replay, schema};

const PARAMETERS: &str = "access_programs background background_options context_management conversation image include \
    input instructions max_output_tokens max_tool_calls metadata model moderation parallel_tool_calls \
    previous_response_id prompt prompt_cache_key prompt_cache_options prompt_cache_retention reasoning \
    safety_identifier service_tier storage_routing store stream stream_options temperature text tool_choice tools \
    top_logprobs top_p truncation user";

pub(crate) fn check(body: &Value) -> Checked {
    parameters::no_nulls(body)?;
    parameters::only(body, &[PARAMETERS])?;
    parameters::model(body)?;
    parameters::required("input", body["input"].is_string() || !items(&body["input"]).is_empty())?;
    parameters::positive_if_given(body, "max_output_tokens")?;
    for tool in items(&body["tools"]).iter().filter(|tool| tool["type"] == "function") {
        schema::check_named("tools", tool, "parameters")?;
    }
    let format = &body["text"]["format"];
    if format["type"] == "json_schema" {
        schema::check_named("text.format", format, "schema")?;
        parameters::required("text.format.schema", format["schema"].is_object())?;
    }
    Ok(())
}

pub(super) fn answer(request: &Value, answer: &Answer) -> String {
    let (status, unfinished) = match answer.finish {
        Finish::Complete | Finish::Refused => ("completed", None),
        Finish::CutOff => ("incomplete", Some("max_output_tokens")),
        Finish::Filtered => ("incomplete", Some("content_filter")),
        Finish::Other(reason) if reason == "failed" => ("failed", None),
        Finish::Other(reason) => ("incomplete", Some(reason.as_str())),
    };
    let mut output = Vec::new();
    if let Some(text) = answer.thought(request) {
        let summary = if text.is_empty() { json!([]) } else { json!([{"type": "summary_text", "text": text}]) };
        let signed = replay::signature(text, answer.calls);
        output.push(json!({"type": "reasoning", "id": "rs_stand_in", "summary": summary, "encrypted_content": signed}));
    }
    // A model that was stopped before its first word leaves no message at all.
    if (status == "completed" && answer.calls.is_empty()) || (status != "failed" && !answer.text.is_empty()) {
        let part = match answer.finish {
            Finish::Refused => json!({"type": "refusal", "refusal": answer.text}),
            _ => json!({"type": "output_text", "text": answer.text, "annotations": []}),
        };
        output.push(json!({
            "type": "message", "id": "msg_stand_in", "role": "assistant", "status": status, "content": [part],
        }));
    }
    output.extend(answer.calls.iter().enumerate().map(|(place, call)| {
        json!({
            "type": "function_call", "id": format!("fc_{place}"), "call_id": call.id, "status": status,
            "name": call.name, "arguments": call.arguments,
        })
    }));
    let usage = answer.usage;
    json!({
        "id": "resp_stand_in",
        "object": "response",
        "created_at": 1_700_000_000,
        "model": request["model"],
        "status": status,
        "error": (status == "failed").then(|| json!({"code": "server_error", "message": answer.text})),
        "incomplete_details": unfinished.map(|reason| json!({"reason": reason})),
        "output": output,
        "parallel_tool_calls": true,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": usage.input,
            "input_tokens_details": {"cached_tokens": usage.cached, "cache_write_tokens": usage.cache_written},
            "output_tokens": usage.output,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": usage.input + usage.output,
        },
    })
    .to_string()
}
