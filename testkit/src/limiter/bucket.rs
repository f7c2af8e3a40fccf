//! A token bucket.

use std::time::{Duration, Instant};

use super::Rate;

pub(super) struct Bucket {
    pub(super) per_minute: u64,
    capacity: f64,
    /// Below zero after a call larger than the capacity.
    level: f64,
    filled_at: Instant,
}

impl Bucket {
    /// It starts full, or with what the bucket that it replaces held: a change of limits gives no fresh burst.
    pub(super) fn new(rate: Rate, burst: Duration, replaced: Option<Self>, now: Instant) -> Self {
        let capacity = (rate.per_minute as f64 / 60.0 * burst.as_secs_f64()).max(1.0);
        let level = replaced.map_or(capacity, |bucket| bucket.level(now).min(capacity));
        Self { per_minute: rate.per_minute, capacity, level, filled_at: now }
    }

    pub(super) fn level(&self, now: Instant) -> f64 {
        (self.level + (now - self.filled_at).as_secs_f64() * self.per_second()).min(self.capacity)
    }

    /// How long until `amount` can be taken, or the bucket is full if that is sooner.
    pub(super) fn wait_for(&self, amount: u64, now: Instant) -> Duration {
        let missing = (amount as f64).min(self.capacity) - self.level(now);
        Duration::from_secs_f64(missing.max(0.0) / self.per_second())
    }

    pub(super) fn take(&mut self, amount: u64, now: Instant) {
        self.level = self.level(now) - amount as f64;
        self.filled_at = now;
    }

    fn per_second(&self) -> f64 {
        self.per_minute as f64 / 60.0
    }
}
