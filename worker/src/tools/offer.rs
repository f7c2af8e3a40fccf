//! Saying which tools are set up, and why the others are not.

use std::{collections::BTreeSet, time::Duration};

use rowcall_core::{one_line, tools};
use rowcall_proto::internal::{Effect, Tool, Toolkit};
use rowcall_services::{Reach, check_custom};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::{Tools, canvas, setup};

/// MCP servers are asked again this often, since their tools change and one that was down may be back.
const ASK_EVERY: Duration = Duration::from_secs(30);

fn built_in(name: &str, description: &str, parameters: &Value) -> Tool {
    Tool {
        name: name.to_owned(),
        source: name.to_owned(),
        description: description.to_owned(),
        parameters: parameters.to_string(),
        effect: tools::built_in_effect(name).into(),
        ..Tool::default()
    }
}

impl Tools {
    /// Of the sources that take time to ask, only those that are `wanted` are in it.
    pub async fn offer(&self, wanted: &BTreeSet<String>) -> Toolkit {
        let services =
            rowcall_services::definitions().into_iter().map(|it| built_in(it.name, it.description, &it.parameters));
        let documents =
            rowcall_documents::definitions().into_iter().map(|it| built_in(it.name, it.description, &it.parameters));
        let mut kit = Toolkit {
            tools: services
                .chain(
                    canvas::definitions()
                        .map(|(name, description, parameters)| built_in(name, description, &parameters)),
                )
                .chain(documents)
                .collect(),
            faults: self.faults.clone().into_iter().collect(),
        };
        for request in self.config.tools.iter().filter_map(|(name, settings)| setup::request(name, settings)) {
            let changes_data = check_custom(&request, &Reach::anywhere()).is_ok_and(|checked| checked.changes_data);
            let effect = Effect::of(changes_data, request.honours_idempotency_key).into();
            let (source, name, description) = (request.name.clone(), request.name, request.description);
            kit.tools.push(Tool {
                source,
                name,
                description,
                parameters: request.parameters,
                effect,
                ..Tool::default()
            });
        }
        let asked = wanted.iter().map(async |source| (source.clone(), self.ask(source).await));
        for (source, found) in futures::future::join_all(asked).await {
            match found {
                Ok(found) => kit.tools.extend(found),
                Err(fault) => drop(kit.faults.entry(source).or_insert(one_line(&fault))),
            }
        }
        kit.tools.retain(|tool| !kit.faults.contains_key(&tool.source));
        kit
    }

    async fn ask(&self, source: &str) -> Result<Vec<Tool>, String> {
        if source == tools::PYTHON {
            self.sandbox().await?;
            let code = json!({"type": "object", "properties": {"code": {"type": "string"}}, "required": ["code"]});
            return Ok(vec![built_in(source, rowcall_sandbox::DESCRIPTION, &code)]);
        }
        let Some(server) = self.servers.get(source) else { return Ok(Vec::new()) };
        // A server's own word that a tool only reads is not taken.
        let tool = |tool: rowcall_mcp::Tool| Tool {
            source: source.to_owned(),
            effect: Effect::Writes.into(),
            original: tool.name.clone(),
            ..built_in(&tool.name, &tool.description, &tool.parameters)
        };
        Ok(server.tools().await?.into_iter().map(tool).collect())
    }

    /// Keeps the whole toolkit up to date, with a version. Never returns.
    pub(crate) async fn announce(&self, announcer: watch::Sender<Option<(u64, Toolkit)>>) {
        let is_enabled = |source: &String| self.config.tool_setting(source, |it| it.enabled) != Some(false);
        let all = self.servers.keys().cloned().chain([tools::PYTHON.to_owned()]).filter(is_enabled).collect();
        for version in 1.. {
            let kit = self.offer(&all).await;
            if announcer.borrow().as_ref().is_none_or(|(_, known)| *known != kit) {
                for (tool, cause) in
                    kit.faults.iter().filter(|(it, _)| all.contains(*it) || self.config.tools.contains_key(*it))
                {
                    tracing::warn!(tool, cause, "a tool is off in this worker");
                }
                announcer.send_replace(Some((version, kit)));
            }
            tokio::time::sleep(ASK_EVERY).await;
        }
    }
}
