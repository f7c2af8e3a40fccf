//! Leasing a job out for tool calls. Each call takes its turn in its tool's lane, under a governor as a model's call
//! does, and the calls of one turn that may start now leave together.
//!
//! The lease is committed before it leaves, and so is the record that these calls may have been made. A write that is
//! in doubt is sent again only if its service honours the call's key.

use std::collections::{HashMap, VecDeque};

use rowcall_core::{conversation, governor::Load, tools};
use rowcall_proto::internal::{CallToMake, Effect, Work};

use super::{
    Schedule,
    assign::Reserved,
    fleet::Fleet,
    job::{Call, Job},
    model::Model,
    node::Node,
    purse::Purse,
    record_calls::unknown_outcome,
    run::Run,
    waits::HOLDS,
};
use crate::store::batch::Account;

pub const ONE_CALL: Load = Load { calls: 1, input_tokens: 0, output_tokens: 0 };

/// What tool calls draw on.
struct Means<'a> {
    fleet: &'a mut Fleet,
    tools: &'a mut HashMap<String, Model>,
    purses: &'a mut HashMap<String, Purse>,
    now: i64,
}

/// The calls of a lease that an earlier leader gave.
pub fn inherited(job: &Job, tools: &HashMap<String, Model>, now: i64) -> Vec<Call> {
    let plan = &job.node.plan;
    let call = |(index, name): (u32, &str)| {
        let tool = plan.tool(name)?;
        Some(Call { index, tool, ticket: tools.get(&plan.tools[tool].lane)?.governor.ticket(ONE_CALL, now) })
    };
    conversation::calls(&job.steps, job.stored.calls).filter_map(|(index, asked)| call((index, &asked.name))).collect()
}

impl Schedule<'_> {
    pub(super) fn assign_calls(
        &mut self,
        accounts: &HashMap<String, Account>,
        purses: &mut HashMap<String, Purse>,
        reserved: &Reserved,
        now: i64,
    ) {
        let is_due = |run: &&mut Run| run.is_due(accounts) && !(run.calling.is_empty() && run.suspects.is_empty());
        let mut runs: Vec<&mut Run> = self.runs.values_mut().filter(is_due).collect();
        if runs.is_empty() || self.queue_fault.is_some() {
            return;
        }
        self.tools.iter_mut().for_each(|(lane, tool)| tool.governor.note_in_use(self.fleet.leased(lane)));
        let mut means = Means { fleet: &mut self.fleet, tools: &mut self.tools, purses, now };
        runs.sort_by_key(|run| run.last_tool_turn);
        let mut turns = VecDeque::new();
        for (index, run) in runs.iter_mut().enumerate() {
            let id = run.id;
            for (&worker, _) in reserved.iter().filter(|(_, wanted)| **wanted == (id, true)) {
                if let Some(&key) = run.suspects.front()
                    && run.send_calls(key, &[worker], &mut means)
                {
                    run.suspects.pop_front();
                }
            }
            turns.extend(run.calling.keys().map(|lane| (index, lane.clone())));
        }
        let workers: Vec<i64> = means.fleet.sharing().filter(|id| !reserved.contains_key(id)).collect();
        while let Some((index, lane)) = turns.pop_front() {
            let run = &mut *runs[index];
            match run.calling[&lane].front().copied() {
                None => drop(run.calling.remove(&lane)),
                Some(key) if run.send_calls(key, &workers, &mut means) => {
                    run.calling.get_mut(&lane).and_then(VecDeque::pop_front);
                    self.turn += 1;
                    run.last_tool_turn = self.turn;
                    turns.push_back((index, lane));
                }
                Some(_) => {}
            }
        }
    }
}

impl Job {
    pub(super) fn may_repeat(&self, tool: usize, now: i64) -> bool {
        self.node.plan.tools[tool].effect() == Effect::WritesByKey && now - self.stored.doubted_since < tools::KEY_LASTS
    }

    /// The calls that may leave together. Those of the canvas build on each other, and so go one by one, in order.
    fn next_calls(&self) -> Vec<(u32, usize)> {
        let (mut calls, mut has_canvas) = (self.pending(u64::MAX).collect::<Vec<_>>(), false);
        calls.retain(|&(_, tool)| {
            !tools::is_of_canvas(&self.node.plan.tools[tool].source) || !std::mem::replace(&mut has_canvas, true)
        });
        calls
    }
}

