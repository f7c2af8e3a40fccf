//! Anthropic's Messages.

use hyper::HeaderMap;
use serde_json::{Map, Value, json};

use super::parameters::{self, Checked};
use super::{Answer, Finish, Refusal, items, replay, schema};

const PARAMETERS: &str = "cache_control container diagnostics inference_geo max_tokens messages metadata model \
    output_config service_tier speed stop_sequences stream system temperature thinking tool_choice tools top_k top_p";
const MOST_CACHE_MARKS: usize = 4;

pub(crate) fn check(headers: &HeaderMap, body: &Value) -> Checked {
    let takes_sampling = match headers.get("anthropic-version").map(|version| version.as_bytes()) {
        Some(b"2026-10-21") => false,
        Some(b"2023-06-01") => true,
        _ => return Err(Refusal::new(400, "", "The header anthropic-version is missing or names no known version.")),
    };
    parameters::no_nulls(body)?;
    parameters::only(body, &[PARAMETERS])?;
    parameters::model(body)?;
    parameters::messages(body)?;
    parameters::required("max_tokens", body.get("max_tokens").is_some())?;
    parameters::positive_if_given(body, "max_tokens")?;
    for name in ["temperature", "top_p", "top_k"] {
        if !takes_sampling {
            parameters::absent(body, name, "is not supported under anthropic-version 2026-10-21")?;
        } else if generation(body) >= (4, 7) && (name == "top_k" || body[name].as_f64() != Some(1.0)) {
            parameters::absent(body, name, "can only have its default value for this model")?;
        }
    }
    let messages = items(&body["messages"]);
    let ends_well = messages.last().is_some_and(|message| message["role"] != "assistant");
    parameters::valid("messages", ends_well, "cannot end with an assistant's turn")?;

    let blocks = messages.iter().flat_map(|message| items(&message["content"]));
    let blocks = blocks.chain(items(&body["system"])).chain(items(&body["tools"])).chain([body]);
    let marks: Vec<_> = blocks.map(|block| &block["cache_control"]).filter(|mark| !mark.is_null()).collect();
    parameters::valid("cache_control", marks.len() <= MOST_CACHE_MARKS, "can mark at most 4 blocks")?;
    for mark in marks {
        let is_known = mark["type"] == "ephemeral" && mark.get("ttl").is_none_or(|ttl| ttl == "5m" || ttl == "1h");
        parameters::valid("cache_control", is_known, "needs the type 'ephemeral', and a ttl of '5m' or '1h' if any")?;
    }

    for tool in items(&body["tools"]).iter().filter(|tool| tool["strict"] == true) {
        schema::check_anthropic("tools", &tool["input_schema"])?;
    }
    if let Some(format) = body["output_config"].get("format") {
        parameters::only(format, &["type schema"])?;
        parameters::valid("output_config.format", format["type"] == "json_schema", "needs the type 'json_schema'")?;
        schema::check_anthropic("output_config.format", &format["schema"])?;
    }
    Ok(())
}

/// `(4, 7)` for `claude-opus-4-7`, and zeros for a name without a version. A date is no part of the version.
fn generation(body: &Value) -> (u8, u8) {
    let mut numbers = body["model"].as_str().unwrap_or_default().split('-').filter_map(|word| word.parse().ok());
    (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
}

pub(super) fn answer(request: &Value, answer: &Answer) -> String {
    let stop_reason = match answer.finish {
        Finish::Complete if !answer.calls.is_empty() => "tool_use",
        Finish::Complete => "end_turn",
        Finish::CutOff => "max_tokens",
        Finish::Filtered | Finish::Refused => "refusal",
        Finish::Other(reason) => reason,
    };
    let stop_details = match answer.finish {
        Finish::Refused => json!({"type": "refusal", "category": null, "explanation": answer.text}),
        Finish::Filtered => json!({"type": "refusal", "category": "general_harms", "explanation": null}),
        _ => Value::Null,
    };
    let thinking = answer
        .thought(request)
        .map(|text| json!({"type": "thinking", "thinking": text, "signature": replay::signature(text, answer.calls)}));
    // The input is always an object here, and an empty one where the model did not finish it.
    let calls = answer.calls.iter().map(|call| {
        let input: Map<String, Value> = serde_json::from_str(&call.arguments).unwrap_or_default();
        json!({"type": "tool_use", "id": call.id, "name": call.name, "input": input})
    });
    let has_text = !answer.text.is_empty() && *answer.finish != Finish::Refused;
    let text = has_text.then(|| json!({"type": "text", "text": answer.text}));
    let usage = answer.usage;
    json!({
        "id": "msg_stand_in",
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": thinking.into_iter().chain(text).chain(calls).collect::<Value>(),
        "stop_reason": stop_reason,
        "stop_details": stop_details,
        "stop_sequence": null,
        "usage": {
            "input_tokens": usage.input.saturating_sub(usage.cached + usage.cache_written),
            "cache_creation_input_tokens": usage.cache_written,
            "cache_read_input_tokens": usage.cached,
            "output_tokens": usage.output,
        },
    })
    .to_string()
}
