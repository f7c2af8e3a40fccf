//! One open job in memory.

use std::{ops::Range, sync::Arc};

use rowcall_core::{
    conversation,
    governor::Ticket,
    job::{self, Size},
};
use rowcall_proto::{
    internal::{self, Effect, Report},
    v1::Step,
};

use super::node::Node;

/// A job's key has its row above these bits, and its node in them. A node has one job at a time for a row.
const NODE_BITS: u32 = 16;

/// After losing this many workers, a job is run by itself. If it loses one more, it is what kills them.
const LOST_LEASES_TO_SUSPECT: u32 = 2;

pub struct Job {
    pub node: Arc<Node>,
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
    /// How often its node has ended well for the row before, and how often it has failed since.
    pub round: u32,
    pub retries: u32,
}

/// The keys of these rows' jobs.
pub fn keys(first_row: i64, last_row: i64) -> Range<i64> {
    first_row << NODE_BITS..(last_row + 1) << NODE_BITS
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
    pub fn new(node: Arc<Node>, row: i64, cells: Vec<String>, steps: Vec<Step>) -> Self {
        let stored = internal::Job { row, node: node.index as u32, ..internal::Job::default() };
        let (forbidden_attempt, ticket, calls, after_order, leased_bytes, round, retries) = Default::default();
        let size = Size::of(&node.plan, &cells);
        Self {
            node,
            stored,
            cells,
            steps,
            size,
            forbidden_attempt,
            ticket,
            calls,
            after_order,
            leased_bytes,
            round,
            retries,
        }
    }

    pub fn key(&self) -> i64 {
        self.stored.row << NODE_BITS | i64::from(self.stored.node)
    }

    /// Whether its steps hold all that it was for.
    pub fn is_done(&self) -> bool {
        if self.node.has_model() {
            job::answers_left(&self.node.plan, &self.steps) <= 0
        } else {
            conversation::pending(&self.steps) == 0
        }
    }

    /// The calls of its lease that may be on a bill, if its worker dies.
    pub fn lost_calls(&self) -> i64 {
        match self.stored.calls {
            0 => job::answers_left(&self.node.plan, &self.steps),
            calls => self.pending(calls).filter(|&(_, tool)| self.node.plan.tools[tool].price > 0).count() as i64,
        }
    }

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

    /// The lane of each call that its lease is for.
    pub fn lanes(&self) -> Vec<&str> {
        let node = &self.node;
        match &self.calls[..] {
            [] => vec![&node.lanes[self.target()]],
            calls => calls.iter().map(|call| node.plan.tools[call.tool].lane.as_str()).collect(),
        }
    }

    /// The index and the tool of each of these calls that has no result yet.
    pub fn pending(&self, mask: u64) -> impl Iterator<Item = (u32, usize)> {
        let plan = &self.node.plan;
        let mask = if plan.has_tools() { mask & conversation::pending(&self.steps) } else { 0 };
        conversation::calls(&self.steps, mask).filter_map(|(index, call)| Some((index, plan.tool(&call.name)?)))
    }

    /// The tool that it has to call next, unless the model is next.
    pub fn next_tool(&self) -> Option<usize> {
        self.pending(u64::MAX).next().map(|(_, tool)| tool)
    }

    /// Charges a step to the job's hold.
    pub fn add_step(&mut self, step: &mut Step) {
        step.row = self.stored.row;
        step.node.clone_from(&self.node.name);
        step.tool_result.iter_mut().for_each(|result| result.retries = self.stored.setbacks);
        step.charged_microcredits = step.charged_microcredits.clamp(0, self.stored.hold);
        self.stored.hold -= step.charged_microcredits;
        (self.stored.tries, self.stored.setbacks) = (0, 0);
        self.stored.doubts &= step.tool_result.as_ref().map_or(0, |result| !conversation::bit(result.call));
        self.steps.push(step.clone());
    }

    /// Ends its lease. Unless they are known to be `unmade`, its writes that have no result are in doubt from now on.
    pub fn end_lease(&mut self, unmade: u64) {
        let tools = &self.node.plan.tools;
        let writes =
            self.pending(self.stored.calls & !unmade).filter(|&(_, tool)| tools[tool].effect() != Effect::Reads);
        self.stored.doubts |= writes.fold(0, |mask, (index, _)| mask | conversation::bit(index));
        (self.stored.worker, self.stored.hold, self.stored.calls) = (0, 0, 0);
        self.calls.clear();
    }
}
