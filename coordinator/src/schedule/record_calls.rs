//! What the report of tool calls changes.

use std::collections::HashMap;

use rowcall_core::{conversation, one_line, retry};
use rowcall_proto::{
    internal::{Ending, Outcome, Report},
    v1::{PauseCause, Step},
};

use super::{
    calls::ONE_CALL,
    fleet::Fleet,
    job::{Call, Job},
    model::Model,
    run::Run,
};
use crate::store::runs::Standing;

/// After this many rows in a row have given up on a tool, the run pauses: its answers would be bought without it.
const FAILURES_TO_STOP: u32 = 10;

const UNKNOWN: &str = "The outcome is unknown: this call may or may not have been carried out. Find out which before \
    you repeat it.";

impl Run {
    /// The report must name the job's lease.
    pub(super) fn record_calls(
        &mut self,
        report: Report,
        fleet: &mut Fleet,
        tools: &mut HashMap<String, Model>,
        now: i64,
    ) {
        let Some(job) = self.jobs.get_mut(&report.job) else { return };
        let (calls, node) = (job.calls.clone(), job.node.clone());
        if let Some(mut step) = report.step.filter(|_| report.steps_before as usize == job.steps.len())
            && let Some(call) =
                calls.iter().find(|call| step.tool_result.as_ref().is_some_and(|it| it.call == call.index))
            && let Some(tool) = tools.get_mut(&node.plan.tools[call.tool].lane)
        {
            job.add_step(&mut step);
            tool.governor.count_answer(&call.ticket, ONE_CALL, step.duration_microseconds as f64 / 1e3, now);
            self.stations[job.node.index].tool_failures[call.tool] = 0;
            self.journal(step, "");
        }
        let Some(ending) = report.ending else { return };
        // A worker that hands a job back has said of each call if it may have been carried out.
        let unsure = report.setbacks.iter().filter(|(_, setback)| setback.unconfirmed);
        let unsure = unsure.fold(0, |mask, (&call, _)| mask | conversation::bit(call));
        let is_handed_back = ending.outcome() == Outcome::HandedBack;
        let Some(mut job) = self.release(report.job, if is_handed_back { !unsure } else { 0 }, fleet) else { return };
        if !is_handed_back {
            return self.fail(job, one_line(&ending.reason));
        }
        job.stored.lost_leases = 0;
        let (before, pending) = (job.stored, conversation::pending(&job.steps));
        for call in calls.into_iter().filter(|call| pending & conversation::bit(call.index) != 0) {
            let Some(tool) = tools.get_mut(&node.plan.tools[call.tool].lane) else { continue };
            let Some(setback) = report.setbacks.get(&call.index) else {
                tool.governor.count_unmade();
                continue;
            };
            let setback = Ending { reason: one_line(&setback.reason), ..setback.clone() };
            self.progress.unconfirmed += i64::from(setback.unconfirmed && node.plan.tools[call.tool].price > 0);
            // Calls that went wrong together use up one try.
            (job.stored.tries, job.stored.setbacks) = (before.tries, before.setbacks);
            if let Err(reason) = self.set_back(&mut job, call, &setback, tool, now) {
                return self.fail(job, reason);
            }
        }
        self.queue(job);
    }

    /// Parks the job, or gives the call up and tells the model so. An error is why the row fails.
    fn set_back(
        &mut self,
        job: &mut Job,
        call: Call,
        setback: &Ending,
        tool: &mut Model,
        now: i64,
    ) -> Result<(), String> {
        let name = job.node.plan.tools[call.tool].name.clone();
        if setback.outcome() == Outcome::Waiting {
            job.stored.child = setback.child;
            return Ok(());
        }
        if setback.outcome() == Outcome::Blocked {
            let reason = format!("the tool `{name}` cannot be used: {}", setback.reason);
            self.verdict = Some(Standing::paused(PauseCause::Provider, reason));
            return Ok(());
        }
        tool.count_setback(&call.ticket, setback, now);
        self.waits.tool_setback = format!("{} (tool `{name}`)", tool.last_setback());
        let is_doubted = job.stored.doubts & conversation::bit(call.index) != 0;
        if is_doubted && !job.may_repeat(call.tool, now) {
            return Err(format!("{} ({})", unknown_outcome(&name), setback.reason));
        }
        match retry::next_try(&mut job.stored, setback, 0) {
            Ok(wait) => job.stored.parked_until = job.stored.parked_until.max(now + wait),
            Err(reason) if is_doubted => return Err(format!("{} ({reason})", unknown_outcome(&name))),
            Err(reason) if self.stations[job.node.index].tool_failures[call.tool] >= FAILURES_TO_STOP => {
                (job.stored.tries, job.stored.setbacks) = (0, 0);
                let reason = format!("the tool `{name}` failed for row after row: {reason}");
                self.verdict = Some(Standing::paused(PauseCause::Provider, reason));
            }
            Err(reason) => {
                self.stations[job.node.index].tool_failures[call.tool] += 1;
                self.tell(job, Step::of_tool(call.index, &name, Err(reason)));
            }
        }
        Ok(())
    }

    /// A job that ends is forgotten, so its steps must keep a retry from repeating these calls unawares.
    pub(super) fn close_doubts(&mut self, job: &mut Job) {
        for (index, tool) in job.pending(job.stored.doubts).collect::<Vec<_>>() {
            let mut step = Step::of_tool(index, &job.node.plan.tools[tool].name, Err(UNKNOWN.to_owned()));
            step.tool_result.iter_mut().for_each(|result| result.is_unknown = true);
            self.tell(job, step);
        }
    }

    /// Ends a call with an error for the model, which is free.
    fn tell(&mut self, job: &mut Job, mut step: Step) {
        job.add_step(&mut step);
        self.journal(step, "");
    }
}

pub fn unknown_outcome(tool: &str) -> String {
    format!("outcome unknown: `{tool}` may have been carried out, so it was not sent again")
}
