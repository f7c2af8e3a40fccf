//! How hard the fleet presses a model, and whose rows go first.

use std::{sync::atomic::Ordering, time::Duration};

use rowcall_testkit::{Call, Cluster, Limits, Provider, Rate, Reply, check_books, eventually, rows_csv};

use crate::{BackEnd, RUN, add_model, faulty, gated_echo, project, slow_echo};

on_servers!(a_small_run_takes_turns_with_a_large_one, a_throttled_model_slows_no_other);

#[test]
fn status_names_the_rate_limit_that_a_run_waits_for() {
    let (provider, switch) =
        faulty(|| Reply::error(429, "rate_limit_exceeded", "Slow down.").header("retry-after", "0.2"));
    let project = project(&provider, 300, "");
    let run = project.start(RUN);
    run.wait_until("a call", || provider.count() > 0);
    eventually("the reason", || project.status()["reason"].as_str().unwrap().contains("the provider's rate limit"));
    switch.store(false, Ordering::SeqCst);
    assert_eq!(run.wait(), 0);
    project.assert_echoes("out.csv", 300);
}

#[test]
fn concurrency_holds_for_the_whole_fleet_as_workers_join() {
    let provider = slow_echo(30);
    let mut project = project(&provider, 1_500, "concurrency = 10");
    let mut cluster = Cluster::start(&mut project, 1);
    let run = project.start(RUN);
    for calls in [100, 300, 500] {
        run.wait_until("more calls", || provider.count() >= calls);
        cluster.add_worker(&project, "");
    }
    assert_eq!(run.wait(), 0);
    assert_eq!((provider.peak_in_flight(), provider.count(), check_books(&project)), (10, 1_500, 1_500.0));
}

#[test]
fn a_configured_rate_is_not_passed() {
    let provider = Provider::echo();
    let project = project(&provider, 30, "requests_per_minute = 1200");
    let started = std::time::Instant::now();
    project.run(RUN).exits(0);
    for call in provider.calls() {
        // 20 a second, and a start of 100 ms.
        assert!(call.at - started + Duration::from_millis(100) >= Duration::from_millis(50) * call.number as u32);
    }
}

#[test]
fn a_row_larger_than_the_token_limit_fails_and_blocks_nothing() {
    let provider = Provider::echo();
    let project = project(&provider, 0, "tokens_per_minute = 100000");
    project.write("in.csv", format!("text\n{}\nsmall\n", "word ".repeat(200_000)));
    project.run(RUN).exits(1).says("tokens_per_minute is 100000");
    assert_eq!(provider.calls().iter().map(|call| call.prompt.as_str()).collect::<Vec<_>>(), ["small"]);
}

#[test]
fn a_token_limit_is_the_same_for_one_worker_and_for_five() {
    for workers in [1, 5] {
        let provider = Provider::echo();
        provider.limit(Limits { tokens: Some(Rate::per_second(50_000)), ..Limits::default() });
        let mut project = project(&provider, 40, "tokens_per_minute = 3000000");
        project.write_job("answers: 3");
        let _cluster = Cluster::start(&mut project, workers);
        let started = std::time::Instant::now();
        project.run(RUN).exits(0);
        let mut tokens = 0;
        for call in provider.calls() {
            assert!(tokens <= 50 * ((call.at - started).as_millis() as u64 + 100), "{tokens} tokens too early");
            tokens += call.tokens;
        }
        assert_eq!(provider.counters().accepted, 120);
    }
}

#[test]
fn limits_that_nobody_stated_cost_no_row_and_no_credit() {
    let requests = Limits { requests: Some(Rate::per_second(200)), ..Limits::default() };
    let tokens = Limits { tokens: Some(Rate::per_second(200_000)), ..Limits::default() };
    for limits in
        [requests, tokens, Limits { announce: true, ..tokens }, Limits { in_flight: Some(10), ..Limits::default() }]
    {
        let provider = slow_echo(20);
        provider.limit(limits);
        let project = project(&provider, 400, "");
        assert_eq!(project.run(RUN).exits(0).json()["credits"], 400);
        project.assert_echoes("out.csv", 400);
        assert_eq!(provider.counters().accepted, 400, "{limits:?}");
    }
}

#[test]
fn a_row_larger_than_an_announced_token_limit_fails_and_blocks_nothing() {
    let provider = Provider::echo();
    provider.limit(Limits { tokens: Some(Rate::per_minute(100_000)), announce: true, ..Limits::default() });
    let project = project(&provider, 0, "");
    project.write("in.csv", format!("text\n{}\nsmall\n", "word ".repeat(200_000)));
    assert_eq!(project.run(RUN).exits(1).says("too large").json()["succeeded"], 1);
}

#[test]
fn a_storm_of_refusals_costs_no_row_and_the_window_opens_again() {
    let provider = Provider::start(|call| match call.number {
        ..15 if call.number % 10 != 0 => Reply::error(429, "rate_limit_exceeded", "Slow down."),
        _ => Reply::echo(call).after(Duration::from_millis(20)),
    });
    let project = project(&provider, 2_000, "concurrency = 40");
    project.run(RUN).exits(0);
    project.assert_echoes("out.csv", 2_000);
    assert!(provider.peak_in_flight() > 20);
}

