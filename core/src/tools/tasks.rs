//! The tasks of a workflow's nodes that call neither a model nor a tool that users name. Each is a tool call all the
//! same, and so is queued, journaled and charged as one. No model is ever offered them.

use rowcall_proto::internal::{Target, Tool};

use super::PYTHON;
use crate::{config::Config, credits, limits};

/// The sources: users' JavaScript, what a coordinator does by itself, and what needs an embedding model.
pub const JAVASCRIPT: &str = "task:javascript";
pub const STORE: &str = "task:store";
pub const EMBEDDING: &str = "task:embedding";
pub const SOURCES: [&str; 3] = [JAVASCRIPT, STORE, EMBEDDING];

/// How many chunks are embedded in one call, and the most text that one call embeds.
pub const CHUNKS_IN_A_CALL: usize = 64;
pub const EMBEDDED_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Task {
    SetState,
    Python,
    Agent,
    Dataset,
    TextOutput,
    Rag,
    AddDocument,
}

const TASKS: [(Task, &str, &str); 7] = [
    (Task::SetState, "set_state", JAVASCRIPT),
    (Task::Python, "python", PYTHON),
    (Task::Agent, "agent_prompt", STORE),
    (Task::Dataset, "dataset", STORE),
    (Task::TextOutput, "text_output", STORE),
    (Task::Rag, "rag", EMBEDDING),
    (Task::AddDocument, "add_document", EMBEDDING),
];

impl Task {
    pub fn of(tool: &Tool) -> Option<Self> {
        TASKS.iter().find(|(_, name, source)| tool.original == *name && tool.source == *source).map(|&(task, ..)| task)
    }

    pub fn tool(self, config: &Config) -> Tool {
        let (_, name, source) = TASKS[self as usize];
        let tool =
            Tool { name: name.to_owned(), original: name.to_owned(), source: source.to_owned(), ..Tool::default() };
        Tool { max_result_bytes: limits::OUTPUT_BYTES as u32, ..config.with_terms(tool) }
    }

    /// Its calls share a governor with those of every other run on that model.
    pub fn embedding_tool(self, config: &Config, embedder: Target, vector_store: i64) -> Tool {
        let timeout_seconds = config.models.get(&embedder.model).cloned().unwrap_or_default().timeout_seconds();
        Tool {
            name: embedder.model.clone(),
            lane: format!("{EMBEDDING}:{}", embedder.model),
            price: credits::worst_case(&embedder.price.unwrap_or_default(), EMBEDDED_BYTES as i64, 0),
            embedder: Some(embedder),
            vector_store,
            timeout_seconds,
            ..self.tool(config)
        }
    }
}
