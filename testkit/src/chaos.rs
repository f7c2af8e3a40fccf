//! One run on a cluster of real processes, under faults that a seed chooses, and then a check of every promise.
//!
//! The seed fixes the work, the faults and the call at which each strikes. What is in flight at that moment is up to
//! the machine.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::sleep;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::{Call, Cluster, Ended, Postgres, Project, Provider, Proxy, Redis, Reply, check_books, rows_csv};

const ROWS: usize = 600;
const CONCURRENCY: usize = 12;
const FAULTS: usize = 4;
/// Longer than a worker's lease, and than a leader's.
const LONG_FREEZE: Duration = Duration::from_secs(8);

/// Two answers for each row, from two branches, one of which goes round a loop three times and asks in the second.
const WORKFLOW: &str = r#"
input: in.csv
state: {rounds: {type: number, default: 0}, kept: {type: string, default: ""}}
nodes:
  start: {type: start, input: {form: {text: string}}}
  plain: {type: llm, model: m, prompt: "{{start.text}}", tools: TOOLS}
  again: {type: loop, exit_when: "state.rounds == 3", max_iterations: 5}
  second: {type: condition, cases: [{name: now, when: "state.rounds == 1"}]}
  inside: {type: llm, model: m, prompt: "{{start.text}}", tools: TOOLS}
  count: {type: set_state, set: {rounds: state.rounds + 1, kept: "state.kept + (inside?.result ?? '')"}}
  end: {type: end, output: {first: "{{plain.result}}", other: "{{state.kept}}"}}
edges:
  - start -> plain
  - start -> again
  - again.body -> second
  - second.now -> inside
  - second.else -> count
  - inside -> count
  - count -> again.next
  - again.exit -> end
  - plain -> end
"#;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    KillWorker,
    FreezeWorker,
    DrainWorker,
    KillCoordinator,
    FreezeCoordinator,
    KillClient,
    CutRedis,
    EmptyRedis,
    RestoreRedis,
    CutPostgres,
    RestartPostgres,
}

impl Fault {
    const ALL: [Self; 11] = [
        Self::KillWorker,
        Self::FreezeWorker,
        Self::DrainWorker,
        Self::KillCoordinator,
        Self::FreezeCoordinator,
        Self::KillClient,
        Self::CutRedis,
        Self::EmptyRedis,
        Self::RestoreRedis,
        Self::CutPostgres,
        Self::RestartPostgres,
    ];

