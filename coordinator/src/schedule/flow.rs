//! A workflow's rows. The state machine says which nodes start, each becomes a job, and each job's end is fed back.
//!
//! A row's state is not stored. The end of each node is journaled with the steps, and a row that is loaded or retried
//! is rebuilt by feeding the machine those ends again, in their order.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    sync::Arc,
};

use rowcall_core::{job, one_line, template};
use rowcall_proto::{
    internal::{self, Plan},
    v1::{NodeEnd, RowResult, RowStatus, SavedFile, Step},
};
use rowcall_workflow::{Action, Kind, Machine, Workflow};
use serde_json::Value;

use super::{
    job::{Job, keys},
    node::Node,
    purse::Purse,
    run::Run,
    tasks,
    waits::HOLDS,
};
use crate::store::{Error, Result};

/// What another space is told of a failure.
const SEALED: &str = "the workflow failed";

/// A loop's maximum above this is a safety net, and no forecast.
const LIKELY_ROUNDS: u64 = 25;

pub struct Flow {
    workflow: Arc<Workflow>,
    /// By name.
    indexes: HashMap<String, usize>,
    rows: HashMap<i64, OpenRow>,
    /// Jobs that have ended, each with why it failed, and that their rows have yet to hear of.
    pub ended: VecDeque<(Job, Option<String>)>,
    /// Rows that may be over.
    closing: Vec<i64>,
}

struct OpenRow {
    row: i64,
    machine: Machine,
    /// Its output, or the node that failed and why. It ends once no job of it is left.
    outcome: Option<Result<String, (String, String)>>,
    /// By node, how often it has ended well.
    rounds: HashMap<usize, u32>,
    is_truncated: bool,
    /// All its steps so far were taken over from an earlier run.
    is_reused: bool,
    files: Vec<SavedFile>,
}

impl Flow {
    pub fn new(flow: &internal::Flow) -> Result<Self> {
        let workflow = crate::workflows::parse(&flow.source, &flow.node, &flow.given);
        let workflow = Arc::new(workflow.map_err(|fault| Error::Unreadable(fault.message))?);
        let indexes = workflow.nodes().iter().enumerate().map(|(index, node)| (node.name.clone(), index)).collect();
        Ok(Self { workflow, indexes, rows: HashMap::new(), ended: VecDeque::new(), closing: Vec::new() })
    }

    pub fn nodes(&self, plans: &[Plan]) -> Result<Vec<Arc<Node>>> {
        if plans.len() != self.workflow.nodes().len() {
            return Err(Error::Unreadable("it has other nodes than its plan".to_owned()));
        }
        let nodes = self.workflow.nodes().iter().zip(plans).enumerate();
        Ok(nodes.map(|(index, (node, plan))| Node::new(index, node.name.clone(), plan.clone())).collect())
    }

    pub fn charge_of_all_rounds(&self, plans: &[Plan]) -> i64 {
        let charge = |(node, plan): (&rowcall_workflow::Node, _)| {
            job::usual_charge(plan).saturating_mul(node.most_runs.min(LIKELY_ROUNDS) as i64)
        };
        self.workflow.nodes().iter().zip(plans).map(charge).fold(0, i64::saturating_add)
    }

    pub fn is_open(&self, row: i64) -> bool {
        self.rows.contains_key(&row)
    }

    pub fn open_rows(&self) -> usize {
        self.rows.len()
    }

    pub fn has_failed(&self, row: i64) -> bool {
        self.rows.get(&row).is_some_and(|open| open.outcome.is_some())
    }
}

impl Run {
    /// Starts rows until enough jobs wait to keep the workers busy. Gives whether it started any.
    pub(super) fn start_rows(&mut self, purse: &Purse) -> bool {
        let mut has_started = false;
        while self.flow.is_some() && self.verdict.is_none() && self.next_row().is_some() {
            if self.jobs.len() - self.leased as usize - self.parked.len() - self.awaiting.len() >= self.backlog.wanted {
                break;
            }
            if !self.can_finish_another_row(purse) {
                HOLDS.clone_into(&mut self.waits.tool);
                break;
            }
            let Some(row) = self.backlog.take() else { break };
            self.open_row(row).into_iter().for_each(|job| self.queue(job));
            self.advance();
            has_started = true;
        }
        has_started
    }

