//! Embedded commands and `serve` on one data folder: interruptions, neighbours and a full disk.

use std::{fs, process::Command};

use rowcall_testkit::{Ended, Process, Project, Provider, Server, check_books, eventually, rows_csv};
use serde_json::json;

use crate::{BINARY, BackEnd, RUN, gated_echo, project, row_of, slow_echo};

/// Whether any of the store's files holds this text.
pub fn holds(project: &Project, text: &str) -> bool {
    let files = fs::read_dir(project.path("data")).unwrap().filter_map(|entry| fs::read(entry.unwrap().path()).ok());
    files.into_iter().any(|bytes| bytes.windows(text.len()).any(|window| window == text.as_bytes()))
}

#[test]
fn after_kill_9_the_same_command_goes_on() {
    let (provider, gate) = gated_echo(1);
    let project = project(&provider, 3, "concurrency = 1");
    let run = project.start(RUN);
    run.wait_until("the second call", || provider.count() == 2);
    eventually("the first row is recorded", || project.status()["succeeded"] == 1);
    run.kill();
    let status = project.status();
    assert_eq!((&status["state"], &status["held"]), (&json!("paused"), &json!(0)));
    assert!(!project.path("out.csv").exists());

    gate.open();
    project.run(RUN).exits(0).says("Going on");
    project.assert_echoes("out.csv", 3);
    assert_eq!(provider.calls().iter().map(row_of).collect::<Vec<_>>(), [1, 2, 2, 3]);
    assert_eq!(check_books(&project), 3.0);
}

#[test]
fn after_kill_9_a_row_goes_on_from_its_last_finished_step() {
    let (provider, gate) = gated_echo(2);
    let project = project(&provider, 1, "");
    project.write_job("answers: 3");
    let run = project.start(&format!("{RUN} --fresh"));
    run.wait_until("the third call", || provider.count() == 3);
    eventually("two steps are recorded", || project.status()["credits"] == 2);
    run.kill();
    gate.open();
    assert_eq!(project.run(&format!("{RUN} --fresh")).exits(0).says("Going on").json()["credits"], 3);
    assert_eq!(provider.count(), 4);
}

#[test]
fn ctrl_c_keeps_the_calls_in_flight_and_writes_a_partial_file() {
    let (provider, gate) = gated_echo(10);
    let project = project(&provider, 100, "concurrency = 5");
    let run = project.start(RUN);
    run.wait_until("five calls wait", || provider.count() == 15);
    run.interrupt();
    run.wait_until("it pauses", || run.stderr().contains("Pausing"));
    gate.open();
    let summary = Ended::of(&run).exits(3).json();
    assert_eq!((&summary["state"], &summary["succeeded"]), (&json!("paused"), &json!(provider.count())));
    assert!(!project.path("out.csv").exists());
    assert_eq!(project.table("out.partial.csv")[100][3], "pending");

    project.run(RUN).exits(0);
    project.assert_echoes("out.csv", 100);
    assert_eq!(provider.count(), 100);
}

#[test]
fn two_commands_at_once_each_do_their_own_run() {
    let (provider, gate) = gated_echo(0);
    let project = project(&provider, 300, "concurrency = 4");
    project.write("other.csv", rows_csv(200));
    let runs = [project.start(RUN), project.start("run job.yaml --input other.csv --output other-out.csv")];
    eventually("both make calls", || provider.count() == 8);
    let twin = project.start("run job.yaml --output twin.csv");
    twin.wait_until("the same command joins", || twin.stderr().contains("still running"));
    gate.open();
    assert_eq!([runs[0].wait(), runs[1].wait(), twin.wait()], [0; 3]);
    for (name, rows) in [("out.csv", 300), ("other-out.csv", 200), ("twin.csv", 300)] {
        project.assert_echoes(name, rows);
    }
    assert_eq!((provider.count(), check_books(&project)), (500, 500.0));
}

