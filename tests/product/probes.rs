//! What Prometheus, the kubelet and an autoscaler are told.

use rowcall_testkit::{Cluster, Postgres, Project, Provider, Redis, Server, check_books, eventually, free_port, http};
use serde_json::{Value, json};

use crate::{RUN, gated_echo, project};

/// Adds a coordinator, and gives the port of its probes.
fn add_coordinator(cluster: &mut Cluster, project: &Project) -> u16 {
    let (port, database, redis) = (free_port(), &cluster.database_url, &cluster.redis_url);
    let line = format!("coordinator --database {database} --redis {redis} --metrics-listen 127.0.0.1:{port}");
    cluster.coordinators.push(Server::start(project, &line));
    port
}

fn add_worker(cluster: &mut Cluster, project: &Project) -> u16 {
    let port = free_port();
    cluster.add_worker(project, &format!("--slots 10 --metrics-listen 127.0.0.1:{port}"));
    port
}

/// The sum of the series that start so.
pub fn metric(port: u16, series: &str) -> Option<f64> {
    let text = http::get(port, "/metrics").text();
    let is_it = |line: &&str| line.strip_prefix(series).is_some_and(|rest| rest.starts_with([' ', '{']));
    text.lines().filter(is_it).map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).reduce(|a, b| a + b)
}

#[track_caller]
fn wait_for_demand(port: u16, jobs: i64, workers: i64) {
    let demand = || serde_json::from_str::<Value>(&http::get(port, "/demand").text()).unwrap();
    eventually(&format!("a demand of {jobs} and {workers}"), || demand() == json!({"jobs": jobs, "workers": workers}));
}

#[test]
fn workers_scale_from_zero_to_the_models_limit_and_back_and_lose_nothing() {
    let (provider, gate) = gated_echo(0);
    let mut project = project(&provider, 300, "concurrency = 25");
    let mut cluster = Cluster::on(Redis::start(), Postgres::start());
    let leader = add_coordinator(&mut cluster, &project);
    cluster.coordinators[0].adopt(&mut project);
    // Nobody knows the tools yet.
    wait_for_demand(leader, 0, 1);
    let follower = add_coordinator(&mut cluster, &project);
    let first = add_worker(&mut cluster, &project);
    eventually("the worker is ready", || http::get(first, "/readyz").status == 200);
    wait_for_demand(follower, 0, 0);
    cluster.workers[0].terminate();
    assert_eq!(cluster.workers[0].wait(), 0);

    let command = project.start(RUN);
    wait_for_demand(follower, 25, 1);
    let second = add_worker(&mut cluster, &project);
    // Three of 10 slots hold the model's 25 calls, however many rows wait.
    wait_for_demand(follower, 25, 3);
    let others = [(); 3].map(|()| add_worker(&mut cluster, &project));
    eventually("the limit is reached", || provider.in_flight() == 25);
    wait_for_demand(follower, 25, 3);
    assert_eq!([leader, follower].map(|port| metric(port, "rowcall_leader")), [Some(1.0), Some(0.0)]);
    assert_eq!([leader, follower].map(|port| metric(port, "rowcall_rows_pending")), [Some(300.0), None]);
    assert_eq!(metric(leader, "rowcall_model_concurrency{model=\"m\"}"), Some(25.0));

    cluster.workers[1].terminate();
    eventually("a draining worker is not ready", || http::get(second, "/readyz").status == 503);
    assert_eq!(http::get(second, "/healthz").status, 200);
    gate.open();
    assert_eq!((command.wait(), cluster.workers[1].wait()), (0, 0));
    project.assert_echoes("out.csv", 300);
    assert_eq!((provider.count(), check_books(&project)), (300, 300.0));
    wait_for_demand(follower, 0, 0);
    assert_eq!(metric(leader, "rowcall_rows_total{status=\"ok\"}"), Some(300.0));
    assert_eq!(metric(leader, "rowcall_credits_charged_total"), Some(300.0));
    let calls = others.map(|port| metric(port, "gen_ai_client_operation_duration_seconds_count").unwrap_or(0.0));
    assert_eq!(calls.iter().sum::<f64>(), 290.0);

    cluster.postgres.stop();
    eventually("the store is seen to be down", || metric(follower, "rowcall_store_up") == Some(0.0));
    assert_eq!(["/demand", "/healthz"].map(|path| http::get(follower, path).status), [503, 200]);
}

