//! The terms that the leader and workers keep to, in milliseconds.

pub const HEARTBEAT_EVERY: i64 = 1_000;

/// A worker starts no step this long after it sent the last heartbeat that was answered.
pub const WORKER_STOPS_AFTER: i64 = 5_000;

/// The leader takes back the jobs of a worker that has been silent this long. It is longer than
/// `WORKER_STOPS_AFTER`, so that two workers never both think that they may start a job's next step.
pub const EXPIRES_AFTER: i64 = 6_000;
