//! The canvas tools: an agent builds a workflow, and runs it inside its own run.

use rowcall_testkit::{
    Call, Provider, Reply, check_books,
    outside::{Response, Server},
};
use serde_json::{Value, json};

use crate::{BackEnd, example, one_round, project, report};

on_every_back_end!(an_agent_builds_and_runs_a_flow);

fn calls(calls: &[(&str, Value)]) -> Reply {
    let texts: Vec<_> = calls.iter().map(|(name, arguments)| (*name, arguments.to_string())).collect();
    Reply::tool_calls(&texts.iter().map(|(name, arguments)| (*name, arguments.as_str())).collect::<Vec<_>>())
}

fn node(name: &str, kind: &str, settings: Value) -> (&'static str, Value) {
    ("create_node_tool", json!({"name": name, "type": kind, "settings": settings}))
}

fn edge(from: &str, to: &str) -> (&'static str, Value) {
    ("create_edge_tool", json!({"from": from, "to": to}))
}

fn builds(call: &Call) -> Reply {
    let run = |name| ("run_node_tool", json!({"name": name, "message": "안녕"}));
    match call.rounds {
        _ if call.tools.is_empty() => Reply::echo(call),
        0 => calls(&[("get_node_info", json!({})), ("get_node_info_detail", json!({"name": "llm"}))]),
        1 => calls(&[
            node("start", "start", json!({"input": "chat"})),
            node("first", "llm", json!({"model": "m", "prompt": "1 {{userMessage}}"})),
            node("second", "llm", json!({"model": "m", "prompt": "2 {{first.result}}"})),
            node("odd", "llm", json!({"promt": "?"})),
            edge("start", "first"),
            edge("first", "second"),
            edge("second", "first"),
            run("second"),
        ]),
        2 => calls(&[
            ("update_node_tool", json!({"name": "second", "settings": {"prompt": "3 {{first.result}}"}})),
            ("get_node_result_tool", json!({"name": "second"})),
            run("second"),
            ("get_node_result_tool", json!({"name": "first"})),
            ("save_document_tool", json!({"title": "결과", "content": "{{a}} 끝"})),
        ]),
        _ => Reply::text("built"),
    }
}

fn an_agent_builds_and_runs_a_flow(back_end: BackEnd) {
    let provider = Provider::start(builds);
    let (project, _servers) = back_end.project(&provider, 0, "");
    project.write("builder.yaml", example("builder.yaml"));
    project.run("run builder.yaml --budget 3").exits(3).says("the budget of 3 credits");
    assert_eq!(project.json("run builder.yaml --budget 7")["output"], "built");
    assert_eq!((provider.count(), check_books(&project)), (7, 7.0));
    let told: Vec<_> = provider.calls().pop().unwrap().tool_results.into_iter().map(|result| result.text).collect();
    for (place, words) in [
        (0, "agent_prompt"),
        (1, "max_output_tokens"),
        (5, "promt"),
        (8, "cycle"),
        (9, "echo: 2 echo: 1 안녕"),
        (11, "has not run since"),
        (12, "echo: 3 echo: 1 안녕"),
        (13, "echo: 1 안녕"),
    ] {
        assert!(told[place].contains(words), "{place}: {told:#?}");
    }
    let canvas = project.run(&format!("workflow show {}", project.last_run())).exits(0).stdout;
    assert!(canvas.contains("3 {{first.result}}") && canvas.contains("document_결과"), "{canvas}");
    assert_eq!(project.json("workflow list")["workflows"], json!([]));
}

#[test]
fn an_agent_edits_its_draft_or_a_copy_and_never_a_version() {
    let provider = one_round(|_| calls(&[node("added", "dataset", json!({"rows": [{"a": 1}]}))]));
    let project = project(&provider, 0, "");
    let agent = "{type: llm, model: m, tools: [create_node_tool]}";
    project.write(
        "flow.yaml",
        format!("nodes: {{a: {{type: start, input: chat}}, b: {agent}, c: {{type: end}}}}\nedges: [a -> b, b -> c]"),
    );
    project.json("workflow publish flow.yaml");
    let has_it = |name: &str| project.run(&format!("workflow show {name}")).exits(0).stdout.contains("added");
    project.json("run --workflow flow --message go");
    assert_eq!([has_it("flow@1"), has_it("flow"), has_it(&project.last_run())], [false, false, true]);
    project.json("run --workflow flow@draft --message go");
    assert_eq!([has_it("flow@1"), has_it("flow")], [false, true]);
    project.run("workflow save flow.yaml --revision 1").exits(2).says("revision 2");
}

#[test]
fn a_node_that_runs_itself_stops_at_the_depth_limit() {
    let provider = Provider::start(|call| match call.rounds {
        0 => calls(&[("run_node_tool", json!({"name": "b", "message": "again"}))]),
        _ => report(call),
    });
    let project = project(&provider, 0, "");
    let agent = "{type: llm, model: m, tools: [run_node_tool]}";
    project.write(
        "flow.yaml",
        format!("nodes: {{a: {{type: start, input: chat}}, b: {agent}, c: {{type: end}}}}\nedges: [a -> b, b -> c]"),
    );
    let end = project.json("run flow.yaml --message go");
    assert!(end["output"].as_str().unwrap().contains("at most 4 deep"), "{end}");
    assert_eq!((&end["credits"], check_books(&project)), (&json!(10), 10.0));
}

#[test]
fn an_agent_gains_no_tool_through_its_canvas() {
    let service = Server::start(|_| Response::text(200, "made"));
    let provider = one_round(|_| {
        calls(&[
            node("start", "start", json!({"input": "chat"})),
            node("buy", "tool", json!({"tool": "order"})),
            edge("start", "buy"),
            ("run_node_tool", json!({"name": "buy", "message": "a"})),
        ])
    });
    let url = service.url();
    let tool = format!("[tools.order.request]\ndescription = \"A.\"\nmethod = \"POST\"\nurl = \"{url}\"\n");
    let project = project(&provider, 0, &tool);
    let told = project.json("run -m m -p go --tools true")["output"].to_string();
    assert!(told.contains("`order` is not among the tools of the agent") && service.count() == 0, "{told}");
    project.run("run -m m -p go --tools true,order").exits(0);
    assert_eq!(service.count(), 1);
    assert_eq!(project.json("estimate -m m -p go --tools true")["worst_case_credits"], Value::Null);
}
