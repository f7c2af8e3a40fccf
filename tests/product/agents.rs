//! The agent's loop: turns, errors, charges, and each provider's format.

use std::time::Duration;

use rowcall_testkit::{Call, Gate, Provider, Reply, check_books, outside};
use serde_json::json;

use crate::{
    BackEnd, RUN, add_model, answers, column, configure, one_round, project, row_of,
    services::{OTHERS, WIRES, served},
};

on_every_back_end!(rows_with_the_same_call_id_see_only_their_own, a_budget_buys_whole_rows_and_goes_on_after_a_top_up);

const CLOCK: &str = "tools: [get_current_time]";

fn time(_: &Call) -> Reply {
    Reply::tool_call("get_current_time", json!({"timezone": "Asia/Seoul"}))
}

/// Case 22.
fn rows_with_the_same_call_id_see_only_their_own(back_end: BackEnd) {
    let provider = Provider::start(|call| match call.rounds {
        0..2 => Reply::tool_call(
            "save_document_tool",
            json!({"title": format!("{}.{}", call.prompt, call.rounds), "content": call.prompt}),
        ),
        _ => Reply::text(
            call.tool_results.iter().map(|it| it.arguments["title"].as_str().unwrap()).collect::<Vec<_>>().join("+"),
        ),
    });
    let (project, _servers) = back_end.project(&provider, 40, "[tools.save_document_tool]\ncredits_per_call = 0.25");
    project.write_job("tools: [save_document_tool]");
    let end = project.run(RUN).exits(0).says("Tools: save_document_tool, inspect_dataset").json();
    assert_eq!((&end["credits"], &end["files"], provider.count()), (&json!(140), &json!(80), 120));
    assert_eq!(answers(&project), (1..=40).map(|row| format!("row {row}.0+row {row}.1")).collect::<Vec<_>>());
    for call in provider.calls().iter().filter(|call| call.rounds == 2) {
        assert!(call.tool_results.iter().all(|result| result.text.contains(&format!("{}.", call.prompt))));
    }
    assert_eq!(project.read("out.files/17-row 17.1.md").trim(), "row 17");
    assert_eq!(check_books(&project), 140.0);
    assert_eq!(project.json("credits")["by_tool"], json!([{"tool": "save_document_tool", "calls": 80, "credits": 20}]));
}

fn a_budget_buys_whole_rows_and_goes_on_after_a_top_up(back_end: BackEnd) {
    let provider = one_round(time);
    let (project, _servers) = back_end.project(&provider, 50, "[tools.get_current_time]\ncredits_per_call = 1");
    project.write_job(CLOCK);
    let end = project.run(&format!("{RUN} --budget 31")).exits(3).json();
    assert_eq!((&end["credits"], &end["succeeded"], provider.count()), (&json!(31), &json!(10), 21));
    assert_eq!(project.run(&format!("{RUN} --budget 150")).exits(0).says("Going on").json()["credits"], 150);
    assert_eq!((provider.count(), check_books(&project)), (100, 150.0));
    assert!(answers(&project).iter().all(|answer| answer.contains("+09:00")));
    // The world has moved on.
    project.run(RUN).exits(0).says("Started");
    assert_eq!(provider.count(), 200);
}

