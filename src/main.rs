//! The `rowcall` binary: commands, progress and wiring. It holds no rule, and is always a client of the same API.

mod args;
mod attachments;
mod client;
mod commands;
mod documents;
mod download;
mod files;
mod folder;
mod follow;
mod input;
mod log;
mod progress;
mod request;
mod saved;
mod session;
mod show;
mod signals;
mod steps;
mod upload;

use anyhow::{Result, anyhow};
use clap::{CommandFactory, FromArgMatches};
use rowcall_telemetry::{Exporters, Span};

use self::args::{Args, Command, Global};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Exit {
    Done = 0,
    FailedRows = 1,
    /// Before anything was spent.
    Refused = 2,
    /// Paused, cancelled, timed out, or cut off from a run that had started.
    Stopped = 3,
}

fn main() {
    rowcall_worker::become_child_if_asked();
    run();
}

#[tokio::main]
async fn run() {
    let matches = Args::command().get_matches();
    let Args { command, global } = Args::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    log::start(command.server().map(|server| server.observe().log_format));
    // Dependencies bring in a second provider, and rustls does not choose between two.
    rustls::crypto::aws_lc_rs::default_provider().install_default().ok();
    // Each call in flight is a socket.
    rlimit::increase_nofile_limit(1 << 20).ok();

    let exit =
        observed(command, matches.subcommand_name().unwrap_or_default(), &global).await.unwrap_or_else(|error| {
            let message = show::error(&error);
            log::fatal(&message);
            if global.json {
                show::line(serde_json::json!({ "error": message }));
            }
            Exit::Refused
        });
    // Not by returning: the runtime would wait for a model's download, which cannot be cancelled.
    std::process::exit(exit as i32);
}

/// A client command is one span. A server's spans belong to the calls that it serves.
async fn observed(command: Command, name: &str, global: &Global) -> Result<Exit> {
    let server = command.server();
    let has_prometheus = server.is_some_and(|server| server.observe().metrics_listen.is_some());
    let exporters = Exporters::start(server.map_or("rowcall", |server| server.service()), has_prometheus)
        .map_err(|error| anyhow!("the OTEL_ variables are wrong: {error}"))?;
    let span = match server {
        Some(_) => Span::default(),
        None => Span::remote(&std::env::var("TRACEPARENT").unwrap_or_default()).command(name),
    };
    let outcome = span.within(commands::execute(command, global, &exporters)).await;
    drop(span);
    exporters.finish();
    outcome
}
