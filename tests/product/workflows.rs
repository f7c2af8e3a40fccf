//! Workflows on the engine: nodes, joins and loops, once and for each row, through faults and pauses.

use rowcall_testkit::{
    Gate, Provider, Reply, check_books,
    outside::{Response, Server},
};
use serde_json::json;

use crate::{BackEnd, column, example, gated_echo, project, slow_echo};

on_every_back_end!(
    a_loop_runs_once_and_for_each_row,
    a_new_run_buys_only_the_rows_that_no_earlier_one_has,
    branches_run_together_and_join_once,
    a_cancel_in_a_loop_starts_no_later_node
);

const ROWS: &str = "run flow.yaml --input in.csv --output out.csv --json";

const REFINE: &str = r#"
name: refine
state:
  counter: {type: number, default: 0}
nodes:
  시작: {type: start, input: chat}
  분기:
    type: condition
    cases:
      - {name: asked, when: "시작.startMessage.length > 0"}
  반복: {type: loop, exit_when: "state.counter === 3", max_iterations: 10}
  LLM: {type: llm, model: m, prompt: "Round {{state.counter}}: {{userMessage}}"}
  증가: {type: set_state, set: {counter: "state.counter + 1"}}
  끝: {type: end, output: {answer: "{{LLM.result}}", rounds: "{{state.counter}}"}}
edges:
  - 시작 -> 분기
  - 분기.asked -> 반복
  - 분기.else -> 끝
  - 반복.body -> LLM
  - LLM -> 증가
  - 증가 -> 반복.next
  - 반복.exit -> 끝
  - 반복.max_reached -> 끝
"#;

const DIAMOND: &str = r#"
nodes:
  start: {type: start, input: {form: {text: string}}}
  left: {type: llm, model: m, prompt: "left {{start.text}}"}
  right: {type: llm, model: m, prompt: "right {{start.text}}"}
  join: {type: llm, model: m, prompt: "{{left.result}} + {{right.result}}"}
  end: {type: end, output: {answer: "{{join.result}}"}}
edges: [start -> left, start -> right, left -> join, right -> join, join -> end]
"#;

fn a_new_run_buys_only_the_rows_that_no_earlier_one_has(back_end: BackEnd) {
    let provider = Provider::echo();
    let (project, _servers) = back_end.project(&provider, 300, "");
    project.write("flow.yaml", REFINE);
    let line = format!("{ROWS} --message {{{{text}}}}");
    let run = |flags: &str| {
        let end = project.run(&format!("{line} {flags}")).exits(0).json();
        (end["credits"].as_i64().unwrap(), end["reused"].as_i64().unwrap())
    };
    assert_eq!(run("--sample 20"), (60, 0));
    // It stops in the middle of a row, whose finished step is taken over too.
    project.run(&format!("{line} --budget 31")).exits(3);
    project.edit("in.csv", "row 299", "edited");
    assert_eq!(run(""), (900 - 91, 30));
    let mut table = project.table("out.csv");
    project.edit("in.csv", "row 298", "changed");
    assert_eq!(run("--budget 3"), (3, 299));
    table[298] = ["298", "changed", "echo: Round 2: changed", "3", "ok"].map(str::to_owned).into();
    assert_eq!((project.table("out.csv"), provider.count(), check_books(&project)), (table, 903, 903.0));
    assert_eq!(run("--fresh"), (900, 0));
}

