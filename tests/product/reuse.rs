//! Taking over the answers that earlier runs bought.

use rowcall_testkit::{Project, Provider, Reply, check_books, rows_csv};

use crate::{BackEnd, RUN, add_model, column, project, row_of};

on_every_back_end!(
    a_stopped_run_takes_what_others_have_bought_since,
    an_edited_input_buys_only_what_changed,
    several_answers_stay_distinct_and_are_free_again
);

fn counter() -> Provider {
    Provider::start(|call| Reply::text(format!("{} #{}", call.prompt, call.number)))
}

/// Runs over these texts, and gives the answers and how many rows were reused.
fn run_on(project: &Project, texts: &str, flags: &str) -> (Vec<String>, i64) {
    project.write(
        "in.csv",
        texts.split(' ').fold("note,text\n".to_owned(), |table, text| table + &format!("{texts},{text}\n")),
    );
    let summary = project.run(&format!("{RUN} {flags}")).exits(0).json();
    (column(project, "out.csv", "output_response"), summary["reused"].as_i64().unwrap())
}

fn an_edited_input_buys_only_what_changed(back_end: BackEnd) {
    let provider = counter();
    let (project, _servers) = back_end.project(&provider, 0, "");
    let (first, _) = run_on(&project, "a b a 가", "");
    assert_ne!(first[0], first[2]);

    let (second, reused) = run_on(&project, "가 a new a a", "");
    assert_eq!([&second[0], &second[1], &second[3]], [&first[3], &first[0], &first[2]]);
    assert!(!first.contains(&second[4]));
    assert_eq!((reused, provider.count()), (3, 6));

    // `b` is only in the run before the last.
    assert_eq!(run_on(&project, "new b", ""), (vec![second[2].clone(), first[1].clone()], 2));
    let (fresh, reused) = run_on(&project, "b a", "--fresh");
    assert_eq!((reused, provider.count()), (0, 8));
    assert_eq!(run_on(&project, "a a b", "").0, [&*fresh[1], &first[2], &fresh[0]]);
    assert_eq!(check_books(&project), 8.0);
}

fn several_answers_stay_distinct_and_are_free_again(back_end: BackEnd) {
    let provider = counter();
    let (project, _servers) = back_end.project(&provider, 2, "");
    project.run(RUN).exits(0);
    let one = project.table("out.csv");
    project.write_job("answers: 3");
    assert_eq!(project.run(RUN).exits(0).json()["credits"], 4);
    let three = project.table("out.csv");
    assert!(three[1][2] == one[1][2] && three[1][2] != three[1][3] && three[1][3] != three[1][4], "{three:?}");
    project.run(RUN).exits(0).says("nothing is bought");
    project.run(&format!("{RUN} --output-column other")).exits(0).says("bought for 2 rows");
    assert_eq!((&project.table("out.csv")[1..], provider.count()), (&three[1..], 6));
}

#[test]
fn failures_are_never_reused() {
    let provider = Provider::start(|call| match (row_of(call), call.attempt) {
        (1, 0) => Reply::refusal("No."),
        (2, 0) => Reply::error(400, "bad", "No."),
        _ => Reply::echo(call),
    });
    let project = project(&provider, 3, "");
    project.run(RUN).exits(1);
    project.write("in.csv", rows_csv(4));
    assert_eq!(project.run(RUN).exits(0).json()["credits"], 3);
    project.assert_echoes("out.csv", 4);
}

#[test]
fn any_change_to_the_request_buys_anew_and_a_new_price_does_not() {
    let provider = Provider::echo();
    let project = project(&provider, 1, "");
    add_model(&project, "other", &provider, "");
    let changes = ["", "system: Be brief.", "temperature: 0", "max_output_tokens: 5", "seed: 1"];
    for (before, change) in changes.into_iter().enumerate() {
        project.write_job(change);
        project.run(RUN).exits(0);
        assert_eq!(provider.count(), before + 1, "{change}");
    }
    project.run(&format!("{RUN} --model other")).exits(0);
    project.edit("rowcall.toml", "[models.m]", "[models.m]\ncredits_per_call = 7");
    project.write("in.csv", rows_csv(2));
    assert_eq!(project.run(&format!("{RUN} --fallback other")).exits(0).json()["credits"], 7);
    assert_eq!(provider.count(), 7);
}

