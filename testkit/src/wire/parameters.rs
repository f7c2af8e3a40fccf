//! Checks of a request's top-level parameters that several wires share.

use serde_json::Value;

use super::{Refusal, items};

pub(crate) type Checked = Result<(), Refusal>;

fn names(body: &Value) -> impl Iterator<Item = &String> {
    body.as_object().into_iter().flat_map(|parameters| parameters.keys())
}

pub(crate) fn no_nulls(body: &Value) -> Checked {
    match body.as_object().into_iter().flatten().find(|(_, value)| value.is_null()) {
        Some((name, _)) => Err(Refusal::parameter(name, "invalid_type", "cannot be null")),
        None => Ok(()),
    }
}

/// Each of `known` is a list of names with spaces between them.
pub(crate) fn only(body: &Value, known: &[&str]) -> Checked {
    match names(body).find(|name| !known.iter().flat_map(|list| list.split(' ')).any(|known| known == *name)) {
        Some(name) => Err(Refusal::parameter(name, "unknown_parameter", "is unknown")),
        None => Ok(()),
    }
}

pub(crate) fn absent(body: &Value, name: &str, problem: &str) -> Checked {
    if body.get(name).is_some() { Err(Refusal::parameter(name, "unsupported_parameter", problem)) } else { Ok(()) }
}

pub(crate) fn required(name: &str, is_given: bool) -> Checked {
    if is_given { Ok(()) } else { Err(Refusal::parameter(name, "missing_required_parameter", "is required")) }
}

pub(crate) fn valid(name: &str, is_valid: bool, problem: &str) -> Checked {
    if is_valid { Ok(()) } else { Err(Refusal::parameter(name, "invalid_value", problem)) }
}

pub(crate) fn model(body: &Value) -> Checked {
    required("model", body["model"].as_str().is_some_and(|model| !model.is_empty()))
}

pub(crate) fn messages(body: &Value) -> Checked {
    required("messages", !items(&body["messages"]).is_empty())
}

pub(crate) fn positive_if_given(body: &Value, name: &str) -> Checked {
    let is_positive = body.get(name).is_none_or(|count| count.as_u64().is_some_and(|count| count > 0));
    valid(name, is_positive, "must be a positive integer")
}

/// The name of a tool or of a schema.
pub(crate) fn identifier(parameter: &str, name: &Value) -> Checked {
    let fits = |name: &str| {
        (1..=64).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
    };
    valid(parameter, name.as_str().is_some_and(fits), "needs a name that matches ^[a-zA-Z0-9_-]{1,64}$")
}
