//! What runs and requests are known by, and which bought answers a new run may take over.

use prost::Message;
use rowcall_proto::{
    internal::{Flow, Plan, Target, Tool},
    v1::Step,
};
use sha2::{Digest, Sha256};

use crate::tools::tasks::Task;

fn hash(plan: Plan) -> Sha256 {
    Sha256::new_with_prefix(content(plan).encode_length_delimited_to_vec())
}

fn content(plan: Plan) -> Plan {
    // A new price does not make the answers any different.
    let targets = plan.targets.into_iter().map(|target| Target { price: None, ..target }).collect();
    // Nor does a server's new wording, a default tool that was set up while the run was paused, or a new limit of
    // turns. A new run for those would repeat what the earlier one has written.
    let named = plan.tools.into_iter().filter(|tool| !tool.is_implied);
    let tool = |Tool { source, original, custom, vector_store, .. }| Tool {
        source,
        original,
        custom,
        vector_store,
        ..Tool::default()
    };
    let flow = plan.flow.map(|flow| Flow {
        source: String::new(),
        nodes: flow.nodes.into_iter().map(content).collect(),
        ..flow
    });
    Plan { targets, tools: named.map(tool).collect(), token: String::new(), max_turns: 0, flow, ..plan }
}

/// Equal for the same run. `dataset` is the fingerprint of its input.
pub fn fingerprint(plan: &Plan, dataset: &[u8], rows: i64) -> Vec<u8> {
    hash(plan.clone()).chain_update(rows.to_be_bytes()).chain_update(dataset).finalize().to_vec()
}

/// Equal for runs that make the same request of the same cells.
pub fn recipe(plan: &Plan) -> Vec<u8> {
    let mut plan = Plan { answers: 0, named_columns: Vec::new(), output_columns: Vec::new(), ..plan.clone() };
    plan.targets.truncate(1);
    plan.ports.clear();
    hash(plan).finalize().to_vec()
}

/// With the recipe, this names a row's request.
pub fn request(cells: &[String]) -> u128 {
    let add = |hash: Sha256, cell: &String| hash.chain_update((cell.len() as u64).to_be_bytes()).chain_update(cell);
    let hash = cells.iter().fold(Sha256::new(), add).finalize();
    u128::from_be_bytes(std::array::from_fn(|index| hash[index]))
}

/// Whether a row's answers depend on its cells alone. With tools the world has moved on, and a dataset that a node has
/// made belongs to its run.
pub fn is_possible(plan: &Plan) -> bool {
    plan.nodes().iter().flat_map(|node| &node.tools).all(|tool| Task::of(tool) == Some(Task::SetState))
}

/// The answers among one row's steps in an `earlier` run that `plan` may take over: no failures, and none from a
/// model that it would not have asked. A workflow takes all of them, and goes on as a retry of the row would.
pub fn answers(plan: &Plan, earlier: &Plan, steps: Vec<Step>) -> Vec<Step> {
    if !is_possible(plan) {
        return Vec::new();
    } else if plan.flow.is_some() {
        return steps.into_iter().map(|step| Step { charged_microcredits: 0, reused: true, ..step }).collect();
    }
    let take_over = |step: Step| {
        let theirs = earlier.targets.iter().find(|target| step.model.is_empty() || target.model == step.model)?;
        let ours = plan.targets.iter().find(|ours| Target { price: theirs.price, ..(*ours).clone() } == *theirs)?;
        let model = if plan.targets.len() > 1 { ours.model.clone() } else { String::new() };
        Some(Step { charged_microcredits: 0, reused: true, model, ..step })
    };
    steps.into_iter().filter(Step::is_answer).filter_map(take_over).take(plan.answers as usize).collect()
}
