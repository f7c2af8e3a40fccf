//! The types of node, and the JSON Schema of a file.

use std::sync::LazyLock;

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Map, Value, json};

use crate::{canvas, limits, settings};

#[derive(Clone, Debug)]
pub struct NodeType {
    pub name: &'static str,
    pub description: &'static str,
    /// Of the node's settings, with no references, and with what a canvas needs under `x-` keys.
    pub schema: Value,
    /// The ports that an edge can lead to. `input` needs no naming.
    pub inputs: Vec<&'static str>,
    /// An edge that leaves the node names one, if there are any.
    pub handles: Vec<&'static str>,
    /// Without those that the node's settings add.
    pub outputs: Vec<&'static str>,
}

impl NodeType {
    /// `schema` without its `x-` keys, for editors and for models, whose every token is paid for.
    pub fn plain_schema(&self) -> Value {
        canvas::without_annotations(self.schema.clone())
    }
}

/// In the order of `TYPES`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    Start,
    End,
    Llm,
    Transform,
    Tool,
    Rag,
    SetState,
    Condition,
    Loop,
    Agent,
    ToolList,
    Dataset,
    Document,
    Python,
    TextOutput,
}

impl Role {
    pub fn named(name: &str) -> Option<Self> {
        TYPES.iter().find(|(_, about)| about.name == name).map(|&(role, _)| role)
    }

    pub fn about(self) -> &'static NodeType {
        &TYPES[self as usize].1
    }

    pub fn gives_dataset(self) -> bool {
        matches!(self, Self::Agent | Self::Dataset | Self::Document | Self::Python)
    }

    /// Whether its edges carry what came in, as it makes no value of its own.
    pub fn passes_input(self) -> bool {
        matches!(self, Self::SetState | Self::Condition | Self::Loop)
    }
}

static TYPES: LazyLock<Vec<(Role, NodeType)>> = LazyLock::new(|| {
    use settings::*;
    let entry = |role, name, parts: &[Value], [inputs, handles, outputs]: [&'static str; 3], description| {
        let words = |list: &'static str| list.split_whitespace().collect();
        let (inputs, handles, outputs) = (words(inputs), words(handles), words(outputs));
        let schema = node_schema(name, description, parts);
        (role, canvas::annotate(role, NodeType { name, description, schema, inputs, handles, outputs }))
    };
    let (model, chat) = (of::<Model>, of::<Chat>);
    #[rustfmt::skip]
    let types = vec![
        entry(Role::Start, "start", &[of::<Start>()], ["", "", "userMessage startMessage"],
            "Where a row begins. It offers a chat message, or else the fields of its form."),
        entry(Role::End, "end", &[of::<End>()], ["input", "", ""],
            "Gives the workflow's output: one text, or fields."),
        entry(Role::Llm, "llm", &[model(), chat()], ["input tools", "", "result"],
            "Asks a model once, with tools if it has any. A schema's top-level fields are outputs too."),
        entry(Role::Transform, "transform", &[model(), of::<Transform>()], ["input", "", "result"],
            "Has a model reshape the previous node's outputs: to a schema, to the next tool's arguments, or to text."),
        entry(Role::Tool, "tool", &[of::<Tool>()], ["input", "", "result status retry"],
            "Calls one built-in, custom or MCP tool."),
        entry(Role::Rag, "rag", &[of::<Rag>()], ["input", "", "documents score"],
            "Finds the passages of a vector store that are nearest to a query."),
        entry(Role::SetState, "set_state", &[of::<SetState>()], ["input", "", ""],
            "Sets keys of the state, from a path or with JavaScript. It offers the keys that it set."),
        entry(Role::Condition, "condition", &[of::<Condition>()], ["input", "else", "case"],
            "Takes the handle named for its first true case, or `else`."),
        entry(Role::Loop, "loop", &[of::<Loop>()], ["input next", "body exit max_reached", "iteration reason"],
            "Repeats the nodes between its handle `body` and its port `next`, then takes `exit` or `max_reached`."),
        entry(Role::Agent, "agent_prompt", &[model(), chat(), of::<Agent>()], ["input dataset tools", "", "dataset"],
            "Runs a prompt for each row of its primary dataset, where `{{column}}` is the row's cell, or else once."),
        entry(Role::ToolList, "tool_list", &[of::<Tools>()], ["", "", "tools"],
            "The tools of the llm and agent_prompt nodes that it is wired to."),
        entry(Role::Dataset, "dataset", &[of::<Dataset>()], ["input", "", "dataset"],
            "A table: a file, a stored dataset, or rows that are written here."),
        entry(Role::Document, "document", &[of::<Document>()], ["input", "", "dataset"],
            "A document, as a dataset that an agent's tools can search and read."),
        entry(Role::Python, "python", &[of::<Python>()], ["input dataset", "", "dataset result"],
            "Runs Python in a sandbox, with the dataset that is wired to it as a DataFrame."),
        entry(Role::TextOutput, "text_output", &[], ["input", "", "text"],
            "Gives its input, a value or a dataset, as people read it."),
    ];
    types
});

pub(crate) static FILE: LazyLock<Value> = LazyLock::new(of::<settings::File>);

fn of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

fn node_schema(name: &str, description: &str, parts: &[Value]) -> Value {
    let mut properties = Map::from_iter([("type".to_owned(), json!({"const": name}))]);
    let mut required = vec![json!("type")];
    for part in parts.iter().chain([&of::<settings::Common>()]) {
        properties.extend(part["properties"].as_object().cloned().unwrap_or_default());
        required.extend(part["required"].as_array().cloned().unwrap_or_default());
    }
    json!({
        "description": description,
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    })
}

pub(crate) fn type_names() -> impl Iterator<Item = &'static str> + Clone {
    TYPES.iter().map(|(_, about)| about.name)
}

pub fn node_types() -> Vec<NodeType> {
    TYPES.iter().map(|(_, about)| about.clone()).collect()
}

pub fn json_schema() -> Value {
    let mut schema = FILE.clone();
    let nodes: Vec<_> = TYPES.iter().map(|(_, about)| about.plain_schema()).collect();
    schema["title"] = "Rowcall workflow".into();
    schema["properties"]["nodes"] = json!({
        "description": "By name.",
        "type": "object",
        "maxProperties": limits::NODES,
        "additionalProperties": {"oneOf": nodes},
    });
    schema["required"] = json!(["nodes"]);
    schema["additionalProperties"] = false.into();
    schema
}
