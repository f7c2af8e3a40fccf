//! The real binary, used as users use it, against a scripted provider and real Redis and Postgres.

#![allow(clippy::unwrap_used, reason = "these are all tests and their helpers")]

/// Makes a test of each function for each back end. None can be left out.
macro_rules! on_every_back_end {
    ($($test:ident),* $(,)?) => {
        mod embedded { $(#[test] fn $test() { super::$test(crate::BackEnd::Embedded) })* }
        on_servers!($($test),*);
    };
}

macro_rules! on_servers {
    ($($test:ident),* $(,)?) => {
        mod serve { $(#[test] fn $test() { super::$test(crate::BackEnd::Serve) })* }
        mod cluster { $(#[test] fn $test() { super::$test(crate::BackEnd::Cluster) })* }
    };
}

mod agent_recovery;
mod agents;
mod answers;
mod api;
mod canvas;
mod chaos;
mod command_line;
mod connections;
mod console;
mod credits;
mod custom_tools;
mod data_folder;
mod default_tools;
mod documents;
mod estimates;
mod fallback;
mod files;
mod governor;
mod grpc;
mod mcp;
mod nested;
mod probes;
mod providers;
mod publishing;
mod rag;
mod recovery;
mod reuse;
mod rows;
mod services;
mod spaces;
mod steering;
mod tables;
mod telemetry;
mod tool_faults;
mod upgrades;
mod workflows;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use rowcall_testkit::{Call, Cluster, Gate, Project, Provider, Reply, Server, rows_csv};

const BINARY: &str = env!("CARGO_BIN_EXE_rowcall");
const RUN: &str = "run job.yaml --output out.csv --json";

#[derive(Clone, Copy, PartialEq)]
enum BackEnd {
    Embedded,
    Serve,
    Cluster,
}

/// Keeps a back end's servers running.
enum Servers {
    None,
    Serve(Server),
    Cluster(Box<Cluster>),
}

impl BackEnd {
    fn start(self, project: &mut Project) -> Servers {
        match self {
            Self::Embedded => Servers::None,
            Self::Serve => {
                let server = Server::start(project, "serve");
                server.adopt(project);
                Servers::Serve(server)
            }
            Self::Cluster => Servers::Cluster(Box::new(Cluster::start(project, 2))),
        }
    }

    fn project(self, provider: &Provider, rows: usize, model_settings: &str) -> (Project, Servers) {
        let mut project = project(provider, rows, model_settings);
        let servers = self.start(&mut project);
        (project, servers)
    }
}

impl Servers {
    fn api(&mut self) -> &mut Server {
        match self {
            Self::Serve(server) => server,
            Self::Cluster(cluster) => &mut cluster.coordinators[0],
            Self::None => panic!("an embedded command has no server"),
        }
    }
}

/// A project whose `in.csv` has this many rows.
fn project(provider: &Provider, rows: usize, model_settings: &str) -> Project {
    let project = Project::new(BINARY, provider, model_settings);
    project.write("in.csv", rows_csv(rows));
    project
}

/// The number of the row that a call is for.
fn row_of(call: &Call) -> usize {
    call.prompt.trim_start_matches("row ").parse().unwrap()
}

fn slow_echo(milliseconds: u64) -> Provider {
    Provider::start(move |call| Reply::echo(call).after(Duration::from_millis(milliseconds)))
}

/// Answers the first `free` calls, and the others once the gate is open.
fn gated_echo(free: usize) -> (Provider, Gate) {
    let gate = Gate::new();
    let held = gate.clone();
    (
        Provider::start(move |call| if call.number < free { Reply::echo(call) } else { Reply::echo(call).when(&held) }),
        gate,
    )
}

/// Answers with `fault` until the switch is turned off.
fn faulty(fault: fn() -> Reply) -> (Provider, Arc<AtomicBool>) {
    let switch = Arc::new(AtomicBool::new(true));
    let is_on = switch.clone();
    (Provider::start(move |call| if is_on.load(Ordering::SeqCst) { fault() } else { Reply::echo(call) }), switch)
}

/// One column of a CSV file, without its name.
fn column(project: &Project, file: &str, name: &str) -> Vec<String> {
    let table = project.table(file);
    let index =
        table[0].iter().position(|found| found == name).unwrap_or_else(|| panic!("no {name} in {:?}", table[0]));
    table[1..].iter().map(|cells| cells[index].clone()).collect()
}

/// Adds the model `name`, with a provider of its own.
fn add_model(project: &Project, name: &str, provider: &Provider, settings: &str) {
    let provider = format!("[providers.{name}]\nkind = \"openai\"\nbase_url = \"{}\"\n", provider.url());
    let model = format!("[models.{name}]\nprovider = \"{name}\"\nname = \"stand-in\"\n{settings}\n");
    configure(project, &(provider + &model));
}

fn configure(project: &Project, lines: &str) {
    project.write("rowcall.toml", format!("{}{lines}\n", project.read("rowcall.toml")));
}

/// A model that makes the calls that `ask` gives, and then answers with their results.
fn one_round(ask: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Provider {
    Provider::start(move |call| if call.rounds == 0 { ask(call) } else { report(call) })
}

fn report(call: &Call) -> Reply {
    Reply::text(call.tool_results.iter().map(|result| result.text.as_str()).collect::<Vec<_>>().join(" | "))
}

/// A file of `examples/`, on the model `m`.
fn example(name: &str) -> String {
    let text = std::fs::read_to_string(format!("{}/examples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    text.replace("openai/gpt-5.4-mini", "m")
}

fn answers(project: &Project) -> Vec<String> {
    column(project, "out.csv", "output_response")
}

/// Runs a script with the tests' Python in the project's folder, and gives what it prints.
fn python(project: &Project, script: &str) -> String {
    let mut command = std::process::Command::new(rowcall_testkit::python());
    let process = rowcall_testkit::Process::spawn(command.args(["-c", script]).current_dir(project.path("")));
    rowcall_testkit::Ended::of(&process).exits(0).stdout.trim_end().to_owned()
}
