//! The nodes that work on datasets, and the runs that they start inside a run.

use std::time::Duration;

use rowcall_testkit::{Cluster, Ended, Gate, Provider, Reply, check_books};
use serde_json::json;

use crate::{BackEnd, faulty, gated_echo, one_round, project, slow_echo};

on_every_back_end!(an_agent_prompt_fans_out_within_the_parents_budget, a_cancel_reaches_the_run_inside);

const ONCE: &str = "run flow.yaml --message Q --json";

pub const FAN_OUT: &str = r#"
nodes:
  start: {type: start, input: chat}
  data: {type: dataset, file: in.csv}
  agent: {type: agent_prompt, model: m, prompt: "{{userMessage}} {{text}}"}
  shown: {type: text_output}
  end: {type: end, output: {text: "{{shown.text}}", table: "{{agent.dataset}}"}}
edges: [start -> agent, data -> agent, agent -> shown, shown -> end]
"#;

fn an_agent_prompt_fans_out_within_the_parents_budget(back_end: BackEnd) {
    let provider = slow_echo(5);
    let (project, _servers) = back_end.project(&provider, 60, "");
    project.write("flow.yaml", FAN_OUT);
    let paused = project.run(&format!("{ONCE} --budget 25")).exits(3).says("the budget of 25 credits").json();
    assert_eq!((&paused["credits"], provider.count(), check_books(&project)), (&json!(25), 25, 25.0));
    let end = project.run(&format!("{ONCE} --budget 60")).exits(0).says("Going on").json();
    assert_eq!((&end["credits"], provider.count(), check_books(&project)), (&json!(60), 60, 60.0));
    assert!(end["output"]["text"].as_str().unwrap().ends_with("Row 60\necho: Q row 60"));

    let table = &end["output"]["table"];
    project.json(&format!("dataset export {} --output out.csv", table["id"].as_str().unwrap()));
    assert_eq!(project.table("out.csv")[7], ["7", "row 7", "echo: Q row 7", "ok"]);
    project.run(&format!("delete {}", table["run"].as_str().unwrap())).exits(2).says("is a part of");
    project.json(&format!("delete {}", project.last_run()));
    assert_eq!((&project.json("runs")["runs"], &project.json("dataset list")["datasets"]), (&json!([]), &json!([])));
}

fn a_cancel_reaches_the_run_inside(back_end: BackEnd) {
    let (provider, _never_opened) = gated_echo(3);
    let (project, _servers) = back_end.project(&provider, 500, "concurrency = 2");
    project.write("flow.yaml", FAN_OUT);
    let command = project.start(ONCE);
    command.wait_until("calls are held", || provider.count() == 5);
    project.json(&format!("cancel {}", project.last_run()));
    assert_eq!((Ended::of(&command).exits(3).json()["credits"].as_i64(), provider.count()), (Some(3), 5));
    check_books(&project);
}

#[test]
fn a_worker_with_one_slot_finishes_runs_inside_every_row() {
    let provider = Provider::echo();
    let mut project = project(&provider, 3, "");
    project.write("flow.yaml", FAN_OUT);
    project.write("outer.csv", "message\na\nb\nc\nd\n");
    let mut cluster = Cluster::start(&mut project, 0);
    cluster.add_worker(&project, "--slots 1");
    assert_eq!(project.json("run flow.yaml --input outer.csv --output out.csv")["credits"], 12);
    assert!(project.table("out.csv")[4][1].contains("echo: d row 3"));
}

#[test]
fn a_retry_goes_on_with_the_failed_rows_inside() {
    let provider = Provider::start(|call| match (call.prompt.as_str(), call.attempt) {
        ("Q row 2", 0) => Reply::error(400, "bad", "Not now."),
        _ => Reply::echo(call),
    });
    let project = project(&provider, 3, "");
    project.write("flow.yaml", FAN_OUT);
    project.run(ONCE).exits(1).says("1 of the 3 rows").says("Not now.");
    assert_eq!((project.run(ONCE).exits(0).json()["credits"].as_i64(), provider.count()), (Some(3), 4));
}

#[test]
fn a_rejected_key_inside_pauses_the_run_at_the_top() {
    let (provider, switch) = faulty(|| Reply::error(401, "invalid_api_key", "Wrong key."));
    let project = project(&provider, 3, "");
    project.write("flow.yaml", FAN_OUT);
    project.run(ONCE).exits(3).says("rejects the key");
    switch.store(false, std::sync::atomic::Ordering::SeqCst);
    assert_eq!(project.run(ONCE).exits(0).json()["credits"], 3);
}