    /// Gives the jobs that a row has after the steps that it has made.
    pub(super) fn open_row(&mut self, whole: Job) -> Vec<Job> {
        let (Some(flow), Some(plan)) = (&self.flow, &self.whole.plan.flow) else { return Vec::new() };
        let (workflow, row, mut actions) = (flow.workflow.clone(), whole.stored.row, Vec::new());
        let texts: Vec<_> = plan.inputs.iter().map(|input| template::render(Some(input), &whole.cells)).collect();
        let machine = match workflow.read_input(&texts) {
            Ok(input) => Machine::start(&workflow, input, &mut actions),
            Err(reason) => {
                self.end_row(
                    RowResult {
                        row,
                        status: RowStatus::Failed.into(),
                        reason: one_line(&reason),
                        ..RowResult::default()
                    },
                    "",
                );
                return Vec::new();
            }
        };
        let is_reused = whole.steps.last().is_some_and(|step| step.reused);
        let (outcome, rounds, is_truncated, files) = Default::default();
        let mut open = OpenRow { row, machine, outcome, rounds, is_truncated, is_reused, files };
        let started = self.act(&workflow, &mut open, actions, whole.steps.is_empty());
        let mut jobs: BTreeMap<usize, Job> = started.into_iter().map(|job| (job.node.index, job)).collect();
        for step in whole.steps {
            let Some(&node) = self.flow.as_ref().and_then(|flow| flow.indexes.get(&step.node)) else { continue };
            let Some(job) = jobs.get_mut(&node) else { continue };
            match &step.node_end {
                None => job.steps.push(step),
                Some(end) if end.failure.is_empty() => {
                    let started = jobs.remove(&node).map(|job| self.end_node(&workflow, &mut open, &job, false));
                    jobs.extend(started.into_iter().flatten().map(|job| (job.node.index, job)));
                }
                Some(_) => {
                    // What is left is the request for its call.
                    job.steps.truncate(1);
                    job.retries += 1;
                }
            }
        }
        self.keep_row(open);
        jobs.into_values().collect()
    }

    /// Tells the rows of their jobs that have ended, queues the jobs that follow, and ends the rows that are over.
    pub(super) fn advance(&mut self) {
        while let Some(flow) = &mut self.flow {
            if let Some((job, failure)) = flow.ended.pop_front() {
                let (workflow, Some(mut open)) = (flow.workflow.clone(), flow.rows.remove(&job.stored.row)) else {
                    continue;
                };
                self.unsaved.touch(open.row);
                open.is_reused = false;
                let started = match failure {
                    // A retry finds its steps, and goes on from them.
                    _ if open.outcome.is_some() => Vec::new(),
                    Some(reason) => open.fail(&job.node.name, &reason),
                    None => self.end_node(&workflow, &mut open, &job, true),
                };
                self.keep_row(open);
                started.into_iter().for_each(|job| self.queue(job));
            } else if let Some(row) = flow.closing.pop() {
                self.close_row(row);
            } else {
                break;
            }
        }
    }

    fn keep_row(&mut self, open: OpenRow) {
        if let Some(flow) = &mut self.flow {
            flow.closing.extend(open.outcome.is_some().then_some(open.row));
            flow.rows.insert(open.row, open);
        }
    }

    /// Calls in flight are paid for, so a row that has failed waits for them, and starts no other.
    fn close_row(&mut self, row: i64) {
        let waiting: Vec<i64> =
            self.jobs.range(keys(row, row)).filter(|(_, job)| !job.is_leased()).map(|(&key, _)| key).collect();
        for key in waiting {
            self.withdraw(key).into_iter().for_each(|mut job| self.close(&mut job));
            self.unsaved.touch(row);
        }
        let is_over = self.jobs.range(keys(row, row)).next().is_none();
        let Some(open) = self.flow.as_mut().filter(|_| is_over).and_then(|flow| flow.rows.remove(&row)) else { return };
        self.progress.reused += i64::from(open.is_reused && matches!(open.outcome, Some(Ok(_))));
        let is_sealed = self.progress.is_sealed;
        let result = RowResult { row, files: if is_sealed { Vec::new() } else { open.files }, ..RowResult::default() };
        match open.outcome.unwrap_or(Ok(String::new())) {
            Ok(output) => {
                let status = if open.is_truncated { RowStatus::Truncated } else { RowStatus::Ok };
                self.end_row(RowResult { status: status.into(), answers: vec![output], ..result }, "");
            }
            Err((node, reason)) => {
                let reason = if is_sealed { SEALED.to_owned() } else { one_line(&reason) };
                self.end_row(RowResult { status: RowStatus::Failed.into(), reason, ..result }, &node);
            }
        }
    }