/// Case 23.
#[test]
fn calls_that_cannot_be_made_go_back_to_the_model_and_cost_nothing() {
    let provider = Provider::start(|call| match call.rounds {
        0 => Reply::tool_calls(&[("get_current_time", "")]),
        1 => Reply::tool_calls(&[("get_current_time", r#"{"timezone": "Asia/Se"#)]),
        2 => Reply::tool_calls(&[("no such.tool", "{}"), ("get_current_time", r#"{"timezone": 9}"#)]),
        3 => Reply::tool_calls(&[("get_current_time", "{}")]).cut_off(),
        4 => Reply::tool_calls(&[
            ("get_current_time", r#"{"timezone": null}"#),
            ("get_current_time", r#"{"timezone": "Mars/Base"}"#),
        ]),
        _ => Reply::text("done"),
    });
    let project = project(&provider, 1, "[tools.get_current_time]\ncredits_per_call = 0.1");
    project.write_job(CLOCK);
    assert_eq!(project.run(RUN).exits(0).json()["credits"], 6.3);
    let told: Vec<_> = provider.calls().pop().unwrap().tool_results.into_iter().map(|result| result.text).collect();
    let expected = ["", "invalid JSON", "unknown tool `no such.tool`", "do not fit", "cut off", "", "Mars/Base"];
    assert_eq!(told.len(), expected.len());
    for (text, words) in told.iter().zip(expected) {
        assert!(text.contains(words) && text.starts_with("Error: ") != words.is_empty(), "{text}");
    }
}

/// Case 24.
#[test]
fn a_higher_turn_limit_goes_on_with_the_same_run() {
    let provider = Provider::start(|call| if call.rounds < 5 { time(call) } else { Reply::text("at last") });
    let project = project(&provider, 1, "");
    project.write_job(&format!("{CLOCK}\nmax_turns: 2"));
    project.run(RUN).exits(1);
    project.edit("job.yaml", "max_turns: 2", "max_turns: 9");
    project.run(RUN).exits(0).says("Retrying");
    assert_eq!(provider.calls().iter().map(|call| call.rounds).collect::<Vec<_>>(), [0, 1, 1, 2, 3, 4, 5]);
}

#[test]
fn the_turn_limit_ends_a_row_and_a_retry_goes_on_from_there() {
    let provider = Provider::start(|call| if call.rounds < 5 { time(call) } else { Reply::text("at last") });
    let project = project(&provider, 1, "");
    project.write_job(&format!("{CLOCK}\nmax_turns: 4"));
    project.run(RUN).exits(1);
    let status = column(&project, "out.csv", "output_response_status").remove(0);
    assert_eq!(
        (status.as_str(), provider.count()),
        ("failed: the model was still calling tools at the limit of 4 turns (max_turns)", 4)
    );
    project.run(RUN).exits(0).says("Retrying");
    assert_eq!(provider.calls().iter().map(|call| call.rounds).collect::<Vec<_>>(), [0, 1, 2, 3, 3, 4, 5]);
}

#[test]
fn the_calls_of_one_turn_run_together() {
    let gate = Gate::new();
    let held = gate.clone();
    let service = outside::Server::start(move |request| outside::Response::text(200, request.path()).when(&held));
    let provider = one_round(|_| Reply::tool_calls(&[("a", ""), ("b", ""), ("a", "")]));
    let request =
        |name| format!("[tools.{name}.request]\ndescription = \"A test.\"\nurl = \"{}/{name}\"\n", service.url());
    let project = project(&provider, 1, &(request("a") + &request("b")));
    project.write_job("tools: [a, b]");
    let command = project.start(RUN);
    command.wait_until("all three calls are in flight", || service.count() == 3);
    gate.open();
    assert_eq!((command.wait(), answers(&project)), (0, vec!["/a | /b | /a".to_owned()]));
}

#[test]
fn every_service_takes_its_own_turns_back_with_a_schema() {
    for setup in WIRES.into_iter().chain(OTHERS) {
        let (provider, project) = served(setup, 1, "", |call| match (call.rounds, call.attempt) {
            (0, _) => {
                Reply::tool_calls(&[("get_current_time", "{}"), ("nothing", "{\"a")]).reasoning("Hm.").saying("Wait.")
            }
            (1, 1) => Reply::text("Sure!"),
            (1, _) => Reply::tool_calls(&[("get_current_time", ""); 2]).ids(&["", ""]).reasoning("Again."),
            _ => Reply::text(r#"{"zone": "KST"}"#),
        });
        project.write_job(&format!(
            "{CLOCK}\nschema: {{type: object, properties: {{zone: {{type: string}}}}, required: [zone]}}"
        ));
        assert_eq!(project.run(RUN).exits(0).json()["credits"], 4, "{setup:?}");
        assert_eq!(column(&project, "out.csv", "output_response.zone"), ["KST"]);
        let last = provider.calls().pop().unwrap();
        assert_eq!((last.tool_results.len(), last.body.to_string().contains("Sure!")), (4, true), "{setup:?}");
    }
}

#[test]
fn a_fallback_in_another_format_takes_over_in_the_middle_of_a_conversation() {
    for setup in WIRES.into_iter().chain(OTHERS) {
        let first = Provider::start(|call| match call.rounds {
            0 => time(call).saying("Let me look."),
            _ => Reply::error(401, "invalid_api_key", "The key has expired."),
        });
        let (_second, project) =
            served(setup, 1, "", |call| Reply::text(call.body.to_string().contains("+09:00").to_string()));
        add_model(&project, "first", &first, "");
        project.write_job(&format!("{CLOCK}\nfallback: m"));
        project.run(&format!("{RUN} --model first")).exits(0);
        assert_eq!(answers(&project), ["true"], "{setup:?}");
    }
}

#[test]
fn each_answer_is_a_conversation_of_its_own() {
    let provider = one_round(time);
    let project = project(&provider, 1, "");
    project.write_job(&format!("{CLOCK}\nanswers: 2"));
    project.run(RUN).exits(0);
    assert_eq!(provider.calls().iter().map(|call| call.rounds).collect::<Vec<_>>(), [0, 1, 0, 1]);
}

#[test]
fn a_single_agent_shows_its_steps_as_they_come_and_in_its_trace() {
    let gate = Gate::new();
    let held = gate.clone();
    let provider =
        Provider::start(move |call| if call.rounds == 0 { time(call) } else { Reply::text("Noon.").when(&held) });
    let (project, _servers) = BackEnd::Serve.project(&provider, 0, "[tools.get_current_time]\ncredits_per_call = 0.5");
    let run = project.json("run --model m --prompt Time? --tools --detach")["run"].as_str().unwrap().to_owned();
    let watch = project.start(&format!("watch {run}"));
    watch.wait_until("the tool's step is shown", || watch.stderr().contains("Step 2: tool get_current_time"));
    gate.open();
    assert_eq!(watch.wait(), 0);
    let trace = project.run(&format!("trace {run} 1")).exits(0).stdout;
    for shown in [watch.stderr(), trace] {
        assert_eq!(
            shown.matches(r#"[Tool Calling: get_current_time] {"timezone":"Asia/Seoul"}"#).count(),
            1,
            "{shown}"
        );
        assert!(shown.contains("credits: 0.5") && shown.contains("tokens in") && shown.contains("Noon."), "{shown}");
    }
    assert_eq!(project.json(&format!("trace {run} 1"))["steps"][1]["tool"], "get_current_time");
}

#[test]
fn what_cannot_work_is_refused_before_any_call() {
    let provider = Provider::echo();
    let project = project(&provider, 1, "");
    for (lines, words) in [
        ("tools: [tavily_search_api]", "`tavily_search_api` is not set up: the variable TAVILY_API_KEY is not set"),
        ("tools: [get_curent_time]", "Did you mean `get_current_time`?"),
        ("references: {manuals: in.csv}", "only tools can read `references`"),
        ("tools: true\nreferences: {dataset: in.csv}", "cannot name a reference"),
        ("tools: true\nreferences: {manuals: nothing.csv}", "nothing.csv"),
        ("tools: true\nmax_turns: 0", "max_turns must be from 1"),
        ("tools: [{name: x, command: [ls]}]", "unknown field `command`"),
    ] {
        project.write_job(lines);
        project.run(RUN).exits(2).says(words);
    }
    project.run("run --model m --prompt Hi --tools inspect_dataset").exits(2).says("there is no `input`");
    configure(&project, "[tools.tavily]\ncredits_per_call = 1");
    project.run("tools").exits(2).says("Did you mean `tavily_search_api`?");
    assert_eq!(provider.count(), 0);
}

#[test]
fn an_estimate_counts_the_turns_and_tools_of_a_sample() {
    let provider = Provider::start(|call| match call.rounds {
        0..4 => time(call).after(Duration::from_millis(row_of(call) as u64)),
        _ => Reply::text("done"),
    });
    let project = project(&provider, 20, "[tools.get_current_time]\ncredits_per_call = 0.5");
    project.write_job(CLOCK);
    let projection = &project.run(&format!("{RUN} --sample 2")).exits(0).json()["projection"];
    assert_eq!((&projection["calls"], &projection["expected_credits"]), (&json!(100), &json!(140)));
    assert_eq!(projection["worst_case_credits"], 20 * (25 + 24 * 32 / 2));
}
