//! Answers that must fit a schema.

use rowcall_testkit::{Provider, Reply, check_books};
use serde_json::{Value, json};

use crate::{BackEnd, RUN, column, project, row_of};

on_every_back_end!(an_answer_that_does_not_fit_is_repaired_twice_at_most);

pub const SCHEMA: &str =
    "schema: {type: object, properties: {label: {enum: [yes, no]}, n: {type: integer}}, required: [label, n]}";
pub const FITS: &str = r#"{"label": "no", "n": 9007199254740993}"#;

fn an_answer_that_does_not_fit_is_repaired_twice_at_most(back_end: BackEnd) {
    let provider = Provider::start(|call| match (row_of(call), call.attempt) {
        (1, _) | (2, 1) | (3, 3) => Reply::text(FITS),
        (2, _) => Reply::text(r#"{"label": "maybe", "n": 1}"#),
        (4, 0) => Reply::text(r#"{"label": "#).cut_off(),
        (4, _) => Reply::text(format!("```json\n{FITS}\n```")),
        _ => Reply::text("Sure!"),
    });
    let (project, _servers) = back_end.project(&provider, 4, "");
    project.write_job(SCHEMA);
    assert_eq!(project.run(RUN).exits(1).json()["credits"], 7);
    let status = column(&project, "out.csv", "output_response_status");
    assert!(
        status[2].starts_with("failed: after 2 repairs") && status[3].contains("raise max_output_tokens"),
        "{status:?}"
    );
    assert_eq!(column(&project, "out.csv", "output_response.label"), ["no", "no", "", ""]);
    let repair = provider.calls().into_iter().find(|call| (row_of(call), call.attempt) == (2, 1)).unwrap();
    assert!(repair.turns[1].text.contains("maybe") && repair.turns[2].text.contains("at /label"), "{:?}", repair.turns);

    let rows = project.run("run job.yaml").exits(0).stdout;
    for row in rows.lines().map(|line| line.parse::<Value>().unwrap()) {
        assert_eq!(
            (&row["output_response"], &row["output_response.n"]),
            (&json!(FITS), &json!(9_007_199_254_740_993_i64))
        );
    }
    assert_eq!((rows.lines().count(), check_books(&project)), (4, 9.0));
}

#[test]
fn a_repair_stops_at_the_budget_and_goes_on_from_there() {
    let provider = Provider::start(|call| Reply::text(if call.turns.len() == 3 { FITS } else { "Sure!" }));
    let project = project(&provider, 1, "");
    project.write_job(SCHEMA);
    project.run(&format!("{RUN} --budget 1")).exits(3);
    project.run(&format!("{RUN} --budget 2")).exits(0);
    assert_eq!(provider.count(), 2);
}

#[test]
fn a_single_answer_is_a_value_in_the_summary() {
    let provider = Provider::start(|_| Reply::text(FITS));
    let project = project(&provider, 0, "");
    project.write("job.yaml", format!("model: m\nprompt: Decide.\n{SCHEMA}"));
    assert_eq!(project.json("run job.yaml")["output"], FITS.parse::<Value>().unwrap());
}

#[test]
fn a_wrong_schema_or_a_clash_with_its_fields_is_refused() {
    let provider = Provider::echo();
    let project = project(&provider, 1, "");
    project.write_job("schema: {type: text}");
    project.run(RUN).exits(2).says("the schema is wrong");
    project.write_job(SCHEMA);
    project.write("in.csv", "text,output_response.n\na,b\n");
    project.run(RUN).exits(2).says("already has a column `output_response.n`");
    assert_eq!(provider.count(), 0);
}
