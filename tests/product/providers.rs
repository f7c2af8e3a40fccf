//! What each kind of reply from a provider does to a row and to its run.

use std::{sync::atomic::Ordering, time::Duration};

use rowcall_testkit::{Provider, Reply};
use serde_json::json;

use crate::{BackEnd, RUN, faulty, project, row_of};

on_every_back_end!(
    passing_faults_cost_no_row,
    a_spent_quota_pauses_the_run_and_fails_no_row,
    a_dripping_reply_meets_its_deadline
);

fn passing_faults_cost_no_row(back_end: BackEnd) {
    let provider = Provider::start(|call| match (row_of(call), call.attempt) {
        (1, 0..7) => Reply::error(500, "server_error", "Oops.").header("retry-after-ms", "1"),
        (2, 0..20) => Reply::error(429, "rate_limit_exceeded", "Slow down.").header("retry-after", "0.01"),
        (3, 0) => Reply::hang_up(),
        (4, 0) => Reply::raw(502, "<html>Bad gateway</html>"),
        (5, 0) => Reply::raw(200, r#"{"error": {"code": 502, "message": "Upstream failed."}}"#),
        (6, 0) => Reply::raw(200, "<html>Sign in to the network</html>"),
        (7, 0) => Reply::raw(503, r#"[{"error": {"code": 503, "status": "UNAVAILABLE", "message": "Busy."}}]"#),
        (8, 0) => Reply::error(400, "odd", "Worth another try.").header("x-should-retry", "true"),
        _ => Reply::echo(call),
    });
    let (project, _servers) = back_end.project(&provider, 10, "");
    let summary = project.run(RUN).exits(0).json();
    project.assert_echoes("out.csv", 10);
    assert_eq!((provider.count(), &summary["credits"], &summary["unconfirmed_calls"]), (43, &json!(10), &json!(2)));
}

#[test]
fn replies_that_are_no_answer_never_pass_as_ok() {
    let provider = Provider::start(|call| match row_of(call) {
        1 => Reply::error(500, "server_error", "Oops.").header("retry-after-ms", "1"),
        2 => Reply::text("").finish_reason("length"),
        3 => Reply::text("Half of").finish_reason("content_filter"),
        4 => Reply::raw(200, r#"{"choices": [{"message": {"content": null, "refusal": "I cannot."}}]}"#),
        5 => Reply::error(429, "rate_limit_exceeded", "Request too large for the limit on tokens per min."),
        6 => Reply::raw(
            200,
            r#"{"choices": [{"message": {"content": [{"type": "text", "text": "parts"}]}}], "usage": null}"#,
        ),
        _ => Reply::text(""),
    });
    let project = project(&provider, 7, "");
    assert_eq!(project.run(RUN).exits(1).json()["credits"], 5);
    let table = project.table("out.csv");
    let reasons = [
        "Oops. (tried 8 times)",
        "raise max_output_tokens",
        "content filter",
        "refused: I cannot.",
        "too large",
        "ok",
        "empty",
    ];
    for (cells, reason) in table[1..].iter().zip(reasons) {
        assert!(cells[3].contains(reason) && cells[2] == if reason == "ok" { "parts" } else { "" }, "{cells:?}");
    }
    assert_eq!(provider.count(), 8 + 6);
}

fn a_dripping_reply_meets_its_deadline(back_end: BackEnd) {
    let provider = Provider::start(|call| if row_of(call) == 2 { Reply::drip() } else { Reply::echo(call) });
    let (project, _servers) = back_end.project(&provider, 3, "timeout_seconds = 1");
    let summary = project.run(RUN).exits(1).json();
    assert_eq!(["succeeded", "credits", "unconfirmed_calls"].map(|key| &summary[key]), [2, 2, 3]);
    assert!(project.table("out.csv")[2][3].contains("deadline of 1 s"));
    project.json(&format!("delete {}", project.last_run()));
    assert_eq!(project.json("credits")["unconfirmed_calls"], 3);
}

fn a_spent_quota_pauses_the_run_and_fails_no_row(back_end: BackEnd) {
    let (provider, switch) = faulty(|| Reply::error(429, "insufficient_quota", "You exceeded your current quota."));
    let (project, _servers) = back_end.project(&provider, 10_000, "concurrency = 20");
    let summary = project.run(RUN).exits(3).says("billing").json();
    assert_eq!((&summary["state"], &summary["failed"], &summary["credits"]), (&json!("paused"), &json!(0), &json!(0)));
    assert!(provider.count() <= 40, "{} calls", provider.count());
    assert_eq!(project.table("out.partial.csv")[10_000][3], "pending");

    switch.store(false, Ordering::SeqCst);
    project.run(RUN).exits(0).says("Going on");
    project.assert_echoes("out.csv", 10_000);
    assert!(!project.path("out.partial.csv").exists());
}

#[test]
fn an_unknown_model_pauses_the_run() {
    let (provider, _) = faulty(|| Reply::error(404, "model_not_found", "No such model."));
    assert_eq!(project(&provider, 3, "").run(RUN).exits(3).says("does not know this model").json()["failed"], 0);
}

#[test]
fn a_preset_takes_its_key_from_the_environment_and_never_stores_it() {
    const KEY: &str = "sk-a-key-that-must-not-leak";
    let provider = Provider::start(|call| match row_of(call) {
        1 => Reply::echo(call),
        _ => Reply::error(401, "invalid_api_key", &format!("Incorrect API key provided: {KEY}.")),
    });
    let provider = provider.require_key(KEY);
    let mut project = project(&provider, 2, "");
    project.set_env("OPENAI_BASE_URL", &provider.url());
    project.set_env("OPENAI_API_KEY", &format!("{KEY}\n"));
    let ended = project.run(&format!("{RUN} --model openai/gpt-x")).exits(3).says("rejects the key");
    assert_eq!((&ended.json()["succeeded"], &provider.calls()[0].body["model"]), (&json!(1), &json!("gpt-x")));
    assert!(!ended.stderr.contains(KEY) && !crate::data_folder::holds(&project, KEY));
}

#[test]
fn a_run_whose_first_rows_all_fail_alike_pauses_and_later_retries_them() {
    let (provider, switch) = faulty(|| Reply::error(400, "unsupported_parameter", "No such parameter."));
    let project = project(&provider, 1_000, "concurrency = 10");
    project.run(RUN).exits(3).says("failed in the same way: HTTP 400 unsupported_parameter");
    assert!((50..=60).contains(&provider.count()), "{} calls", provider.count());
    switch.store(false, Ordering::SeqCst);
    project.run(RUN).exits(0);
    project.assert_echoes("out.csv", 1_000);
}

#[test]
fn quick_failures_do_not_pause_a_run_whose_answers_are_slow() {
    let provider = Provider::start(|call| match row_of(call) % 2 {
        0 => Reply::error(400, "bad_row", "No."),
        _ => Reply::echo(call).after(Duration::from_millis(500)),
    });
    assert_eq!(project(&provider, 400, "concurrency = 200").run(RUN).exits(1).json()["succeeded"], 200);
}

#[test]
fn an_outage_pauses_the_run_before_it_fails_every_row() {
    let provider = Provider::start(|call| match call.number {
        ..100 => Reply::echo(call),
        _ => Reply::error(503, "down", "Down.").header("retry-after-ms", "20"),
    });
    let summary = project(&provider, 5_000, "concurrency = 10").run(RUN).exits(3).says("HTTP 503").json();
    assert!(summary["failed"].as_i64().unwrap() < 4_900, "{summary}");
}

#[test]
fn calls_that_keep_getting_lost_pause_the_run() {
    let provider = Provider::start(|call| {
        if call.number % 2 == 0 { Reply::hang_up() } else { Reply::echo(call).after(Duration::from_millis(50)) }
    });
    project(&provider, 5_000, "concurrency = 10").run(RUN).exits(3).says("the provider may bill them");
}

#[test]
fn a_row_that_is_forbidden_fails_alone_and_a_key_that_is_pauses_the_run() {
    let provider = Provider::start(|call| match row_of(call) {
        6 | 300 => Reply::raw(403, "<html>Blocked</html>"),
        _ => Reply::echo(call),
    });
    let firewalled = project(&provider, 300, "concurrency = 20");
    for _ in 0..2 {
        assert_eq!(firewalled.run(RUN).exits(1).json()["succeeded"], 298);
    }
    let provider = Provider::start(|call| match call.number {
        ..30 => Reply::echo(call),
        _ => Reply::error(403, "permission_denied", "No access."),
    });
    assert_eq!(
        project(&provider, 5_000, "concurrency = 1").run(RUN).exits(3).says("rejects the key").json()["failed"],
        0
    );
}

#[test]
fn a_small_flaw_in_a_reply_does_not_cost_its_answer() {
    let provider = Provider::start(|call| {
        let (text, tokens): (&[u8], _) = match row_of(call) {
            1 => (b"a", "10.0"),
            2 => (br"\\ud83d \ud83d\ude00 \ud83d", "\"many\""),
            _ => (b"cut \xea\xb0", "null"),
        };
        let usage = format!(r#""}}}}], "usage": {{"prompt_tokens": {tokens}}}}}"#);
        Reply::raw(200, [br#"{"choices": [{"message": {"content": ""#, text, usage.as_bytes()].concat())
    });
    let project = project(&provider, 3, "");
    project.run(RUN).exits(0);
    assert_eq!(crate::column(&project, "out.csv", "output_response"), ["a", "\\ud83d 😀 \u{fffd}", "cut \u{fffd}"]);
}
