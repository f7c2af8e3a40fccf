//! The types of state keys and form fields, and the size of a value.

use std::fmt;

use rowcall_core::{limits::mib, one_line};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::limits;

/// Up to here, a float holds every integer.
const EXACT_FLOATS: f64 = (1u64 << 53) as f64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Type {
    String,
    Number,
    Integer,
    Boolean,
    Array,
    Object,
    #[default]
    Any,
}

impl Type {
    pub fn default_value(self) -> Value {
        match self {
            Self::String => "".into(),
            Self::Number | Self::Integer => 0.into(),
            Self::Boolean => false.into(),
            Self::Array => Value::Array(Vec::new()),
            Self::Object => Map::new().into(),
            Self::Any => Value::Null,
        }
    }

    /// The value if it is of this type, with `3.0` as the integer 3. Otherwise the end of a sentence.
    pub fn admit(self, value: Value) -> Result<Value, String> {
        let is_whole = |float: &f64| float.fract() == 0.0 && float.abs() < EXACT_FLOATS;
        match (self, &value) {
            (Self::Integer, Value::Number(number)) if number.is_f64() => {
                number.as_f64().filter(is_whole).map(|whole| (whole as i64).into())
            }
            (Self::String, Value::String(_))
            | (Self::Number | Self::Integer, Value::Number(_))
            | (Self::Boolean, Value::Bool(_))
            | (Self::Array, Value::Array(_))
            | (Self::Object, Value::Object(_))
            | (Self::Any, _) => return Ok(value),
            _ => None,
        }
        .ok_or_else(|| format!("must be {self}, not {}", one_line(&value.to_string())))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::String => "a string",
            Self::Number => "a number",
            Self::Integer => "an integer",
            Self::Boolean => "true or false",
            Self::Array => "an array",
            Self::Object => "an object",
            Self::Any => "any value",
        })
    }
}

/// What is left of `limits::VALUE_BYTES` while a value is made or taken in.
pub(crate) struct Room(usize);

impl Room {
    pub fn new() -> Self {
        Self(limits::VALUE_BYTES)
    }

    pub fn take(&mut self, bytes: usize) -> Result<(), String> {
        let too_large = || format!("a value is larger than the limit of {}", mib(limits::VALUE_BYTES));
        self.0 = self.0.checked_sub(bytes).ok_or_else(too_large)?;
        Ok(())
    }

    pub fn fit(&mut self, value: &Value) -> Result<(), String> {
        self.fit_at(value, 0)
    }

    fn fit_at(&mut self, value: &Value, depth: usize) -> Result<(), String> {
        self.take(value.as_str().map_or(8, str::len).max(1))?;
        match value {
            _ if depth > limits::VALUE_DEPTH => {
                Err(format!("a value is nested deeper than the limit of {}", limits::VALUE_DEPTH))
            }
            Value::Array(items) => items.iter().try_for_each(|item| self.fit_at(item, depth + 1)),
            Value::Object(fields) => fields.iter().try_for_each(|(key, field)| {
                self.take(key.len())?;
                self.fit_at(field, depth + 1)
            }),
            _ => Ok(()),
        }
    }
}

/// As `json!` would make it, but moving the values instead of copying them.
pub(crate) fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Object(fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}
