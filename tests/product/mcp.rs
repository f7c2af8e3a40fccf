//! MCP servers in a run: the reference servers, and one on the official Python SDK.

use rowcall_testkit::{
    Gate, Provider, Reply,
    mcp::{self, HttpServer},
};
use serde_json::json;

use crate::{BackEnd, RUN, answers, column, configure, one_round, project, report};

on_every_back_end!(servers_of_both_eras_serve_every_row);

fn command(name: &str, words: &[String]) -> String {
    format!("[mcp.{name}]\ncommand = {}\n", json!(words))
}

fn servers_of_both_eras_serve_every_row(back_end: BackEnd) {
    let provider = one_round(|call| {
        let korean = call.tools.iter().find(|name| name.starts_with("mcp_notes")).unwrap();
        let (message, text) = (json!({"message": call.prompt}).to_string(), json!({"text": call.prompt}).to_string());
        Reply::tool_calls(&[("all_echo", &message), ("notes_echo", &text), (korean, &text)])
    });
    let notes = HttpServer::notes();
    let config =
        format!("{}credits_per_call = 0.5\n[mcp.notes]\nurl = \"{}\"", command("all", &mcp::everything()), notes.url());
    let (project, _servers) = back_end.project(&provider, 30, &config);
    let listed = project.run("tools").exits(0).stdout;
    assert!(listed.contains("[MCP] all.get-sum") && listed.contains("[MCP] notes.메아리"), "{listed}");
    project.write_job("tools: [echo]");
    project.run(RUN).exits(2).says("write one of all.echo, notes.echo");
    project.write_job("tools: [\"[MCP] all.echo\", notes.echo, 메아리]");
    assert_eq!(project.run(RUN).exits(0).json()["credits"], 75);
    assert_eq!(answers(&project)[29], "Echo: row 30 | row 30 | row 30");

    project.json("space create shop");
    project.run(&format!("{RUN} --space shop")).exits(2).says("there is no tool");
}

#[test]
fn a_command_runs_beside_its_configuration_without_the_workers_keys() {
    let provider = one_round(|_| Reply::tool_calls(&[("get-env", ""), ("read_text_file", r#"{"path": "note.txt"}"#)]));
    let config = command("files", &mcp::filesystem("docs".as_ref())) + &command("all", &mcp::everything());
    let mut project = project(&provider, 1, &(config + "env = { GIVEN = \"on purpose\" }"));
    std::fs::create_dir(project.path("docs")).unwrap();
    project.write("docs/note.txt", "메모");
    project.set_env("OPENAI_API_KEY", "sk-private");
    project.write_job("tools: [files, get-env]");
    project.run(RUN).exits(0);
    let answer = answers(&project).remove(0);
    assert!(answer.contains("on purpose") && !answer.contains("sk-private") && answer.ends_with("| 메모"), "{answer}");
}

#[test]
fn a_server_that_restarts_between_calls_costs_no_row() {
    let (mut server, gate) = (HttpServer::everything(), Gate::new());
    let held = gate.clone();
    let provider = Provider::start(move |call| match call.rounds {
        0 => Reply::tool_call("echo", json!({"message": "before"})),
        1 => Reply::tool_call("echo", json!({"message": "after"})).when(&held),
        _ => report(call),
    });
    let project = project(&provider, 3, &format!("[mcp.all]\nurl = \"{}\"", server.url()));
    project.write_job("tools: [all.echo]");
    let command = project.start(RUN);
    command.wait_until("every row has made its first call", || provider.count() == 6);
    server.restart();
    gate.open();
    assert_eq!((command.wait(), answers(&project)), (0, vec!["Echo: before | Echo: after".to_owned(); 3]));
}

#[test]
fn a_call_that_a_dying_server_may_have_carried_out_is_not_repeated() {
    let provider = one_round(|call| {
        let tool = if call.prompt == "row 1" { "append_and_exit" } else { "append" };
        Reply::tool_call(tool, json!({"path": "log.txt", "line": call.prompt}))
            .after(std::time::Duration::from_millis(50))
    });
    let project =
        project(&provider, 3, &format!("concurrency = 1\n{}concurrency = 1", command("notes", &mcp::notes())));
    project.write_job("tools: [notes]");
    project.run(RUN).exits(1);
    let statuses = column(&project, "out.csv", "output_response_status");
    assert!(statuses[0].starts_with("failed: outcome unknown") && statuses[1..] == ["ok", "ok"], "{statuses:?}");
    assert_eq!(project.read("log.txt").matches("row ").count(), 3);
}

#[test]
fn a_server_is_started_only_for_a_run_that_names_it() {
    let provider = Provider::echo();
    let project = project(&provider, 1, "");
    configure(&project, &command("broken", &["sh", "-c", "touch started; echo no module >&2"].map(str::to_owned)));
    project.write_job("tools: true");
    project.run(RUN).exits(0);
    assert!(!project.path("started").exists());
    project.write_job("tools: [broken]");
    project.run(RUN).exits(2).says("is not set up").says("no module");
}