#[test]
fn a_large_reordered_input_is_matched_whole_and_outlives_its_source() {
    let provider = Provider::echo();
    let project = project(&provider, 5_000, "");
    project.run(RUN).exits(0);
    let source = project.last_run();
    project.write(
        "in.csv",
        (1..=5_100).rev().fold("text,id\n".to_owned(), |table, row| table + &format!("row {row},{row}\n")),
    );
    let paused = project.run(&format!("{RUN} --budget 10")).exits(3).json();
    assert_eq!([&paused["reused"], &paused["succeeded"]], [5_000, 5_010]);
    project.json(&format!("delete {source}"));
    project.run(&format!("{RUN} --budget 100")).exits(0);
    let expected: Vec<_> = (1..=5_100).rev().map(|row| format!("echo: row {row}")).collect();
    assert_eq!((column(&project, "out.csv", "output_response"), provider.count()), (expected, 5_100));
}

#[test]
fn the_same_edit_submitted_twice_at_once_is_one_run() {
    let provider = Provider::echo();
    let (project, _servers) = BackEnd::Serve.project(&provider, 3_000, "");
    project.run(RUN).exits(0);
    project.write("in.csv", rows_csv(3_010));
    let commands = ["a", "b", "c"].map(|name| project.start(&format!("run job.yaml --output {name}.csv")));
    assert_eq!(commands.map(|command| command.wait()), [0; 3]);
    assert_eq!((provider.count(), project.json("runs")["runs"].as_array().unwrap().len()), (3_010, 2));
}

fn a_stopped_run_takes_what_others_have_bought_since(back_end: BackEnd) {
    let provider = Provider::start(|call| match (row_of(call), call.attempt) {
        (1, 0) => Reply::error(400, "bad", "No."),
        (3, 0) => Reply::refusal("No."),
        (2, 0) => Reply::error(500, "server_error", "Oops.").header("retry-after", "3"),
        _ => Reply::echo(call),
    });
    let (project, _servers) = back_end.project(&provider, 200, "");
    let id = project.run(&format!("{RUN} --budget 3")).exits(3).json()["run"].as_str().unwrap().to_owned();
    project.run(&format!("{RUN} --sample 70")).exits(0);
    assert_eq!(project.run(&format!("{RUN} --budget 13")).exits(3).says("Going on").json()["succeeded"], 78);
    project.run(&format!("{RUN} --sample 150")).exits(0);
    project.run(&format!("resume {id} --budget 100")).exits(1);
    project.run(RUN).exits(0);
    project.assert_echoes("out.csv", 200);
    assert_eq!((provider.answered(), check_books(&project)), (201, 201.0));
}

#[test]
fn a_digest_leads_to_the_right_rows_in_every_block() {
    let provider = Provider::echo();
    let project = project(&provider, 17_000, "");
    project.run(RUN).exits(0);
    // The first of these reads the rows and leaves the digests, and the others go by them.
    for (rows, bought) in [([1, 17_001], 1), ([16_384, 16_385], 1), ([17_000, 17_001], 1), ([9_000, 9_000], 2)] {
        project.write("few.csv", format!("text\nrow {}\nrow {}\n", rows[0], rows[1]));
        project.run(&format!("{RUN} --input few.csv")).exits(0);
        assert_eq!(crate::answers(&project), rows.map(|row| format!("echo: row {row}")));
        assert_eq!(provider.count(), 17_000 + bought, "{rows:?}");
    }
}
