//! How much of a schema each provider can hold its model to. What it cannot is put in the prompt.

use serde_json::{Map, Value};

/// Keywords that only describe, or give the shape.
const SHAPE: [&str; 11] = [
    "type",
    "properties",
    "required",
    "additionalProperties",
    "items",
    "anyOf",
    "enum",
    "const",
    "title",
    "description",
    "$schema",
];
const BOUNDS: [&str; 11] = [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "pattern",
    "format",
];

/// Well within what OpenAI's strict mode takes.
const DEEPEST: usize = 9;
const ENUM_VALUES: usize = 250;
const BYTES: usize = 15_000;

/// A schema as strict modes want it: with no field but those named, and no bounds.
pub struct Closed {
    pub schema: Value,
    pub lost_bounds: bool,
    pub has_optional_fields: bool,
    enum_values: usize,
}

impl Closed {
    /// `None` if that cannot be done without changing which answers fit.
    pub fn of(schema: &Value) -> Option<Self> {
        let mut closed = Self { schema: Value::Null, lost_bounds: false, has_optional_fields: false, enum_values: 0 };
        let is_plain_object = schema["type"] == "object" && schema.get("anyOf").is_none();
        closed.schema = closed.close(schema, 0)?;
        (is_plain_object && closed.enum_values <= ENUM_VALUES && schema.to_string().len() <= BYTES).then_some(closed)
    }

    fn close(&mut self, schema: &Value, depth: usize) -> Option<Value> {
        let keywords = schema.as_object().filter(|_| depth < DEEPEST)?;
        let is = |kind: &str| {
            schema["type"] == kind || schema["type"].as_array().is_some_and(|kinds| kinds.iter().any(|k| k == kind))
        };
        if !["type", "anyOf"].iter().any(|key| keywords.contains_key(*key))
            || is("array") != keywords.contains_key("items")
        {
            return None;
        }
        let mut closed = Map::new();
        for (keyword, value) in keywords {
            let value = match keyword.as_str() {
                "items" => self.close(value, depth + 1)?,
                "anyOf" => {
                    value.as_array()?.iter().map(|choice| self.close(choice, depth + 1)).collect::<Option<_>>()?
                }
                "properties" => {
                    let fields = value
                        .as_object()?
                        .iter()
                        .map(|(name, field)| Some((name.clone(), self.close(field, depth + 1)?)));
                    fields.collect::<Option<Map<_, _>>>()?.into()
                }
                "additionalProperties" if *value != false => return None,
                "$schema" => continue,
                keyword if SHAPE.contains(&keyword) => value.clone(),
                keyword if BOUNDS.contains(&keyword) => {
                    self.lost_bounds = true;
                    continue;
                }
                _ => return None,
            };
            closed.insert(keyword.clone(), value);
        }
        self.enum_values += schema["enum"].as_array().map_or(0, Vec::len);
        if is("object") {
            let fields = schema["properties"].as_object().filter(|fields| !fields.is_empty())?;
            let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
            if !required.iter().all(|name| name.as_str().is_some_and(|name| fields.contains_key(name))) {
                return None;
            }
            self.has_optional_fields |= required.len() < fields.len();
            closed.insert("additionalProperties".to_owned(), false.into());
        }
        Some(closed.into())
    }
}

/// OpenAI's form, and whether the model sees all of the schema in it. `None` if the schema is not one of an object.
pub fn for_openai(schema: &Value) -> Option<(Map<String, Value>, bool)> {
    let strict = Closed::of(schema).filter(|closed| !closed.has_optional_fields);
    let (sent, is_strict, is_whole) = match strict {
        Some(closed) => (closed.schema, true, !closed.lost_bounds),
        None if schema["type"] == "object" && schema.get("properties").is_some() => (schema.clone(), false, true),
        None => return None,
    };
    let fields = [("name", "answer".into()), ("schema", sent), ("strict", is_strict.into())];
    Some((fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(), is_whole))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn with_field(field: Value) -> Value {
        json!({"type": "object", "properties": {"format": field}, "required": ["format"]})
    }

    #[test]
    fn closing_reaches_every_object_and_drops_bounds_but_not_fields_named_like_them() {
        let schema =
            with_field(json!({"type": "array", "maxItems": 3, "items": with_field(json!({"type": "string"}))}));
        let closed = Closed::of(&schema).unwrap();
        let mut item = with_field(json!({"type": "string"}));
        item["additionalProperties"] = false.into();
        assert_eq!(closed.schema["properties"]["format"], json!({"type": "array", "items": item}));
        assert!(closed.lost_bounds && !closed.has_optional_fields);
    }

    #[test]
    fn what_closing_would_change_stays_open() {
        for field in [
            json!({"type": "object"}),
            json!({"type": "array"}),
            json!({"$ref": "#"}),
            json!({"type": "object", "properties": {"a": {"type": "string"}}, "additionalProperties": true}),
            json!({"type": "object", "properties": {"a": {"type": "string"}}, "required": ["b"]}),
        ] {
            assert!(Closed::of(&with_field(field.clone())).is_none(), "{field}");
        }
    }
}
