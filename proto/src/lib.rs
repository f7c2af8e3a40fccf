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
pub const QUEUE_VERSION: u32 = 1;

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

impl internal::Progress {
    /// Rows that have all their answers.
    pub fn answered_rows(&self) -> i64 {
        self.succeeded + self.truncated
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
    /// Gathers `(run, row, attempt)`, which is shortest if each run's come together.
    pub fn gather(leases: impl IntoIterator<Item = (i64, i64, i64)>) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for (run, row, attempt) in leases {
            match all.last_mut() {
                Some(last) if last.run == run => {
                    last.rows.push(row);
                    last.attempts.push(attempt);
                }
                _ => all.push(Self { run, rows: vec![row], attempts: vec![attempt] }),
            }
        }
        all
    }

    /// The reverse of `gather`.
    pub fn each(all: &[Self]) -> impl Iterator<Item = (i64, i64, i64)> {
        all.iter().flat_map(|of| of.rows.iter().zip(&of.attempts).map(|(&row, &attempt)| (of.run, row, attempt)))
    }
}
