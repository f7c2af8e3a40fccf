//! A tool that is down or misconfigured must not pass for a run that went well.

use rowcall_testkit::{
    Gate, Project, Provider, Reply,
    outside::{Response, Server},
};

use crate::{RUN, answers, one_round, project};

fn ordering(service: &Server, rows: usize, settings: &str, request: &str) -> (Provider, Project) {
    let provider = one_round(|_| Reply::tool_calls(&[("order", "")]));
    let url = service.url();
    let tool =
        format!("[tools.order]\n{settings}\n[tools.order.request]\ndescription = \"A.\"\nurl = \"{url}\"\n{request}\n");
    let project = project(&provider, rows, &tool);
    project.write_job("tools: [order]");
    (provider, project)
}

#[test]
fn errors_are_counted_and_a_tool_that_gives_nothing_else_pauses_the_run() {
    let service = Server::start(|_| Response::text(403, "No access."));
    let (_provider, few) = ordering(&service, 3, "", "method = \"GET\"");
    assert_eq!(few.run(RUN).exits(0).json()["tool_errors"], 3);
    let (_provider, many) = ordering(&service, 2_000, "", "method = \"GET\"");
    let summary = many.run(RUN).exits(3).says("`order` has answered only with errors").json();
    assert!(summary["succeeded"].as_i64().unwrap() < 1_000, "{summary}");
}

#[test]
fn reads_that_time_out_for_row_after_row_pause_the_run() {
    let gate = Gate::new();
    let held = gate.clone();
    let service = Server::start(move |_| Response::text(200, "late").when(&held));
    let (_provider, project) = ordering(&service, 30, "timeout_seconds = 1", "method = \"GET\"");
    assert_eq!(project.run(RUN).exits(3).says("`order` failed for row after row").json()["tool_errors"], 10);
    gate.open();
    project.run(RUN).exits(0);
    assert_eq!(answers(&project).iter().filter(|answer| *answer == "late").count(), 20);
}

#[test]
fn writes_that_are_left_in_doubt_for_row_after_row_pause_the_run() {
    let service = Server::start(|_| Response::text(500, "Down."));
    let (_provider, project) = ordering(&service, 300, "concurrency = 2", "method = \"POST\"");
    project.run(RUN).exits(3).says("failed for row after row: outcome unknown");
    assert!((11..=13).contains(&service.count()), "{}", service.count());
}

#[test]
fn an_error_from_a_write_that_was_sent_again_keeps_the_doubt() {
    let service = Server::start(|_| Response::text(409, "In progress."));
    service.reply_once(Response::text(500, "Down."));
    let (_provider, project) = ordering(&service, 1, "", "method = \"POST\"\nhonours_idempotency_key = true");
    project.run(RUN).exits(0);
    let told = &answers(&project)[0];
    assert!(told.contains("HTTP 409") && told.contains("The outcome is unknown"), "{told}");
}

#[test]
fn inputs_that_tools_would_misread_or_change_are_refused() {
    let provider = Provider::echo();
    let project = project(&provider, 1, "");
    std::fs::create_dir(project.path("mixed")).unwrap();
    project.write("mixed/a.png", b"\x89PNG\r\n\x1a\n");
    project.write("mixed/b.txt", "text");
    let tools = "--tools get_current_time";
    project.run(&format!("run -i mixed -m m -p {{{{file}}}} {tools}")).exits(2).says("both images and documents");
    let saving = format!("run job.yaml --reference r=mixed --files mixed/new/notes {tools}");
    project.run(&saving).exits(2).says("choose a --files outside it");
    assert_eq!(provider.count(), 0);
}
