//! The keys of a file and of each type of node. The comments on them are the descriptions in the JSON Schema.
//!
//! What `extend` adds is for a canvas, and docs/builder.md says what each `x-` key means.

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
    #[schemars(extend("x-widget" = "text", "x-advanced" = true))]
    description: Option<String>,
    /// Where a canvas draws the node.
    #[schemars(extend("x-widget" = "none"))]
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
    #[schemars(extend(
        "x-widget" = "form",
        "x-adds" = {"to": "outputs", "under": "form", "replaces": ["userMessage", "startMessage"]}
    ))]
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
    #[schemars(extend("x-widget" = "templates", "x-default" = "{{input}}"))]
    pub output: Option<Value>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Model {
    /// A model's name. Give this or `preset`.
    #[schemars(extend("x-widget" = "model", "x-choice" = "model"))]
    pub model: Option<String>,
    /// A chat-model preset that is saved in the space.
    #[schemars(extend("x-widget" = "preset", "x-choice" = "model"))]
    pub preset: Option<String>,
    /// A JSON Schema that the answer must fit. Its top-level fields become outputs.
    #[schemars(extend("x-widget" = "json_schema", "x-adds" = {"to": "outputs", "under": "properties"}))]
    pub schema: Option<Value>,
    pub max_output_tokens: Option<i32>,
    /// Models to use while `model` is down.
    #[serde(default)]
    #[schemars(schema_with = "texts")]
    #[schemars(extend("x-widget" = "models", "x-advanced" = true))]
    pub fallback: Option<Texts>,
    #[schemars(extend("x-advanced" = true))]
    pub temperature: Option<f64>,
    #[schemars(extend("x-advanced" = true))]
    pub top_p: Option<f64>,
    #[schemars(extend("x-advanced" = true))]
    pub top_k: Option<i32>,
    #[schemars(extend("x-advanced" = true))]
    pub seed: Option<i64>,
    #[serde(default)]
    #[schemars(schema_with = "texts")]
    #[schemars(extend("x-advanced" = true))]
    pub stop: Option<Texts>,
    #[schemars(extend("x-advanced" = true))]
    pub reasoning_effort: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Chat {
    /// The user message, a template. An llm's default is `{{input}}`; an agent_prompt needs one.
    #[schemars(extend("x-widget" = "template"))]
    pub prompt: Option<String>,
    /// The system message, a template.
    #[schemars(extend("x-widget" = "template"))]
    pub system: Option<String>,
    /// Another name for `system`.
    #[schemars(extend("x-widget" = "template", "x-alias" = "system"))]
    pub instructions: Option<String>,
    /// `true` for the default tools, or a list of names and custom tools.
    #[serde(default)]
    #[schemars(schema_with = "tools")]
    #[schemars(extend("x-widget" = "tools"))]
    pub tools: Option<ToolList>,
    /// The most model calls of one run with tools.
    #[schemars(extend("x-advanced" = true))]
    pub max_turns: Option<i32>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Transform {
    /// In plain words, what to make of the input.
    #[schemars(extend("x-widget" = "text"))]
    pub request: String,
    /// A template, or a mapping of them. Default: all outputs of the previous node.
    #[schemars(extend("x-widget" = "templates"))]
    pub input: Option<Value>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Agent {
    /// The dataset ports, in order. The first is primary, and the others are for tools to read. Default: `[dataset]`.
    #[expect(dead_code, reason = "edges read the ports as written, also those of a faulty node")]
    #[schemars(extend(
        "x-widget" = "ports",
        "x-default" = ["dataset"],
        "x-adds" = {"to": "ports", "replaces": ["dataset"]}
    ))]
    ports: Option<Vec<String>>,
    /// Answers for each row.
    #[schemars(extend("x-widget" = "slider", "x-default" = 1, "x-most" = rowcall_core::limits::ANSWERS))]
    pub answers: Option<i32>,
    /// Default: `output_response`.
    #[schemars(extend("x-default" = "output_response"))]
    pub output_column: Option<String>,
    /// Run for each row although the prompt names no column.
    #[schemars(extend("x-advanced" = true))]
    pub per_row: Option<bool>,
    /// The columns that hold images and PDFs.
    #[serde(default)]
    #[schemars(schema_with = "texts")]
    #[schemars(extend("x-advanced" = true))]
    pub files: Option<Texts>,
    /// What follows if rows of the dataset fail. Default: `fail`.
    #[schemars(extend("x-advanced" = true, "x-default" = "fail"))]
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
    #[schemars(extend("x-widget" = "tool"))]
    pub tool: Value,
    /// A mapping with templates. Default: the input if that is an object, or else none.
    #[schemars(extend("x-widget" = "arguments"))]
    pub arguments: Option<Value>,
    /// Default: `fail`.
    #[schemars(extend("x-default" = "fail"))]
    pub on_error: Option<OnError>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Rag {
    /// A vector store's name.
    #[schemars(extend("x-widget" = "vector_store"))]
    pub store: String,
    /// A template. Default: `{{input}}`.
    #[schemars(extend("x-widget" = "template", "x-default" = "{{input}}"))]
    pub query: Option<String>,
    /// The most documents. Default: 4.
    #[schemars(range(min = 1, max = limits::RAG_DOCUMENTS))]
    #[schemars(extend("x-default" = limits::DEFAULT_RAG_DOCUMENTS))]
    pub limit: Option<u32>,
    /// Documents that score less are left out.
    #[schemars(range(min = 0, max = 100))]
    #[schemars(extend("x-default" = 0))]
    pub min_score: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct SetState {
    /// For each key, JavaScript that gives its new value, such as `state.counter + 1`.
    #[schemars(extend("x-widget" = "scripts", "x-adds" = {"to": "state"}))]
    pub set: Option<IndexMap<String, Code>>,
    /// A path, such as `LLM.result`, whose value is stored.
    #[schemars(extend("x-widget" = "path", "x-adds" = {"to": "state", "unless": "key"}))]
    pub from: Option<String>,
    /// The key for `from`. Default: the path's last name.
    #[schemars(extend("x-widget" = "state_key", "x-adds" = {"to": "state"}))]
    pub key: Option<String>,
    /// JavaScript that changes what `from` gives, which it sees as `value`.
    #[schemars(extend("x-widget" = "javascript"))]
    pub value: Option<Code>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Condition {
    /// The first that is true takes the handle of its name. If none is, `else` is taken.
    #[schemars(extend("x-widget" = "cases", "x-adds" = {"to": "handles"}))]
    pub cases: Vec<Case>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a mapping with `name` and `when`")]
pub(crate) struct Case {
    pub name: String,
    /// CEL, such as `LLM.count > 0 && LLM.isValid`.
    #[schemars(extend("x-widget" = "cel"))]
    pub when: Code,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Loop {
    /// CEL, tested after each round, such as `state.counter >= 3`.
    #[schemars(extend("x-widget" = "cel"))]
    pub exit_when: Option<Code>,
    #[schemars(range(min = 1, max = limits::ITERATIONS))]
    pub max_iterations: u32,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Tools {
    /// Names of tools and of MCP servers, and custom tools. `true` stands for the default ones.
    #[schemars(schema_with = "tools")]
    #[schemars(extend("x-widget" = "tools"))]
    pub tools: ToolList,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Dataset {
    /// A table, relative to this file. Give one of `file`, `dataset` and `rows`.
    #[schemars(extend("x-widget" = "table_file", "x-choice" = "origin"))]
    pub file: Option<PathBuf>,
    /// The id of a stored dataset.
    #[schemars(extend("x-widget" = "dataset", "x-choice" = "origin"))]
    pub dataset: Option<String>,
    /// Each maps columns to values, which may be templates.
    #[schemars(extend("x-widget" = "rows", "x-choice" = "origin"))]
    pub rows: Option<Vec<Map<String, Value>>>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Document {
    /// A document, relative to this file. Give one of `file`, `dataset` and `text`.
    #[schemars(extend("x-widget" = "document_file", "x-choice" = "origin"))]
    pub file: Option<PathBuf>,
    /// The id of a stored dataset of documents.
    #[schemars(extend("x-widget" = "dataset", "x-choice" = "origin"))]
    pub dataset: Option<String>,
    /// For `text`. Default: the node's name.
    #[schemars(extend("x-widget" = "template", "x-advanced" = true))]
    pub title: Option<String>,
    /// A template.
    #[schemars(extend("x-widget" = "template", "x-choice" = "origin"))]
    pub text: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Python {
    /// It sees `dataset`, `input` and `state`.
    #[schemars(extend("x-widget" = "python"))]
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