fn a_loop_runs_once_and_for_each_row(back_end: BackEnd) {
    let provider = Provider::echo();
    let (project, _servers) = back_end.project(&provider, 300, "");
    project.write("flow.yaml", REFINE);
    let end = project.json("run flow.yaml --message {{안녕}}");
    assert_eq!(
        (&end["output"], &end["credits"]),
        (&json!({"answer": "echo: Round 2: {{안녕}}", "rounds": 3}), &json!(3))
    );
    assert_eq!(project.json("run flow.yaml --message=")["output"], json!({"answer": null, "rounds": 0}));

    project.run(ROWS).exits(2).says("--message \"{{text}}\"");
    let line = format!("{ROWS} --message {{{{text}}}}");
    assert_eq!(project.run(&format!("{line} --budget 100")).exits(3).json()["succeeded"], 33);
    assert_eq!(project.run(&format!("{line} --budget 900")).exits(0).json()["credits"], 900);
    let table = project.table("out.csv");
    assert_eq!(table[0], ["id", "text", "answer", "rounds", "output_status"]);
    assert!((1..=300).all(|row| table[row][2..] == [&format!("echo: Round 2: row {row}"), "3", "ok"]));
    project.write("flow.yaml", format!("# A remark changes nothing.{REFINE}"));
    project.run(&line).exits(0).says("nothing is bought");
    assert_eq!((provider.count(), check_books(&project)), (903, 903.0));
}

fn branches_run_together_and_join_once(back_end: BackEnd) {
    let (provider, gate) = gated_echo(0);
    let (project, _servers) = back_end.project(&provider, 0, "");
    project.write("flow.yaml", DIAMOND);
    let command = project.start("run flow.yaml --set text=a --json");
    command.wait_until("both branches are in flight", || provider.in_flight() == 2);
    gate.open();
    assert_eq!(
        rowcall_testkit::Ended::of(&command).exits(0).json()["output"]["answer"],
        "echo: echo: left a + echo: right a"
    );
    let trace = project.run(&format!("trace {} 1", project.last_run())).exits(0).stdout;
    assert_eq!((trace.matches("node join: m;").count(), provider.count()), (1, 3), "{trace}");
}

/// Case 28.
fn a_cancel_in_a_loop_starts_no_later_node(back_end: BackEnd) {
    let (provider, gate) = gated_echo(1);
    let (project, _servers) = back_end.project(&provider, 0, "");
    project.write("flow.yaml", REFINE.replace("=== 3", "=== 100").replace("iterations: 10", "iterations: 100"));
    let command = project.start("run flow.yaml --message a");
    command.wait_until("round 2 is in flight", || provider.count() == 2);
    project.json(&format!("cancel {}", project.last_run()));
    gate.open();
    assert_eq!((command.wait(), provider.count()), (3, 2));
    let steps = project.json(&format!("trace {} 1", project.last_run()))["steps"].clone();
    assert_eq!(steps.as_array().unwrap().iter().filter(|step| step["tool"] == "set_state").count(), 1);
}

/// Case 26.
#[test]
fn a_node_behind_two_conditions_runs_once_whenever_a_path_reaches_it() {
    let provider = Provider::echo();
    let project = project(&provider, 0, "");
    project.write("in.csv", "a,b\ntrue,true\ntrue,false\nfalse,true\nfalse,false\nmaybe,true\n");
    project.write(
        "flow.yaml",
        r#"
nodes:
  start: {type: start, input: {form: {a: boolean, b: boolean}}}
  first: {type: condition, cases: [{name: taken, when: start.a}]}
  second: {type: condition, cases: [{name: taken, when: start.b}]}
  once: {type: llm, model: m, prompt: "{{start.a}} {{start.b}}"}
  end: {type: end, output: "{{once.result}}"}
edges: [start -> first, start -> second, first.taken -> once, second.taken -> once, once -> end, first.else -> end]
"#,
    );
    assert_eq!(project.run(ROWS).exits(1).json()["credits"], 3);
    assert_eq!(
        column(&project, "out.csv", "output"),
        ["echo: true true", "echo: true false", "echo: false true", "", ""]
    );
    assert!(column(&project, "out.csv", "output_status")[4].contains("maybe"));
}

#[test]
fn a_failed_row_keeps_what_its_other_branch_bought() {
    let gate = Gate::new();
    let held = gate.clone();
    let provider = Provider::start(move |call| match (call.prompt.as_str(), call.attempt) {
        ("left row 1", 0) => Reply::error(400, "bad", "Not now."),
        ("right row 1", _) => Reply::echo(call).when(&held),
        _ => Reply::echo(call),
    });
    let project = project(&provider, 2, "");
    project.write("flow.yaml", DIAMOND);
    let command = project.start(ROWS);
    command.wait_until("the other row has been answered", || provider.count() == 5);
    gate.open();
    assert_eq!(command.wait(), 1);
    assert_eq!(column(&project, "out.csv", "output_status"), ["failed: node `left`: HTTP 400 bad: Not now.", "ok"]);
    assert_eq!((project.run(ROWS).exits(0).json()["credits"].as_i64(), provider.count()), (Some(6), 7));
}

