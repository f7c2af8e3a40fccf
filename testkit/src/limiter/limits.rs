//! What a provider allows, and what it tells its clients about that.

use std::str::FromStr;
use std::time::Duration;

/// The default limits nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    pub requests: Option<Rate>,
    /// A call takes its input and the output that it asks for, up front, and gets nothing back. One that asks for
    /// more than a minute's worth is "too large", and never passes.
    pub tokens: Option<Rate>,
    /// How much of each rate can be saved up. A call larger than that passes when all is saved, and leaves a debt.
    pub burst: Duration,
    /// A call beyond this many gets a 429. Calls that wait for a slot count.
    pub in_flight: Option<usize>,
    /// This many calls are served at once, and the rest wait in order.
    pub slots: Option<usize>,
    /// Every reply has headers that give each rate by the minute, how much of it is saved up, and when all will be.
    pub announce: bool,
    /// A 429 says when to try again.
    pub retry_after: bool,
    /// Each reply's delay varies evenly by up to this fraction, either way.
    pub jitter: f64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            requests: None,
            tokens: None,
            burst: Duration::from_secs(1),
            in_flight: None,
            slots: None,
            announce: false,
            retry_after: false,
            jitter: 0.0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rate {
    pub(super) per_minute: u64,
}

impl Rate {
    pub fn per_second(count: u64) -> Self {
        Self::per_minute(count * 60)
    }

    pub fn per_minute(count: u64) -> Self {
        assert!(count > 0, "a rate must be above zero");
        Self { per_minute: count }
    }
}

impl FromStr for Rate {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('/').map(|(count, unit)| (count.parse(), unit)) {
            Some((Ok(count @ 1..), "s")) => Ok(Self::per_second(count)),
            Some((Ok(count @ 1..), "min")) => Ok(Self::per_minute(count)),
            _ => Err("expected a rate above zero, such as 50/s or 3000/min"),
        }
    }
}
