//! Going on with another model while one is down.

use std::sync::atomic::Ordering;

use rowcall_testkit::{Provider, Reply, check_books, eventually};
use serde_json::json;

use crate::{BackEnd, RUN, add_model, column, faulty, project, row_of, slow_echo};

on_every_back_end!(models_are_tried_in_order_and_each_is_charged_its_own_price);

fn models_are_tried_in_order_and_each_is_charged_its_own_price(back_end: BackEnd) {
    let first =
        Provider::start(|call| if row_of(call) == 1 { Reply::echo(call) } else { Reply::error(503, "down", "Down.") });
    let (second, _) = faulty(|| Reply::error(429, "insufficient_quota", "Spent."));
    let third = Provider::echo();
    let mut project = project(&first, 200, "");
    add_model(&project, "second", &second, "");
    add_model(&project, "third", &third, "credits_per_call = 2");
    project.write_job("fallback: [second, third]");
    let _servers = back_end.start(&mut project);
    project.run(RUN).exits(0);
    assert_eq!(column(&project, "out.csv", "output_response_model"), [vec!["m"], vec!["third"; 199]].concat());
    assert_eq!((third.count(), check_books(&project)), (199, 399.0));
    assert_eq!(project.json("credits")["by_model"][0], json!({"model": "third", "calls": 199, "credits": 398}));
    assert_eq!(project.json(&format!("trace {} 2", project.last_run()))["steps"][0]["model"], "third");
}

#[test]
fn the_first_model_gets_its_rows_back_once_it_answers() {
    let ((first, switch), spare) = (faulty(Reply::hang_up), slow_echo(100));
    let project = project(&first, 1_000, "");
    add_model(&project, "spare", &spare, "concurrency = 2");
    let run = project.start(&format!("{RUN} --fallback spare"));
    run.wait_until("a call to the fallback", || spare.count() > 0);
    eventually("the reason", || {
        project.status()["reason"].as_str().unwrap().starts_with("using `spare` while `m` is down")
    });
    switch.store(false, Ordering::SeqCst);
    assert_eq!(run.wait(), 0);
    assert_eq!(column(&project, "out.csv", "output_response_model")[999], "m");
    assert_eq!(first.answered() + spare.count(), 1_000);
}

#[test]
fn a_bad_row_or_a_passing_error_calls_no_fallback() {
    let first = Provider::start(|call| match (row_of(call), call.attempt) {
        (1, _) => Reply::error(400, "context_length_exceeded", "Too long."),
        (2, 0) => Reply::error(500, "server_error", "Oops."),
        _ => Reply::echo(call),
    });
    let (spare, project) = (Provider::echo(), project(&first, 20, ""));
    add_model(&project, "spare", &spare, "");
    assert_eq!(project.run(&format!("{RUN} --fallback spare")).exits(1).json()["failed"], 1);
    assert_eq!(spare.count(), 0);
}

#[test]
fn a_run_pauses_once_every_model_is_blocked_and_refuses_a_fallback_that_cannot_work() {
    let (provider, switch) = faulty(|| Reply::error(401, "invalid_api_key", "No."));
    let project = project(&provider, 5, "");
    add_model(&project, "spare", &provider, "");
    project.run(&format!("{RUN} --fallback openai/x")).exits(2).says("OPENAI_API_KEY");
    project.run(&format!("{RUN} --fallback spar")).exits(2).says("Did you mean `spare`?");
    assert_eq!(provider.count(), 0);
    project.run(&format!("{RUN} --fallback spare")).exits(3).says("rejects the key");
    switch.store(false, Ordering::SeqCst);
    project.run(&format!("{RUN} --fallback spare")).exits(0);
    assert_eq!(column(&project, "out.csv", "output_response_model"), ["m"; 5]);
}
