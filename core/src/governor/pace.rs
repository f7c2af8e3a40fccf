//! Keeps the configured rates by spacing calls out.

use super::Load;

/// Starts that were missed for up to this long may be made up, since timers are not exact.
const SLACK: f64 = 50.0;

#[derive(Clone, Copy, Debug, Default)]
pub struct Rates {
    pub requests_per_minute: Option<u64>,
    pub tokens_per_minute: Option<u64>,
    /// Whether the provider counts only the output that was written. Most count all that was asked for.
    pub refunds_output: bool,
}

impl Rates {
    /// How long the request rate and the token rate each take for a load.
    pub fn times(&self, load: Load) -> [f64; 2] {
        let time = |amount: i64, rate: Option<u64>| rate.map_or(0.0, |rate| amount as f64 * 6e4 / rate as f64);
        [
            time(load.calls, self.requests_per_minute),
            time(load.input_tokens + load.output_tokens, self.tokens_per_minute),
        ]
    }
}

pub struct Pace {
    rates: Rates,
    /// The time up to which each rate is used.
    used_until: [f64; 2],
}

impl Pace {
    pub fn new(rates: Rates) -> Self {
        Self { rates, used_until: [0.0; 2] }
    }

    pub fn is_set(&self) -> bool {
        self.rates.requests_per_minute.or(self.rates.tokens_per_minute).is_some()
    }

    pub fn refuse(&self, load: Load) -> Option<String> {
        let tokens = load.input_tokens + load.output_tokens;
        let limit = self.rates.tokens_per_minute.filter(|&limit| tokens as u64 > limit)?;
        Some(format!("the row needs about {tokens} tokens with max_output_tokens, and tokens_per_minute is {limit}"))
    }

    pub fn next_start(&self) -> i64 {
        self.used_until[0].max(self.used_until[1]).ceil() as i64
    }

    pub fn count_start(&mut self, load: Load, now: i64) {
        for (until, time) in self.used_until.iter_mut().zip(self.rates.times(load)) {
            *until = until.max(now as f64 - SLACK) + time;
        }
    }

    /// Puts the provider's count of tokens in place of the guess.
    pub fn count_answer(&mut self, guessed: Load, used: Load) {
        let output_tokens = if self.rates.refunds_output { used.output_tokens - guessed.output_tokens } else { 0 };
        let error = Load { calls: 0, input_tokens: used.input_tokens - guessed.input_tokens, output_tokens };
        self.used_until[1] += self.rates.times(error)[1];
    }
}
