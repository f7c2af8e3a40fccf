//! Limits on a workflow and on one row of it. `docs/workflows.md` states each of them.

pub const FILE_BYTES: usize = rowcall_core::limits::WORKFLOW_BYTES;
pub const NODES: usize = 1_000;
pub const EDGES: usize = 10_000;
/// Cases, and keys under `set`, over all nodes.
pub const EXPRESSIONS: usize = 5_000;
/// A check stops looking after so many faults, and suggests no names after `HINTS`: both take time.
pub const FAULTS: usize = 2_000;
pub const HINTS: usize = 100;
pub const STATE_KEYS: usize = 1_000;
pub const NAME_CHARS: usize = 100;
pub const LOOP_NESTING: usize = 8;
pub const ITERATIONS: u32 = 100_000;
/// For one row. Every round counts its loop and each node in the body, run or skipped.
pub const EXECUTIONS: usize = 1_000_000;
/// A node's outputs, a filled-in template, or the whole state.
pub const VALUE_BYTES: usize = rowcall_core::limits::ROW_BYTES;
/// Values are copied and dropped by recursion, and a loop could nest one without end.
pub const VALUE_DEPTH: usize = 100;
pub const RAG_DOCUMENTS: u32 = 100;
pub(crate) const DEFAULT_RAG_DOCUMENTS: u32 = 4;