#[test]
fn rows_that_a_rate_or_a_budget_holds_back_ask_for_no_more_workers() {
    let provider = Provider::echo();
    let mut project = project(&provider, 500, "concurrency = 400\nrequests_per_minute = 120");
    let port = free_port();
    let server = Server::start(&project, &format!("serve --slots 10 --metrics-listen 127.0.0.1:{port}"));
    server.adopt(&mut project);
    let command = project.start(&format!("{RUN} --budget 7"));
    command.wait_until("calls are being paced", || provider.count() >= 5);
    assert_eq!((metric(port, "rowcall_workers_wanted"), metric(port, "rowcall_runs_running")), (Some(1.0), Some(1.0)));
    assert_eq!(command.wait(), 3);
    wait_for_demand(port, 0, 0);
    assert_eq!(metric(port, "rowcall_run_pauses_total{cause=\"budget\"}"), Some(1.0));
}

#[test]
fn while_the_workers_are_full_the_demand_keeps_to_the_credits_and_grows_by_steps_under_a_rate() {
    for (settings, budget, jobs, workers) in [("", 30, 30, 3), ("requests_per_minute = 6000", 900, 16, 2)] {
        let (provider, _never_opened) = gated_echo(0);
        let mut project = project(&provider, 1_000, &format!("concurrency = 1000\n{settings}"));
        let port = free_port();
        let server = Server::start(&project, &format!("serve --slots 10 --metrics-listen 127.0.0.1:{port}"));
        server.adopt(&mut project);
        project.json(&format!("run job.yaml --detach --budget {budget}"));
        wait_for_demand(port, jobs, workers);
    }
}

#[test]
fn a_worker_is_wanted_while_an_mcp_server_is_down() {
    let provider = Provider::echo();
    let project = project(&provider, 0, "[mcp.gone]\ncommand = [\"false\"]");
    let mut cluster = Cluster::on(Redis::start(), Postgres::start());
    let port = add_coordinator(&mut cluster, &project);
    add_worker(&mut cluster, &project);
    eventually("the tools are known", || cluster.postgres.query("SELECT COUNT(*) FROM toolkit") == "1");
    cluster.workers[0].terminate();
    eventually("the worker has gone", || metric(port, "rowcall_workers") == Some(0.0));
    assert_eq!(metric(port, "rowcall_workers_wanted"), Some(1.0));
}

#[test]
fn a_fatal_error_is_logged_whatever_the_filter_and_quotes_no_password() {
    let provider = Provider::echo();
    let mut project = project(&provider, 0, "");
    let away = format!("127.0.0.1:{}", free_port());
    let coordinator =
        format!("coordinator --redis redis://{away} --database postgres://u:hidden@{away}/x?sslpassword=hidden");
    let worker = format!("worker --redis redis://{away} --coordinator http://u:hidden@{away}");
    for line in [&coordinator, &worker] {
        assert!(!project.run(line).exits(2).stderr.contains("hidden"));
    }
    project.set_env("ROWCALL_LOG", "off");
    let entry: Value = serde_json::from_str(&project.run(&format!("{coordinator} --log-format json")).stderr).unwrap();
    assert!(entry["message"].as_str().unwrap().contains("the store cannot be used"));
}

#[test]
fn callers_cannot_add_labels() {
    let (provider, port) = (Provider::echo(), free_port());
    let project = project(&provider, 0, "");
    let server = Server::start(&project, &format!("serve --metrics-listen 127.0.0.1:{port}"));
    for path in ["/made.Up/One", "/rowcall.v1.RunService/MadeUp"] {
        http::request(server.port, &format!("POST {path}"), &["content-type: application/grpc-web"], b"").unwrap();
    }
    let series = "rowcall_api_duration_seconds_count{code=\"UNIMPLEMENTED\",method=\"unknown\"}";
    assert_eq!((metric(port, series), metric(port, "rowcall_api_duration_seconds_count")), (Some(2.0), Some(2.0)));
    assert_eq!(http::get(server.port, "/metrics").status, 404);
}
