//! Checking the tool calls that a model asks for. One that cannot be made gets an error, which is all that it costs.

use std::sync::OnceLock;

use rowcall_core::{limits, one_line, schema::Schema, tools};
use rowcall_proto::{
    internal::{Plan, Tool},
    v1::{Step, ToolCall},
};
use serde_json::{Map, Value, json};

/// By tool. A schema that cannot be compiled is left to the tool itself.
pub struct Checker(Vec<OnceLock<Option<Schema>>>);

/// A name that a provider takes back in a later request.
pub fn plain(name: &str) -> &str {
    if tools::is_plain_name(name) { name } else { "unknown_tool" }
}

/// What every format says of a tool. `schema` is the format's name for its parameters.
pub fn describe(tool: &Tool, schema: &str) -> Value {
    let parameters: Value = serde_json::from_str(&tool.parameters).unwrap_or_default();
    json!({"name": tool.name, "description": tool.description, schema: parameters})
}

impl Checker {
    pub fn new(plan: &Plan) -> Self {
        Self(plan.tools.iter().map(|_| OnceLock::new()).collect())
    }

    pub fn check(&self, plan: &Plan, step: &mut Step) {
        let is_cut_off = std::mem::take(&mut step.truncated);
        for (index, call) in step.tool_calls.iter_mut().enumerate() {
            let outcome = match index {
                _ if is_cut_off => Err(format!(
                    "your turn was cut off at {} output tokens, so this call was not made: write less",
                    plan.max_output_tokens
                )),
                limits::CALLS_IN_A_TURN.. => {
                    Err(format!("one turn makes at most {} calls: ask for this one again", limits::CALLS_IN_A_TURN))
                }
                _ => self.mend(plan, call),
            };
            call.error = outcome.err().unwrap_or_default();
        }
    }

    fn mend(&self, plan: &Plan, call: &mut ToolCall) -> Result<(), String> {
        let tool = plan.tool(&call.name).ok_or_else(|| {
            let names: Vec<_> = plan.tools.iter().map(|tool| tool.name.as_str()).collect();
            format!("unknown tool `{}`. The tools are: {}", one_line(&call.name), names.join(", "))
        })?;
        if matches!(call.arguments.trim(), "" | "null") {
            "{}".clone_into(&mut call.arguments);
        }
        let fields: Map<String, Value> = serde_json::from_str(&call.arguments)
            .map_err(|error| one_line(&format!("the arguments are invalid JSON, or no object: {error}")))?;
        let Some(schema) = self.0[tool].get_or_init(|| Schema::parse(&plan.tools[tool].parameters).ok()) else {
            return Ok(());
        };
        let mut arguments = Value::from(fields);
        let Some(faults) = schema.faults(&arguments) else { return Ok(()) };
        // Models write null for an argument that they mean to leave out.
        arguments.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
        if schema.faults(&arguments).is_some() {
            return Err(one_line(&format!("the arguments do not fit the tool's schema{faults}")));
        }
        call.arguments = arguments.to_string();
        Ok(())
    }
}