#[test]
fn a_provider_that_refuses_every_first_try_is_still_called_many_at_once() {
    let provider = Provider::start(|call| match call.attempt {
        0 => Reply::error(429, "rate_limit_exceeded", "Slow down."),
        _ => Reply::echo(call).after(Duration::from_millis(200)),
    });
    project(&provider, 200, "").run(RUN).exits(0);
    assert!(provider.peak_in_flight() > 10);
}

fn places(provider: &Provider, prefix: &str) -> Vec<usize> {
    provider.calls().iter().filter(|call| call.prompt.starts_with(prefix)).map(|call: &Call| call.number).collect()
}

fn a_small_run_takes_turns_with_a_large_one(back_end: BackEnd) {
    let provider = slow_echo(100);
    let (project, _servers) = back_end.project(&provider, 50_000, "concurrency = 10");
    project.write("small.csv", rows_csv(20));
    project.json("run job.yaml --detach");
    project.json("run job.yaml --input small.csv --prompt small{{text}} --output out.csv");
    let small = places(&provider, "small");
    assert!(small[19] - small[0] < 70, "{small:?}");
}

#[test]
fn spaces_take_turns_and_a_priority_counts_only_within_its_space() {
    let gate = rowcall_testkit::Gate::new();
    let held = gate.clone();
    let provider = Provider::start(move |call| Reply::echo(call).when(&held).after(Duration::from_millis(60)));
    let (project, _servers) = BackEnd::Serve.project(&provider, 20, "concurrency = 1");
    project.json("space create other");
    project.json("credits grant 100 --space other");
    let submit =
        |name: &str, flags: &str| project.json(&format!("run job.yaml --detach --prompt {name}{{{{text}}}} {flags}"));
    submit("low", "");
    submit("high", "--priority 5");
    submit("also", "--priority 5");
    let last = submit("other", "--space other --priority -9");
    eventually("the last run waits", || {
        project.json(&format!("status {} --space other", last["run"].as_str().unwrap()))["reason"] != ""
    });
    gate.open();
    eventually("all calls", || provider.count() == 80);
    let [low, high, also, other] = ["low", "high", "also", "other"].map(|name| places(&provider, name));
    assert!(other[19] <= 42 && high[19].abs_diff(also[19]) <= 2, "{other:?} {high:?} {also:?}");
    assert_eq!(low[1..], Vec::from_iter(61..80));
}

fn a_throttled_model_slows_no_other(back_end: BackEnd) {
    let (throttled, _) = faulty(|| Reply::error(429, "rate_limit_exceeded", "Slow down.").header("retry-after", "30"));
    let (free, gate) = gated_echo(0);
    let mut project = project(&throttled, 200, "");
    add_model(&project, "free", &free, "concurrency = 50");
    let _servers = back_end.start(&mut project);
    project.json("run job.yaml --detach");
    eventually("a refusal", || throttled.count() > 0);
    let run = project.start(&format!("{RUN} --model free"));
    run.wait_until("its whole window", || free.in_flight() == 50);
    gate.open();
    assert_eq!(run.wait(), 0);
}

#[test]
fn a_row_that_is_always_refused_slows_only_itself() {
    let provider = Provider::start(|call| match call.prompt.as_str() {
        "bad" => Reply::error(429, "rate_limit_exceeded", "Slow down.").header("retry-after-ms", "5"),
        _ => Reply::echo(call).after(Duration::from_millis(100)),
    });
    let (project, _servers) = BackEnd::Serve.project(&provider, 300, "concurrency = 30");
    project.json("run --model m --prompt bad --detach");
    eventually("many refusals", || provider.count() > 50);
    project.run(RUN).exits(0);
    assert!(provider.peak_in_flight() > 20);
}

#[test]
fn a_row_with_many_answers_gives_up_its_place() {
    let provider = slow_echo(200);
    let (project, _servers) = BackEnd::Serve.project(&provider, 100, "concurrency = 1");
    project.write_job("answers: 50");
    project.json("run job.yaml --detach");
    eventually("a few answers", || provider.count() > 2);
    project.json("run --model m --prompt small");
    assert!(places(&provider, "small")[0] < 40);
}

#[test]
fn a_row_larger_than_an_announced_limit_on_input_fails() {
    let provider = Provider::start(|_| {
        let refusal = Reply::error(429, "rate_limit_error", "Slow down.");
        refusal
            .header("anthropic-ratelimit-input-tokens-limit", "1000")
            .header("anthropic-ratelimit-input-tokens-remaining", "1000")
    });
    let project = project(&provider, 0, "");
    project.write("in.csv", format!("text\n{}\n", "word ".repeat(2_000)));
    project.run(RUN).exits(1).says("the provider's limit is 1000");
}
