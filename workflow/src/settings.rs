//! The keys of a file and of each type of node. The comments on them are the descriptions in the JSON Schema.

use std::path::PathBuf;

use indexmap::IndexMap;
use rowcall_core::{credits::Credits, prompt_file::Texts, tools::ToolList};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{limits, values::Type};

#[derive(Default, Deserialize, JsonSchema)]
pub(crate) struct File {
    pub name: Option<String>,
    pub description: Option<String>,
    /// A table, relative to this file. The workflow runs once for each row, which fills Start's form.
    pub input: Option<PathBuf>,
    /// The most credits that a run may be charged.
    #[schemars(with = "Option<f64>")]
    pub budget: Option<Credits>,
    /// By key: English letters, digits and `_`, with no digit first.
    #[schemars(with = "Option<IndexMap<String, StateKey>>")]
    pub state: Option<Map<String, Value>>,
    /// By name.
    pub nodes: Option<Map<String, Value>>,
    /// Each is `A -> B`, or `A.handle -> B.port`.
    #[schemars(with = "Option<Vec<String>>")]
    pub edges: Option<Vec<Value>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a mapping such as {type: number, default: 0}")]
pub(crate) struct StateKey {
    pub r#type: Option<Type>,
    /// Unset: the type's empty value.
    pub default: Option<Value>,
}

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "these are checked, and change nothing")]
pub(crate) struct Common {
    /// A note for readers.
    description: Option<String>,
    /// Where a canvas draws the node.
    position: Option<Position>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a mapping such as {x: 0, y: 0}")]
#[expect(dead_code, reason = "these are checked, and change nothing")]
struct Position {
    x: f64,
    y: f64,
}

pub(crate) enum Settings {
    Start(Start),
    End(End),
    Llm(Box<(Model, Chat)>),
    Transform(Box<(Model, Transform)>),
    Agent(Box<(Model, Chat, Agent)>),
    Tool(Tool),
    Rag(Rag),
    SetState(SetState),
    Condition(Condition),
    Loop(Loop),
    ToolList(Tools),
    Dataset(Dataset),
    Document(Document),
    Python(Python),
    TextOutput,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Start {
    /// `chat`, the default, or `{form: {field: type}}`.
    pub input: Option<StartInput>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum StartInput {
    Chat,
    Form(IndexMap<String, Type>),
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct End {
    /// A template, which gives the field `output`, or a mapping of fields to templates. Default: `{{input}}`.
    pub output: Option<Value>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Model {
    /// A model's name. Give this or `preset`.
    pub model: Option<String>,
    /// A chat-model preset that is saved in the space.
    pub preset: Option<String>,
    /// A JSON Schema that the answer must fit. Its top-level fields become outputs.
    pub schema: Option<Value>,
    pub max_output_tokens: Option<i32>,
    /// Models to use while `model` is down.
    #[serde(default)]
    #[schemars(schema_with = "texts")]
    pub fallback: Option<Texts>,
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    pub top_k: Option<i32>,
    pub seed: Option<i64>,
    #[serde(default)]
    #[schemars(schema_with = "texts")]
    pub stop: Option<Texts>,
    pub reasoning_effort: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Chat {
    /// The user message, a template. An llm's default is `{{input}}`; an agent_prompt needs one.
    pub prompt: Option<String>,
    /// The system message, a template.
    pub system: Option<String>,
    /// Another name for `system`.
    pub instructions: Option<String>,
    /// `true` for the default tools, or a list of names and custom tools.
    #[serde(default)]
    #[schemars(schema_with = "tools")]
    pub tools: Option<ToolList>,
    /// The most model calls of one run with tools.
    pub max_turns: Option<i32>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Transform {
    /// In plain words, what to make of the input.
    pub request: String,
    /// A template, or a mapping of them. Default: all outputs of the previous node.
    pub input: Option<Value>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Agent {
    /// The dataset ports, in order. The first is primary, and the others are for tools to read. Default: `[dataset]`.
    #[expect(dead_code, reason = "edges read the ports as written, also those of a faulty node")]
    ports: Option<Vec<String>>,
    /// Answers for each row.
    pub answers: Option<i32>,
    /// Default: `output_response`.
    pub output_column: Option<String>,
    /// Run for each row although the prompt names no column.
    pub per_row: Option<bool>,
    /// The columns that hold images and PDFs.
    #[serde(default)]
    #[schemars(schema_with = "texts")]
    pub files: Option<Texts>,
    /// What follows if rows of the dataset fail. Default: `fail`.
    pub on_error: Option<OnError>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum OnError {
    Fail,
    Continue,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Tool {
    /// A tool's name, or a custom tool's mapping.
    pub tool: Value,
    /// A mapping with templates. Default: the input if that is an object, or else none.
    pub arguments: Option<Value>,
    /// Default: `fail`.
    pub on_error: Option<OnError>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Rag {
    /// A vector store's name.
    pub store: String,
    /// A template. Default: `{{input}}`.
    pub query: Option<String>,
    /// The most documents. Default: 4.
    #[schemars(range(min = 1, max = limits::RAG_DOCUMENTS))]
    pub limit: Option<u32>,
    /// Documents that score less are left out.
    #[schemars(range(min = 0, max = 100))]
    pub min_score: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct SetState {
    /// For each key, JavaScript that gives its new value, such as `state.counter + 1`.
    pub set: Option<IndexMap<String, Code>>,
    /// A path, such as `LLM.result`, whose value is stored.
    pub from: Option<String>,
    /// The key for `from`. Default: the path's last name.
    pub key: Option<String>,
    /// JavaScript that changes what `from` gives, which it sees as `value`.
    pub value: Option<Code>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Condition {
    /// The first that is true takes the handle of its name. If none is, `else` is taken.
    pub cases: Vec<Case>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a mapping with `name` and `when`")]
pub(crate) struct Case {
    pub name: String,
    /// CEL, such as `LLM.count > 0 && LLM.isValid`.
    pub when: Code,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Loop {
    /// CEL, tested after each round, such as `state.counter >= 3`.
    pub exit_when: Option<Code>,
    #[schemars(range(min = 1, max = limits::ITERATIONS))]
    pub max_iterations: u32,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Tools {
    /// Names of tools and of MCP servers, and custom tools. `true` stands for the default ones.
    #[schemars(schema_with = "tools")]
    pub tools: ToolList,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Dataset {
    /// A table, relative to this file. Give one of `file`, `dataset` and `rows`.
    pub file: Option<PathBuf>,
    /// The id of a stored dataset.
    pub dataset: Option<String>,
    /// Each maps columns to values, which may be templates.
    pub rows: Option<Vec<Map<String, Value>>>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Document {
    /// A document, relative to this file. Give one of `file`, `dataset` and `text`.
    pub file: Option<PathBuf>,
    /// The id of a stored dataset of documents.
    pub dataset: Option<String>,
    /// For `text`. Default: the node's name.
    pub title: Option<String>,
    /// A template.
    pub text: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Python {
    /// It sees `dataset`, `input` and `state`.
    pub code: String,
}

/// An expression. YAML reads `0`, `true` or `[]` as a value, which stands for itself.
#[derive(Deserialize, JsonSchema)]
#[schemars(description = "An expression.")]
pub(crate) struct Code(Value);

impl Code {
    pub fn text(&self) -> String {
        self.0.as_str().map_or_else(|| self.0.to_string(), rowcall_core::names::tidy)
    }
}

fn texts(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": ["string", "array"], "items": {"type": "string"}})
}

fn tools(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": ["boolean", "string", "array"], "items": {"type": ["boolean", "string", "object"]}})
}
