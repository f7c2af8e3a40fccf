//! The log, on standard error. A client command has none unless ROWCALL_LOG asks for it.

use std::{
    io::{IsTerminal, stderr},
    sync::atomic::{AtomicBool, Ordering},
};

use tracing_subscriber::EnvFilter;

use crate::{args::LogFormat, show};

static IS_JSON: AtomicBool = AtomicBool::new(false);

/// `format` is a server's.
pub fn start(format: Option<LogFormat>) {
    let level = if format.is_some() { "warn,rowcall=info,rmcp=off" } else { "off" };
    let filter = EnvFilter::try_from_env("ROWCALL_LOG").unwrap_or_else(|_| EnvFilter::new(level));
    let log = tracing_subscriber::fmt().with_env_filter(filter).with_target(false).with_writer(stderr);
    IS_JSON.store(format == Some(LogFormat::Json), Ordering::Relaxed);
    match format {
        Some(LogFormat::Json) => log.json().flatten_event(true).init(),
        _ => log.with_ansi(stderr().is_terminal()).init(),
    }
}

/// A plain line for people, unless every line has to be JSON.
pub fn announce(text: &str) {
    if IS_JSON.load(Ordering::Relaxed) { tracing::info!("{text}") } else { show::note(text) }
}

/// Why the process ends.
pub fn fatal(message: &str) {
    if IS_JSON.load(Ordering::Relaxed) { tracing::error!("{message}") } else { show::note(format!("error: {message}")) }
}
