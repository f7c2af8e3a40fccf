//! Pause, resume, cancel, retry, delete and --timeout.

use std::time::Duration;

use rowcall_testkit::{Ended, Gate, Provider, Reply, check_books, eventually};
use serde_json::json;

use crate::{BackEnd, RUN, Servers, data_folder, gated_echo, row_of, slow_echo};

on_every_back_end!(
    a_pause_keeps_the_calls_in_flight_and_starts_no_more,
    a_cancel_abandons_calls_and_keeps_finished_rows,
    a_retry_that_is_cut_short_never_buys_a_good_row_again,
    a_timeout_pauses_the_run,
    a_deletion_removes_rows_and_keeps_the_ledger,
);

fn a_pause_keeps_the_calls_in_flight_and_starts_no_more(back_end: BackEnd) {
    let provider = slow_echo(20);
    let (project, _servers) = back_end.project(&provider, 2_000, "concurrency = 10");
    let run = project.start(RUN);
    run.wait_until("some calls", || provider.count() >= 50);
    let id = project.last_run();
    assert_eq!(project.json(&format!("pause {id}"))["state"], "paused");
    let succeeded = Ended::of(&run).exits(3).json()["succeeded"].clone();
    std::thread::sleep(Duration::from_millis(500));
    assert_eq!(succeeded, provider.count());
    project.run(&format!("watch {id}")).exits(3).says("is paused");

    project.run(&format!("resume {id} --output out.csv")).exits(0);
    project.assert_echoes("out.csv", 2_000);
    assert_eq!(provider.count(), 2_000);
}

fn a_cancel_abandons_calls_and_keeps_finished_rows(back_end: BackEnd) {
    let (provider, _never_opened) = gated_echo(100);
    let (project, _servers) = back_end.project(&provider, 10_000, "concurrency = 10");
    let run = project.start(RUN);
    run.wait_until("calls wait", || provider.answered() == 100 && provider.in_flight() > 0);
    let id = project.last_run();
    project.json(&format!("cancel {id}"));
    let summary = Ended::of(&run).exits(3).json();
    assert_eq!((&summary["state"], &summary["succeeded"]), (&json!("cancelled"), &json!(100)));
    eventually("the calls are abandoned", || provider.in_flight() == 0);
    assert!(provider.count() <= 110, "{} calls", provider.count());
    assert_eq!(check_books(&project), 100.0);

    project.run(&format!("export {id} --output kept.csv")).exits(0);
    assert_eq!(project.table("kept.csv").iter().filter(|cells| cells[3] == "ok").count(), 100);
    project.run(&format!("resume {id}")).exits(2).says("cancelled");
}

fn a_retry_that_is_cut_short_never_buys_a_good_row_again(back_end: BackEnd) {
    let gate = Gate::new();
    let held = gate.clone();
    let provider = Provider::start(move |call| match (row_of(call), call.attempt) {
        (41.., 0) => Reply::error(400, "bad_row", "No."),
        (46.., _) => Reply::echo(call).when(&held),
        _ => Reply::echo(call),
    });
    let (project, _servers) = back_end.project(&provider, 50, "");
    project.run(RUN).exits(1);
    let retry = format!("retry {} --output out.csv", project.last_run());
    let first = project.start(&retry);
    eventually("half of the retry is done", || project.status()["succeeded"] == 45);
    first.kill();
    gate.open();
    project.run(&retry).exits(0);
    project.assert_echoes("out.csv", 50);
    assert!(provider.calls().iter().all(|call| row_of(call) > 40 || call.attempt == 0));
    assert_eq!(check_books(&project), 50.0);
}

fn a_timeout_pauses_the_run(back_end: BackEnd) {
    let provider = slow_echo(100);
    let (project, _servers) = back_end.project(&provider, 1_000, "concurrency = 2");
    assert_eq!(project.run(&format!("{RUN} --timeout 0.5")).exits(3).says("--timeout").json()["state"], "paused");
    assert_eq!(project.table("out.partial.csv").len(), 1_001);
}

fn a_deletion_removes_rows_and_keeps_the_ledger(back_end: BackEnd) {
    let (provider, gate) = gated_echo(90);
    let (project, servers) = back_end.project(&provider, 100, "");
    let run = project.start(RUN);
    run.wait_until("all calls", || provider.count() == 100);
    let id = project.last_run();
    project.run(&format!("delete {id}")).exits(2).says("cancel it first");
    gate.open();
    assert_eq!(run.wait(), 0);
    let is_stored = || match &servers {
        Servers::Cluster(cluster) => ["runs", "plans", "pages", "steps", "results", "datasets", "chunks", "requests"]
            .iter()
            .any(|table| cluster.postgres.query(&format!("SELECT count(*) FROM {table}")).trim() != "0"),
        _ => data_folder::holds(&project, "row 77"),
    };
    assert!(is_stored());

    project.json(&format!("delete {id}"));
    assert!(!is_stored());
    project.run(&format!("status {id}")).exits(2).says("there is no run");
    assert_eq!(project.json("credits")["by_run"], json!([{"run": id, "calls": 100, "credits": 100}]));
}

#[test]
fn a_run_whose_last_call_ends_after_a_pause_is_finished() {
    let (provider, gate) = crate::gated_echo(2);
    let project = crate::project(&provider, 3, "");
    let run = project.start(RUN);
    run.wait_until("the last call", || provider.count() == 3);
    project.json(&format!("pause {}", project.last_run()));
    gate.open();
    assert_eq!(run.wait(), 0);
    project.assert_echoes("out.csv", 3);
}
