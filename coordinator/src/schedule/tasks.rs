//! Between a workflow's state machine and jobs: from a node's task to its job, and from the job's steps to its outcome.

use std::sync::Arc;

use rowcall_proto::v1::{Step, ToolCall};
use rowcall_workflow::{Kind, Outcome, Task};

use super::{job::Job, node::Node};

/// A task that is no model's begins as if a model had asked for its call. That step is made again from the task
/// whenever the row is rebuilt, and so is not journaled.
pub fn job(node: Arc<Node>, row: i64, task: Task) -> Job {
    let plan = &node.plan;
    let (cells, steps) = match task {
        Task::Model { cells } => {
            let cell = |&name: &u32| cells.get(name as usize).cloned().unwrap_or_default();
            (plan.named_columns.iter().map(cell).collect(), Vec::new())
        }
        Task::Call(arguments) => {
            let name = plan.tools.first().map(|tool| tool.name.clone()).unwrap_or_default();
            let fixed =
                (!plan.fixed_outputs.is_empty()).then(|| Step::of_tool(0, &name, Ok(plan.fixed_outputs.clone())));
            let tool_calls = vec![ToolCall { name, arguments: arguments.to_string(), ..ToolCall::default() }];
            (Vec::new(), [Step { tool_calls, ..Step::default() }].into_iter().chain(fixed).collect())
        }
    };
    Job::new(node, row, cells, steps)
}

/// Of a job that is done. An error is why its node fails.
pub fn outcome(kind: &Kind, job: &Job) -> Result<Outcome, String> {
    let last = job.steps.last().ok_or("it has no result")?;
    let text = last.text.clone();
    match (kind, &last.tool_result) {
        (_, None) => Ok(Outcome::Answer { text, is_json: !job.node.plan.schema.is_empty() }),
        (Kind::Tool { .. }, Some(result)) => {
            Ok(Outcome::Tool { text, is_error: result.is_error, retry: result.retries })
        }
        (_, Some(result)) if result.is_error => Err(text),
        _ => {
            serde_json::from_str(&text).map(Outcome::Outputs).map_err(|error| format!("its result is no JSON: {error}"))
        }
    }
}
