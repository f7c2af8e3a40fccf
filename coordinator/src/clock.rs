//! Time, in Unix milliseconds.

use std::time::{Instant, SystemTime, UNIX_EPOCH};

use prost_types::Timestamp;

pub const DAY: i64 = 86_400_000;

pub fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64)
}

pub fn timestamp(time: i64) -> Option<Timestamp> {
    Some(Timestamp { seconds: time / 1_000, nanos: (time % 1_000) as i32 * 1_000_000 })
}

/// Unix time that never jumps, so that setting the machine's clock ends no lease.
pub struct Steady(i64, Instant);

impl Steady {
    pub fn start() -> Self {
        Self(now(), Instant::now())
    }

    pub fn now(&self) -> i64 {
        self.0 + self.1.elapsed().as_millis() as i64
    }
}
