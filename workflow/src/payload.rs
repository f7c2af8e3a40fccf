//! What an edge carries. An edge is sound if its port takes something that its node gives.

use serde::Serialize;

use crate::{catalog::Role, edges::Port};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Payload {
    Value,
    Dataset,
    Tools,
}

/// The first decides where an edge that names no port leads.
pub(crate) fn given(role: Role, output: Option<&str>) -> &'static [Payload] {
    match (role, output) {
        (Role::End, _) => &[],
        (Role::ToolList, _) => &[Payload::Tools],
        (Role::Python, None) => &[Payload::Dataset, Payload::Value],
        (Role::Python, Some("result")) => &[Payload::Value],
        _ if role.gives_dataset() => &[Payload::Dataset],
        _ if role.passes_input() => &[Payload::Value, Payload::Dataset],
        _ => &[Payload::Value],
    }
}

pub(crate) fn taken(role: Role, port: Port) -> &'static [Payload] {
    match (port, role) {
        (Port::Tools, _) => &[Payload::Tools],
        (Port::Dataset(_), _) => &[Payload::Dataset],
        (_, Role::Llm | Role::Transform | Role::Tool | Role::Rag | Role::Dataset | Role::Document) => &[Payload::Value],
        _ => &[Payload::Value, Payload::Dataset],
    }
}
