//! What the leader knows of one model or of one lane of tools, whichever runs use it.

use rowcall_core::{
    config::Config,
    governor::{Governor, Ticket},
};
use rowcall_proto::internal::{Ending, Outcome, Tool};

/// A setback is given as the reason for waiting for this many milliseconds.
const SETBACK_SHOWN: i64 = 10_000;

pub struct Model {
    pub governor: Governor,
    pub timeout_seconds: u32,
    /// When the governor lets the job that it last held back start.
    pub paced_until: i64,
    setback: Option<(i64, String)>,
}

impl Model {
    pub fn new(config: &Config, name: &str) -> Self {
        let model = config.models.get(name).cloned().unwrap_or_default();
        let governor = Governor::new(model.concurrency(), config.rates(&model));
        Self { governor, timeout_seconds: model.timeout_seconds(), paced_until: 0, setback: None }
    }

    /// A tool's deadline is in its run's plan.
    pub fn of_tool(config: &Config, tool: &Tool) -> Self {
        match &tool.embedder {
            Some(embedder) => Self::new(config, &embedder.model),
            None => {
                Self { governor: config.tool_governor(&tool.source), timeout_seconds: 0, paced_until: 0, setback: None }
            }
        }
    }

    pub fn count_setback(&mut self, ticket: &Ticket, ending: &Ending, now: i64) {
        let is_throttled = ending.outcome() == Outcome::Throttled;
        if is_throttled {
            self.governor.count_refusal(ticket, Some(ending.retry_after).filter(|&wait| wait > 0), now);
        } else if ending.outcome() == Outcome::TimedOut {
            self.governor.count_timeout(ticket, now);
        }
        let waits_for = if is_throttled { "the provider's rate limit" } else { "the provider, to try again" };
        self.setback = Some((now, format!("waiting for {waits_for}: {}", ending.reason)));
    }

    pub fn recent_setback(&self, now: i64) -> Option<&str> {
        self.setback.as_ref().filter(|(time, _)| now - time < SETBACK_SHOWN).map(|(_, reason)| reason.as_str())
    }

    /// What holds its calls back, for every space to see. A provider's own words may quote a row.
    pub fn restraint(&self, is_paced: bool, now: i64) -> &str {
        match self.recent_setback(now) {
            Some(reason) => reason.split(':').next().unwrap_or_default(),
            None if is_paced => self.governor.next_start(super::calls::ONE_CALL).1,
            None => "",
        }
    }

    pub fn last_setback(&self) -> &str {
        self.setback.as_ref().map_or("waiting to try rows again", |(_, reason)| reason)
    }
}
