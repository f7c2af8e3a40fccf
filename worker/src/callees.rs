//! What a worker makes of the plans that it is sent. Each is prepared once, and kept for as long as jobs keep coming.

use std::{collections::HashMap, sync::Arc};

use rowcall_core::tools::tasks::{self, Task};
use rowcall_proto::internal::{Assignment, Plan, Tool};

use crate::{Link, Providers, Tools, job::Callee, tools::Kit};

pub struct Callees {
    providers: Arc<Providers>,
    tools: Arc<Tools>,
    link: Option<Link>,
    /// By run, node and lane.
    prepared: HashMap<(i64, u32, String), Callee>,
}

impl Callees {
    pub fn new(providers: Providers, tools: Arc<Tools>, link: Option<Link>) -> Self {
        Self { providers: Arc::new(providers), tools, link, prepared: HashMap::new() }
    }

    /// How many calls each provider and each source of tools can take at once, in one lane.
    pub fn capacities(&self, slots: u32) -> HashMap<String, u32> {
        self.providers.capacities(slots).into_iter().chain(self.tools.capacities(slots)).collect()
    }

    /// `None` if the plan is beyond this version.
    pub fn get(&mut self, assignment: &Assignment) -> Option<Callee> {
        let key = (assignment.run, assignment.node, assignment.lane.clone());
        let callee = self.prepared.get(&key).cloned().or_else(|| self.prepare(assignment))?;
        self.prepared.insert(key, callee.clone());
        Some(callee)
    }

    fn prepare(&self, assignment: &Assignment) -> Option<Callee> {
        let is_known = |tool: &Tool| !tasks::SOURCES.contains(&&*tool.source) || Task::of(tool).is_some();
        let plan = Plan::understand(&assignment.plan).ok()?.filter(|plan| plan.tools.iter().all(is_known))?;
        if !assignment.lane.is_empty() {
            return Some(Callee::Model(Arc::new(self.providers.model(plan, assignment.target as usize)?)));
        }
        let (tools, providers, place) = (self.tools.clone(), self.providers.clone(), (assignment.run, assignment.node));
        Some(Callee::Tools(Arc::new(Kit::new(tools, providers, self.link.clone(), place, plan))))
    }

    pub fn forget_unused(&mut self) {
        self.prepared.retain(|_, callee| match callee {
            Callee::Model(model) => Arc::strong_count(model) > 1,
            Callee::Tools(kit) => Arc::strong_count(kit) > 1,
        });
    }
}
