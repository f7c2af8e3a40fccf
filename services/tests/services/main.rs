//! Every tool, against a stand-in on a loopback port.
#![allow(clippy::unwrap_used, reason = "a test's helpers may panic too")]

/// Asserts a fault's kind, and that its reason has these words.
macro_rules! assert_fault {
    ($outcome:expr, $kind:ident, $words:expr) => {
        match $outcome {
            Err(rowcall_services::Fault::$kind(reason)) => assert!(reason.contains($words), "{reason}"),
            other => panic!("expected {}, and got {other:?}", stringify!($kind)),
        }
    };
}

mod custom;
mod custom_replies;
mod files;
mod monday;
mod reach;
mod search;
mod setup;

use std::{collections::BTreeMap, time::Duration};

use rowcall_proto::v1::{CustomTool, custom_tool::Header};
use rowcall_services::{Call, Fault, Output, Reach, Settings, Tool};
use serde_json::{Value, json};

type Outcome = Result<Output, Fault>;

const SECRET: &str = "s3cr3t/+ \"key\"";

fn set_up(name: &str, settings: &Settings, env: &[(String, String)]) -> Result<Tool, String> {
    Tool::built_in(name, settings, &|wanted| {
        env.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.clone())
    })
}

fn built_in(name: &str, env: &[(String, String)]) -> Tool {
    set_up(name, &Settings::default(), env).unwrap()
}

/// `env`, with another value for one variable.
fn with(name: &str, value: &str, env: Vec<(String, String)>) -> Vec<(String, String)> {
    [vec![(name.to_owned(), value.to_owned())], env].concat()
}

async fn call(tool: &Tool, arguments: Value) -> Outcome {
    call_within(tool, arguments, 20_000).await
}

async fn call_within(tool: &Tool, arguments: Value, max_bytes: usize) -> Outcome {
    tool.call(&Call { arguments: &arguments, key: "key-1", max_bytes }).await
}

fn parsed(outcome: Outcome) -> Value {
    serde_json::from_str(&outcome.unwrap().text).unwrap()
}

fn wait(outcome: Outcome) -> Option<Duration> {
    let Err(Fault::Throttled { retry_after, .. }) = outcome else { panic!("not throttled: {outcome:?}") };
    retry_after
}

/// A custom tool with the arguments `a`, `b` and `c`, of any type.
fn definition(method: &str, url: &str, headers: &[(&str, &str)], body: &str) -> CustomTool {
    CustomTool {
        name: "lookup".into(),
        parameters: json!({"type": "object", "properties": {"a": {}, "b": {}, "c": {}}}).to_string(),
        method: method.into(),
        url: url.into(),
        headers: headers.iter().map(|&(name, value)| Header { name: name.into(), value: value.into() }).collect(),
        body: body.into(),
        ..CustomTool::default()
    }
}

fn reach(allowed: &[&str]) -> Reach {
    Reach::public(&allowed.iter().map(ToString::to_string).collect::<Vec<_>>()).unwrap()
}

fn custom_in(definition: &CustomTool, reach: &Reach) -> Tool {
    Tool::custom(definition, &BTreeMap::from([("KEY".to_owned(), SECRET.to_owned())]), reach).unwrap()
}

fn custom(definition: &CustomTool) -> Tool {
    custom_in(definition, &reach(&["127.0.0.1"]))
}
