//! How a row ends once nothing is left to run: with its Ends' fields, or with the reason why it reached none.

use serde_json::{Map, Value};

use crate::{Action, Machine, Workflow, catalog::Role};

impl Machine {
    pub(crate) fn result(&self, workflow: &Workflow) -> Action {
        let taken = || workflow.ends.iter().filter_map(|&end| self.slots[end].outputs.as_deref());
        if taken().next().is_none() {
            return self.dead_end(workflow);
        }
        if workflow.target.is_some() {
            return Action::Finished(taken().filter_map(Value::as_object).flat_map(Map::clone).collect());
        }
        let field = |name: &String| (name.clone(), taken().find_map(|end| end.get(name)).cloned().unwrap_or_default());
        Action::Finished(workflow.fields().iter().map(field).collect())
    }

    fn dead_end(&self, workflow: &Workflow) -> Action {
        let what = workflow
            .target
            .map_or("no End was reached".to_owned(), |target| format!("`{}` was skipped", workflow.nodes[target].name));
        let branches = (0..self.slots.len()).filter_map(|node| {
            let (step, took) = (&workflow.steps[node], self.slots[node].took?);
            let counts = workflow.target.map_or(step.scope.is_none(), |_| step.role == Some(Role::Condition));
            Some((node, step.handles.get(took).filter(|_| counts)?, step.wired[took]))
        });
        match branches.max_by_key(|&(node, _, is_wired)| (!is_wired, node)) {
            Some((node, handle, is_wired)) => {
                let unwired = if is_wired || workflow.target.is_some() { "" } else { ", and no edge leaves it" };
                let reason =
                    format!("{what}: node `{}` took the handle `{handle}`{unwired}", workflow.nodes[node].name);
                Action::Failed { node: Some(node), reason }
            }
            None => Action::Failed { node: None, reason: format!("{what}: no edge to it was taken") },
        }
    }
}
