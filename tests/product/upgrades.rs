//! Stores that earlier versions wrote, and processes of two versions side by side.

use rowcall_testkit::{Cluster, Postgres, Project, Provider, Proxy, Redis, check_books, eventually};

use crate::{RUN, column, project, python};

const VERSION_1: &str =
    concat!(include_str!("../../coordinator/migrations/0001.sql"), include_str!("stores/version-1.sql"));

const VERSION_2: &str = concat!(
    include_str!("../../coordinator/migrations/0001.sql"),
    include_str!("../../coordinator/migrations/0002.sql"),
    include_str!("stores/version-2.sql")
);

fn a_prompt_goes_on(project: &Project) {
    project.run(&format!("{RUN} --budget 5")).exits(0).says("Going on");
    project.assert_echoes("out.csv", 5);
}

fn a_published_workflow_goes_on(project: &Project) {
    project.run("run --workflow echo --input in.csv --output out.csv --budget 5").exits(0).says("Going on");
    assert_eq!(
        column(project, "out.csv", "answer"),
        ["b391f9aa", "2a98a810", "5d9f9886", "echo: row 4", "echo: row 5"]
    );
}

/// `open` loads a store, in which three rows of five are bought.
fn each_version_goes_on<T>(open: fn(&mut Project, &str) -> T) {
    for (store, goes_on) in [(VERSION_1, a_prompt_goes_on as fn(&Project)), (VERSION_2, a_published_workflow_goes_on)] {
        let provider = Provider::echo();
        let mut project = project(&provider, 5, "");
        let _servers = open(&mut project, store);
        assert_eq!(project.status()["succeeded"], 3);
        goes_on(&project);
        assert_eq!((provider.count(), check_books(&project)), (2, 5.0));
    }
}

#[test]
fn runs_of_each_version_go_on_in_sqlite() {
    each_version_goes_on(|project, store| {
        project.write("old.sql", store);
        let load = "sqlite3.connect('data/rowcall.db').executescript(open('old.sql').read())";
        python(project, &format!("import os, sqlite3; os.mkdir('data'); {load}"));
    });
}

#[test]
fn runs_of_each_version_go_on_in_postgres() {
    each_version_goes_on(|project, store| {
        let postgres = Postgres::start();
        postgres.query(&store.replace("BLOB", "BYTEA").replace(",X'", ",'\\x"));
        Cluster::on(Redis::start(), postgres).with(project, 1)
    });
}

#[test]
fn a_coordinator_goes_on_after_a_newer_one_has_added_columns() {
    let provider = Provider::echo();
    let mut project = project(&provider, 5, "");
    let cluster = Cluster::start(&mut project, 1);
    project.run(RUN).exits(0);
    let tables = cluster.postgres.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
    cluster.postgres.query(&tables.lines().map(|it| format!("ALTER TABLE {it} ADD newer BIGINT;")).collect::<String>());
    project.run(&format!("{RUN} --fresh")).exits(0);
    assert!(!cluster.coordinators[0].process.stderr().contains("dispatching waits"));
    assert_eq!((provider.count(), check_books(&project)), (10, 10.0));
}

#[test]
fn a_job_that_a_worker_does_not_understand_is_handed_back_for_another() {
    let provider = Provider::echo();
    let mut project = project(&provider, 40, "");
    let mut cluster = Cluster::start(&mut project, 0);
    // To the worker behind it, a plan with the usual output column has a field 999.
    let ageing = Proxy::rewriting(cluster.redis.port(), b"\x62\x0foutput_response", b"\xba\x3e\x0eutput_response");
    let direct = std::mem::replace(&mut cluster.redis_url, format!("redis://{}", ageing.address()));
    cluster.add_worker(&project, "");
    let command = project.start(RUN);
    let says = |words| project.json("runs")["runs"][0]["reason"].as_str().is_some_and(|it| it.contains(words));
    command.wait_until("it says why it waits", || says("a worker with a newer version"));
    assert_eq!(provider.count(), 0);

    project.run("run job.yaml --output-column other --prompt {{id}}").exits(0);
    cluster.redis_url = direct;
    cluster.add_worker(&project, "");
    assert_eq!(command.wait(), 0);
    project.assert_echoes("out.csv", 40);
    assert_eq!((provider.count(), check_books(&project)), (80, 80.0));
}

#[test]
fn a_run_that_the_leader_does_not_understand_waits_and_holds_up_no_other() {
    let provider = Provider::echo();
    let mut project = project(&provider, 5, "");
    let mut cluster = Cluster::start(&mut project, 0);
    let run = project.json("run job.yaml --detach")["run"].as_str().unwrap().to_owned();
    cluster.postgres.query("UPDATE plans SET plan = plan || '\\xb83e01'::bytea");
    cluster.coordinators[0].restart(&project);
    cluster.add_worker(&project, "");
    let reason = || project.json(&format!("status {run}"))["reason"].to_string();
    eventually("it says why it waits", || reason().contains("needs a newer version"));
    project.run("run job.yaml --prompt {{id}}").exits(0);
    assert_eq!(provider.count(), 5);

    cluster
        .postgres
        .query("UPDATE plans SET plan = substr(plan, 1, length(plan) - 3) WHERE position('\\xb83e01' in plan) > 0");
    project.run(&format!("watch {run}")).exits(0);
    assert_eq!((provider.count(), check_books(&project)), (10, 10.0));
}
