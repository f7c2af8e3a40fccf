//! A value with the part of the expression that gave it, so that an error can name both.

use std::borrow::Cow;

use serde_json::Value;

use super::tree::Node;

const SHOWN_CHARACTERS: usize = 40;
const SHOWN_KEYS: usize = 8;

pub struct Operand<'a> {
    pub node: &'a Node,
    pub value: Cow<'a, Value>,
}

impl<'a> Operand<'a> {
    pub fn boolean(&self) -> Result<bool, String> {
        self.value.as_bool().ok_or_else(|| self.is_not("true or false"))
    }

    pub fn text(&self) -> Result<&str, String> {
        self.value.as_str().ok_or_else(|| self.is_not("a string"))
    }

    /// A part of the value, still borrowed if the value is.
    pub fn part(&self, pick: impl Fn(&Value) -> Option<&Value>) -> Option<Cow<'a, Value>> {
        match &self.value {
            Cow::Borrowed(value) => pick(value).map(Cow::Borrowed),
            Cow::Owned(value) => pick(value).cloned().map(Cow::Owned),
        }
    }

    pub fn is_not(&self, wanted: &str) -> String {
        format!("expected {wanted}, but got {}", self.describe())
    }

    pub fn lacks(&self, key: &str) -> String {
        let key = shorten(key);
        let Value::Object(map) = &*self.value else {
            return format!("{} has no key `{key}`", self.describe());
        };
        let owner = self.node.spelling().map_or("the map".into(), |name| format!("`{name}`"));
        let mut keys: Vec<_> = map.keys().take(SHOWN_KEYS).map(|key| shorten(key)).collect();
        if map.is_empty() {
            keys.push("none".into());
        } else if map.len() > SHOWN_KEYS {
            keys.push("…".into());
        }
        format!("{owner} has no key `{key}` (it has {})", keys.join(", "))
    }

    pub fn describe(&self) -> String {
        let value = match &*self.value {
            Value::Null => "null".into(),
            Value::Bool(value) => value.to_string(),
            Value::Number(number) => format!("the number {number}"),
            Value::String(text) => format!("the string {:?}", shorten(text)),
            Value::Array(items) => format!("a list of {}", items.len()),
            Value::Object(_) => "a map".into(),
        };
        match self.node.spelling() {
            Some(name) => format!("`{name}` ({value})"),
            None => value,
        }
    }
}

fn shorten(text: &str) -> String {
    match text.char_indices().nth(SHOWN_CHARACTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
