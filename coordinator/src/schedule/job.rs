//! One open job in memory.

use rowcall_core::{conversation, governor::Ticket, job::Size};
use rowcall_proto::{
    internal::{self, Effect, Plan, Report},
    v1::Step,
};

/// After losing this many workers, a job is run by itself. If it loses one more, it is what kills them.
const LOST_LEASES_TO_SUSPECT: u32 = 2;

#[derive(Default)]
pub struct Job {
    pub stored: internal::Job,
    pub cells: Vec<String>,
    pub steps: Vec<Step>,
    /// Of its first call.
    pub size: Size,
    /// The first attempt whose call was forbidden, or 0.
    pub forbidden_attempt: i64,
    /// Of its model call in flight.
    pub ticket: Ticket,
    /// The tool calls that its lease is for. With none, the lease is for the model.
    pub calls: Vec<Call>,
    /// The order that carries its lease is the first after this one.
    pub after_order: i64,
    pub leased_bytes: usize,
}

#[derive(Clone, Copy)]
pub struct Call {
    /// Among the calls of the model's turn.
    pub index: u32,
    /// Among the plan's tools.
    pub tool: usize,
    pub ticket: Ticket,
}

/// What is known of the calls of a lease that ends with no report.
#[derive(Clone, Copy)]
pub enum Calls {
    Unmade,
    Unknown,
}

impl Job {
    pub fn is_leased(&self) -> bool {
        self.stored.worker != 0
    }

    pub fn is_named_by(&self, worker: i64, report: &Report) -> bool {
        let is_next = report.steps_before as usize <= self.steps.len();
        self.stored.worker == worker && self.stored.attempt == report.attempt && is_next
    }

    pub fn target(&self) -> usize {
        self.stored.target as usize
    }

    pub fn is_suspect(&self) -> bool {
        self.stored.lost_leases >= LOST_LEASES_TO_SUSPECT
    }

    /// The lane of each call that its lease is for. `models` are the lanes of the plan's targets.
    pub fn lanes<'a>(&self, plan: &'a Plan, models: &'a [String]) -> Vec<&'a str> {
        match &self.calls[..] {
            [] => vec![&models[self.target()]],
            calls => calls.iter().map(|call| plan.tools[call.tool].lane.as_str()).collect(),
        }
    }

    /// The index and the tool of each of these calls that has no result yet.
    pub fn pending(&self, plan: &Plan, mask: u64) -> impl Iterator<Item = (u32, usize)> {
        let mask = if plan.has_tools() { mask & conversation::pending(&self.steps) } else { 0 };
        conversation::calls(&self.steps, mask).filter_map(|(index, call)| Some((index, plan.tool(&call.name)?)))
    }

    /// The tool that it has to call next, unless the model is next.
    pub fn next_tool(&self, plan: &Plan) -> Option<usize> {
        self.pending(plan, u64::MAX).next().map(|(_, tool)| tool)
    }

    /// Charges a step to the job's hold.
    pub fn add_step(&mut self, step: &mut Step) {
        step.row = self.stored.row;
        step.charged_microcredits = step.charged_microcredits.clamp(0, self.stored.hold);
        self.stored.hold -= step.charged_microcredits;
        (self.stored.tries, self.stored.setbacks) = (0, 0);
        self.stored.doubts &= step.tool_result.as_ref().map_or(0, |result| !conversation::bit(result.call));
        self.steps.push(step.clone());
    }

    /// Ends its lease. Unless they are known to be `unmade`, its writes that have no result are in doubt from now on.
    pub fn end_lease(&mut self, plan: &Plan, unmade: u64) {
        let writes = self
            .pending(plan, self.stored.calls & !unmade)
            .filter(|&(_, tool)| plan.tools[tool].effect() != Effect::Reads);
        self.stored.doubts |= writes.fold(0, |mask, (index, _)| mask | conversation::bit(index));
        (self.stored.worker, self.stored.hold, self.stored.calls) = (0, 0, 0);
        self.calls.clear();
    }
}
