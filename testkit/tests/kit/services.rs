use rowcall_testkit::{Provider, Reply, Service};
use serde_json::{Value, json};

use crate::client::{ANTHROPIC, BEARER, Received, ask, ask_anthropic, post, with};

fn call(provider: &Provider, path: &str, headers: &[&str], body: &Value) -> Received {
    post(provider.port(), &(provider.url().replace(&provider.origin(), "") + path), headers, body)
}

fn chat_with(service: Service, more: Value) -> Received {
    call(&Provider::like(service, Reply::echo), "/chat/completions", &[BEARER], &with(ask("hi"), more))
}

fn anthropic_with(headers: &[&str], more: Value) -> Received {
    call(&Provider::like(Service::Anthropic, Reply::echo), "/messages", headers, &with(ask_anthropic("hi"), more))
}

fn object(property: Value) -> Value {
    json!({"type": "object", "properties": {"a": property}, "required": ["a"], "additionalProperties": false})
}

fn strict(schema: Value) -> Value {
    let format = json!({"name": "answer", "strict": true, "schema": schema});
    json!({"response_format": {"type": "json_schema", "json_schema": format}})
}

#[test]
fn services_differ_in_the_parameters_that_they_take() {
    for (more, refuses, takes) in [
        (json!({"max_tokens": 9}), Service::OpenAi, Service::Ollama),
        (json!({"top_k": 9}), Service::Azure, Service::Vllm),
        (json!({"top_k": 9}), Service::Gemini, Service::OpenRouter),
        (json!({"n": 1}), Service::OpenAi, Service::LlamaCpp),
        (strict(object(json!({"type": "string"}))), Service::DeepSeek, Service::OpenAi),
    ] {
        assert_eq!([refuses, takes].map(|service| chat_with(service, more.clone()).status), [400, 200], "{more}");
    }
}

#[test]
fn each_service_reads_its_own_key_header() {
    let status = |service, headers: &[&str]| {
        call(&Provider::like(service, Reply::echo), "/chat/completions", headers, &ask("hi")).status
    };
    assert_eq!([Service::Azure, Service::OpenAi].map(|service| status(service, &["api-key: key"])), [200, 401]);
    assert_eq!([Service::Vllm, Service::DeepSeek].map(|service| status(service, &[])), [200, 401]);
    let [key, version] = [ANTHROPIC[0], ANTHROPIC[1]];
    let tries: [&[&str]; 4] = [&[BEARER, version], &[version], &[key, BEARER, version], &[key]];
    assert_eq!(tries.map(|headers| anthropic_with(headers, json!({})).status), [200, 401, 401, 400]);
}

#[test]
fn anthropic_refuses_sampling_a_fifth_cache_mark_and_a_prefill() {
    let marked = json!({"type": "text", "text": "s", "cache_control": {"type": "ephemeral"}});
    let marks = |count| json!({"system": vec![&marked; count]});
    let prefill = json!({"messages": [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "{"}]});
    let tries = [marks(4), marks(5), json!({"temperature": 1}), prefill, json!({"stop": ["x"]})];
    assert_eq!(tries.map(|more| anthropic_with(ANTHROPIC, more).status), [200, 400, 400, 400, 400]);
    let older =
        |model| anthropic_with(&[BEARER, "anthropic-version: 2023-06-01"], json!({"model": model, "temperature": 0}));
    assert_eq!(["claude-sonnet-4-20250514", "claude-opus-4-7"].map(|model| older(model).status), [200, 400]);
}

#[test]
fn openai_and_anthropic_limit_schemas_differently() {
    let text = json!({"type": "string"});
    let nested = |levels| (0..levels).fold(text.clone(), |inner, _| object(inner));
    let defined = |schema| with(object(json!({"$ref": "#/$defs/b"})), json!({"$defs": {"b": schema}}));
    for (schema, statuses) in [
        (nested(10), [200, 200]),
        (nested(11), [400, 200]),
        (defined(object(text.clone())), [200, 200]),
        (defined(object(json!({"type": "array", "items": {"$ref": "#"}}))), [200, 400]),
        (with(object(text.clone()), json!({"required": []})), [400, 200]),
        (object(json!({"type": "array", "items": {"type": "object"}})), [400, 400]),
        (object(json!({"type": "integer", "minimum": 1})), [200, 400]),
        (object(json!({"allOf": [text]})), [400, 200]),
        (object(json!({"enum": Vec::from_iter(0..1001)})), [400, 200]),
    ] {
        let format = json!({"output_config": {"format": {"type": "json_schema", "schema": schema}}});
        let replies = [chat_with(Service::OpenAi, strict(schema.clone())), anthropic_with(ANTHROPIC, format)];
        assert_eq!(replies.map(|reply| reply.status), statuses, "{schema}");
    }
}

#[test]
fn ollama_obeys_only_the_older_output_limit() {
    let ending = |name: &str| {
        let choice = &chat_with(Service::Ollama, json!({name: 1})).body["choices"][0];
        json!([choice["message"]["content"], choice["finish_reason"]])
    };
    assert_eq!(ending("max_tokens"), json!(["echo", "length"]));
    assert_eq!(ending("max_completion_tokens"), json!(["echo: hi", "stop"]));
}

#[test]
fn errors_come_in_each_shape() {
    for (service, status, pointer, value) in [
        (Service::OpenAi, 503, "/error/code", json!("down")),
        (Service::Gemini, 503, "/0/error/status", json!("UNAVAILABLE")),
        (Service::OpenRouter, 200, "/error/code", json!(503)),
        (Service::LlamaCpp, 503, "/error/type", json!("down")),
    ] {
        let provider = Provider::like(service, |_| Reply::error(503, "down", "Down."));
        let reply = call(&provider, "/chat/completions", &[BEARER], &ask("hi"));
        assert_eq!((reply.status, reply.body.pointer(pointer), provider.answered()), (status, Some(&value), 0));
    }
}