    fn loses_calls(self) -> bool {
        matches!(self, Self::KillWorker | Self::FreezeWorker)
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub faults: Vec<Fault>,
    pub charged: usize,
    /// Answers that the provider gave and that were bought again.
    pub repeated: usize,
    pub unconfirmed: usize,
}

fn is_bad(row: usize) -> bool {
    row.is_multiple_of(97)
}

/// Bad rows get a 400. Others may get a 500 or a 429 first, and then an answer that names its row and its call.
/// An agent first calls a tool, twice at once.
fn reply(call: &Call, answers: &AtomicUsize) -> Reply {
    let row: usize = call.prompt.trim_start_matches("row ").parse().expect("a row's number");
    match (call.attempt, row % 41) {
        _ if is_bad(row) => Reply::error(400, "bad_row", "This row is bad."),
        (0, 1) => Reply::error(500, "server_error", "Try again."),
        (0, 2) if row.is_multiple_of(3) => Reply::error(429, "rate_limit_exceeded", "Slow down."),
        _ => {
            answers.fetch_add(1, Ordering::Relaxed);
            let reply = match (call.tools.is_empty(), call.tool_results.len()) {
                (false, 0) => Reply::tool_calls(&[("get_current_time", ""); 2]),
                (true, 0) | (false, 2) => Reply::text(format!("{} call {}", call.prompt, call.number)),
                _ => Reply::text("the history is wrong"),
            };
            reply.after(Duration::from_millis(20 + row as u64 * 7 % 60))
        }
    }
}

/// Panics if a promise is broken.
pub fn run(binary: &Path, seed: u64) -> Outcome {
    let mut dice = StdRng::seed_from_u64(seed);
    let is_workflow = seed.is_multiple_of(3);
    let answers_per_row = if is_workflow { 2 } else { dice.random_range(1..=2) };
    let is_agent = seed.is_multiple_of(2);
    let needed = (1..=ROWS).filter(|&row| !is_bad(row)).count() * answers_per_row * if is_agent { 2 } else { 1 };
    let wall = dice.random_range(needed * 8 / 10..needed);
    let mut moments: Vec<usize> = (0..FAULTS).map(|_| dice.random_range(1..wall * 9 / 10)).collect();
    moments.sort_unstable();
    let faults: Vec<Fault> = (0..FAULTS).map(|_| *Fault::ALL.choose(&mut dice).expect("a fault")).collect();

    let answered = Arc::new(AtomicUsize::new(0));
    let counter = answered.clone();
    let provider = Provider::start(move |call| reply(call, &counter));
    let mut project = Project::new(binary, &provider, &format!("concurrency = {CONCURRENCY}"));
    project.write("in.csv", rows_csv(ROWS));
    project.write_job(&format!(
        "answers: {answers_per_row}\ntools: {}",
        if is_agent { "get_current_time" } else { "false" }
    ));
    if is_workflow {
        project.write("job.yaml", WORKFLOW.replace("TOOLS", if is_agent { "[get_current_time]" } else { "false" }));
    }
    let mut cluster = Cluster::on(Redis::start(), Postgres::start());
    let (redis_link, postgres_link) = (Proxy::start(cluster.redis.port()), Proxy::start(cluster.postgres.port()));
    let through = |url: &str, port: u16, proxy: &Proxy| url.replace(&format!(":{port}"), &format!(":{}", proxy.port()));
    cluster.redis_url = through(&cluster.redis_url, cluster.redis.port(), &redis_link);
    cluster.database_url = through(&cluster.database_url, cluster.postgres.port(), &postgres_link);
    let mut cluster = cluster.with(&mut project, 2);
    cluster.add_coordinator(&project);

    // The run meets a wall near its end: its own budget, or its space's balance.
    let is_budget = dice.random_bool(0.5);
    project.json(&format!("credits grant {}", if is_budget { needed + 10 } else { wall }));
    let command =
        format!("run job.yaml --output out.csv --json --budget {}", if is_budget { wall } else { needed + 10 });
    let mut client = project.start(&command);
    for (&moment, &fault) in moments.iter().zip(&faults) {
        cluster.redis.save();
        client.wait_until("the next fault is due", || provider.count() >= moment);
        let (which, outage) = (dice.random_range(0..2), Duration::from_millis(dice.random_range(0..2_000)));
        match fault {
            Fault::KillWorker => {
                cluster.workers.remove(which).kill();
                cluster.add_worker(&project, "");
            }
            Fault::DrainWorker => {
                let worker = cluster.workers.remove(which);
                worker.terminate();
                cluster.add_worker(&project, "");
                assert_eq!(worker.wait(), 0);
            }
            Fault::FreezeWorker | Fault::FreezeCoordinator => {
                let is_worker = fault == Fault::FreezeWorker;
                let process = if is_worker { &cluster.workers[which] } else { &cluster.coordinators[which].process };
                process.freeze();
                sleep(LONG_FREEZE);
                process.thaw();
            }
            Fault::KillCoordinator => cluster.coordinators[which].restart(&project),
            Fault::KillClient => client = project.start(&command),
            Fault::CutRedis | Fault::CutPostgres => {
                let link = if fault == Fault::CutRedis { &redis_link } else { &postgres_link };
                link.block(true);
                sleep(outage);
                link.block(false);
            }
            Fault::EmptyRedis => cluster.redis.flush(),
            Fault::RestoreRedis => {
                cluster.redis.kill();
                sleep(outage);
                cluster.redis.restart();
            }
            Fault::RestartPostgres => {
                cluster.postgres.stop();
                sleep(outage);
                cluster.postgres.restart();
            }
        }
    }

    let at_wall = Ended::of(&client).exits(3).json();
    assert_eq!((&at_wall["state"], &at_wall["credits"]), (&"paused".into(), &wall.into()), "{at_wall}");
    assert_eq!(check_books(&project), wall as f64);
    let run = at_wall["run"].as_str().expect("a run");
    project.json(&format!("credits grant {needed}"));
    let end = project.run(&format!("resume {run} --output out.csv --json --budget {}", needed + 10)).exits(1).json();

    check_rows(&project.table("out.csv"));
    assert_eq!(check_books(&project), needed as f64);
    let repeated = answered.load(Ordering::Relaxed) - needed;
    let unconfirmed = end["unconfirmed_calls"].as_u64().expect("a count") as usize;
    let losses = faults.iter().filter(|fault| fault.loses_calls()).count();
    assert!(repeated <= unconfirmed * answers_per_row, "{repeated} repeated, {unconfirmed} unconfirmed");
    assert!(repeated <= losses * CONCURRENCY * 2, "{repeated} calls repeated after {faults:?}");
    assert!(losses > 0 || provider.peak_in_flight() <= CONCURRENCY, "{} in flight", provider.peak_in_flight());
    Outcome { faults, charged: needed, repeated, unconfirmed }
}

/// Every row is in its place, with its own reason or its own answers, each from a call of its own.
fn check_rows(table: &[Vec<String>]) {
    assert_eq!(table.len(), 1 + ROWS);
    let mut seen = HashSet::new();
    for (row, cells) in (1..).zip(&table[1..]) {
        let [id, _, answers @ .., status] = &cells[..] else { panic!("too few cells: {cells:?}") };
        assert_eq!(*id, row.to_string());
        if is_bad(row) {
            assert!(status.starts_with("failed: ") && status.contains("This row is bad."), "{cells:?}");
        } else {
            let is_own =
                |answer: &String| answer.starts_with(&format!("row {row} call ")) && seen.insert(answer.clone());
            assert!(status == "ok" && answers.iter().all(is_own), "{cells:?}");
        }
    }
}
