//! What a row gives the Start. A text that is not plainly of its field's type is refused, never guessed at.

use std::sync::Arc;

use rowcall_core::one_line;
use serde_json::Value;

use crate::{
    Workflow,
    values::{Room, Type, object},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    Chat,
    Fields(Vec<String>),
}

/// The Start's outputs.
#[derive(Clone, Debug, PartialEq)]
pub struct Input(pub(crate) Arc<Value>);

impl Workflow {
    pub fn form(&self) -> Form {
        self.form
            .as_ref()
            .map_or(Form::Chat, |fields| Form::Fields(fields.iter().map(|(name, _)| name.clone()).collect()))
    }

    /// Takes one text for a chat, or one for each field of the form.
    pub fn read_input(&self, texts: &[String]) -> Result<Input, String> {
        let wanted = self.form.as_ref().map_or(1, Vec::len);
        if texts.len() != wanted {
            return Err(format!("the Start takes {wanted} values, not {}", texts.len()));
        }
        Room::new().take(texts.iter().map(String::len).sum())?;
        let Some(fields) = &self.form else {
            let message = || Value::from(texts[0].as_str());
            return Ok(Input(Arc::new(object([("userMessage", message()), ("startMessage", message())]))));
        };
        let field = |((name, kind), text): (&(String, Type), &String)| match read(*kind, text) {
            Ok(value) => Ok((name.clone(), value)),
            Err(why) => Err(format!("the field `{name}` must be {kind}, not `{}`{why}", one_line(text))),
        };
        Ok(Input(Arc::new(Value::Object(fields.iter().zip(texts).map(field).collect::<Result<_, _>>()?))))
    }
}

/// The error is what there is to add to the message.
fn read(kind: Type, text: &str) -> Result<Value, &'static str> {
    let trimmed = text.trim();
    let value = match kind {
        Type::String => return Ok(text.into()),
        _ if trimmed.is_empty() => return Ok(Value::Null),
        Type::Any => return Ok(json(trimmed).unwrap_or_else(|_| text.into())),
        Type::Boolean => json(&trimmed.to_ascii_lowercase())?,
        _ => json(trimmed)?,
    };
    // A null cell of a typed table reads `null`.
    if value.is_null() { Ok(value) } else { kind.admit(value).map_err(|_| "") }
}

fn json(text: &str) -> Result<Value, &'static str> {
    match serde_json::from_str(text).map_err(|_| "")? {
        Value::Number(number) if number.is_f64() && text != "-0" && !text.contains(['.', 'e', 'E']) => {
            Err(": it has too many digits to stay exact, so make the field a string")
        }
        // The standard library rounds to the nearest float, which serde_json does not always.
        Value::Number(number) if number.is_f64() => text.parse::<f64>().map(Value::from).map_err(|_| ""),
        value => Ok(value),
    }
}
