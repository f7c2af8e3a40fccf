//! The gRPC contract, the queue's messages and the stored records, generated from `rowcall/`.

#![allow(clippy::allow_attributes_without_reason, reason = "generated code")]
#![allow(clippy::doc_overindented_list_items, clippy::doc_lazy_continuation, reason = "generated from .proto comments")]

/// The public API.
pub mod v1 {
    tonic::include_proto!("rowcall.v1");
}

/// Queue messages and stored records.
pub mod internal {
    tonic::include_proto!("rowcall.internal");
}

/// The public API as an encoded `FileDescriptorSet`, for reflection.
pub const DESCRIPTOR: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptor.bin"));

/// Rises when a queue message changes so that the older side would misread it. Adding a field does not.
pub const QUEUE_VERSION: u32 = 2;

/// The metadata in which an administrator names the space to act in.
pub const SPACE_METADATA: &str = "rowcall-space";

impl v1::Run {
    /// Rows that have all their answers.
    pub fn answered_rows(&self) -> i64 {
        self.succeeded + self.truncated
    }

    /// Rows that have a result or a reason.
    pub fn ended_rows(&self) -> i64 {
        self.succeeded + self.truncated + self.skipped + self.failed
    }

    /// Whether nothing will change until someone acts.
    pub fn is_at_rest(&self) -> bool {
        self.state() != v1::RunState::Running && self.in_flight == 0
    }
}

impl v1::Row {
    /// A row of plain text.
    pub fn of(cells: Vec<String>) -> Self {
        Self { cells, ..Self::default() }
    }
}

impl v1::Step {
    pub fn is_model_call(&self) -> bool {
        self.tool_result.is_none() && self.node_end.is_none()
    }

    pub fn is_answer(&self) -> bool {
        self.is_model_call() && self.failure.is_empty() && self.tool_calls.is_empty()
    }

    pub fn files(&self) -> &[v1::SavedFile] {
        self.tool_result.as_ref().map_or(&[], |result| &result.files)
    }

    /// A tool's call, with what the model is told of it.
    pub fn of_tool(call: u32, name: &str, told: Result<String, String>) -> Self {
        let result = v1::ToolResult { call, name: name.to_owned(), is_error: told.is_err(), ..Default::default() };
        Self { tool_result: Some(result), text: told.unwrap_or_else(|error| error), ..Self::default() }
    }
}

impl internal::Plan {
    /// `None` if it has a field that this version does not know, and so may mean something else.
    pub fn understand(encoded: &[u8]) -> Result<Option<Self>, prost::DecodeError> {
        let plan: Self = prost::Message::decode(encoded)?;
        Ok((prost::Message::encoded_len(&plan) == encoded.len()).then_some(plan))
    }

    pub fn has_tools(&self) -> bool {
        !self.tools.is_empty()
    }

    /// A workflow's are its nodes'. A prompt is its own one node.
    pub fn nodes(&self) -> &[Self] {
        self.flow.as_ref().map_or(std::slice::from_ref(self), |flow| &flow.nodes)
    }

    /// The space whose models, tools and data it uses, in a run that `space` pays for.
    pub fn home<'a>(&'a self, space: &'a str) -> &'a str {
        if self.home.is_empty() { space } else { &self.home }
    }

    /// The index of the tool that the model calls so.
    pub fn tool(&self, name: &str) -> Option<usize> {
        self.tools.iter().position(|tool| tool.name == name)
    }
}

impl internal::Effect {
    pub fn of(changes_data: bool, honours_key: bool) -> Self {
        match (changes_data, honours_key) {
            (false, _) => Self::Reads,
            (true, false) => Self::Writes,
            (true, true) => Self::WritesByKey,
        }
    }
}

impl v1::PromptSpec {
    pub fn has_tools(&self) -> bool {
        self.tools.as_ref().is_some_and(|tools| *tools != v1::Tools::default())
    }
}

impl internal::Progress {
    /// Rows that have all their answers.
    pub fn answered_rows(&self) -> i64 {
        self.succeeded + self.truncated
    }

    /// Ok, truncated, skipped and failed.
    pub fn rows_by_status(&self) -> [i64; 4] {
        [self.succeeded, self.truncated, self.skipped, self.failed]
    }

    /// Rows that have a result or a reason.
    pub fn ended_rows(&self) -> i64 {
        self.rows_by_status().iter().sum()
    }

    /// With the runs that it has started.
    pub fn all_charged(&self) -> i64 {
        self.charged + self.nested_charged
    }

    pub fn count(&mut self, result: &v1::RowResult) {
        match result.status() {
            v1::RowStatus::Ok => self.succeeded += 1,
            v1::RowStatus::Truncated => self.truncated += 1,
            v1::RowStatus::Skipped => self.skipped += 1,
            v1::RowStatus::Failed | v1::RowStatus::Unspecified => {
                self.failed += 1;
                self.last_failure.clone_from(&result.reason);
            }
        }
    }
}

impl internal::Ending {
    pub fn new(outcome: internal::Outcome, reason: impl Into<String>) -> Self {
        Self { outcome: outcome.into(), reason: reason.into(), ..Self::default() }
    }
}

impl internal::Leases {
    /// Gathers `(run, job, attempt)`, which is shortest if each run's come together.
    pub fn gather(leases: impl IntoIterator<Item = (i64, i64, i64)>) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for (run, job, attempt) in leases {
            match all.last_mut() {
                Some(last) if last.run == run => {
                    last.jobs.push(job);
                    last.attempts.push(attempt);
                }
                _ => all.push(Self { run, jobs: vec![job], attempts: vec![attempt] }),
            }
        }
        all
    }

    /// The reverse of `gather`.
    pub fn each(all: &[Self]) -> impl Iterator<Item = (i64, i64, i64)> {
        all.iter().flat_map(|of| of.jobs.iter().zip(&of.attempts).map(|(&job, &attempt)| (of.run, job, attempt)))
    }
}
