//! Where a workflow's input comes from: the values that were given, and the columns of each row.

use rowcall_proto::{internal::Template, v1::InputValue};

use super::{Binder, Part, assemble};
use crate::{Invalid, names, one_line};

/// The columns that a chat's message is taken from, unless there is only one.
const MESSAGE_COLUMNS: [&str; 3] = ["userMessage", "startMessage", "message"];

pub struct Inputs {
    /// One for a chat, or one for each field.
    pub templates: Vec<Template>,
    pub named_columns: Vec<u32>,
}

/// `fields` is `None` for a chat. With no `columns`, a given value is only text.
pub fn bind_inputs(
    fields: Option<&[String]>,
    given: &[InputValue],
    columns: Option<&[String]>,
) -> Result<Inputs, Invalid> {
    let invalid = |message: String| Invalid::new("input", message);
    let chat = [String::new()];
    let wanted = fields.unwrap_or(&chat);
    let name_of = |value: &InputValue| match fields {
        None if MESSAGE_COLUMNS.contains(&value.name.as_str()) => String::new(),
        _ => names::tidy(&value.name),
    };
    if let Some(unknown) = given.iter().find(|value| !wanted.contains(&name_of(value))) {
        let (name, all) = (one_line(&unknown.name), wanted.iter().map(String::as_str));
        return Err(invalid(match fields {
            None => format!("the workflow starts with a chat, and has no field `{name}`: give --message"),
            Some([]) => "the workflow takes no input".to_owned(),
            Some(_) if name.is_empty() => {
                format!("the workflow starts with a form: give --set for {}", wanted.join(", "))
            }
            Some(_) => format!("the workflow's form has no field `{name}`.{}", names::suggest(&name, "fields", all)),
        }));
    }
    let (mut binder, mut templates) = (Binder::new(columns), Vec::new());
    for field in wanted {
        let parts = match (given.iter().rfind(|value| name_of(value) == *field), columns) {
            (Some(value), None) => vec![Part::Text(&value.text)],
            (Some(value), Some(_)) => binder.bind("input", &value.text)?,
            (None, None) if fields.is_none() => {
                return Err(invalid("the workflow starts with a chat: give --message".into()));
            }
            (None, None) => {
                return Err(invalid(format!("the workflow's form needs `{field}`: give --set {field}=VALUE")));
            }
            (None, Some(columns)) if fields.is_none() => {
                let only = columns.first().filter(|_| columns.len() == 1).map(String::as_str);
                let found = MESSAGE_COLUMNS.into_iter().chain(only).find_map(|name| binder.find(name).ok());
                let example = one_line(columns.last().map_or("", String::as_str));
                let fault = || format!("say which column is the chat's message, as in --message \"{{{{{example}}}}}\"");
                vec![found.ok_or_else(|| invalid(fault()))?]
            }
            (None, Some(_)) => vec![
                binder
                    .find(field)
                    .map_err(|fault| invalid(format!("the form has the field `{field}`, but {fault}")))?,
            ],
        };
        if parts.iter().any(|part| matches!(part, Part::Dataset)) {
            return Err(invalid("the input has no column `dataset`".to_owned()));
        }
        templates.push(assemble(&parts, ""));
    }
    if columns.is_some() && binder.named.is_empty() {
        return Err(invalid("nothing reads the input: no field of the workflow comes from a column".to_owned()));
    }
    Ok(Inputs { templates, named_columns: binder.named })
}
