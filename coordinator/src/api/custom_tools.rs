//! Custom tools that come through the API: checking one, and those that a space has saved.

use prost::Message;
use rowcall_core::{Invalid, limits, one_line, schema::Schema, tools};
use rowcall_proto::{
    internal::{Effect, Tool},
    v1::{self, CustomTool, ToolKind, Tools},
};
use rowcall_services::{Reach, check_custom};

use super::{Api, Error, Result};
use crate::store::{custom_tools, spaces};

impl Api {
    pub(super) async fn save_tool(&self, space: &str, tool: &CustomTool) -> Result<()> {
        let invalid = |message: String| Err(Invalid::new("name", message).into());
        if tool.encoded_len() > limits::SAVED_TOOL_BYTES {
            return invalid(format!("a saved tool has at most {} KiB", limits::SAVED_TOOL_BYTES >> 10));
        }
        self.custom_tool(space, tool)?;
        if self.is_operators(&tool.name) {
            return invalid(format!("there is a tool `{}` already: give this one another name", tool.name));
        }
        let mut locked = spaces::lock(&self.shared.store, space).await?;
        custom_tools::set(&mut locked.db, space, tool).await?;
        if custom_tools::list(&mut locked.db, space).await?.len() > limits::SAVED_TOOLS {
            return invalid(format!("a space saves at most {} custom tools", limits::SAVED_TOOLS));
        }
        Ok(locked.commit().await?)
    }

    fn is_operators(&self, name: &str) -> bool {
        let config = &self.shared.config;
        config.knows_tool(name) || config.mcp.contains_key(name)
    }

    /// As a list of all tools shows them.
    pub(super) async fn saved_tools(&self, space: &str) -> Result<Vec<v1::Tool>> {
        let config = &self.shared.config;
        let show = |saved: CustomTool| {
            let checked = self.custom_tool(space, &saved).map(|tool| config.with_terms(tool));
            v1::Tool {
                name: saved.name,
                kind: ToolKind::Custom.into(),
                description: saved.description,
                parameters: saved.parameters,
                price_microcredits: checked.as_ref().map_or(0, |tool| tool.price),
                changes_data: checked.as_ref().is_ok_and(|tool| tool.effect() != Effect::Reads),
                fault: checked.as_ref().err().map(Error::to_string).unwrap_or_default(),
            }
        };
        Ok(custom_tools::list(&mut *self.shared.store.read().await?, space).await?.into_iter().map(show).collect())
    }

    /// Puts each saved tool that `choice` names in the place of its name.
    pub(super) async fn with_saved_tools(&self, space: &str, choice: &Tools) -> Result<Tools> {
        let mut choice = choice.clone();
        if choice.names.iter().all(|name| self.is_operators(name)) {
            return Ok(choice);
        }
        for saved in custom_tools::list(&mut *self.shared.store.read().await?, space).await? {
            if !self.is_operators(&saved.name) && choice.names.iter().any(|name| name.trim() == saved.name) {
                choice.names.retain(|name| name.trim() != saved.name);
                choice.custom.push(saved);
            }
        }
        Ok(choice)
    }

    pub(super) fn custom_tool(&self, space: &str, custom: &CustomTool) -> Result<Tool> {
        let config = &self.shared.config;
        let invalid =
            |fault: String| Invalid::new("tools", format!("the custom tool `{}`: {fault}", one_line(&custom.name)));
        if !tools::is_plain_name(&custom.name) {
            return Err(invalid("a `name` is 1 to 64 ASCII letters, digits, `-` or `_`".to_owned()).into());
        }
        let checked = Reach::public(&config.allow_addresses).and_then(|reach| check_custom(custom, &reach));
        let checked = checked.map_err(invalid)?;
        if !custom.parameters.is_empty() {
            Schema::parse(&custom.parameters).map_err(|error| invalid(error.message))?;
        }
        let host = &checked.host;
        if let Some(secret) = checked.secrets.iter().find(|secret| !config.allows_secret(secret, space, Some(host))) {
            return Err(invalid(format!("the space has no secret `{}` for {host}", one_line(secret))).into());
        }
        Ok(Tool {
            name: custom.name.clone(),
            description: custom.description.clone(),
            parameters: custom.parameters.clone(),
            source: tools::CUSTOM.to_owned(),
            effect: Effect::of(checked.changes_data, custom.honours_idempotency_key).into(),
            custom: Some(custom.clone()),
            lane: format!("{}:{space}:{host}", tools::CUSTOM),
            secrets: checked.secrets,
            ..Tool::default()
        })
    }
}