#[test]
fn python_feeds_an_agent_that_searches_a_document_with_its_listed_tools() {
    let provider =
        one_round(|call| Reply::tool_call("search_documents", json!({"query": call.prompt, "dataset": "notes"})));
    let project = project(&provider, 0, &format!("[tools.run_python]\npython = {}", json!(rowcall_testkit::python())));
    project.write(
        "flow.yaml",
        r#"
nodes:
  start: {type: start, input: {form: {least: number}}}
  data: {type: dataset, rows: [{item: 사과, count: 9007199254740993}, {item: 배, count: 1}]}
  keep:
    type: python
    code: |
      dataset = dataset[dataset["count"] > 5]
      print("ignored")
      result = {"rows": len(dataset), "most": dataset["count"].max()}
  note: {type: document, title: 보관법, text: "사과는 {{start.least}}도에서 보관합니다."}
  list: {type: tool_list, tools: [get_current_time]}
  agent: {type: agent_prompt, model: m, prompt: "{{item}}", ports: [items, notes]}
  shown: {type: text_output}
  end: {type: end, output: {text: "{{shown.text}}", kept: "{{keep.result}}"}}
edges: [start -> note, data -> keep, note -> agent.notes, keep -> agent.items, list -> agent, agent -> shown, shown -> end]
"#,
    );
    let output = project.json("run flow.yaml --set least=4")["output"].clone();
    assert_eq!(output["kept"], json!({"rows": 1, "most": 9_007_199_254_740_993_u64}));
    let text = output["text"].as_str().unwrap();
    assert!(text.starts_with("[Tool Calling: search_documents]") && text.contains("사과는 4도에서"), "{text}");
    assert_eq!((provider.count(), provider.calls()[0].tools[0].as_str()), (2, "get_current_time"));
    project.edit("flow.yaml", "print(\"ignored\")", "1 / 0");
    project.run("run flow.yaml --set least=4").exits(1).says("node `keep`: line 2 of its code: ZeroDivisionError");
}

#[test]
fn what_goes_wrong_inside_shows_at_the_top() {
    let provider = Provider::start(|call| match call.prompt.as_str() {
        "Q row 1" => Reply::text("long").cut_off(),
        "Q row 2" => Reply::error(400, "bad", "Not now."),
        _ => Reply::echo(call),
    });
    let project = project(&provider, 3, "");
    project.write("flow.yaml", FAN_OUT.replace("{{text}}", "{{txt}}"));
    project.run(ONCE).exits(2).says("node `agent`").says("Did you mean `text`?");
    project.write("flow.yaml", FAN_OUT.replace("model: m,", "model: m, on_error: continue,"));
    let end = project.run(ONCE).exits(0).json();
    assert_eq!((&end["truncated"], &end["output"]["table"]["failed"]), (&json!(1), &json!(1)));
    assert!(end["output"]["text"].as_str().unwrap().contains("1 of 3 rows failed"));
}

#[test]
fn calls_that_are_lost_inside_are_counted_at_the_top() {
    let (provider, gate) = gated_echo(0);
    let project = project(&provider, 3, "");
    project.write("flow.yaml", FAN_OUT);
    let command = project.start(ONCE);
    command.wait_until("calls are held", || provider.count() == 3);
    command.kill();
    gate.open();
    assert_eq!(project.run(ONCE).exits(0).json()["unconfirmed_calls"], 3);
}

#[test]
fn a_failed_row_stops_the_run_inside_it() {
    let (failing, other_row) = (Gate::new(), Gate::new());
    let gates = (failing.clone(), other_row.clone());
    let provider = Provider::start(move |call| match call.prompt.as_str() {
        "side bad" => Reply::error(400, "bad", "No.").when(&gates.0),
        "good row 300" => Reply::echo(call).when(&gates.1),
        prompt if prompt.starts_with("bad") => Reply::echo(call).after(Duration::from_millis(50)),
        _ => Reply::echo(call),
    });
    let project = project(&provider, 300, "concurrency = 4");
    let flow = FAN_OUT.replace("  shown:", "  side: {type: llm, model: m, prompt: \"side {{userMessage}}\"}\n  shown:");
    project.write("flow.yaml", flow.replace("edges: [", "edges: [start -> side, side -> end, "));
    project.write("outer.csv", "message\nbad\ngood\n");
    let command = project.start("run flow.yaml --input outer.csv --output out.csv");
    let calls = |start: &str| provider.calls().iter().filter(|call| call.prompt.starts_with(start)).count();
    command.wait_until("the run inside has begun", || calls("bad row") > 0);
    failing.open();
    command.wait_until("the other row is nearly done", || calls("good row") == 300);
    other_row.open();
    assert_eq!(command.wait(), 1);
    assert!(calls("bad row") < 150, "{}", calls("bad row"));
}
