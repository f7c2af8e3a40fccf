//! Reads the tools that a request offers and the calls in its history, into one form for all wires.
//!
//! Every call needs exactly one result, directly after its turn.

use serde_json::Value;

use super::parameters::{self, Checked};
use super::{Refusal, Wire, items};

const MOST_TOOLS: usize = 128;

#[derive(Clone, Debug, PartialEq)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// As the model wrote them, which need not be JSON.
    pub arguments: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ToolResult {
    pub name: String,
    /// Those of the call. Text that is not JSON is a string.
    pub arguments: Value,
    pub text: String,
    /// Only Anthropic's wire can say so.
    pub is_error: bool,
}

/// An assistant's turn that calls tools.
pub(crate) struct Round {
    pub calls: Vec<ToolCall>,
    /// What comes first in the turn: on chat the message itself, and otherwise its first item or block.
    pub opening: Value,
}

#[derive(Default)]
pub struct Tools {
    pub offered: Vec<String>,
    pub results: Vec<ToolResult>,
    pub(crate) rounds: Vec<Round>,
    unanswered: Vec<ToolCall>,
}

impl Tools {
    pub fn rounds(&self) -> usize {
        self.rounds.len()
    }

    pub(super) fn read(&mut self, wire: Wire, body: &Value) -> Checked {
        self.read_offer(wire, items(&body["tools"]))?;
        match wire {
            Wire::Chat => items(&body["messages"]).iter().try_for_each(|message| self.read_chat(message))?,
            Wire::Responses => self.read_responses(items(&body["input"]))?,
            Wire::Messages => items(&body["messages"]).iter().try_for_each(|message| self.read_anthropic(message))?,
        }
        self.all_answered()
    }

    fn read_offer(&mut self, wire: Wire, tools: &[Value]) -> Checked {
        for tool in tools {
            let name = if wire == Wire::Chat { &tool["function"]["name"] } else { &tool["name"] };
            parameters::identifier("tools", name)?;
            let is_shaped = match wire {
                Wire::Messages => tool["input_schema"]["type"] == "object",
                _ => tool["type"] == "function",
            };
            parameters::valid("tools", is_shaped, "holds a tool that is not in this API's shape")?;
            parameters::valid("tools", !self.offered.iter().any(|other| name == other), "names a tool twice")?;
            self.offered.push(text(name));
        }
        parameters::valid("tools", tools.len() <= MOST_TOOLS, "can hold at most 128 tools")
    }

    fn read_chat(&mut self, message: &Value) -> Checked {
        if message["role"] == "tool" {
            return self.read_result(&message["tool_call_id"], &message["content"], false);
        }
        let calls = items(&message["tool_calls"]).iter();
        self.read_turn(message, calls.map(|call| function_call(&call["id"], &call["function"])))
    }

    fn read_responses(&mut self, input: &[Value]) -> Checked {
        let is_models = |item: &Value| {
            item["type"] == "reasoning" || item["type"] == "function_call" || item["role"] == "assistant"
        };
        for turn in input.chunk_by(|one, next| is_models(one) && is_models(next)) {
            let first = &turn[0];
            if first["type"] == "function_call_output" {
                self.read_result(&first["call_id"], &first["output"], false)?;
            } else {
                let calls = turn.iter().filter(|item| item["type"] == "function_call");
                self.read_turn(first, calls.map(|call| function_call(&call["call_id"], call)))?;
            }
        }
        Ok(())
    }

    fn read_anthropic(&mut self, message: &Value) -> Checked {
        let blocks = items(&message["content"]);
        for block in blocks {
            if block["type"] == "tool_result" && message["role"] == "user" {
                self.read_result(&block["tool_use_id"], &block["content"], block["is_error"] == true)?;
            } else {
                self.all_answered()?;
            }
        }
        let calls = blocks.iter().filter(|block| block["type"] == "tool_use").map(|call| {
            parameters::valid("tool_use.input", call["input"].is_object(), "must be an object")?;
            parameters::identifier("tool_use.id", &call["id"])?;
            Ok(ToolCall { id: text(&call["id"]), name: text(&call["name"]), arguments: call["input"].to_string() })
        });
        self.read_turn(&message["content"][0], calls)
    }

    fn read_turn(&mut self, opening: &Value, calls: impl Iterator<Item = Result<ToolCall, Refusal>>) -> Checked {
        self.all_answered()?;
        for call in calls {
            let call = call?;
            let is_new = self.unanswered.iter().all(|other| other.id != call.id);
            parameters::valid("messages", is_new, "gives two tool calls of one turn the same id")?;
            self.unanswered.push(call);
        }
        if !self.unanswered.is_empty() {
            self.rounds.push(Round { calls: self.unanswered.clone(), opening: opening.clone() });
        }
        Ok(())
    }

    fn read_result(&mut self, id: &Value, content: &Value, is_error: bool) -> Checked {
        let Some(place) = self.unanswered.iter().position(|call| *id == call.id) else {
            return parameters::valid("messages", false, &format!("holds a result for {id}, but no such call waits"));
        };
        let ToolCall { name, arguments, .. } = self.unanswered.remove(place);
        parameters::valid("content", content.is_string() || content.is_array(), "of a result must be text or parts")?;
        let text = text(content) + &items(content).iter().map(|part| text(&part["text"])).collect::<String>();
        parameters::valid("content", !(is_error && text.is_empty()), "cannot be empty in an error result")?;
        let arguments = serde_json::from_str(&arguments).unwrap_or(Value::String(arguments));
        self.results.push(ToolResult { name, arguments, text, is_error });
        Ok(())
    }

    fn all_answered(&self) -> Checked {
        self.unanswered.first().map_or(Ok(()), |call| {
            parameters::valid("messages", false, &format!("has no result directly after the tool call '{}'", call.id))
        })
    }
}

fn function_call(id: &Value, function: &Value) -> Result<ToolCall, Refusal> {
    let (name, arguments) = (&function["name"], &function["arguments"]);
    let is_whole = id.is_string() && name.is_string() && arguments.is_string();
    parameters::valid("tool_calls", is_whole, "needs an id, a name and arguments, each a string")?;
    Ok(ToolCall { id: text(id), name: text(name), arguments: text(arguments) })
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
