//! Text with slots: `{{name}}` for an argument and `{{secrets.NAME}}` for a secret.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
};

use serde_json::{Map, Value};

/// The names that a definition's templates use.
#[derive(Default)]
pub struct Slots {
    pub arguments: BTreeSet<String>,
    pub secrets: BTreeSet<String>,
}

pub struct Values<'a> {
    pub arguments: &'a Map<String, Value>,
    pub secrets: &'a BTreeMap<String, String>,
}

pub struct Template(Vec<Part>);

enum Part {
    Fixed(String),
    Argument(String),
    Secret(String),
}

impl Template {
    pub fn parse(text: &str, slots: &mut Slots) -> Result<Self, String> {
        let (mut parts, mut rest) = (Vec::new(), text);
        while let Some(open) = rest.find("{{") {
            // In `{{{id}}}`, the outer braces are text.
            let open = open + rest[open + 2..].bytes().take_while(|&byte| byte == b'{').count();
            let (name, after) =
                rest[open + 2..].split_once("}}").ok_or_else(|| format!("`{text}` has `{{{{` without `}}}}`"))?;
            parts.extend((open > 0).then(|| Part::Fixed(rest[..open].to_owned())));
            parts.push(match name.trim().strip_prefix("secrets.") {
                Some("") => return Err("`{{secrets.}}` names no secret".into()),
                Some(secret) => {
                    slots.secrets.insert(secret.to_owned());
                    Part::Secret(secret.to_owned())
                }
                None => {
                    slots.arguments.insert(name.trim().to_owned());
                    Part::Argument(name.trim().to_owned())
                }
            });
            rest = after;
        }
        parts.extend((!rest.is_empty()).then(|| Part::Fixed(rest.to_owned())));
        Ok(Self(parts))
    }

    /// The argument's name, if the text is exactly one argument.
    pub fn only_argument(&self) -> Option<&str> {
        if let [Part::Argument(name)] = self.0.as_slice() { Some(name) } else { None }
    }

    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|part| if let Part::Argument(name) = part { Some(name.as_str()) } else { None })
    }

    pub fn is_fixed(&self) -> bool {
        self.0.iter().all(|part| matches!(part, Part::Fixed(_)))
    }

    /// It has arguments, and none of them was given.
    pub fn is_unused(&self, values: &Values<'_>) -> bool {
        let is_absent = |name| values.arguments.get(name).is_none_or(Value::is_null);
        self.arguments().next().is_some() && self.arguments().all(is_absent)
    }

    /// An argument that was not given is empty.
    pub fn fill(&self, values: &Values<'_>, encode: fn(&str) -> String) -> String {
        let filled = self.0.iter().map(|part| match part {
            Part::Fixed(text) => text.clone(),
            Part::Argument(name) => encode(&values.arguments.get(name).map(as_text).unwrap_or_default()),
            Part::Secret(name) => encode(values.secrets.get(name).map_or("", String::as_str)),
        });
        filled.collect()
    }
}

pub fn as_text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        Value::Null => "".into(),
        other => other.to_string().into(),
    }
}
