//! What a model is told of the canvas tools. A coordinator carries them out.

use serde_json::{Value, json};

/// Each tool's name, description and parameters.
pub fn definitions() -> [(&'static str, &'static str, Value); 7] {
    let of = |properties: Value, required: &[&str]| json!({"type": "object", "properties": properties, "required": required});
    let name = json!({"type": "string", "description": "The node's name: letters, digits and underscores."});
    let settings =
        json!({"type": "object", "description": "As get_node_info_detail describes them for the node's type."});
    [
        (
            "get_node_info",
            "Lists the nodes and edges on the canvas, on which you can build a workflow, with the types of node and the \
            models that there are.",
            of(json!({}), &[]),
        ),
        (
            "get_node_info_detail",
            "Describes a node on the canvas, or a type of node: its settings, inputs, handles and outputs.",
            of(
                json!({"name": {"type": "string", "description": "A node's name, or a type such as `llm`."}}),
                &["name"],
            ),
        ),
        (
            "create_node_tool",
            "Adds a node to the canvas. In its settings, {{NODE.output}} stands for an output of a node before it, and \
            {{userMessage}} for the chat's message.",
            of(json!({"name": name, "type": {"type": "string"}, "settings": settings}), &["name", "type"]),
        ),
        (
            "update_node_tool",
            "Changes the settings that you give, and keeps the others. null removes one.",
            of(json!({"name": name, "settings": settings}), &["name", "settings"]),
        ),
        (
            "create_edge_tool",
            "Connects two nodes. Write a handle or a port as NODE.HANDLE, such as `check.else` or `repeat.body`.",
            of(json!({"from": {"type": "string"}, "to": {"type": "string"}}), &["from", "to"]),
        ),
        (
            rowcall_core::tools::RUN_NODE,
            "Runs a node, after those before it that have no result yet, and gives its outputs. To run a whole \
            workflow, run its end node. Its calls are paid for.",
            of(
                json!({
                    "name": name,
                    "message": {"type": "string", "description": "For a start node that is a chat."},
                    "form": {"type": "object", "description": "For a start node that is a form: its fields."},
                }),
                &["name"],
            ),
        ),
        ("get_node_result_tool", "Gives the outputs of a node's last run.", of(json!({"name": name}), &["name"])),
    ]
}
