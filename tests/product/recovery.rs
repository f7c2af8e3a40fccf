//! A cluster's faults, one at a time.

use std::{thread::sleep, time::Duration};

use rowcall_testkit::{
    Cluster, Ended, Gate, Postgres, Process, Project, Provider, Proxy, Redis, Reply, check_books, eventually,
};

use crate::{RUN, gated_echo, project, row_of, slow_echo};

const ROWS: usize = 600;

/// A run that is well under way.
struct Scene {
    run: Process,
    cluster: Cluster,
    project: Project,
    provider: Provider,
}

impl Scene {
    fn start() -> Self {
        let provider = slow_echo(50);
        let mut project = project(&provider, ROWS, "concurrency = 20");
        let cluster = Cluster::start(&mut project, 2);
        let scene = Self { run: project.start(RUN), cluster, project, provider };
        scene.wait_for_calls(100);
        scene
    }

    fn wait_for_calls(&self, calls: usize) {
        self.run.wait_until("more calls", || self.provider.count() >= calls);
    }

    /// Checks the rows and the books, and gives the number of calls that were made twice.
    fn finish(&self) -> usize {
        Ended::of(&self.run).exits(0);
        self.project.assert_echoes("out.csv", ROWS);
        assert_eq!(check_books(&self.project), ROWS as f64);
        self.provider.count() - ROWS
    }
}

#[test]
fn a_killed_worker_repeats_only_what_it_held() {
    let scene = Scene::start();
    scene.cluster.workers[0].kill();
    let repeated = scene.finish();
    assert!(
        repeated <= 20 && repeated as i64 <= scene.project.status()["unconfirmed_calls"].as_i64().unwrap(),
        "{repeated}"
    );
}

#[test]
fn a_drained_worker_repeats_nothing() {
    let scene = Scene::start();
    scene.cluster.workers[0].terminate();
    assert_eq!((scene.cluster.workers[0].wait(), scene.finish()), (0, 0));
    assert_eq!(scene.project.status()["unconfirmed_calls"], 0);
}

#[test]
fn a_coordinator_that_is_killed_repeats_nothing_and_the_client_reconnects() {
    let mut scene = Scene::start();
    scene.cluster.coordinators[0].restart(&scene.project);
    assert_eq!(scene.finish(), 0);
    assert!(scene.run.stderr().contains("Trying again"));
}

#[test]
fn another_coordinator_takes_over_from_a_frozen_leader() {
    let mut scene = Scene::start();
    scene.cluster.add_coordinator(&scene.project);
    scene.cluster.coordinators[0].process.freeze();
    let second = format!("--server {}", scene.cluster.coordinators[1].url());
    let id = scene.project.json(&format!("runs {second}"))["runs"][0]["run"].as_str().unwrap().to_owned();
    scene.project.run(&format!("watch {id} {second}")).exits(0);
    scene.cluster.coordinators[0].process.thaw();
    assert_eq!(scene.finish(), 0);
}

#[test]
fn redis_emptied_killed_and_restored_from_an_old_copy_repeats_nothing() {
    let mut scene = Scene::start();
    scene.cluster.redis.save();
    scene.wait_for_calls(200);
    scene.cluster.redis.kill();
    eventually("status names the queue", || scene.project.status()["reason"].as_str().unwrap().contains("the queue"));
    scene.cluster.redis.restart();
    scene.wait_for_calls(300);
    (0..200).for_each(|_| scene.cluster.redis.flush());
    assert_eq!(scene.finish(), 0);
}

#[test]
fn work_waits_while_postgres_is_away_for_longer_than_a_lease() {
    let mut scene = Scene::start();
    scene.cluster.postgres.stop();
    sleep(Duration::from_secs(8));
    assert!(scene.provider.count() < ROWS);
    scene.cluster.postgres.restart();
    assert_eq!(scene.finish(), 0);
}

#[test]
fn ctrl_c_on_a_client_leaves_its_run_going() {
    let mut scene = Scene::start();
    scene.run.interrupt();
    assert_eq!(Ended::of(&scene.run).exits(3).says("goes on without this command").json()["state"], "running");
    eventually("the run ends", || scene.project.status()["state"] == "finished");
    scene.run = scene.project.start(RUN);
    assert_eq!(scene.finish(), 0);
}

#[test]
fn a_call_that_outlasts_the_lease_is_made_once() {
    let provider = slow_echo(10_000);
    let mut project = project(&provider, 1, "");
    let _cluster = Cluster::start(&mut project, 2);
    project.run(RUN).exits(0);
    assert_eq!(provider.count(), 1);
}

