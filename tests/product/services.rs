//! Each provider's format and habits, against stand-ins that refuse what the real services refuse.

use rowcall_testkit::{Call, Project, Provider, Reply, Service};
use serde_json::json;

use crate::{
    RUN,
    answers::{FITS, SCHEMA},
    column, project, row_of,
};

const KEY: &str = "sk-the-key";

/// A service, its `kind` and its `service` in the configuration.
type Setup = (Service, &'static str, &'static str);

pub const WIRES: [Setup; 3] = [
    (Service::OpenAi, "openai", "openai"),
    (Service::OpenAi, "openai-responses", "openai"),
    (Service::Anthropic, "anthropic", "anthropic"),
];
pub const OTHERS: [Setup; 8] = [
    (Service::Azure, "openai", "azure"),
    (Service::Azure, "openai-responses", "azure"),
    (Service::Vllm, "openai", "vllm"),
    (Service::LlamaCpp, "openai", "llama.cpp"),
    (Service::Ollama, "openai", "ollama"),
    (Service::Gemini, "openai", "gemini"),
    (Service::OpenRouter, "openai", "openrouter"),
    (Service::DeepSeek, "openai", "deepseek"),
];

pub fn served(
    (service, kind, name): Setup,
    rows: usize,
    settings: &str,
    script: fn(&Call) -> Reply,
) -> (Provider, Project) {
    let provider = Provider::like(service, script).require_key(KEY);
    let mut project = project(&provider, rows, settings);
    project.edit(
        "rowcall.toml",
        "kind = \"openai\"",
        &format!("kind = \"{kind}\"\nservice = \"{name}\"\napi_key_env = \"LAB_KEY\""),
    );
    project.set_env("LAB_KEY", KEY);
    (provider, project)
}

#[test]
fn every_service_takes_a_prompt_a_schema_and_a_repair() {
    for setup in WIRES.into_iter().chain(OTHERS) {
        let (provider, project) = served(setup, 1, "", |call| match call.attempt {
            0 => Reply::error(503, "overloaded", "Busy.").header("retry-after-ms", "1"),
            1 => Reply::error(429, "rate_limit_exceeded", "Slow down.").header("retry-after-ms", "1"),
            2 => Reply::text("Sure!"),
            _ => Reply::text(FITS).reasoning("Let me think."),
        });
        project.write_job(&format!("system: Be brief.\nmax_output_tokens: 77\ntemperature: 0.5\n{SCHEMA}"));
        assert_eq!(project.run(RUN).exits(0).json()["credits"], 2, "{setup:?}");
        assert_eq!(column(&project, "out.csv", "output_response"), [FITS]);
        for call in provider.calls() {
            assert_eq!(
                (&call.refused, call.output_limit, &call.body["temperature"]),
                (&None, Some(77), &json!(0.5)),
                "{setup:?}"
            );
            assert!(
                call.system.unwrap().starts_with("Be brief.") && call.body.to_string().contains("label"),
                "{setup:?}"
            );
        }
    }
}

#[test]
fn every_wire_tells_the_kinds_of_no_answer_apart() {
    for setup in WIRES {
        let (_provider, project) = served(setup, 5, "", |call| match row_of(call) {
            1 => Reply::refusal("I cannot."),
            2 => Reply::text("Half of").filtered(),
            3 => Reply::text("Half of").cut_off(),
            4 => Reply::text("").reasoning("Long thoughts.").cut_off(),
            _ => Reply::error(400, "invalid_request_error", "The prompt is too long."),
        });
        assert_eq!(project.run(RUN).exits(1).json()["credits"], 4);
        let reasons = ["refused: I cannot.", "content filter", "truncated", "raise max_output_tokens", "too long"];
        for (status, reason) in column(&project, "out.csv", "output_response_status").iter().zip(reasons) {
            assert!(status.contains(reason), "{setup:?}: {status}");
        }
    }
}

#[test]
fn every_wire_counts_cached_tokens_apart() {
    let prices = "credits_per_million_input_tokens = 1000000\ncredits_per_million_cached_input_tokens = 100000\n\
        credits_per_million_output_tokens = 2000000";
    for setup in WIRES {
        let (_provider, project) =
            served(setup, 1, prices, |call| Reply::echo(call).usage(100, 60, 7).cache_written(10));
        assert_eq!(project.run(RUN).exits(0).json()["credits"], 40 + 6 + 14, "{setup:?}");
    }
}