#[test]
fn a_killed_command_goes_on_in_the_round_where_it_was() {
    let provider = slow_echo(20);
    let project = project(&provider, 40, "concurrency = 4");
    project.write("flow.yaml", REFINE);
    let line = format!("{ROWS} --message {{{{text}}}}");
    let command = project.start(&line);
    command.wait_until("rows are in the middle of their loops", || provider.count() >= 50);
    command.kill();
    let end = project.run(&line).exits(0).says("Going on").json();
    assert_eq!((&end["credits"], column(&project, "out.csv", "rounds")), (&json!(120), vec!["3".to_owned(); 40]));
    assert!(provider.count() <= 120 + end["unconfirmed_calls"].as_u64().unwrap() as usize);
}

#[test]
fn a_node_that_fails_for_every_row_stops_the_others_buying() {
    let provider = Provider::echo();
    let project = project(&provider, 5_000, "");
    project.write("flow.yaml", REFINE.replace("state.counter + 1", "state.counter.missing.field"));
    project.run(&format!("{ROWS} --message {{{{text}}}}")).exits(3).says("row after row failed").says("node `증가`");
    assert!(provider.count() < 2_500, "{}", provider.count());
}

#[test]
fn a_transform_shapes_a_tools_arguments_and_its_error_can_be_branched_on() {
    let service = Server::start(|request| match request.query("city").as_deref() {
        Some("Seoul") => Response::json(200, json!({"degrees": -3})),
        _ => Response::text(404, "No such city."),
    });
    service.reply_once(Response::text(503, "Busy."));
    let provider = Provider::start(|call| match call.attempt {
        0 => Reply::text(r#"{"town": "?"}"#),
        _ => Reply::text(json!({"city": if call.prompt.contains("row 1") { "Seoul" } else { "Atlantis" }}).to_string()),
    });
    let parameters = r#"{type = "object", properties = {city = {type = "string"}}, required = ["city"]}"#;
    let config = format!(
        "[tools.weather.request]\ndescription = \"A test.\"\nurl = \"{}/now\"\nparameters = {parameters}",
        service.url()
    );
    let project = project(&provider, 2, &config);
    let flow = r#"
nodes:
  start: {type: start, input: {form: {text: string}}}
  shape: {type: transform, model: m, request: Find the city.}
  Tool: {type: tool, tool: weather, on_error: continue}
  check: {type: condition, cases: [{name: good, when: 'Tool.status == "success" && Tool.retry < 3'}]}
  cold: {type: end, output: {degrees: "{{Tool.result.degrees}}", retry: "{{Tool.retry}}"}}
  lost: {type: end, output: {error: "{{Tool.result}}"}}
edges: [start -> shape, shape -> Tool, Tool -> check, check.good -> cold, check.else -> lost]
"#;
    project.write("flow.yaml", flow);
    project.run(&format!("{ROWS} --sample 1")).exits(0);
    assert_eq!(project.table("out.csv")[1][2..4], ["-3", "1"]);
    project.run(ROWS).exits(0);
    assert_eq!(column(&project, "out.csv", "degrees"), ["-3", ""]);
    assert!(column(&project, "out.csv", "error")[1].contains("No such city."));

    project.write("flow.yaml", flow.replace(", on_error: continue", ""));
    project.run(ROWS).exits(1).says("No such city.");
    let (calls, requests) = (provider.count(), service.count());
    project.run(ROWS).exits(1).says("Retrying");
    assert_eq!((provider.count(), service.count()), (calls, requests + 1));
}

#[test]
fn a_tool_node_whose_outcome_is_unknown_is_never_made_again() {
    let (provider, service) = (Provider::echo(), Server::start(|_| Response::hang_up()));
    let config =
        format!("[tools.order.request]\ndescription = \"A test.\"\nmethod = \"POST\"\nurl = \"{}\"", service.url());
    let project = project(&provider, 0, &config);
    project.write(
        "flow.yaml",
        "nodes: {a: {type: start, input: chat}, b: {type: tool, tool: order}, c: {type: end}}\nedges: [a -> b, b -> c]",
    );
    for _ in 0..3 {
        project.run("run flow.yaml --message a").exits(1).says("unknown");
    }
    assert_eq!(service.count(), 1);
}

#[test]
fn faults_are_reported_with_their_lines_before_any_call() {
    let provider = Provider::echo();
    let project = project(&provider, 1, "");
    project.write("flow.yaml", format!("\u{feff}{}", REFINE.replace('\n', "\r\n")));
    project.run("workflow check flow.yaml").exits(0);
    project.write("flow.yaml", REFINE.replace("length > 0", "length > (0").replace("{{LLM.result}}", "{{LMM.result}}"));
    for line in ["workflow check flow.yaml", "run flow.yaml --message a"] {
        project.run(line).exits(2).says("line 10").says("node `분기`").says("line 14").says("LMM");
    }
    project.write("flow.yaml", DIAMOND.replace("join: {type: llm, model: m", "join: {type: llm, model: mm"));
    project.run("run flow.yaml --set text=a").exits(2).says("line 6, node `join`: there is no model `mm`");
    project.write("flow.yaml", DIAMOND);
    project.run("run flow.yaml --set txt=a").exits(2).says("Did you mean `text`?");
    project.run("run flow.yaml --message a").exits(2).says("give --set for text");
    project.write("in.csv", "text,answer\na,b\n");
    project.run(ROWS).exits(2).says("two columns `answer`");
    assert_eq!(provider.count(), 0);
}

#[test]
fn one_node_runs_alone_on_what_it_is_given() {
    let provider = Provider::echo();
    let project = project(&provider, 0, "");
    project.write("flow.yaml", DIAMOND);
    let given = r#"--given left={"result":"L"} --given right={"result":"R"}"#;
    assert_eq!(project.json(&format!("run flow.yaml --node join {given}"))["output"], json!({"result": "echo: L + R"}));
    assert_eq!(project.json("run flow.yaml --node left --set text=a")["output"], json!({"result": "echo: left a"}));
    assert_eq!(provider.count(), 2);
}

#[test]
fn an_estimate_counts_each_node_and_then_goes_by_a_sample() {
    let provider = Provider::echo();
    let project = project(&provider, 50, "");
    project.write("flow.yaml", REFINE);
    let flags = "flow.yaml --input in.csv --message {{text}}";
    let estimate = project.json(&format!("estimate {flags}"));
    assert_eq!((&estimate["expected_credits"], &estimate["worst_case_credits"]), (&json!(50), &json!(500)));
    assert_eq!(project.json(&format!("run {flags} --sample 2"))["projection"]["expected_credits"], 150);
}

#[test]
fn the_triage_and_refine_examples_run() {
    let provider = Provider::start(|call| match call.body["response_format"].to_string() {
        format if format.contains("urgency") => {
            let (topic, urgency) = if call.prompt.contains("환불") { ("refund", 2) } else { ("other", 5) };
            Reply::text(json!({"topic": topic, "urgency": urgency}).to_string())
        }
        format if format.contains("score") => {
            Reply::text(json!({"score": 50 + 20 * call.attempt, "advice": "Shorter."}).to_string())
        }
        _ => Reply::text("A text."),
    });
    let project = project(&provider, 0, "");
    for name in ["triage.yaml", "tickets.csv", "refine.yaml"] {
        project.write(name, example(name));
    }
    project.run("run triage.yaml --output out.csv").exits(0);
    assert_eq!(column(&project, "out.csv", "담당"), ["환불 담당", "긴급 대응", "긴급 대응", "환불 담당"]);
    assert_eq!(
        project.json("run refine.yaml --message 전기포트")["output"],
        json!({"문구": "A text.", "점수": 90, "횟수": 3})
    );
}
