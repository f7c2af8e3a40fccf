//! The parts of JSON Schema that OpenAI's strict mode and Anthropic's structured output do not take.

use serde_json::Value;

use super::parameters::{self, Checked};
use super::{Refusal, items};

const MOST_LEVELS: usize = 10;
const MOST_PROPERTIES: usize = 5_000;
const MOST_ENUM_VALUES: usize = 1_000;
const MOST_CHARACTERS: usize = 120_000;
const BOUNDS: [&str; 8] =
    ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "maxItems"];

/// Checks OpenAI's `{name, strict, FIELD}`, which wraps the schema of a tool or of an answer.
pub(super) fn check_named(parameter: &str, wrapper: &Value, field: &str) -> Checked {
    parameters::identifier(parameter, &wrapper["name"])?;
    if wrapper["strict"] == true { refuse(parameter, strict_problem(&wrapper[field])) } else { Ok(()) }
}

pub(super) fn check_anthropic(parameter: &str, schema: &Value) -> Checked {
    refuse(parameter, anthropic_problem(schema))
}

fn refuse(parameter: &str, problem: Option<String>) -> Checked {
    problem.map_or(Ok(()), |problem| {
        Err(Refusal::parameter(parameter, "invalid_json_schema", &format!("has an invalid schema: {problem}")))
    })
}

fn strict_problem(root: &Value) -> Option<String> {
    if root["type"] != "object" || root.get("anyOf").is_some() {
        return Some("the root must be of type 'object', without 'anyOf'".into());
    }
    let (mut properties, mut enum_values, mut characters) = (0, 0, 0);
    for (schema, level) in walk(root) {
        if let Some(problem) = keyword_among(schema, &["allOf", "not", "if"]).or_else(|| open_object(schema)) {
            return Some(problem);
        }
        if is_object(schema) && level >= MOST_LEVELS {
            return Some(format!("objects nest more than {MOST_LEVELS} levels deep"));
        }
        for (name, _) in entries(&schema["properties"]) {
            if !items(&schema["required"]).iter().any(|required| required == name) {
                return Some(format!("'required' must list every property, and lacks '{name}'"));
            }
            properties += 1;
        }
        enum_values += items(&schema["enum"]).len();
        let names = entries(&schema["properties"]).chain(entries(&schema["$defs"])).map(|(name, _)| name.as_str());
        let values = items(&schema["enum"]).iter().chain([&schema["const"]]).filter_map(Value::as_str);
        characters += names.chain(values).map(|text| text.chars().count()).sum::<usize>();
    }
    let sizes = [
        (properties, MOST_PROPERTIES, "properties"),
        (enum_values, MOST_ENUM_VALUES, "enum values"),
        (characters, MOST_CHARACTERS, "characters of names and values"),
    ];
    sizes.iter().find(|(count, most, _)| count > most).map(|(_, most, what)| format!("it has over {most} {what}"))
}

fn anthropic_problem(root: &Value) -> Option<String> {
    if !root.is_object() {
        return Some("it is not a JSON object".into());
    }
    walk(root).into_iter().find_map(|(schema, _)| {
        let long_array = schema["minItems"].as_u64().is_some_and(|least| least > 1);
        (keyword_among(schema, &BOUNDS).or_else(|| open_object(schema)))
            .or_else(|| long_array.then(|| "'minItems' can only be 0 or 1".into()))
            .or_else(|| leads_to_itself(root, schema).then(|| "it is recursive".into()))
    })
}

fn keyword_among(schema: &Value, keywords: &[&str]) -> Option<String> {
    keywords.iter().find(|keyword| schema.get(keyword).is_some()).map(|keyword| format!("'{keyword}' is not supported"))
}

fn open_object(schema: &Value) -> Option<String> {
    (is_object(schema) && schema["additionalProperties"] != false)
        .then(|| "every object needs 'additionalProperties': false".into())
}

fn is_object(schema: &Value) -> bool {
    schema["type"] == "object" || items(&schema["type"]).iter().any(|kind| kind == "object")
}

/// Whether following the references from `start` comes back to it.
fn leads_to_itself(root: &Value, start: &Value) -> bool {
    let (mut waiting, mut followed) = (Vec::from_iter(start["$ref"].as_str()), Vec::new());
    while let Some(reference) = waiting.pop() {
        if followed.contains(&reference) {
            continue;
        }
        followed.push(reference);
        let Some(target) = reference.strip_prefix('#').and_then(|pointer| root.pointer(pointer)) else { continue };
        for (schema, _) in walk(target) {
            if std::ptr::eq(schema, start) {
                return true;
            }
            waiting.extend(schema["$ref"].as_str());
        }
    }
    false
}

/// `root` and every schema inside it, each with the number of objects around it.
fn walk(root: &Value) -> Vec<(&Value, usize)> {
    let mut found = vec![(root, 0)];
    let mut next = 0;
    while let Some(&(schema, level)) = found.get(next) {
        next += 1;
        found.extend(entries(&schema["properties"]).map(|(_, property)| (property, level + 1)));
        let defined = ["$defs", "definitions"].into_iter().flat_map(|key| entries(&schema[key]).map(|entry| entry.1));
        let listed = ["anyOf", "oneOf", "allOf", "prefixItems"].into_iter().flat_map(|key| items(&schema[key]));
        found.extend(defined.chain(listed).chain(schema.get("items")).map(|inner| (inner, level)));
    }
    found
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}
