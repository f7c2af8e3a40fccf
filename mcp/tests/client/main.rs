//! The client against real servers of both eras, and against scripted ones for what those never do.

#![cfg(test)]

mod commands;
mod eras;
mod reference;
mod scripted;
mod urls;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use rowcall_mcp::{Fault, Output, Server, Transport};
use serde_json::Value;

fn command(command: Vec<String>) -> Server {
    Server::new("own", Transport::Command { command, env: BTreeMap::new(), folder: ".".into() })
}

fn url(url: &str) -> Server {
    Server::new("own", Transport::Url { url: url.into(), headers: Vec::new() })
}

async fn call(server: &Server, tool: &str, arguments: Value) -> Result<Output, Fault> {
    server.call(tool, serde_json::from_value(arguments).unwrap()).await
}

async fn text(server: &Server, tool: &str, arguments: Value) -> String {
    call(server, tool, arguments).await.unwrap().text
}

/// Empty until the file exists.
fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_default()
}

/// `eventually`, for when the client's tasks must go on meanwhile.
async fn until(what: &'static str, holds: impl FnMut() -> bool + Send + 'static) {
    tokio::task::spawn_blocking(move || rowcall_testkit::eventually(what, holds)).await.unwrap();
}
