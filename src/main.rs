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
mod progress;
mod request;
mod saved;
mod session;
mod show;
mod signals;
mod steps;
mod upload;

use std::io::IsTerminal;

use clap::Parser;
use tracing_subscriber::EnvFilter;

use self::args::Args;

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
    let args = Args::parse();
    let level = if args.command.is_server() { "warn,rowcall=info,rmcp=off" } else { "off" };
    let filter = EnvFilter::try_from_env("ROWCALL_LOG").unwrap_or_else(|_| EnvFilter::new(level));
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_target(false).with_writer(std::io::stderr);
    logs.with_ansi(std::io::stderr().is_terminal()).init();
    // Dependencies bring in a second provider, and rustls does not choose between two.
    rustls::crypto::aws_lc_rs::default_provider().install_default().ok();
    // Each call in flight is a socket.
    rlimit::increase_nofile_limit(1 << 20).ok();

    let exit = commands::execute(args.command, &args.global).await.unwrap_or_else(|error| {
        let message = show::error(&error);
        show::note(format!("error: {message}"));
        if args.global.json {
            show::line(serde_json::json!({ "error": message }));
        }
        Exit::Refused
    });
    // Not by returning: the runtime would wait for a model's download, which cannot be cancelled.
    std::process::exit(exit as i32);
}