    /// Rows fail alike if they fail at the same `node`.
    fn end_row(&mut self, result: RowResult, node: &str) {
        if result.status() == RowStatus::Failed {
            self.streak.count(Some(node), &result.reason)
        } else {
            self.streak.end()
        }
        self.end(result);
    }

    /// Gives the jobs that follow. What `is_new` is journaled, and the rest is being read from the journal.
    fn end_node(&mut self, workflow: &Workflow, open: &mut OpenRow, job: &Job, is_new: bool) -> Vec<Job> {
        let (index, mut actions) = (job.node.index, Vec::new());
        let (kind, mut end) = (&workflow.nodes()[index].kind, NodeEnd::default());
        let started = match tasks::outcome(kind, job) {
            Ok(outcome) => {
                if is_new && !self.whole.plan.per_row {
                    end.outputs = rowcall_workflow::outputs(kind, &outcome).to_string();
                }
                open.machine.finish(workflow, index, outcome, &mut actions);
                match actions.first() {
                    Some(Action::Failed { node, reason }) if *node == Some(index) && !job.node.has_model() => {
                        end.failure = one_line(reason)
                    }
                    _ => *open.rounds.entry(index).or_default() += 1,
                }
                Vec::new()
            }
            Err(reason) => {
                end.failure = one_line(&reason);
                open.fail(&job.node.name, &reason)
            }
        };
        open.is_truncated |= job.steps.last().is_some_and(|step| step.truncated);
        open.files.extend(job.steps.iter().flat_map(Step::files).cloned());
        // With no end in the journal, a retry finds the same result, and does not make the call again.
        let is_unknown =
            job.steps.last().and_then(|step| step.tool_result.as_ref()).is_some_and(|result| result.is_unknown);
        if is_new && (end.failure.is_empty() || !is_unknown) {
            let tool_calls =
                if matches!(kind, Kind::Tool { .. }) { job.steps[0].tool_calls.clone() } else { Vec::new() };
            self.journal(
                Step { row: open.row, node: job.node.name.clone(), node_end: Some(end), tool_calls, ..Step::default() },
                "",
            );
        }
        if actions.is_empty() { started } else { self.act(workflow, open, actions, is_new) }
    }

    fn act(&mut self, workflow: &Workflow, open: &mut OpenRow, actions: Vec<Action>, is_new: bool) -> Vec<Job> {
        let mut started = Vec::new();
        for action in actions {
            match action {
                Action::Start { node, task } => {
                    let job = tasks::job(self.stations[node].node.clone(), open.row, task);
                    started.push(Job { round: open.rounds.get(&node).copied().unwrap_or(0), ..job });
                }
                Action::Ended { node, outputs } if is_new => {
                    let node_end = Some(NodeEnd { outputs: outputs.to_string(), failure: String::new() });
                    self.journal(
                        Step { row: open.row, node: workflow.nodes()[node].name.clone(), node_end, ..Step::default() },
                        "",
                    );
                }
                Action::Ended { .. } => {}
                Action::Finished(fields) => open.outcome = Some(Ok(Value::from(fields).to_string())),
                Action::Failed { node, reason } => {
                    open.outcome =
                        Some(Err((node.map(|node| workflow.nodes()[node].name.clone()).unwrap_or_default(), reason)));
                }
            }
        }
        started
    }
}

impl OpenRow {
    /// No job follows.
    fn fail(&mut self, node: &str, reason: &str) -> Vec<Job> {
        self.outcome = Some(Err((node.to_owned(), format!("node `{node}`: {reason}"))));
        Vec::new()
    }
}
