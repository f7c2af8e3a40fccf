//! Waiting for a condition. The deadline only ends a test that hangs; it is far too long to measure anything.

use std::time::{Duration, Instant};

const DEADLINE: Duration = Duration::from_secs(120);
const POLL: Duration = Duration::from_millis(10);

/// Waits until `holds` returns true, and panics with `what` if it never does.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < DEADLINE, "gave up after {DEADLINE:?} waiting for: {what}");
        std::thread::sleep(POLL);
    }
}
