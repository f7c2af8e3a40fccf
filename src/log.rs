//! The log, on standard error. A client command has none unless ROWCALL_LOG asks for it.

use std::{
    io::{IsTerminal, stderr},
    sync::atomic::{AtomicBool, Ordering},
    time::SystemTime,
};

use tracing_subscriber::EnvFilter;

use crate::{args::LogFormat, show};

static IS_JSON: AtomicBool = AtomicBool::new(false);

/// `format` is a server's.
pub fn start(format: Option<LogFormat>) {
    // Those two would quote a server's messages, and a URL's unknown parameters.
    let level = if format.is_some() { "warn,rowcall=info,rmcp=off,sqlx_postgres::options=off" } else { "off" };
    let filter = EnvFilter::try_from_env("ROWCALL_LOG").unwrap_or_else(|_| EnvFilter::new(level));
    let log = tracing_subscriber::fmt().with_env_filter(filter).with_target(false).with_writer(stderr);
    IS_JSON.store(format == Some(LogFormat::Json), Ordering::Relaxed);
    match format {
        Some(LogFormat::Json) => log.json().flatten_event(true).init(),
        _ => log.with_ansi(stderr().is_terminal()).init(),
    }
    if format.is_some() {
        // A message that was put together at run time may quote a row.
        std::panic::set_hook(Box::new(|panic| {
            let (at, cause) = (panic.location().map(ToString::to_string), panic.payload().downcast_ref::<&str>());
            tracing::error!(at, cause, "a fault in rowcall");
        }));
    }
}

/// A plain line for people, unless every line has to be JSON.
pub fn announce(text: &str) {
    if IS_JSON.load(Ordering::Relaxed) { tracing::info!("{text}") } else { show::note(text) }
}

/// Why the process ends, whatever the filter says.
pub fn fatal(message: &str) {
    let timestamp = humantime::format_rfc3339_micros(SystemTime::now()).to_string();
    match IS_JSON.load(Ordering::Relaxed) {
        true => show::note(serde_json::json!({"timestamp": timestamp, "level": "ERROR", "message": message})),
        false => show::note(format!("error: {message}")),
    }
}
