//! A budget is a wall, and the books add up.

use rowcall_testkit::{Cluster, Ended, Provider, Reply, check_books, eventually, rows_csv};
use serde_json::json;

use crate::{BackEnd, RUN, project, row_of, slow_echo};

on_every_back_end!(
    a_budget_buys_exactly_what_it_can,
    two_runs_share_one_balance,
    worst_case_holds_only_make_a_run_wait,
    a_budget_buys_whole_rows_first,
);

fn a_budget_buys_exactly_what_it_can(back_end: BackEnd) {
    let provider = slow_echo(20);
    let (project, _servers) = back_end.project(&provider, 100, "concurrency = 100");
    for (budget, calls) in [("10", 10), ("10", 10), ("25.5", 25)] {
        let summary = project.run(&format!("{RUN} --budget {budget}")).exits(3).says("larger --budget").json();
        assert_eq!((&summary["credits"], provider.count()), (&json!(calls), calls));
    }
    project.run(&format!("{RUN} --budget 5")).exits(2).says("less than the 25");
    project.run(&format!("resume {} --budget 100 --output out.csv", project.last_run())).exits(0);
    project.assert_echoes("out.csv", 100);
    assert_eq!((provider.count(), check_books(&project)), (100, 100.0));
}

fn two_runs_share_one_balance(back_end: BackEnd) {
    let provider = slow_echo(100);
    let (project, _servers) = back_end.project(&provider, 100, "concurrency = 100");
    project.write("other.csv", rows_csv(99));
    project.json("credits grant 10");
    let lines = [RUN, "run job.yaml --input other.csv --prompt {{id}} --output other-out.csv"];
    for run in lines.map(|line| project.start(line)) {
        Ended::of(&run).exits(3).says("the balance of space `default`");
    }
    assert_eq!((provider.count(), check_books(&project)), (10, 10.0));

    project.json("credits grant 189");
    if back_end != BackEnd::Embedded {
        eventually("both runs go on by themselves", || provider.count() == 199);
    }
    for line in lines {
        project.run(line).exits(0);
    }
    assert_eq!((provider.count(), check_books(&project), &project.json("credits")["balance"]), (199, 199.0, &json!(0)));
}

fn worst_case_holds_only_make_a_run_wait(back_end: BackEnd) {
    let provider = Provider::start(|call| Reply::echo(call).usage(10, 4, 5));
    let prices = "credits_per_million_input_tokens = 1000\ncredits_per_million_cached_input_tokens = 100\n\
        credits_per_million_output_tokens = 2000";
    let (project, _servers) = back_end.project(&provider, 100, prices);
    // A call may cost over 2.2 credits, and does cost 0.0164.
    assert_eq!(project.run(&format!("{RUN} --budget 5")).exits(0).json()["credits"], 1.64);
    assert_eq!(check_books(&project), 1.64);
}

fn a_budget_buys_whole_rows_first(back_end: BackEnd) {
    let provider = slow_echo(10);
    let (project, _servers) = back_end.project(&provider, 10, "");
    project.write_job("answers: 3\nbudget: 10");
    let summary = project.run(RUN).exits(3).json();
    assert_eq!([&summary["succeeded"], &summary["credits"]], [3, 10]);
    project.run(&format!("{RUN} --budget 30")).exits(0);
    assert_eq!((provider.count(), check_books(&project)), (30, 30.0));
}

#[test]
fn a_provider_that_claims_more_than_the_worst_case_passes_no_budget() {
    let provider = Provider::start(|call| Reply::echo(call).usage(1, 0, 1_000_000_000));
    let project = project(&provider, 10, "credits_per_million_output_tokens = 1000");
    assert_eq!(project.run(&format!("{RUN} --budget 3")).exits(3).json()["credits"], 3);
}

#[test]
fn prices_are_fixed_when_a_run_is_submitted() {
    let provider = Provider::echo();
    let project = project(&provider, 10, "credits_per_call = 0.1");
    project.run(&format!("{RUN} --budget 0.5")).exits(3);
    project.edit("rowcall.toml", "= 0.1", "= 7");
    assert_eq!(project.run(&format!("{RUN} --budget 2")).exits(0).json()["credits"], 1);
    assert_eq!(project.json("models")["models"][0]["per_call"], 7);
}

#[test]
fn four_workers_of_25_slots_make_exactly_ten_calls() {
    let provider = slow_echo(200);
    let mut project = project(&provider, 100, "concurrency = 100");
    let mut cluster = Cluster::start(&mut project, 0);
    (0..4).for_each(|_| cluster.add_worker(&project, "--slots 25"));
    project.run(&format!("{RUN} --budget 10")).exits(3);
    assert_eq!(provider.count(), 10);
    project.run(&format!("{RUN} --budget 100")).exits(0);
    assert_eq!(provider.count(), 100);
}

#[test]
fn holds_return_to_zero_after_timeouts_a_death_and_a_cancel() {
    let provider = Provider::start(|call| if row_of(call) <= 5 { Reply::echo(call) } else { Reply::drip() });
    let mut project = project(&provider, 55, "concurrency = 50\ntimeout_seconds = 3");
    let cluster = Cluster::start(&mut project, 2);
    project.json("credits grant 100");
    let run = project.start(RUN);
    run.wait_until("fifty slow calls", || provider.count() == 55);
    eventually("they hold credits", || project.json("credits")["held"] == 50);
    cluster.workers[0].kill();
    run.wait_until("calls time out and are made again", || provider.count() > 60);
    project.json(&format!("cancel {}", project.last_run()));
    assert_eq!(run.wait(), 3);
    assert_eq!((check_books(&project), &project.json("credits")["balance"]), (5.0, &json!(95)));
}