#[test]
fn only_the_settings_that_are_set_are_sent() {
    let [chat, responses, messages] = WIRES;
    for (setup, settings, sent) in [
        (chat, "", json!({"max_completion_tokens": 1000})),
        (
            chat,
            "seed: 4\nstop: END\ntop_p: 0.5\nreasoning_effort: low",
            json!({"max_completion_tokens": 1000, "seed": 4, "stop": ["END"], "top_p": 0.5, "reasoning_effort": "low"}),
        ),
        (
            responses,
            "reasoning_effort: low",
            json!({"max_output_tokens": 1000, "store": false, "reasoning": {"effort": "low"}}),
        ),
        (
            messages,
            "top_k: 3\nstop: END\nreasoning_effort: low",
            json!({"max_tokens": 1000, "top_k": 3, "stop_sequences": ["END"], "output_config": {"effort": "low"}}),
        ),
    ] {
        let (provider, project) = served(setup, 1, "", Reply::echo);
        project.write_job(settings);
        project.run(RUN).exits(0);
        let mut body = provider.calls().remove(0).body;
        body.as_object_mut().unwrap().retain(|key, _| !["model", "messages", "input"].contains(&key.as_str()));
        assert_eq!(body, sent);
    }
    let (provider, project) = served(messages, 1, "", Reply::echo);
    project.write_job("seed: 4");
    project.run(RUN).exits(2).says("has no setting seed");
    assert_eq!(provider.count(), 0);
}

#[test]
fn what_rows_share_is_marked_for_the_cache_and_the_prompt_stays_the_same() {
    let (provider, project) = served(WIRES[2], 2, "", Reply::echo);
    let shared = "Rules. ".repeat(300);
    project.write("job.yaml", format!("input: in.csv\nmodel: m\nprompt: \"{shared}{{{{text}}}}\""));
    project.run(RUN).exits(0);
    assert_eq!(column(&project, "out.csv", "output_response")[1], format!("echo: {shared}row 2"));
    let marked = json!({"type": "text", "text": shared, "cache_control": {"type": "ephemeral"}});
    assert!(provider.calls().iter().all(|call| call.body["messages"][0]["content"][0] == marked));
}

#[test]
fn each_preset_works_from_its_usual_variables() {
    for (service, name, url, key) in [
        (Service::OpenAi, "openai", "OPENAI_BASE_URL", "OPENAI_API_KEY"),
        (Service::Anthropic, "anthropic", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"),
        (Service::Azure, "azure", "AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY"),
        (Service::Gemini, "gemini", "GEMINI_BASE_URL", "GEMINI_API_KEY"),
        (Service::OpenRouter, "openrouter", "OPENROUTER_BASE_URL", "OPENROUTER_API_KEY"),
        (Service::DeepSeek, "deepseek", "DEEPSEEK_BASE_URL", "DEEPSEEK_API_KEY"),
        (Service::Ollama, "ollama", "OLLAMA_BASE_URL", "UNUSED_API_KEY"),
    ] {
        let provider = Provider::like(service, Reply::echo).require_key(KEY);
        let mut project = project(&provider, 2, "");
        let is_origin = matches!(service, Service::Anthropic | Service::Azure);
        project.set_env(url, &if is_origin { provider.origin() } else { provider.url() });
        project.set_env(key, KEY);
        project.run(&format!("{RUN} --model {name}/vendor/id")).exits(0);
        project.assert_echoes("out.csv", 2);
        assert_eq!(provider.calls()[0].body["model"], "vendor/id");
    }
}

#[test]
fn an_answer_that_a_server_cut_off_in_its_own_words_is_not_ok() {
    let (_provider, chat) =
        served(WIRES[0], 2, "", |call| Reply::text("Half").finish_reason(["MAX_TOKENS", "SAFETY"][row_of(call) - 1]));
    let summary = chat.run(RUN).exits(1).json();
    assert_eq!([&summary["truncated"], &summary["failed"]], [1, 1]);
    let (_provider, responses) = served(WIRES[1], 1, "", |_| Reply::text("Half").usage(5, 0, 1_000));
    assert_eq!(responses.json("run job.yaml")["truncated"], 1);
}