#[test]
fn a_command_does_not_take_up_the_run_of_one_that_died() {
    let (provider, gate) = gated_echo(0);
    let project = project(&provider, 50, "concurrency = 1");
    let run = project.start(RUN);
    run.wait_until("a call", || provider.count() == 1);
    run.kill();
    gate.open();
    let dead = project.last_run();
    project.json("run --model m --prompt hello");
    assert_eq!(provider.count(), 2);

    project.write("empty.toml", "");
    project.run(&format!("resume {dead} --config empty.toml")).exits(2).says("no provider `lab`");
}

#[test]
fn serve_makes_a_key_and_keeps_its_folder_to_itself() {
    let provider = Provider::echo();
    let mut project = project(&provider, 3, "");
    let server = project.start("serve --listen 127.0.0.1:0");
    server.wait_until("it listens", || server.stderr().contains("Listening on"));
    let shown = |start: &str| server.stderr().lines().find_map(|line| line.strip_prefix(start)).unwrap().to_owned();
    project.run("serve --listen 127.0.0.1:0").exits(2).says("another `rowcall serve`");
    project.set_env("ROWCALL_TOKEN", &shown("ROWCALL_TOKEN="));
    project.run(&format!("{RUN} --server {}", shown("Listening on "))).exits(0);
    assert!(!holds(&project, &shown("ROWCALL_TOKEN=")));
}

#[test]
fn serve_goes_on_after_sigterm_with_no_call_repeated_and_after_kill_9() {
    let provider = slow_echo(50);
    let (project, mut servers) = BackEnd::Serve.project(&provider, 400, "concurrency = 10");
    let run = project.start(RUN);
    run.wait_until("some calls", || provider.count() >= 100);
    servers.api().process.terminate();
    assert_eq!(servers.api().process.wait(), 0);
    servers.api().restart(&project);
    run.wait_until("more calls", || provider.count() >= 200);
    assert!(provider.calls().iter().all(|call| call.attempt == 0));
    servers.api().restart(&project);
    assert_eq!(run.wait(), 0);
    project.assert_echoes("out.csv", 400);
    assert_eq!(check_books(&project), 400.0);
}

#[test]
fn a_full_disk_gives_a_clear_error_and_a_run_that_goes_on() {
    let provider = Provider::start(|call| rowcall_testkit::Reply::text(call.prompt.repeat(2_000)));
    let project = project(&provider, 500, "concurrency = 4");
    // A limit on the size of files fails writes as a full disk does, and needs no root.
    let mut limited = Command::new("sh");
    limited.args(["-c", &format!("trap '' XFSZ; ulimit -f 4096; exec \"$0\" {RUN} --data-dir data"), BINARY]);
    let summary = Ended::of(&Process::spawn(limited.current_dir(project.path("")))).exits(3).says("disk").json();
    assert!(!project.path("out.csv").exists());

    assert_eq!(project.run(RUN).exits(0).json()["run"], summary["run"]);
    assert_eq!((project.table("out.csv").len(), check_books(&project)), (501, 500.0));
}

#[test]
fn retention_removes_old_runs_only_where_it_is_set() {
    let provider = Provider::echo();
    let mut project = project(&provider, 3, "");
    let mut server = Server::start(&project, "serve");
    server.adopt(&mut project);
    project.run(RUN).exits(0);
    server.restart(&project);
    project.run(RUN).exits(0).says("nothing is bought");

    project.edit("rowcall.toml", "[providers", "retention_days = 0.00000001\n[providers");
    server.restart(&project);
    eventually("the run is gone", || project.json("runs") == json!({"runs": []}) && !holds(&project, "row 2"));
    assert_eq!(project.json("credits")["charged"], 3);
}

#[test]
fn a_command_that_was_killed_with_many_calls_in_flight_goes_on_without_a_pause() {
    let (provider, gate) = crate::gated_echo(0);
    let project = crate::project(&provider, 400, "concurrency = 300");
    let run = project.start(RUN);
    run.wait_until("a full window", || provider.in_flight() == 300);
    run.kill();
    gate.open();
    assert_eq!(project.run(RUN).exits(0).json()["unconfirmed_calls"], 300);
}
