//! Knowing the cost beforehand.

use rowcall_testkit::{Provider, Reply, rows_csv};

use crate::{BackEnd, RUN, project};

on_every_back_end!(a_sample_projects_the_rest_and_the_full_run_reuses_it);

const BY_TOKEN: &str = "credits_per_million_input_tokens = 1000\ncredits_per_million_output_tokens = 10000";

#[test]
fn an_estimate_calls_nothing_and_needs_no_key() {
    let provider = Provider::echo();
    let project = project(&provider, 0, "credits_per_call = 0.5");
    project.write("in.csv", rows_csv(10) + "11,\n");
    project.write_job("answers: 2");
    let keys = ["rows", "skipped", "reused", "calls", "expected_credits", "worst_case_credits"];
    let figures =
        |flags: &str| keys.map(|key| project.json(&format!("estimate job.yaml {flags}"))[key].as_i64().unwrap());
    assert_eq!(figures(""), [11, 1, 0, 20, 10, 10]);
    assert_eq!(figures("--model openai/x --sample 3"), [3, 0, 0, 6, 6, 6]);
    project.write_job("schema: {type: object}");
    assert_eq!(figures(""), [11, 1, 0, 10, 5, 15]);
    project.run("estimate job.yaml --prompt {{txt}}").exits(2).says("Did you mean `text`?");
    assert_eq!((provider.count(), project.json("runs")["runs"].as_array().unwrap().len()), (0, 0));
}

#[test]
fn the_worst_case_is_a_budget_that_is_enough() {
    let provider = Provider::start(|call| Reply::text("long").usage(call.prompt.len() as u64 + 256, 0, 1_000));
    let project = project(&provider, 30, BY_TOKEN);
    let worst = project.json("estimate job.yaml")["worst_case_credits"].clone();
    assert_eq!(project.run(&format!("{RUN} --budget {worst}")).exits(0).json()["credits"], worst);
}

fn a_sample_projects_the_rest_and_the_full_run_reuses_it(back_end: BackEnd) {
    let provider = Provider::start(|call| Reply::echo(call).usage(0, 0, 100));
    let (project, _servers) = back_end.project(&provider, 100, BY_TOKEN);
    let sample = project.run(&format!("{RUN} --sample 5")).exits(0).says("95 calls to make").json();
    project.assert_echoes("out.csv", 5);
    assert_eq!([&sample["credits"], &sample["projection"]["expected_credits"]], [5, 95]);
    assert!(sample["projection"]["expected_seconds"].as_f64().unwrap() > 0.0);
    assert_eq!(project.json("estimate job.yaml")["reused"], 5);
    assert_eq!(project.json("estimate job.yaml --fresh")["calls"], 100);

    let whole = project.run(RUN).exits(0).json();
    project.assert_echoes("out.csv", 100);
    assert_eq!([&whole["reused"], &whole["credits"]], [5, 95]);
    assert_eq!((provider.count(), project.json("estimate job.yaml")["calls"].as_i64()), (100, Some(0)));
}

#[test]
fn a_projection_counts_what_failures_and_repairs_cost() {
    let provider = Provider::start(|call| match (crate::row_of(call) % 2, call.attempt) {
        (0, _) => Reply::text("").cut_off().usage(0, 0, 1_000),
        (_, 0) => Reply::text("Sure!").usage(0, 0, 100),
        _ => Reply::text("{}").usage(0, 0, 100),
    });
    let project = project(&provider, 100, BY_TOKEN);
    project.write_job("schema: {type: object}");
    let sample = project.run(&format!("{RUN} --sample 10")).exits(1).json();
    assert_eq!([&sample["credits"], &sample["projection"]["expected_credits"]], [60, 95 * 6]);
}
