//! What a canvas needs to know of a type, beyond its settings: the `x-` keys at the top of its schema.

use serde_json::{Value, json};

use crate::{
    catalog::{NodeType, Role},
    edges::Port,
    payload,
};

pub(crate) fn annotate(role: Role, mut about: NodeType) -> NodeType {
    let (title, group, new) = match role {
        Role::Start => ("Start", "core", json!({"input": "chat"})),
        Role::End => ("End", "core", json!({})),
        Role::Llm => ("LLM", "core", json!({"prompt": "{{input}}"})),
        Role::Transform => ("Transform", "data", json!({"request": ""})),
        Role::Tool => ("Tool", "data", json!({"tool": ""})),
        Role::Rag => ("RAG", "data", json!({"store": ""})),
        Role::SetState => ("Set state", "data", json!({})),
        Role::Condition => ("Condition", "logic", json!({"cases": [{"name": "if", "when": "true"}]})),
        Role::Loop => ("Loop", "logic", json!({"max_iterations": 3})),
        Role::Agent => ("Agent prompt", "agent", json!({"prompt": ""})),
        Role::ToolList => ("Tool list", "agent", json!({"tools": []})),
        Role::Python => ("Python", "agent", json!({"code": "result = input"})),
        Role::Dataset => ("Dataset", "agent", json!({})),
        Role::Document => ("Document", "agent", json!({})),
        Role::TextOutput => ("Text output", "agent", json!({})),
    };
    let schema = &mut about.schema;
    schema["x-title"] = title.into();
    schema["x-group"] = group.into();
    schema["x-new"] = new;
    schema["x-gives"] = json!(payload::given(role, None));
    schema["x-outputs"] = about.outputs.iter().map(|&name| (name, json!(payload::given(role, Some(name))))).collect();
    schema["x-ports"] =
        about.inputs.iter().map(|&name| (name, json!(payload::taken(role, Port::named(name))))).collect();
    about
}

pub(crate) fn without_annotations(mut schema: Value) -> Value {
    match &mut schema {
        Value::Object(keys) => {
            keys.retain(|key, _| !key.starts_with("x-"));
            keys.values_mut().for_each(|part| *part = without_annotations(part.take()));
        }
        Value::Array(parts) => parts.iter_mut().for_each(|part| *part = without_annotations(part.take())),
        _ => {}
    }
    schema
}
