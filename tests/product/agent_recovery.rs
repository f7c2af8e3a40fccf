//! An agent after a crash: it goes on from its last finished step, and repeats no write blindly.

use rowcall_testkit::{
    Cluster, Gate, Provider, Reply, check_books,
    outside::{Monday, Response, Server},
};
use serde_json::json;

use crate::{RUN, answers, column, one_round, project, report};

fn creates_an_item() -> Provider {
    one_round(|call| {
        Reply::tool_call("monday_create_item", json!({"board_id": Monday::BOARD, "item_name": call.prompt}))
    })
}

fn request(service: &Server, method: &str) -> String {
    format!(
        "[tools.order.request]\ndescription = \"A test.\"\nmethod = \"{method}\"\nurl = \"{}/orders\"\n",
        service.url()
    )
}

/// Case 25.
#[test]
fn a_worker_that_dies_after_creating_an_item_leaves_one_item() {
    let (provider, monday, gate) = (creates_an_item(), Monday::start(), Gate::new());
    let mut project = project(&provider, 1, "");
    project.env.extend(monday.env());
    project.write_job("tools: [monday_create_item]");
    monday.hold_replies(&gate);
    let mut cluster = Cluster::start(&mut project, 1);
    let command = project.start(RUN);
    command.wait_until("the item is on the board", || monday.items().len() == 1);
    cluster.workers.remove(0).kill();
    gate.open();
    cluster.add_worker(&project, "");
    assert_eq!(command.wait(), 0, "{}", command.stderr());
    assert_eq!((monday.items().len(), monday.replays(), provider.count()), (1, 1, 2));
    assert!(answers(&project)[0].contains(&monday.items()[0].id));
}

#[test]
fn a_killed_command_goes_on_from_its_last_step() {
    let (service, gate) = (Server::start(|_| Response::text(200, "made")), Gate::new());
    let held = gate.clone();
    let provider = Provider::start(move |call| match call.rounds {
        0..2 => Reply::tool_calls(&[("order", "")]),
        _ => report(call).when(&held),
    });
    let project = project(&provider, 1, &request(&service, "POST"));
    project.write_job("tools: [order]");
    let command = project.start(RUN);
    command.wait_until("the last call is in flight", || provider.count() == 3);
    command.kill();
    gate.open();
    assert_eq!(project.run(RUN).exits(0).says("Going on").json()["credits"], 3);
    assert_eq!((answers(&project), service.count(), provider.count()), (vec!["made | made".to_owned()], 2, 4));
    check_books(&project);
}

#[test]
fn a_write_whose_outcome_is_unknown_fails_its_row_and_a_read_is_made_again() {
    for (method, is_write) in [("POST", true), ("GET", false)] {
        let gate = Gate::new();
        let held = gate.clone();
        let service = Server::start(move |_| Response::text(200, "made").when(&held));
        let provider = one_round(|_| Reply::tool_calls(&[("order", "")]));
        let project = project(&provider, 1, &request(&service, method));
        project.write_job("tools: [order]");
        let command = project.start(RUN);
        command.wait_until("the request has arrived", || service.count() == 1);
        command.kill();
        gate.open();
        if is_write {
            project.run(RUN).exits(1);
            assert!(
                column(&project, "out.csv", "output_response_status")[0]
                    .starts_with("failed: outcome unknown: `order`")
            );
        }
        project.run(RUN).exits(0);
        assert_eq!((service.count(), provider.count()), (if is_write { 1 } else { 2 }, 2));
        assert_eq!(answers(&project)[0].contains("The outcome is unknown"), is_write);
    }
}

#[test]
fn a_write_is_sent_again_only_if_it_was_certainly_not_carried_out() {
    let service = Server::start(|_| Response::hang_up());
    service.reply_once(Response::text(429, "Slow down.").header("retry-after", "0"));
    let provider = one_round(|_| Reply::tool_calls(&[("order", "")]));
    let project = project(&provider, 1, &request(&service, "POST"));
    project.write_job("tools: [order]");
    project.run(RUN).exits(1).says("outcome unknown");
    let keys: Vec<_> = service.requests().iter().map(|it| it.header("idempotency-key").unwrap().to_owned()).collect();
    assert_eq!((keys.len(), &keys[0]), (2, &keys[1]));
}

#[test]
fn a_new_leader_takes_over_a_write_in_flight() {
    let gate = Gate::new();
    let held = gate.clone();
    let service = Server::start(move |_| Response::text(200, "made").when(&held));
    let provider = one_round(|_| Reply::tool_calls(&[("order", ""), ("get_current_time", "")]));
    let mut project = project(&provider, 3, &request(&service, "POST"));
    project.write_job("tools: [order, get_current_time]");
    let mut cluster = Cluster::start(&mut project, 1);
    let command = project.start(RUN);
    command.wait_until("the requests have arrived", || service.count() == 3);
    cluster.coordinators[0].restart(&project);
    gate.open();
    assert_eq!((command.wait(), service.count(), provider.count()), (0, 3, 6), "{}", command.stderr());
    assert_eq!(check_books(&project), 6.0);
}
