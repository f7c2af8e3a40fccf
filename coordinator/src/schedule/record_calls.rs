//! What the report of tool calls changes.

use std::collections::HashMap;

use rowcall_core::{conversation, one_line, retry, tools::kind};
use rowcall_proto::{
    internal::{Ending, Outcome, Report},
    v1::{PauseCause, Step, ToolKind},
};

use super::{
    calls::ONE_CALL,
    fleet::Fleet,
    job::{Call, Job},
    model::Model,
    node::Node,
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
        let mut is_unknown = false;
        if let Some(mut step) = report.step.filter(|_| report.steps_before as usize == job.steps.len())
            && let Some(call) =
                calls.iter().find(|call| step.tool_result.as_ref().is_some_and(|it| it.call == call.index))
            && let Some(tool) = tools.get_mut(&node.plan.tools[call.tool].lane)
        {
            // An error from a call that was sent again says nothing of the first one.
            if let Some(result) = step.tool_result.as_mut().filter(|result| result.is_error)
                && job.stored.doubts & conversation::bit(call.index) != 0
            {
                (result.is_unknown, is_unknown) = (true, true);
                step.text = format!("{}\n{UNKNOWN}", step.text);
            }
            job.add_step(&mut step);
            tool.governor.count_answer(&call.ticket, ONE_CALL, step.duration_microseconds as f64 / 1e3, now);
            self.count_answer(&node, call.tool, &step);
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
        if is_unknown && !node.has_model() {
            return self.fail(job, unknown_outcome(&node.plan.tools[0].name));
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
        let may_repeat = match setback.outcome() {
            _ if is_doubted => job.may_repeat(call.tool, now),
            // A write that timed out is in doubt, and a read would take as long again.
            Outcome::TimedOut => job.node.plan.tools[call.tool].embedder.is_some(),
            _ => true,
        };
        let next = if may_repeat { retry::next_try(&mut job.stored, setback, 0) } else { Err(setback.reason.clone()) };
        let reason = match next {
            Ok(wait) => {
                job.stored.parked_until = job.stored.parked_until.max(now + wait);
                return Ok(());
            }
            Err(reason) if is_doubted => format!("{} ({reason})", unknown_outcome(&name)),
            Err(reason) => reason,
        };
        let failures = &mut self.stations[job.node.index].health[call.tool].failures;
        let is_down = *failures >= FAILURES_TO_STOP;
        *failures += 1;
        if is_down {
            let reason = format!("the tool `{name}` failed for row after row: {reason}");
            self.verdict = Some(Standing::paused(PauseCause::Provider, reason));
        }
        if is_doubted {
            return Err(reason);
        } else if is_down {
            (job.stored.tries, job.stored.setbacks) = (0, 0);
        } else {
            self.tell(job, Step::of_tool(call.index, &name, Err(reason)));
        }
        Ok(())
    }

    /// An error may well be the right answer, but not if a service gives an agent nothing else.
    fn count_answer(&mut self, node: &Node, tool: usize, step: &Step) {
        let errors_to_stop = self.streak_to_stop();
        let (health, tool) = (&mut self.stations[node.index].health[tool], &node.plan.tools[tool]);
        let is_error = step.tool_result.as_ref().is_some_and(|result| result.is_error);
        health.failures = 0;
        health.errors += u32::from(is_error);
        health.has_worked |= !is_error || !node.has_model() || kind(&tool.source) == ToolKind::Dataset;
        if !health.has_worked && health.errors == errors_to_stop {
            self.progress.failure_pauses += 1;
            let reason = format!("the tool `{}` has answered only with errors: {}", tool.name, one_line(&step.text));
            self.verdict = Some(Standing::paused(PauseCause::Provider, reason));
        }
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
