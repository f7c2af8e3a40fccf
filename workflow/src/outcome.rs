//! How a node that the engine ran has ended, and what it then offers.

use serde_json::{Map, Value};

use crate::{Kind, values::object};

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// Of a `Kind::Model`.
    Answer {
        text: String,
        is_json: bool,
    },
    Tool {
        text: String,
        is_error: bool,
        retry: u32,
    },
    /// Of the other kinds.
    Outputs(Value),
}

/// What a node offers under its name.
pub fn outputs(kind: &Kind, outcome: &Outcome) -> Value {
    into_outputs(kind, outcome.clone())
}

pub(crate) fn into_outputs(kind: &Kind, outcome: Outcome) -> Value {
    match outcome {
        Outcome::Answer { text, is_json } => match is_json.then(|| serde_json::from_str(&text).ok()).flatten() {
            Some(Value::Object(fields)) if has_own_result(kind) => fields.into(),
            Some(Value::Object(fields)) => {
                let mut outputs = Map::from_iter([("result".to_owned(), fields.clone().into())]);
                outputs.extend(fields.into_iter().filter(|(name, _)| name != "result"));
                outputs.into()
            }
            other => object([("result", other.unwrap_or(text.into()))]),
        },
        Outcome::Tool { text, is_error, retry } => {
            let parsed = text.trim_start().starts_with(['{', '[']).then(|| serde_json::from_str(&text).ok()).flatten();
            let status = if is_error { "error" } else { "success" };
            object([("result", parsed.unwrap_or(text.into())), ("status", status.into()), ("retry", retry.into())])
        }
        Outcome::Outputs(outputs) => outputs,
    }
}

/// Whether the node's schema has a field `result`, which that name then stands for.
fn has_own_result(kind: &Kind) -> bool {
    let declares = |schema: Value| schema["properties"].get("result").is_some();
    matches!(kind, Kind::Model { spec, .. }
        if spec.schema.contains("\"result\"") && serde_json::from_str(&spec.schema).is_ok_and(declares))
}
