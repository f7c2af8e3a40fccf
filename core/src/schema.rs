//! A prompt's JSON Schema. Whatever a provider promises, every answer is checked here.

use jsonschema::{PatternOptions, Validator};
use rowcall_proto::v1::Step;
use serde_json::{Value, value::RawValue};

use crate::{Invalid, limits, one_line};

/// What a model is told before the schema, and after the fault in its answer.
pub const INSTRUCTION: &str = "Answer with JSON only, with no other text. It must fit this JSON Schema:\n";
pub const REPAIR: &str = "\nAnswer again, with the corrected JSON only.";

const FAULTS_NAMED: usize = 3;

pub struct Schema {
    pub value: Value,
    validator: Validator,
}

impl Schema {
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        let invalid = |fault: String| Invalid::new("schema", format!("the schema {}", one_line(&fault)));
        if text.len() > limits::SCHEMA_BYTES {
            return Err(invalid(format!("is longer than the limit of {} KiB", limits::SCHEMA_BYTES >> 10)));
        }
        let value: Value = serde_json::from_str(text).map_err(|error| invalid(format!("is no JSON: {error}")))?;
        if !value.is_object() {
            return Err(invalid("must be a mapping, such as {type: object, properties: …}".to_owned()));
        }
        if !["type", "properties", "enum", "const", "$ref", "anyOf", "oneOf", "allOf"]
            .iter()
            .any(|key| value.get(key).is_some())
        {
            return Err(invalid("has no `type`, so any answer would fit. Fields go under `properties`".to_owned()));
        }
        // Patterns are matched in linear time.
        let options = jsonschema::options().should_validate_formats(true).with_pattern_options(PatternOptions::regex());
        let validator = options.build(&value).map_err(|error| invalid(format!("is wrong{}", fault(&error))))?;
        Ok(Self { value, validator })
    }

    /// The names of the top-level fields.
    pub fn fields(&self) -> Vec<String> {
        self.value["properties"].as_object().into_iter().flat_map(|fields| fields.keys().cloned()).collect()
    }

    /// The end of a sentence that says that `value` does not fit, unless it does.
    pub fn faults(&self, value: &Value) -> Option<String> {
        let faults = || self.validator.iter_errors(value).take(FAULTS_NAMED).map(|error| fault(&error));
        (!self.validator.is_valid(value)).then(|| faults().collect::<Vec<_>>().join(";"))
    }

    /// Leaves only the JSON in a step that fits, and gives any other its failure.
    pub fn check(&self, step: &mut Step) {
        let faults = match find_json(&step.text).and_then(|json| Ok((json, serde_json::from_str(json)?))) {
            Ok((json, value)) => match self.faults(&value) {
                Some(faults) => faults,
                None => return step.text = json.to_owned(),
            },
            Err(error) => format!(": it is no JSON ({error})"),
        };
        (step.failure, step.repairable) = (one_line(&format!("the answer does not fit the schema{faults}")), true);
    }
}

/// A schema from a YAML or TOML file, as JSON text.
pub(crate) fn as_written(schema: Option<Value>) -> String {
    match schema {
        Some(Value::String(json)) => json,
        schema => schema.map(|schema| name_null_types(schema).to_string()).unwrap_or_default(),
    }
}

/// In `type: [string, null]`, YAML reads the type's name as a value.
fn name_null_types(schema: Value) -> Value {
    let name = |kind: Value| if kind.is_null() { "null".into() } else { kind };
    let field = |(key, value): (String, Value)| match (key.as_str(), value) {
        ("type", Value::Array(kinds)) => (key, kinds.into_iter().map(name).collect()),
        ("type", Value::Null) => (key, name(Value::Null)),
        ("const" | "enum" | "default" | "examples", value) => (key, value),
        (_, value) => (key, name_null_types(value)),
    };
    match schema {
        Value::Object(fields) => Value::Object(fields.into_iter().map(field).collect()),
        Value::Array(items) => items.into_iter().map(name_null_types).collect(),
        other => other,
    }
}

fn fault(error: &jsonschema::ValidationError<'_>) -> String {
    match error.instance_path().as_str() {
        "" => format!(": {error}"),
        path => format!(" at {path}: {error}"),
    }
}

/// The whole text, or the one code block in it.
fn find_json(text: &str) -> serde_json::Result<&str> {
    let whole = |text| serde_json::from_str::<&RawValue>(text).map(RawValue::get);
    whole(text).or_else(|error| {
        let (block, _) = text.split_once("```").and_then(|(_, rest)| rest.rsplit_once("```")).ok_or(error)?;
        whole(
            block
                .split_at_checked(4)
                .filter(|(tag, _)| tag.eq_ignore_ascii_case("json"))
                .map_or(block, |(_, json)| json),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn checked(schema: &str, text: &str) -> Result<String, String> {
        let mut step = Step { text: text.into(), ..Step::default() };
        Schema::parse(schema).unwrap().check(&mut step);
        if step.failure.is_empty() { Ok(step.text) } else { Err(step.failure) }
    }

    #[test]
    fn an_answer_that_fits_is_kept_as_it_was_written() {
        let (schema, json) = (r#"{"type": "object"}"#, r#"{"id": 123456789012345678901, "code": "```"}"#);
        assert_eq!(checked(schema, &format!(" {json}\n")).unwrap(), json);
        assert_eq!(checked(schema, &format!("```JSON\n{json}\n```")).unwrap(), json);
        assert_eq!(checked(schema, "Here:\n```json\n{\"a\": 1.50}\n```").unwrap(), "{\"a\": 1.50}");
    }

    #[test]
    fn an_answer_that_does_not_fit_is_told_where() {
        let schema = r#"{"properties": {"n": {"maximum": 5}, "day": {"format": "date"}}, "required": ["n"]}"#;
        for (text, fault) in [
            ("{\"n\": 6}", "at /n: 6 is greater"),
            ("{}", "\"n\" is a required"),
            ("{\"n\": 1, \"day\": \"Friday\"}", "at /day"),
            ("Five.", "no JSON"),
            (&"[".repeat(10_000), "no JSON"),
        ] {
            let failure = checked(schema, text).unwrap_err();
            assert!(failure.contains(fault), "{failure}");
        }
    }

    #[test]
    fn a_schema_that_refers_to_itself_ends() {
        assert!(checked(r##"{"type": "object", "allOf": [{"$ref": "#"}]}"##, "[]").is_err());
    }

    #[test]
    fn faulty_schemas_are_refused_and_none_reads_a_file() {
        for (schema, fault) in [
            (r#"{"type": "text"}"#, "is wrong at /type"),
            (r#"{"label": "string"}"#, "has no `type`"),
            (r#""object""#, "must be a mapping"),
            (r#"{"$ref": "file:///other.json"}"#, "is wrong"),
        ] {
            let message = Schema::parse(schema).err().unwrap().message;
            assert!(message.contains(fault), "{message}");
        }
    }
}