impl Run {
    /// Leases a job to the one of `workers` that has the most room, or fails it. False if it has to wait.
    fn send_calls(&mut self, key: i64, workers: &[i64], means: &mut Means<'_>) -> bool {
        let job = &self.jobs[&key];
        let (pending, node) = (job.next_calls(), job.node.clone());
        let Some(&(_, first)) = pending.first().filter(|_| self.verdict.is_none()) else { return false };
        let lost = job.pending(job.stored.doubts).find(|&(_, tool)| !job.may_repeat(tool, means.now));
        if let Some((_, tool)) = lost {
            let reason = unknown_outcome(&node.plan.tools[tool].name);
            return self.jobs.remove(&key).map(|job| self.fail(job, reason)).is_some();
        }
        let room = |&worker: &i64| means.fleet.room(worker, &node.tool_providers[first], &node.plan.tools[first].lane);
        let worker = workers.iter().copied().filter(|id| !self.too_new_for.contains(id)).max_by_key(room).unwrap_or(0);
        let (refusals, mut calls, mut hold) = (job.stored.setbacks - job.stored.tries, Vec::new(), 0);
        for (index, tool) in pending {
            match self.admit(worker, &node, tool, &calls, means) {
                Ok(price) => hold += price,
                Err(_) if !calls.is_empty() => continue,
                Err(wait) => {
                    self.waits.tool = format!("{wait} (tool `{}`)", node.plan.tools[tool].name);
                    return false;
                }
            }
            let Some(model) = means.tools.get_mut(&node.plan.tools[tool].lane) else { continue };
            let mut ticket = model.governor.count_start(ONE_CALL, means.now);
            ticket.refusals = refusals;
            calls.push(Call { index, tool, ticket });
        }
        let Some(mut job) = self.jobs.remove(&key) else { return false };
        job.stored.calls = calls.iter().fold(0, |mask, call| mask | conversation::bit(call.index));
        job.calls = calls;
        if job.stored.doubts == 0 {
            job.stored.doubted_since = means.now;
        }
        self.lease(&mut job, worker, hold, means.fleet);
        let work = self.work(&job);
        self.order(&job, work, "", 0, means.fleet);
        self.put(job);
        true
    }

    /// Holds the price of one more call beside those `admitted`, and gives it. An error is what the call waits for.
    fn admit(
        &mut self,
        worker: i64,
        node: &Node,
        tool: usize,
        admitted: &[Call],
        means: &mut Means<'_>,
    ) -> Result<i64, String> {
        let (lane, provider) = (&node.plan.tools[tool].lane, &node.tool_providers[tool]);
        let (Some(model), Some(purse)) = (means.tools.get_mut(lane), means.purses.get_mut(&self.space)) else {
            return Err("waiting".to_owned());
        };
        let in_lane = admitted.iter().filter(|call| node.plan.tools[call.tool].lane == *lane).count();
        let (start, paced) = model.governor.next_start(ONE_CALL);
        let is_full = !model.governor.has_room(means.now) || means.fleet.room(worker, provider, lane) <= in_lane;
        if is_full || start > means.now {
            model.paced_until = start;
            return Err(match model.recent_setback(means.now) {
                _ if !means.fleet.can_call(provider) => "waiting for a worker that has it set up",
                Some(setback) => setback,
                None if is_full => "waiting for calls in flight",
                None => paced,
            }
            .to_owned());
        }
        let price = node.plan.tools[tool].price;
        // A run must not pause for this call while the ones before it are about to leave.
        let hold = self.hold(price, 1, purse, admitted.is_empty());
        hold.ok_or_else(|| HOLDS.to_owned())
    }

    fn work(&self, job: &Job) -> Work {
        let turn = conversation::last_turn(&job.steps).unwrap_or(0);
        let to_make = |call: &Call| CallToMake {
            call: call.index,
            tool: call.tool as u32,
            arguments: job.steps[turn].tool_calls[call.index as usize].arguments.clone(),
            key: format!("rowcall-{:x}-{:x}-{}-{turn}-{}", self.id, job.key(), job.round, call.index),
            retries: job.retries,
            row: job.stored.row,
        };
        Work { calls: job.calls.iter().map(to_make).collect(), steps_before: job.steps.len() as u32, ..Work::default() }
    }
}
