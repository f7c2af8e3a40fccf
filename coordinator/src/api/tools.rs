//! Giving an agent's plan its tools and ports. All that can be wrong with them is refused here, before any call.

use std::{collections::BTreeSet, time::Duration};

use rowcall_core::{
    Invalid, limits, names,
    tools::{self, Binding},
};
use rowcall_proto::{
    internal::{Effect, Plan, Port, Tool, Toolkit},
    v1::{PromptSpec, Reference, ToolKind, Tools},
};
use tokio::time::{Instant, sleep};

use super::{Api, Result, datasets::find, proposal::Scope};
use crate::store::{datasets, fleet};

/// What the model calls the primary dataset.
const PRIMARY: &str = "dataset";
/// How long a new cluster's first worker gets to say which tools it has, without and with MCP servers to start.
const PATIENCE: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(60)];

pub fn new_token() -> String {
    format!("{:032x}", rand::random::<u128>())
}

pub fn port(name: String, stored: &datasets::Stored, is_primary: bool) -> Port {
    let (columns, rows) = (stored.dataset.columns.clone(), stored.dataset.row_count);
    Port { name, dataset: stored.id, is_primary, columns, rows, documents: stored.dataset.document_count }
}

impl Api {
    /// The tools that workers have. Of those that take time to ask, only `wanted` need be there.
    pub(super) async fn toolkit(&self, wanted: BTreeSet<String>) -> Result<Toolkit> {
        if self.shared.folder.is_some() {
            return Ok((self.shared.tools)(wanted).await);
        }
        let wants_servers = wanted.iter().any(|source| tools::mcp_server(source).is_some());
        let deadline = Instant::now() + PATIENCE[usize::from(wants_servers)];
        loop {
            let stored = fleet::get::<Toolkit>(&mut *self.shared.store.read().await?).await?;
            if stored.is_some() || Instant::now() > deadline {
                // With no worker yet, this process's own configuration and variables stand in for one.
                let mut toolkit = match stored {
                    Some(stored) => stored,
                    None => (self.shared.tools)(BTreeSet::new()).await,
                };
                for source in wanted.into_iter().filter(|it| toolkit.tools.iter().all(|tool| tool.source != *it)) {
                    toolkit.faults.entry(source).or_insert_with(|| "no worker has said that it has it".to_owned());
                }
                return Ok(toolkit);
            }
            sleep(Duration::from_millis(100)).await;
        }
    }

    /// Gives what there is to say of tools that are off.
    pub(super) async fn equip(
        &self,
        scope: &Scope,
        spec: &PromptSpec,
        primary: Option<&datasets::Stored>,
        references: &[Reference],
        plan: &mut Plan,
    ) -> Result<Vec<String>> {
        let Some(choice) = spec.tools.as_ref().filter(|_| spec.has_tools()) else {
            let message = "only tools can read `references`: turn them on, as with `tools: [search_documents]`";
            return if references.is_empty() {
                Ok(Vec::new())
            } else {
                Err(Invalid::new("references", message).into())
            };
        };
        plan.ports = self.ports(&scope.home, primary, references).await?;
        plan.token = new_token();
        self.bind_tools(scope, choice, plan).await
    }

    /// The plan's ports, and whether it runs for each row, decide which tools come by themselves.
    pub(super) async fn bind_tools(&self, scope: &Scope, choice: &Tools, plan: &mut Plan) -> Result<Vec<String>> {
        let (config, space) = (&self.shared.config, scope.home.as_str());
        let choice = &self.with_saved_tools(space, choice).await?;
        let custom = choice.custom.iter().take(limits::TOOLS + 1).map(|tool| self.custom_tool(space, tool));
        let custom = custom.collect::<Result<_>>()?;
        let [has_primary, has_references] =
            [true, false].map(|wanted| plan.ports.iter().any(|port| port.is_primary == wanted));
        let toolkit = &self.toolkit(tools::sources_wanted(config, space, Some(choice), has_primary)).await?;
        let (per_row, is_sealed) = (plan.per_row || scope.is_for_a_row, scope.is_sealed);
        let binding = Binding { config, toolkit, space, per_row, is_sealed, has_primary, has_references };
        plan.tools = binding.bind(choice, custom)?;
        if let Some(own) = &scope.agents_tools {
            let is_own = |tool: &Tool| {
                own.iter()
                    .any(|it| (&it.source, &it.original, &it.custom) == (&tool.source, &tool.original, &tool.custom))
            };
            let is_harmless = |tool: &Tool| {
                matches!(tools::kind(&tool.source), ToolKind::Default | ToolKind::Dataset)
                    && tool.effect() == Effect::Reads
            };
            if let Some(tool) = plan.tools.iter().find(|tool| !is_own(tool) && !is_harmless(tool)) {
                let message = format!("`{}` is not among the tools of the agent that runs this node", tool.name);
                return Err(Invalid::new("tools", message).into());
            }
        }
        Ok(binding.notes(choice))
    }

    async fn ports(
        &self,
        space: &str,
        primary: Option<&datasets::Stored>,
        references: &[Reference],
    ) -> Result<Vec<Port>> {
        if references.len() > limits::REFERENCES {
            return Err(
                Invalid::new("references", format!("a run has at most {} references", limits::REFERENCES)).into()
            );
        }
        let mut ports = Vec::from_iter(primary.map(|stored| port(PRIMARY.to_owned(), stored, true)));
        for reference in references {
            limits::check_name("references", &reference.port)?;
            let name = names::tidy(&reference.port);
            if name.is_empty() || ports.iter().any(|port| port.name.to_lowercase() == name.to_lowercase()) {
                let message =
                    format!("`{name}` cannot name a reference: each needs its own name, and the input is `{PRIMARY}`");
                return Err(Invalid::new("references", message).into());
            }
            ports.push(port(
                name,
                &find(&mut *self.shared.store.read().await?, space, &reference.dataset_id).await?,
                false,
            ));
        }
        Ok(ports)
    }
}
