//! What holds a run up, for people.

use super::{model::Model, run::Run, send::Wait};

pub const HOLDS: &str = "waiting for credits that calls in flight hold";

/// What one pass has found.
#[derive(Default)]
pub struct Waits {
    /// It is said whatever else is in flight.
    pub pressing: String,
    pub tool: String,
    /// These are said only if nothing is in flight.
    model_setback: String,
    turn: &'static str,
    fallback: String,
    /// It is kept from pass to pass.
    pub tool_setback: String,
}

impl Run {
    pub(super) fn forget_waits(&mut self) {
        self.waits = Waits { tool_setback: std::mem::take(&mut self.waits.tool_setback), ..Waits::default() };
    }

    /// `has_job` is whether it has one left that it would send in this lane.
    pub(super) fn note_wait(&mut self, wait: Wait, model: &Model, has_job: bool, is_crowded_out: bool, now: i64) {
        match (wait, model.recent_setback(now)) {
            (Wait::Holds, _) => HOLDS.clone_into(&mut self.waits.pressing),
            (_, Some(reason)) | (Wait::Pace(reason), _) => reason.clone_into(&mut self.waits.pressing),
            _ if is_crowded_out => {
                self.waits.turn = "waiting for a worker: each is set aside for rows that may kill workers"
            }
            _ if has_job => self.waits.turn = "waiting for its turn: the model is busy with other runs",
            _ => {}
        }
        if !self.parked.is_empty() {
            model.last_setback().clone_into(&mut self.waits.model_setback);
        }
    }

    pub(super) fn note_fallback(&mut self, node: usize, now: i64) {
        let station = &self.stations[node];
        if let Some(cause) = station.fallback.why_down(0, now).filter(|_| station.target > 0) {
            let targets = &station.node.plan.targets;
            self.waits.fallback =
                format!("using `{}` while `{}` is down ({cause})", targets[station.target].model, targets[0].model);
        }
    }

    /// `nested` is what a run that it has started waits for.
    pub(super) fn describe(&self, nested: &str) -> String {
        let waits = &self.waits;
        let reason = match self.parked.first().map(|(_, key)| self.jobs[key].next_tool()) {
            _ if !waits.pressing.is_empty() => &waits.pressing,
            _ if !waits.tool.is_empty() => &waits.tool,
            _ if !self.suspects.is_empty() => "running rows one at a time, to find the one that kills workers",
            Some(Some(_)) => &waits.tool_setback,
            _ if self.leased > 0 || !self.awaiting.is_empty() => nested,
            Some(None) => &waits.model_setback,
            None => waits.turn,
        };
        let and = if reason.is_empty() || waits.fallback.is_empty() { "" } else { ", and " };
        format!("{}{and}{reason}", waits.fallback)
    }
}
