//! A custom tool's JSON body, as a tree. Values enter it only through the JSON serializer.

use std::collections::HashMap;

use serde_json::{Value, value::RawValue};

use super::template::{Slots, Template, Values};

pub enum Body {
    /// A number, a boolean or null, as it was written: a `Value` would round a long number.
    Literal(String),
    Text(Template),
    Array(Vec<Body>),
    Object(Vec<(String, Body)>),
}

impl Body {
    pub fn parse(text: &str, slots: &mut Slots) -> Result<Self, String> {
        // This also bounds the nesting, at 128 levels.
        let value = serde_json::from_str(text).map_err(not_json)?;
        Self::new(&value, text, slots)
    }

    /// `text` is the JSON that `value` was read from.
    fn new(value: &Value, text: &str, slots: &mut Slots) -> Result<Self, String> {
        Ok(match value {
            Value::String(text) => Self::Text(Template::parse(text, slots)?),
            Value::Array(items) => {
                let texts: Vec<&RawValue> = serde_json::from_str(text).map_err(not_json)?;
                let items = items.iter().zip(texts).map(|(item, text)| Self::new(item, text.get(), slots));
                Self::Array(items.collect::<Result<_, _>>()?)
            }
            Value::Object(members) => {
                let texts: HashMap<String, &RawValue> = serde_json::from_str(text).map_err(not_json)?;
                let members = members.iter().map(|(name, member)| {
                    if name.contains("{{") {
                        return Err("the names in its body must be fixed text".to_owned());
                    }
                    Ok((name.clone(), Self::new(member, texts.get(name).map_or("null", |text| text.get()), slots)?))
                });
                Self::Object(members.collect::<Result<_, _>>()?)
            }
            _ => Self::Literal(text.trim().to_owned()),
        })
    }

    /// None if it is exactly one argument, and that was not given.
    pub fn fill(&self, values: &Values<'_>) -> Option<String> {
        Some(match self {
            Self::Literal(text) => text.clone(),
            Self::Text(template) => match template.only_argument() {
                Some(name) => values.arguments.get(name)?.to_string(),
                None => Value::from(template.fill(values, str::to_owned)).to_string(),
            },
            Self::Array(items) => {
                format!("[{}]", items.iter().filter_map(|item| item.fill(values)).collect::<Vec<_>>().join(","))
            }
            Self::Object(members) => {
                let member =
                    |(name, body): &(String, Self)| Some(format!("{}:{}", Value::from(&**name), body.fill(values)?));
                format!("{{{}}}", members.iter().filter_map(member).collect::<Vec<_>>().join(","))
            }
        })
    }
}

fn not_json(error: serde_json::Error) -> String {
    format!("its body is not JSON (a `{{{{name}}}}` must stand inside a string): {error}")
}
