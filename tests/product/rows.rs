//! Every row ends once, in its place, exactly as it was.

use std::time::Duration;

use rowcall_testkit::{Cluster, Gate, Provider, Reply, check_books, eventually, rows_csv};
use serde_json::{Value, json};

use crate::{BackEnd, RUN, project, row_of};

on_every_back_end!(
    answers_in_reverse_order_land_on_their_rows,
    one_bad_row_fails_alone_and_only_it_is_retried,
    runs_of_any_size_end,
    cells_and_answers_stay_exact,
    several_answers_are_bought_once,
    empty_rows_are_skipped_and_cut_off_answers_marked,
);

fn answers_in_reverse_order_land_on_their_rows(back_end: BackEnd) {
    let gates: Vec<Gate> = (0..200).map(|_| Gate::new()).collect();
    let held = gates.clone();
    let provider =
        Provider::start(move |call| Reply::text(format!("{}/{}", call.prompt, call.attempt)).when(&held[call.number]));
    let (project, _servers) = back_end.project(&provider, 0, "concurrency = 200");
    project.write("in.csv", rows_csv(200).replace("200,row 200", "200,row 1"));
    let run = project.start(RUN);
    run.wait_until("all calls are in flight", || provider.count() == 200);
    for (answered, gate) in gates.iter().rev().enumerate() {
        gate.open();
        while provider.answered() <= answered {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
    assert_eq!(run.wait(), 0);

    let table = project.table("out.csv");
    for (row, cells) in table.iter().enumerate().take(200).skip(2) {
        assert_eq!(cells[..3], [format!("{row}"), format!("row {row}"), format!("row {row}/0")]);
    }
    let mut twins = [&table[1][2], &table[200][2]];
    twins.sort();
    assert_eq!(twins, ["row 1/0", "row 1/1"]);
}

fn one_bad_row_fails_alone_and_only_it_is_retried(back_end: BackEnd) {
    let provider = Provider::start(|call| match (row_of(call), call.attempt) {
        (500, 0) => Reply::error(400, "context_length_exceeded", "The input is too long."),
        _ => Reply::echo(call),
    });
    let (project, _servers) = back_end.project(&provider, 1_000, "");
    let summary = project.run(RUN).exits(1).json();
    assert_eq!([&summary["succeeded"], &summary["failed"], &summary["credits"]], [999, 1, 999]);
    let failed = ["500", "row 500", "", "failed: HTTP 400 context_length_exceeded: The input is too long."];
    assert_eq!(project.table("out.csv")[500], failed);
    assert_eq!(provider.count(), 1_000);

    let again = project.run(RUN).exits(0).says("Retrying the 1 failed row").json();
    assert_eq!(again["run"], summary["run"]);
    project.assert_echoes("out.csv", 1_000);
    assert_eq!((provider.count(), check_books(&project)), (1_001, 1_000.0));
}

fn runs_of_any_size_end(back_end: BackEnd) {
    let provider = Provider::echo();
    let (project, _servers) = back_end.project(&provider, 0, "");
    // Around a page of 64 rows, and a chunk of 1,024.
    for rows in [0, 1, 64, 65, 1_024, 1_025] {
        let before = provider.count();
        project.write("in.csv", rows_csv(rows));
        assert_eq!(project.run(&format!("{RUN} --fresh")).exits(0).json()["state"], "finished");
        project.assert_echoes("out.csv", rows);
        assert_eq!(provider.count() - before, rows);
    }
}

#[test]
fn more_workers_than_rows_wait_for_the_slowest() {
    let gate = Gate::new();
    let held = gate.clone();
    let provider =
        Provider::start(move |call| if row_of(call) == 1 { Reply::echo(call).when(&held) } else { Reply::echo(call) });
    let mut project = project(&provider, 3, "");
    let _cluster = Cluster::start(&mut project, 8);
    let run = project.start(RUN);
    run.wait_until("two rows are answered", || provider.answered() == 2);
    eventually("two rows are recorded", || project.status()["succeeded"] == 2);
    assert!(run.is_running() && !project.path("out.csv").exists());
    gate.open();
    assert_eq!(run.wait(), 0);
    project.assert_echoes("out.csv", 3);
}

fn cells_and_answers_stay_exact(back_end: BackEnd) {
    let provider = Provider::echo();
    let (project, _servers) = back_end.project(&provider, 0, "");
    let large = "가나다 ".repeat(100_000);
    let texts = ["a\0b", "🙂 한글", "lone {{ and {{text}}", "\"quoted\",\r\nnext line ", "00123", &large];
    let lines = texts.map(|text| format!("{{\"n\":9007199254740993,\"x\":1.50,\"text\":{}}}\n", json!(text)));
    project.write("in.jsonl", lines.concat());
    project.run("run job.yaml --input in.jsonl --output out.jsonl").exits(0);
    assert_eq!(project.read("out.jsonl").lines().count(), texts.len());
    for ((written, read), text) in project.read("out.jsonl").lines().zip(&lines).zip(texts) {
        assert!(written.starts_with(read.trim_end().trim_end_matches('}')));
        assert!(written.parse::<Value>().unwrap()["output_response"] == format!("echo: {text}"));
    }

    project.run(&format!("export {} --output out.csv", project.last_run())).exits(0);
    for (cells, text) in project.table("out.csv")[1..].iter().zip(texts) {
        assert!(cells[..] == ["9007199254740993", "1.50", text, &format!("echo: {text}"), "ok"]);
    }
}

fn several_answers_are_bought_once(back_end: BackEnd) {
    let provider = Provider::start(|call| Reply::text(format!("answer {}", call.attempt)));
    let (project, _servers) = back_end.project(&provider, 5, "");
    project.write_job("answers: 3\noutput_column: 답");
    for says in ["Started", "nothing is bought"] {
        project.run(RUN).exits(0).says(says);
        let table = project.table("out.csv");
        assert_eq!(table[0], ["id", "text", "답_1", "답_2", "답_3", "답_status"]);
        assert!(table[1..].iter().all(|cells| cells[2..] == ["answer 0", "answer 1", "answer 2", "ok"]));
        assert_eq!(provider.count(), 15);
    }
    let trace = project.json(&format!("trace {} 2", project.last_run()));
    assert_eq!(
        trace["steps"].as_array().unwrap().iter().map(|step| &step["text"]).collect::<Vec<_>>(),
        ["answer 0", "answer 1", "answer 2"]
    );

    project.run(&format!("{RUN} --fresh")).exits(0).says("Started");
    assert_eq!(project.table("out.csv")[1][2], "answer 3");
}

fn empty_rows_are_skipped_and_cut_off_answers_marked(back_end: BackEnd) {
    let provider =
        Provider::start(|call| Reply::echo(call).finish_reason(if call.prompt == "long" { "length" } else { "stop" }));
    let (project, _servers) = back_end.project(&provider, 0, "");
    project.write("in.csv", "id,text\n1,short\n2,\n3,long\n");
    let summary = project.run(RUN).exits(0).json();
    assert_eq!(["rows", "succeeded", "skipped", "truncated", "credits"].map(|key| &summary[key]), [3, 1, 1, 1, 2]);
    let statuses: Vec<_> = project.table("out.csv")[1..].iter().map(|cells| cells[3].clone()).collect();
    assert_eq!(statuses, ["ok", "skipped", "truncated"]);
}
