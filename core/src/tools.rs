//! Tools: which there are, who may use them, and on what terms. Workers say which are set up, and carry calls out.

mod bind;
mod fault;
mod settings;
pub mod tasks;
mod written;

pub use self::{
    bind::{Binding, list, sources_wanted},
    fault::Fault,
    settings::{ReadOnly, Secret, Settings},
    written::{CustomToolFile, ToolList},
};
use rowcall_proto::{internal::Effect, v1::ToolKind};

/// The source of the tools that a spec itself defines.
pub const CUSTOM: &str = "custom";
pub const PYTHON: &str = "run_python";
pub const SAVE_DOCUMENT: &str = "save_document_tool";
pub const RUN_NODE: &str = "run_node_tool";
const MCP_PREFIX: &str = "mcp:";
/// The section of the configuration that all of monday.com's tools share.
const MONDAY: &str = "monday";

/// A write is sent again under its key only for this many milliseconds. monday.com remembers keys for 30 minutes.
pub const KEY_LASTS: i64 = 25 * 60_000;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    /// It needs nothing outside Rowcall.
    Local,
    Dataset,
    CanvasRead,
    CanvasWrite,
    /// A service that anybody could ask, on the operator's key.
    Search,
    /// It works from a provider's key, which, as with the preset models, serves the space `default`.
    Image,
    MondayRead,
    MondayWrite,
}

const BUILT_IN: [(&str, Class); 24] = [
    ("get_current_time", Class::Local),
    ("tavily_search_api", Class::Search),
    ("naver_search_api", Class::Search),
    ("jina_api_web_crawler", Class::Search),
    ("get_node_info", Class::CanvasRead),
    ("get_node_info_detail", Class::CanvasRead),
    ("create_node_tool", Class::CanvasWrite),
    ("update_node_tool", Class::CanvasWrite),
    ("create_edge_tool", Class::CanvasWrite),
    (RUN_NODE, Class::CanvasWrite),
    ("get_node_result_tool", Class::CanvasRead),
    ("generate_image", Class::Image),
    (SAVE_DOCUMENT, Class::Local),
    ("monday_list_boards", Class::MondayRead),
    ("monday_read_board", Class::MondayRead),
    ("monday_create_item", Class::MondayWrite),
    ("monday_update_item", Class::MondayWrite),
    ("inspect_dataset", Class::Dataset),
    ("search_documents", Class::Dataset),
    ("search_in_document", Class::Dataset),
    ("read_document_pages", Class::Dataset),
    ("read_file_by_key", Class::Dataset),
    ("inspect_excel_formulas", Class::Dataset),
    (PYTHON, Class::Dataset),
];

fn class(source: &str) -> Option<Class> {
    let of_tasks = tasks::SOURCES.contains(&source).then_some(Class::Local);
    BUILT_IN.iter().find(|(name, _)| *name == source).map(|&(_, class)| class).or(of_tasks)
}

pub fn dataset_tools<'a>() -> impl Iterator<Item = &'a str> {
    BUILT_IN.iter().filter(|(_, class)| *class == Class::Dataset).map(|&(name, _)| name)
}

pub fn canvas_tools<'a>() -> impl Iterator<Item = &'a str> {
    BUILT_IN.iter().map(|&(name, _)| name).filter(|name| is_of_canvas(name))
}

pub fn is_of_canvas(source: &str) -> bool {
    matches!(class(source), Some(Class::CanvasRead | Class::CanvasWrite))
}

/// Whether it changes the canvas or outside data. A change to the canvas is safe to repeat.
fn changes_data(source: &str) -> bool {
    matches!(class(source), Some(Class::CanvasWrite | Class::MondayWrite))
}

pub fn built_in_effect(name: &str) -> Effect {
    if class(name) == Some(Class::MondayWrite) { Effect::WritesByKey } else { Effect::Reads }
}

pub fn kind(source: &str) -> ToolKind {
    match class(source) {
        Some(Class::Dataset) => ToolKind::Dataset,
        Some(_) => ToolKind::Default,
        None if mcp_server(source).is_some() => ToolKind::Mcp,
        None => ToolKind::Custom,
    }
}

pub fn mcp_source(server: &str) -> String {
    format!("{MCP_PREFIX}{server}")
}

pub fn mcp_server(source: &str) -> Option<&str> {
    source.strip_prefix(MCP_PREFIX)
}

/// What a worker's heartbeat calls a source, among its providers.
pub fn provider(source: &str) -> String {
    format!("tool:{source}")
}

/// Whether every provider takes it as the name of a tool.
pub fn is_plain_name(name: &str) -> bool {
    (1..=64).contains(&name.len()) && name.chars().all(is_plain)
}

fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}