#[test]
fn the_late_result_of_a_frozen_worker_changes_nothing() {
    let gates = [Gate::new(), Gate::new()];
    let held = gates.clone();
    let provider = Provider::start(move |call| Reply::text(format!("call {}", call.number)).when(&held[call.number]));
    let mut project = project(&provider, 1, "");
    let mut cluster = Cluster::start(&mut project, 1);
    let run = project.start(RUN);
    run.wait_until("the first call", || provider.count() == 1);
    cluster.workers[0].freeze();
    gates[0].open();
    cluster.add_worker(&project, "");
    run.wait_until("the second call", || provider.count() == 2);
    cluster.workers[0].thaw();
    let log = &cluster.coordinators[0].process;
    eventually("the first worker is back", || log.stderr().matches("a worker is ready").count() == 3);
    assert_eq!(project.status()["credits"], 0);
    gates[1].open();
    assert_eq!(run.wait(), 0);
    assert_eq!((project.table("out.csv")[1][2].as_str(), check_books(&project)), ("call 1", 1.0));
}

#[test]
fn a_row_that_kills_every_worker_fails_and_its_neighbours_do_not() {
    let gate = Gate::new();
    let held = gate.clone();
    let provider =
        Provider::start(move |call| if row_of(call) == 3 { Reply::drip() } else { Reply::echo(call).when(&held) });
    let mut project = project(&provider, 6, "");
    let mut cluster = Cluster::start(&mut project, 1);
    let run = project.start(RUN);
    for death in 1..=3 {
        let deadly_calls = || provider.calls().iter().filter(|call| row_of(call) == 3).count();
        run.wait_until("a worker takes the row", || deadly_calls() == death);
        if death == 3 {
            assert_eq!(project.status()["in_flight"], 1);
        }
        cluster.workers.clear();
        if death == 2 {
            gate.open();
        }
        cluster.add_worker(&project, "");
    }
    assert_eq!(Ended::of(&run).exits(1).json()["succeeded"], 5);
    assert!(project.table("out.csv")[3][3].contains("each worker that took this row died"));
}

#[test]
fn a_run_says_that_it_waits_for_a_worker() {
    let (provider, _) = gated_echo(3);
    let mut project = project(&provider, 3, "");
    let mut cluster = Cluster::start(&mut project, 0);
    project.write("empty.toml", "");
    cluster.add_worker(&project, "--config empty.toml");
    let id = project.run("run job.yaml --detach").exits(0).stdout;
    eventually("the reason", || {
        project.status()["reason"].as_str().unwrap().contains("no worker can call provider `lab`")
    });
    cluster.add_worker(&project, "");
    project.run(&format!("watch {id}")).exits(0);
}

#[test]
fn a_redis_that_refuses_writes_kills_no_worker() {
    let scene = Scene::start();
    scene.cluster.redis.command(&["config", "set", "maxmemory", "1"]);
    eventually("the reason", || scene.project.status()["reason"].as_str().unwrap().contains("maxmemory"));
    // Longer than a lease.
    sleep(Duration::from_secs(7));
    scene.cluster.redis.command(&["config", "set", "maxmemory", "0"]);
    assert_eq!(scene.finish(), 0);
}

#[test]
fn a_leader_that_alone_loses_redis_lets_another_lead() {
    let provider = slow_echo(50);
    let mut project = project(&provider, ROWS, "concurrency = 20");
    let mut cluster = Cluster::on(Redis::start(), Postgres::start());
    let proxy = Proxy::start(cluster.redis.port());
    cluster.redis_url = format!("redis://{}", proxy.address());
    let mut cluster = cluster.with(&mut project, 0);
    eventually("it leads", || cluster.coordinators[0].process.stderr().contains("leads"));
    cluster.redis_url = cluster.redis.url();
    cluster.add_coordinator(&project);
    cluster.add_worker(&project, "");
    let scene = Scene { run: project.start(RUN), cluster, project, provider };
    scene.wait_for_calls(100);
    proxy.block(true);
    proxy.cut();
    assert_eq!(scene.finish(), 0);
}

#[test]
fn a_worker_that_is_drained_while_redis_is_away_keeps_its_answers() {
    let (provider, gate) = gated_echo(0);
    let mut project = project(&provider, 5, "concurrency = 5");
    let mut cluster = Cluster::start(&mut project, 1);
    let run = project.start(RUN);
    run.wait_until("all calls", || provider.count() == 5);
    cluster.redis.kill();
    cluster.workers[0].terminate();
    gate.open();
    // Longer than it waits for a leader.
    sleep(Duration::from_secs(22));
    assert!(cluster.workers[0].is_running());
    cluster.redis.restart();
    assert_eq!((run.wait(), cluster.workers[0].wait(), provider.count()), (0, 0, 5));
}
