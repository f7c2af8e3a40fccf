//! Tools, as users write them in a prompt file or in the configuration.

use std::collections::BTreeMap;

use rowcall_proto::v1::{CustomTool, Tools, custom_tool::Header};
use serde::Deserialize;
use serde_json::Value;

use crate::schema;

/// `true`, or a list of names and custom tools, in which `true` stands for the default ones.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct ToolList(pub Tools);

impl TryFrom<Value> for ToolList {
    type Error = String;

    fn try_from(written: Value) -> Result<Self, String> {
        let mut tools = Tools::default();
        for entry in if let Value::Array(entries) = written { entries } else { vec![written] } {
            match entry {
                Value::Bool(defaults) => tools.defaults |= defaults,
                Value::String(name) => tools.names.push(name),
                Value::Object(_) => {
                    let file = CustomToolFile::deserialize(entry).map_err(|error| format!("a custom tool: {error}"))?;
                    tools.custom.push(file.into());
                }
                _ => return Err("`tools` takes true, or a list of names and custom tools".to_owned()),
            }
        }
        Ok(Self(tools))
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CustomToolFile {
    pub name: String,
    description: String,
    parameters: Option<Value>,
    method: String,
    url: String,
    headers: BTreeMap<String, String>,
    body: Option<Value>,
    read_only: bool,
    honours_idempotency_key: bool,
}

impl From<CustomToolFile> for CustomTool {
    fn from(file: CustomToolFile) -> Self {
        Self {
            name: file.name,
            description: file.description,
            parameters: schema::as_written(file.parameters),
            method: file.method,
            url: file.url,
            headers: file.headers.into_iter().map(|(name, value)| Header { name, value }).collect(),
            body: file.body.map(|body| body.to_string()).unwrap_or_default(),
            read_only: file.read_only,
            honours_idempotency_key: file.honours_idempotency_key,
        }
    }
}
