//! OpenAI's chat completions.

use serde_json::{Value, json};

use super::parameters::{self, Checked};
use super::{Answer, Finish, items, replay, schema};
use crate::Service;

pub(crate) const PARAMETERS: &str = "audio frequency_penalty function_call functions logit_bias logprobs \
    max_completion_tokens max_tokens messages metadata modalities model moderation n parallel_tool_calls prediction \
    presence_penalty prompt_cache_key prompt_cache_options prompt_cache_retention reasoning_effort response_format \
    safety_identifier seed service_tier stop store stream stream_options temperature tool_choice tools top_logprobs \
    top_p user verbosity web_search_options";

/// The rules of OpenAI's that a client can keep without knowing which server it talks to.
pub(crate) fn check_portable(body: &Value) -> Checked {
    parameters::no_nulls(body)?;
    parameters::absent(body, "n", "is not supported by this model")?;
    parameters::valid("tools", body["tools"].as_array().is_none_or(|tools| !tools.is_empty()), "cannot be empty")?;
    for tool in items(&body["tools"]).iter().filter(|tool| tool["type"] == "function") {
        schema::check_named("tools", &tool["function"], "parameters")?;
    }
    let format = &body["response_format"];
    if format["type"] == "json_schema" {
        schema::check_named("response_format", &format["json_schema"], "schema")?;
    }
    Ok(())
}

/// The rules for OpenAI's reasoning models.
pub(crate) fn check_openai(body: &Value) -> Checked {
    check_portable(body)?;
    parameters::only(body, &[PARAMETERS])?;
    parameters::absent(body, "max_tokens", "is not supported by this model: use 'max_completion_tokens'")?;
    parameters::positive_if_given(body, "max_completion_tokens")?;
    let reasons = body["reasoning_effort"].as_str().is_some_and(|effort| effort != "none");
    parameters::valid("reasoning_effort", !reasons || items(&body["tools"]).is_empty(), "must be 'none' with tools")
}

pub(super) fn answer(service: Service, request: &Value, answer: &Answer) -> String {
    let has_calls = !answer.calls.is_empty();
    let finish_reason = match answer.finish {
        // Gemini has been seen to say `stop` after tool calls.
        Finish::Complete if has_calls && service != Service::Gemini => "tool_calls",
        Finish::Complete | Finish::Refused => "stop",
        Finish::CutOff => "length",
        Finish::Filtered => "content_filter",
        Finish::Other(reason) => reason,
    };
    let text = if has_calls && answer.text.is_empty() { Value::Null } else { Value::from(answer.text) };
    let (content, refusal) = if *answer.finish == Finish::Refused { (Value::Null, text) } else { (text, Value::Null) };
    let reasoning = if service == Service::DeepSeek { answer.thought(request) } else { answer.reasoning };
    let reasoning = reasoning.map(|text| format!(r#","reasoning_content":{}"#, Value::from(text)));
    // Formatted, not built as a `Value`: the stand-in shares its cores with what the benchmark measures.
    format!(
        concat!(
            r#"{{"id":"chatcmpl-stand-in","object":"chat.completion","created":1700000000,"model":{model},"#,
            r#""choices":[{{"index":0,"finish_reason":{finish_reason},"#,
            r#""message":{{"role":"assistant","content":{content},"refusal":{refusal}{reasoning}{calls}}}}}],"#,
            r#""usage":{{"prompt_tokens":{input},"completion_tokens":{output},"total_tokens":{total},"#,
            r#""prompt_tokens_details":{{"cached_tokens":{cached},"cache_write_tokens":{cache_written}}},"#,
            r#""completion_tokens_details":{{"reasoning_tokens":0}}}}}}"#,
        ),
        model = Value::from(request["model"].as_str().unwrap_or("stand-in")),
        finish_reason = Value::from(finish_reason),
        content = content,
        refusal = refusal,
        reasoning = reasoning.unwrap_or_default(),
        calls = if has_calls { call_fields(service, request, answer) } else { String::new() },
        input = answer.usage.input,
        output = answer.usage.output,
        total = answer.usage.input + answer.usage.output,
        cached = answer.usage.cached,
        cache_written = answer.usage.cache_written,
    )
}

/// The message's further fields, each after a comma.
fn call_fields(service: Service, request: &Value, answer: &Answer) -> String {
    let calls = answer.calls.iter().map(
        |call| json!({"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}),
    );
    let mut calls: Value = calls.collect();
    match (service, answer.thought(request)) {
        (Service::Gemini, _) => {
            calls[0]["extra_content"] = json!({"google": {"thought_signature": replay::signature("", answer.calls)}});
        }
        (Service::OpenRouter, Some(text)) => {
            let signature = replay::signature(text, answer.calls);
            let details = json!([{"type": "reasoning.text", "text": text, "signature": signature, "index": 0}]);
            return format!(r#","reasoning_details":{details},"tool_calls":{calls}"#);
        }
        _ => {}
    }
    format!(r#","tool_calls":{calls}"#)
}
