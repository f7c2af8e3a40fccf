//! Leasing a job out for tool calls. Each call takes its turn in its tool's lane, under a governor as a model's call
//! does, and the calls of one turn that may start now leave together.
//!
//! The lease is committed before it leaves, and so is the record that these calls may have been made. A write that is
//! in doubt is sent again only if its service honours the call's key.

use std::collections::{HashMap, VecDeque};

use rowcall_core::{conversation, governor::Load, tools};
use rowcall_proto::internal::{CallToMake, Effect, Plan, Work};

use super::{
    Schedule,
    fleet::Fleet,
    job::{Call, Job},
    model::Model,
    record_calls::unknown_outcome,
    run::Run,
    send::Purse,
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
pub fn inherited(job: &Job, plan: &Plan, tools: &HashMap<String, Model>, now: i64) -> Vec<Call> {
    let call = |(index, name): (u32, &str)| {
        let tool = plan.tool(name)?;
        Some(Call { index, tool, ticket: tools.get(&plan.tools[tool].lane)?.governor.ticket(ONE_CALL, now) })
    };
    conversation::calls(&job.steps, job.stored.calls).filter_map(|(index, asked)| call((index, &asked.name))).collect()
}

impl Schedule<'_> {
    /// `reserved` are the workers that are set aside for suspect jobs, each with its run and whether it is empty.
    pub(super) fn assign_calls(
        &mut self,
        accounts: &HashMap<String, Account>,
        purses: &mut HashMap<String, Purse>,
        reserved: &HashMap<i64, (i64, bool)>,
        now: i64,
    ) {
        let is_due = |run: &&mut Run| run.plan.has_tools() && run.is_running() && run.is_current(accounts);
        let mut runs: Vec<&mut Run> = self.runs.values_mut().filter(is_due).collect();
        if runs.is_empty() || self.queue_fault.is_some() {
            return;
        }
        self.tools.iter_mut().for_each(|(lane, tool)| tool.governor.note_in_use(self.fleet.leased(lane)));
        let mut means = Means { fleet: &mut self.fleet, tools: &mut self.tools, purses, now };
        runs.sort_by_key(|run| run.last_tool_turn);
        let mut turns = VecDeque::new();
        for (index, run) in runs.iter_mut().enumerate() {
            run.tool_wait.clear();
            let id = run.id;
            for (&worker, _) in reserved.iter().filter(|(_, wanted)| **wanted == (id, true)) {
                if let Some(&row) = run.suspects.front()
                    && run.send_calls(row, &[worker], &mut means)
                {
                    run.suspects.pop_front();
                }
            }
            turns.extend(run.calling.keys().map(|&lane| (index, lane)));
        }
        let workers: Vec<i64> = means.fleet.sharing().filter(|id| !reserved.contains_key(id)).collect();
        while let Some((index, lane)) = turns.pop_front() {
            let run = &mut *runs[index];
            match run.calling[&lane].front().copied() {
                None => drop(run.calling.remove(&lane)),
                Some(row) if run.send_calls(row, &workers, &mut means) => {
                    run.calling.entry(lane).or_default().pop_front();
                    self.turn += 1;
                    run.last_tool_turn = self.turn;
                    turns.push_back((index, lane));
                }
                Some(_) => {}
            }
        }
    }
}

impl Run {
    pub(super) fn may_repeat(&self, job: &Job, tool: usize, now: i64) -> bool {
        self.plan.tools[tool].effect() == Effect::WritesByKey && now - job.stored.doubted_since < tools::KEY_LASTS
    }

    /// Leases a job to the one of `workers` that has the most room, or fails its row. False if it has to wait.
    fn send_calls(&mut self, row: i64, workers: &[i64], means: &mut Means<'_>) -> bool {
        let job = &self.jobs[&row];
        let pending: Vec<_> = job.pending(&self.plan, u64::MAX).collect();
        let Some(&(_, first)) = pending.first().filter(|_| self.verdict.is_none()) else { return false };
        let lost = job.pending(&self.plan, job.stored.doubts).find(|&(_, tool)| !self.may_repeat(job, tool, means.now));
        if let Some((_, tool)) = lost {
            let reason = unknown_outcome(&self.plan.tools[tool].name);
            return self.jobs.remove(&row).map(|job| self.fail(job, reason)).is_some();
        }
        let room = |&worker: &i64| means.fleet.room(worker, &self.tool_providers[first], &self.plan.tools[first].lane);
        let worker = workers.iter().copied().max_by_key(room).unwrap_or(0);
        let (refusals, mut calls, mut hold) = (job.stored.setbacks - job.stored.tries, Vec::new(), 0);
        for (index, tool) in pending {
            match self.admit(worker, tool, &calls, means) {
                Ok(price) => hold += price,
                Err(_) if !calls.is_empty() => continue,
                Err(wait) => {
                    self.tool_wait = format!("{wait} (tool `{}`)", self.plan.tools[tool].name);
                    return false;
                }
            }
            let Some(model) = means.tools.get_mut(&self.plan.tools[tool].lane) else { continue };
            let mut ticket = model.governor.count_start(ONE_CALL, means.now);
            ticket.refusals = refusals;
            calls.push(Call { index, tool, ticket });
        }
        let Some(mut job) = self.jobs.remove(&row) else { return false };
        job.stored.calls = calls.iter().fold(0, |mask, call| mask | conversation::bit(call.index));
        job.calls = calls;
        if job.stored.doubts == 0 {
            job.stored.doubted_since = means.now;
        }
        self.lease(&mut job, worker, hold, means.fleet);
        self.order(&job, self.work(&job), String::new(), 0, means.fleet);
        self.put(job);
        true
    }

    /// Holds the price of one more call beside those `admitted`, and gives it. An error is what the call waits for.
    fn admit(&mut self, worker: i64, tool: usize, admitted: &[Call], means: &mut Means<'_>) -> Result<i64, String> {
        let (lane, provider) = (&self.plan.tools[tool].lane, &self.tool_providers[tool]);
        let (Some(model), Some(purse)) = (means.tools.get_mut(lane), means.purses.get_mut(&self.space)) else {
            return Err("waiting".to_owned());
        };
        let in_lane = admitted.iter().filter(|call| self.plan.tools[call.tool].lane == *lane).count();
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
        let price = self.plan.tools[tool].price;
        // A run must not pause for this call while the ones before it are about to leave.
        let hold = self.hold(price, 1, purse, admitted.is_empty());
        hold.map_err(|_| "waiting for credits that calls in flight hold".to_owned())
    }

    fn work(&self, job: &Job) -> Work {
        let turn = conversation::last_turn(&job.steps).unwrap_or(0);
        let to_make = |call: &Call| CallToMake {
            call: call.index,
            tool: call.tool as u32,
            arguments: job.steps[turn].tool_calls[call.index as usize].arguments.clone(),
            key: format!("rowcall-{:x}-{}-{turn}-{}", self.id, job.stored.row, call.index),
        };
        Work { calls: job.calls.iter().map(to_make).collect(), steps_before: job.steps.len() as u32, ..Work::default() }
    }
}
