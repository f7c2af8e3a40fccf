//! One node of a run. A prompt is a run with one node.

use std::{collections::VecDeque, sync::Arc};

use bytes::Bytes;
use prost::Message;
use rowcall_core::{fallback::Fallback, tools};
use rowcall_proto::internal::Plan;

/// What never changes. Each of its jobs points to it.
pub struct Node {
    pub index: usize,
    /// Empty for a prompt.
    pub name: String,
    pub plan: Plan,
    pub encoded_plan: Bytes,
    /// By target.
    pub lanes: Vec<String>,
    /// By tool: what heartbeats call its source.
    pub tool_providers: Vec<String>,
}

/// Where a node's jobs wait for the model, and what its calls have shown.
pub struct Station {
    pub node: Arc<Node>,
    pub ready: VecDeque<i64>,
    pub fallback: Fallback,
    /// The one that gets its jobs now.
    pub target: usize,
    /// By target, the latest attempt whose call was answered.
    pub answered_attempts: Vec<i64>,
    /// By tool.
    pub health: Vec<Health>,
}

/// How a tool has been doing since the run was taken up.
#[derive(Clone, Copy, Default)]
pub struct Health {
    /// The calls that were given up, or left in doubt, since it last answered.
    pub failures: u32,
    /// The errors that it has answered with.
    pub errors: u32,
    pub has_worked: bool,
}

impl Node {
    pub fn new(index: usize, name: String, plan: Plan) -> Arc<Self> {
        let lanes = plan.targets.iter().map(|target| format!("{}/{}", target.provider, target.model)).collect();
        let tool_providers = plan.tools.iter().map(|tool| match &tool.embedder {
            Some(embedder) => embedder.provider.clone(),
            None => tools::provider(&tool.source),
        });
        let (tool_providers, encoded_plan) = (tool_providers.collect(), plan.encode_to_vec().into());
        Arc::new(Self { index, name, plan, encoded_plan, lanes, tool_providers })
    }

    /// If not, its task is one call of its one tool.
    pub fn has_model(&self) -> bool {
        !self.lanes.is_empty()
    }

    pub fn all_lanes(&self) -> impl Iterator<Item = &str> {
        self.plan.tools.iter().map(|tool| &tool.lane).chain(&self.lanes).map(String::as_str)
    }
}

impl Station {
    pub fn new(node: Arc<Node>) -> Self {
        Self {
            ready: VecDeque::new(),
            fallback: Fallback::new(node.lanes.len()),
            target: 0,
            answered_attempts: vec![0; node.lanes.len()],
            health: vec![Health::default(); node.plan.tools.len()],
            node,
        }
    }

    /// That of the model which gets its jobs now.
    pub fn lane(&self) -> Option<&str> {
        self.node.lanes.get(self.target).map(String::as_str)
    }

    pub fn provider(&self) -> &str {
        self.node.plan.targets.get(self.target).map_or("", |target| &target.provider)
    }
}
