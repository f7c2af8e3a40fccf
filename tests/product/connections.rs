//! The servers that a cluster stands on, as operators really set them up.

use rowcall_testkit::{ADMIN_KEY, Certificates, Cluster, Postgres, Provider, Redis, Sentinel, Server, free_port};

use crate::{RUN, project, slow_echo};

#[test]
fn valkey_serves_as_the_queue() {
    let provider = Provider::echo();
    let mut project = project(&provider, 200, "");
    let _cluster = Cluster::on(Redis::start_valkey(), Postgres::start()).with(&mut project, 2);
    project.run(RUN).exits(0);
    project.assert_echoes("out.csv", 200);
}

#[test]
fn redis_and_postgres_over_tls() {
    let (provider, certificates) = (Provider::echo(), Certificates::generate());
    let mut project = project(&provider, 200, "");
    let cluster = Cluster::on(Redis::start_tls(&certificates), Postgres::start_tls(&certificates));
    let line = format!("coordinator --database {} --redis {}", cluster.database_url, cluster.redis_url);
    project.run(&line).exits(2).says("certificate");

    project.set_env("SSL_CERT_FILE", certificates.ca().to_str().unwrap());
    let _cluster = cluster.with(&mut project, 1);
    project.run(RUN).exits(0);
    project.assert_echoes("out.csv", 200);
}

#[test]
fn a_run_outlives_a_sentinel_failover() {
    let (provider, sentinel) = (slow_echo(50), Sentinel::start());
    let mut project = project(&provider, 400, "concurrency = 20");
    let mut cluster = Cluster::on(Redis::start(), Postgres::start());
    cluster.redis_url = format!("redis+sentinel://{}/{}", sentinel.address(), sentinel.master_name());
    let _cluster = cluster.with(&mut project, 2);
    let run = project.start(RUN);
    run.wait_until("some calls", || provider.count() >= 100);
    sentinel.kill_master();
    assert_eq!(run.wait(), 0);
    project.assert_echoes("out.csv", 400);
    assert_eq!(provider.count(), 400);
}

#[test]
fn the_api_over_tls() {
    let (provider, certificates) = (Provider::echo(), Certificates::generate());
    let mut project = project(&provider, 3, "");
    let (certificate, key) = (certificates.certificate(), certificates.key());
    let server =
        Server::start(&project, &format!("serve --tls-cert {} --tls-key {}", certificate.display(), key.display()));
    project.set_env("ROWCALL_TOKEN", ADMIN_KEY);
    let line = format!("{RUN} --server https://localhost:{}", server.port);
    project.run(&line).exits(2).says("certificate");
    project.run(&format!("{line} --tls-ca {}", certificates.ca().display())).exits(0);
    project.assert_echoes("out.csv", 3);
}

#[test]
fn coordinators_that_start_together_make_the_schema_once_and_refuse_a_newer_one() {
    let provider = Provider::echo();
    let (mut project, redis, postgres) = (project(&provider, 0, ""), Redis::start(), Postgres::start());
    let line = format!("coordinator --listen 127.0.0.1:0 --database {} --redis {}", postgres.url(), redis.url());
    project.set_env("ROWCALL_TOKEN", ADMIN_KEY);
    for coordinator in &[(); 4].map(|()| project.start(&line)) {
        coordinator.wait_until("it listens", || coordinator.stderr().contains("Listening on"));
    }
    postgres.query("INSERT INTO migrations VALUES (999)");
    project.run(&line).exits(2).says("upgrade rowcall");
}

#[test]
fn a_server_that_cannot_be_used_is_named() {
    let provider = Provider::echo();
    let (mut project, nobody) = (project(&provider, 3, ""), format!("127.0.0.1:{}", free_port()));
    project.run(&format!("runs --server {nobody}")).exits(2).says("set ROWCALL_TOKEN");
    project
        .run("coordinator --database sqlite:new.db?mode=rwc --redis redis://127.0.0.1:1")
        .exits(2)
        .says("set ROWCALL_TOKEN");
    project.set_env("ROWCALL_TOKEN", ADMIN_KEY);
    project.run(&format!("{RUN} --server {nobody}")).exits(2).says(&format!("cannot reach {nobody}"));
    let line = format!("coordinator --database postgres://me:secret@{nobody}/db --redis redis://{nobody}");
    assert!(!project.run(&line).exits(2).says("refused").stderr.contains("secret"));
}
