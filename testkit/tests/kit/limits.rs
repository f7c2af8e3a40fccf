//! Where a test counts refusals, the rate is so low that a further call would take a minute to earn.

use std::process::Command;
use std::time::Duration;

use rowcall_testkit::{Counters, Gate, Limits, Process, Provider, Rate, Reply, eventually};
use serde_json::{Value, json};

use crate::client::{ANTHROPIC, ask, ask_anthropic, chat, post, receive, send, with};

const MINUTE: Duration = Duration::from_secs(60);

/// The system message and the prompt make four tokens.
fn ask_for(tokens: u64) -> Value {
    with(ask("hi"), json!({"max_completion_tokens": tokens - 4}))
}

/// Holds every reply, and returns the gate.
fn holding(limits: Limits) -> (Provider, Gate) {
    let gate = Gate::new();
    let held = gate.clone();
    let provider =
        Provider::start(
            move |call| if call.prompt == "quick" { Reply::echo(call) } else { Reply::echo(call).when(&held) },
        );
    provider.limit(limits);
    (provider, gate)
}

#[test]
fn a_request_limit_is_silent_until_it_is_announced() {
    let provider = Provider::echo();
    let limits = Limits { requests: Some(Rate::per_minute(1)), burst: 2 * MINUTE, ..Limits::default() };
    provider.limit(limits);
    let replies = [(); 3].map(|()| chat(provider.port(), &ask("hi")));
    assert_eq!(replies.each_ref().map(|reply| reply.status), [200, 200, 429]);
    assert!(!replies[2].head.contains("ratelimit") && !replies[2].head.contains("retry-after"));

    provider.limit(Limits { announce: true, retry_after: true, ..limits });
    let reply = chat(provider.port(), &ask("hi"));
    assert_eq!((reply.status, &reply.body["error"]["code"]), (429, &json!("rate_limit_exceeded")));
    assert_eq!(reply.header("x-ratelimit-limit-requests"), Some("1"));
    assert_eq!(reply.header("x-ratelimit-remaining-requests"), Some("0"));
    assert!((1..=60).contains(&reply.header("retry-after").unwrap().parse().unwrap()));
    let reply = post(provider.port(), "/v1/messages", ANTHROPIC, &ask_anthropic("hi"));
    assert_eq!(reply.body["error"]["type"], "rate_limit_error");
    assert!(reply.header("anthropic-ratelimit-requests-reset").unwrap().ends_with('Z'));

    provider.limit(Limits::default());
    assert_eq!(chat(provider.port(), &ask("hi")).status, 200);
    assert_eq!((provider.counters().accepted, provider.counters().refused), (3, 3));
}

#[test]
fn a_token_limit_counts_the_requested_output_and_lends_to_a_large_call() {
    let provider = Provider::echo();
    provider.limit(Limits { tokens: Some(Rate::per_minute(600)), ..Limits::default() });
    let replies = [601, 600, 5].map(|tokens| chat(provider.port(), &ask_for(tokens)));
    assert_eq!(replies.each_ref().map(|reply| reply.status), [429, 200, 429]);
    let is_too_large = |call: &rowcall_testkit::Call| Some(call.refused.as_ref()?.starts_with("Request too large"));
    assert_eq!(provider.calls().iter().map(is_too_large).collect::<Vec<_>>(), [Some(true), None, Some(false)]);
    assert_eq!(provider.counters(), Counters { accepted: 1, refused: 2, tokens_accepted: 600, peak_in_flight: 1 });
}

#[test]
fn a_bucket_refills() {
    let provider = Provider::echo();
    provider.limit(Limits { requests: Some(Rate::per_second(10)), burst: Duration::ZERO, ..Limits::default() });
    eventually("a third call passes", || chat(provider.port(), &ask("hi")).status == 200 && provider.answered() >= 3);
}

#[test]
fn a_call_beyond_the_limit_in_flight_is_refused() {
    let (provider, gate) = holding(Limits { in_flight: Some(2), ..Limits::default() });
    let held = ["a", "b"].map(|prompt| send(provider.port(), &ask(prompt)));
    eventually("both calls are held", || provider.count() == 2);
    assert_eq!(chat(provider.port(), &ask("quick")).status, 429);
    gate.open();
    assert!(held.map(receive).iter().all(Option::is_some));
    assert_eq!(chat(provider.port(), &ask("quick")).status, 200);
    assert_eq!(provider.counters().peak_in_flight, 2);
}

#[test]
fn a_call_waits_for_a_slot() {
    let (provider, _gate) = holding(Limits { slots: Some(1), ..Limits::default() });
    let arrive = |prompt| {
        let (before, stream) = (provider.count(), send(provider.port(), &ask(prompt)));
        eventually("the call arrives", || provider.count() > before);
        stream
    };
    let (running, leaves, waits) = (arrive("a"), arrive("b"), arrive("quick"));
    drop(leaves);
    eventually("a call leaves the queue", || provider.in_flight() < 3);
    let _behind = arrive("c");
    assert_eq!((provider.answered(), provider.counters().peak_in_flight), (0, 3));
    drop(running);
    assert!(receive(waits).is_some());

    let last = arrive("quick");
    provider.limit(Limits { slots: Some(2), ..Limits::default() });
    assert!(receive(last).is_some());
    assert_eq!(provider.counters().refused, 0);
}

#[test]
fn the_stand_in_takes_its_limits_from_flags() {
    let stand_in =
        Process::spawn(Command::new(env!("CARGO_BIN_EXE_stand-in")).args(["--requests=1/min", "--announce"]));
    stand_in.wait_until("it prints its URL", || stand_in.stdout().ends_with("/v1\n"));
    let port = stand_in.stdout().trim_start_matches("http://127.0.0.1:").trim_end_matches("/v1\n").parse().unwrap();
    assert_eq!(chat(port, &ask_for(50)).header("x-ratelimit-reset-requests"), Some("1m0s"));
    assert_eq!(chat(port, &ask_for(50)).status, 429);
    let counters = post(port, "/v1/counters", &[], &Value::Null).body;
    assert_eq!(counters, json!({"accepted": 1, "refused": 1, "tokens_accepted": 50, "peak_in_flight": 1}));
}
