//! One row on its way through a workflow. The same input and the same `finish` calls give the same actions.
//!
//! A node is looked at when nothing that it waits for is left. It is skipped, evaluated here, or handed to the
//! engine, and then settles. A loop is looked at again whenever its whole body has settled.

use std::{cmp::Reverse, collections::BinaryHeap, sync::Arc};

use rowcall_core::one_line;
use serde_json::{Map, Value};

use crate::{
    Input, Outcome, Workflow,
    catalog::Role,
    edges::{BODY, EXIT, MAX_REACHED},
    evaluate::{Evaluated, Origin, View},
    limits, outcome,
    step::{Loop, Op},
    values::{Room, object},
};

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// A node has at most one task in flight.
    Start {
        node: usize,
        task: Task,
    },
    /// A node that the machine evaluated itself.
    Ended {
        node: usize,
        outputs: Arc<Value>,
    },
    /// Nothing follows this, or `Failed`.
    Finished(Map<String, Value>),
    Failed {
        node: Option<usize>,
        reason: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Task {
    /// By the kind's `names`.
    Model { cells: Vec<String> },
    /// The arguments of any other kind.
    Call(Value),
}

#[derive(Clone, Debug)]
pub struct Machine {
    pub(crate) slots: Vec<Slot>,
    pub(crate) state: Arc<Value>,
    ready: BinaryHeap<Reverse<usize>>,
    /// The nodes outside any loop that have yet to settle.
    unsettled: u32,
    executions: usize,
    is_over: bool,
}

/// A node in the current round of its loop.
#[derive(Clone, Debug, Default)]
pub(crate) struct Slot {
    waits: u32,
    is_in_flight: bool,
    /// Of a loop: its round, from 1, and the nodes right inside it that have yet to settle.
    round: u32,
    unsettled: u32,
    /// The handle that it took.
    pub took: Option<usize>,
    pub input: Option<Origin>,
    pub outputs: Option<Arc<Value>>,
}

impl Machine {
    pub fn start(workflow: &Workflow, input: Input, actions: &mut Vec<Action>) -> Self {
        let count = workflow.steps.len();
        let mut machine = Self {
            slots: vec![Slot::default(); count],
            state: workflow.state.clone(),
            ready: BinaryHeap::new(),
            unsettled: 0,
            executions: count,
            is_over: false,
        };
        machine.unsettled = machine.open(workflow, None, 0..count);
        if matches!(workflow.steps[0].op, Op::Start) {
            machine.slots[0].outputs = Some(input.0);
        }
        machine.advance(workflow, actions);
        machine
    }

    /// Does nothing for a node with no task in flight, or once the row is over.
    pub fn finish(&mut self, workflow: &Workflow, node: usize, outcome: Outcome, actions: &mut Vec<Action>) {
        if self.is_over || !self.slots.get_mut(node).is_some_and(|slot| std::mem::take(&mut slot.is_in_flight)) {
            return;
        }
        match self.accept(workflow, node, outcome) {
            Ok(outputs) => {
                self.settle(workflow, node, Some((0, Arc::new(outputs))));
                self.advance(workflow, actions);
            }
            Err(reason) => self.fail(workflow, node, &reason, actions),
        }
    }

    fn accept(&mut self, workflow: &Workflow, node: usize, outcome: Outcome) -> Result<Value, String> {
        let op = &workflow.steps[node].op;
        if let (Op::Tool { goes_on: false, .. }, Outcome::Tool { text, is_error: true, .. }) = (op, &outcome) {
            return Err(format!("the tool failed: {text}"));
        }
        let mut outputs = outcome::into_outputs(&workflow.nodes[node].kind, outcome);
        Room::new().fit(&outputs)?;
        match op {
            Op::Script(script) => {
                let mut value = |key: &String| outputs.get_mut(key).map(Value::take).unwrap_or_default();
                self.set(workflow, script.set.iter().map(|(key, _)| (key.clone(), value(key))))
            }
            _ => Ok(outputs),
        }
    }

    /// Gives the keys with what they now hold.
    fn set(&mut self, workflow: &Workflow, values: impl Iterator<Item = (String, Value)>) -> Result<Value, String> {
        let (state, mut set) = (Arc::make_mut(&mut self.state), Map::new());
        for (key, value) in values {
            if let Some((kind, held)) = workflow.state_types.get(&key).zip(state.get_mut(&key)) {
                *held = kind.admit(value).map_err(|fault| format!("`state.{key}` {fault}"))?;
                set.insert(key, held.clone());
            }
        }
        Room::new().fit(state)?;
        Ok(set.into())
    }

    /// Clears a scope's nodes for a round, and counts those that are right inside it.
    fn open(&mut self, workflow: &Workflow, scope: Option<usize>, nodes: std::ops::Range<usize>) -> u32 {
        let mut members = 0;
        for node in nodes {
            let step = &workflow.steps[node];
            self.slots[node] = Slot { waits: step.waits.count, ..Slot::default() };
            if step.scope == scope {
                members += 1;
                self.ready.extend((step.waits.count == 0).then_some(Reverse(node)));
            }
        }
        members
    }

    fn advance(&mut self, workflow: &Workflow, actions: &mut Vec<Action>) {
        let first = actions.len();
        while !self.has_ended(workflow)
            && let Some(Reverse(node)) = self.ready.pop()
        {
            if let Err(reason) = self.look_at(workflow, node, actions) {
                // No task is worth paying for now.
                actions.extract_if(first.., |action| matches!(action, Action::Start { .. })).for_each(drop);
                return self.fail(workflow, node, &reason, actions);
            }
        }
        if self.has_ended(workflow) {
            self.is_over = true;
            actions.push(self.result(workflow));
        }
    }

    fn has_ended(&self, workflow: &Workflow) -> bool {
        let has_run = |target: usize| self.slots[target].took.is_some() && self.slots[target].round == 0;
        self.unsettled == 0 || workflow.target.is_some_and(has_run)
    }

    fn look_at(&mut self, workflow: &Workflow, node: usize, actions: &mut Vec<Action>) -> Result<(), String> {
        let step = &workflow.steps[node];
        if let (Op::Loop(repeat), 1..) = (&step.op, self.slots[node].round) {
            return self.end_round(workflow, node, repeat, actions);
        }
        self.release(&step.waits.on_start);
        let view = View { workflow, machine: self, node };
        if !step.is_root && step.given.is_none() && !step.links.iter().any(|link| link.triggers && view.is_taken(link))
        {
            self.settle(workflow, node, None);
            return Ok(());
        }
        self.slots[node].input = view.origin(&step.links);
        let (handle, outputs) = match (View { workflow, machine: self, node }).evaluate()? {
            Evaluated::Task(task) => {
                self.slots[node].is_in_flight = true;
                actions.push(Action::Start { node, task });
                return Ok(());
            }
            Evaluated::Loop(repeat) => return self.start_round(workflow, node, repeat),
            Evaluated::StandIn => return self.stand_in(workflow, node),
            Evaluated::Set(key, value) => (0, Arc::new(self.set(workflow, [(key, value)].into_iter())?)),
            Evaluated::Took(handle, outputs) => (handle, outputs),
        };
        actions.push(Action::Ended { node, outputs: outputs.clone() });
        self.settle(workflow, node, Some((handle, outputs)));
        Ok(())
    }

    fn stand_in(&mut self, workflow: &Workflow, node: usize) -> Result<(), String> {
        let step = &workflow.steps[node];
        let given = step.given.clone().filter(|given| !given.is_null());
        if let (Some(Role::SetState), Some(Value::Object(keys))) = (step.role, given.as_deref()) {
            self.set(workflow, keys.clone().into_iter().filter(|(key, _)| step.blank.get(key).is_some()))?;
        }
        let handle = given.as_ref().and_then(|given| match step.role {
            Some(Role::Condition) => step.handles.iter().position(|handle| given["case"] == **handle),
            Some(Role::Loop) => Some(if given["reason"] == "max_reached" { MAX_REACHED } else { EXIT }),
            _ => Some(0),
        });
        self.settle(workflow, node, handle.zip(given));
        Ok(())
    }

    fn start_round(&mut self, workflow: &Workflow, node: usize, repeat: &Loop) -> Result<(), String> {
        self.executions += repeat.end - node;
        if self.executions > limits::EXECUTIONS {
            return Err(format!("the row has passed the limit of {} executions of nodes", limits::EXECUTIONS));
        }
        let unsettled = self.open(workflow, Some(node), node + 1..repeat.end);
        let slot = &mut self.slots[node];
        (slot.round, slot.unsettled, slot.took) = (slot.round + 1, unsettled, Some(BODY));
        match slot.outputs.as_mut() {
            Some(outputs) => Arc::make_mut(outputs)["iteration"] = slot.round.into(),
            None => {
                let given = workflow.steps[node].given.as_ref().and_then(|given| given.get("iteration").cloned());
                slot.outputs =
                    Some(Arc::new(object([("iteration", given.unwrap_or(1.into())), ("reason", Value::Null)])));
            }
        }
        self.ready.extend((unsettled == 0).then_some(Reverse(node)));
        Ok(())
    }

    fn end_round(
        &mut self,
        workflow: &Workflow,
        node: usize,
        repeat: &Loop,
        actions: &mut Vec<Action>,
    ) -> Result<(), String> {
        let (step, round, view) =
            (&workflow.steps[node], self.slots[node].round, View { workflow, machine: self, node });
        let handle = match &repeat.exit_when {
            Some(test) if view.test(test)? => EXIT,
            _ if round < repeat.max_iterations => return self.start_round(workflow, node, repeat),
            _ => MAX_REACHED,
        };
        (self.slots[node].input, self.slots[node].round) = (view.origin(&repeat.next), 0);
        if step.given.is_some() {
            return self.stand_in(workflow, node);
        }
        let outputs = Arc::new(object([("iteration", round.into()), ("reason", step.handles[handle].as_str().into())]));
        actions.push(Action::Ended { node, outputs: outputs.clone() });
        self.settle(workflow, node, Some((handle, outputs)));
        Ok(())
    }

    /// `ended` is the handle and the outputs, or `None` for a node that is skipped.
    fn settle(&mut self, workflow: &Workflow, node: usize, ended: Option<(usize, Arc<Value>)>) {
        let (step, slot) = (&workflow.steps[node], &mut self.slots[node]);
        (slot.took, slot.outputs) = ended.unzip();
        self.release(&step.waits.on_settle);
        let unsettled = step.scope.map_or(&mut self.unsettled, |outer| &mut self.slots[outer].unsettled);
        *unsettled -= 1;
        self.ready.extend(step.scope.filter(|_| *unsettled == 0).map(Reverse));
    }

    fn release(&mut self, nodes: &[usize]) {
        for &node in nodes {
            self.slots[node].waits -= 1;
            self.ready.extend((self.slots[node].waits == 0).then_some(Reverse(node)));
        }
    }

    fn fail(&mut self, workflow: &Workflow, node: usize, reason: &str, actions: &mut Vec<Action>) {
        self.is_over = true;
        let reason = one_line(&format!("node `{}`: {reason}", workflow.nodes[node].name));
        actions.push(Action::Failed { node: Some(node), reason });
    }
}
