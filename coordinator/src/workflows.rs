//! Reading a workflow's file, for the API and for the dispatcher alike.

use rowcall_core::{Invalid, limits, names};
use rowcall_proto::v1;
use rowcall_workflow::Workflow;

pub fn check_size(source: &str) -> Result<(), Invalid> {
    let message = || format!("the workflow is larger than the limit of {}", limits::mib(limits::WORKFLOW_BYTES));
    if source.len() > limits::WORKFLOW_BYTES { Err(Invalid::new("source", message())) } else { Ok(()) }
}

/// `node` and `given` are as in a `WorkflowSpec`.
pub fn parse(source: &str, node: &str, given: &str) -> Result<Workflow, Invalid> {
    check_size(source)?;
    let given = serde_json::from_str(if given.is_empty() { "{}" } else { given });
    let given = given.map_err(|error| Invalid::new("given", format!("given is no JSON object: {error}")))?;
    let parsed =
        if node.is_empty() { Workflow::parse(source) } else { Workflow::parse_for(source, &names::tidy(node), &given) };
    parsed
        .map_err(|faults| Invalid::new("source", faults.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")))
}

pub fn faults(source: &str) -> Vec<v1::Fault> {
    let show = |fault: rowcall_workflow::Fault| v1::Fault {
        node: fault.node.unwrap_or_default(),
        line: fault.line as i32,
        column: fault.column as i32,
        message: fault.message,
    };
    Workflow::parse(source).err().into_iter().flatten().map(show).collect()
}
