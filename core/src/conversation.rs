//! What a row's steps say of its conversation: what the model is shown next, and which tool calls are still to be
//! made. The steps are all that there is of it, so it goes on from them after any crash or pause.
//!
//! Each answer ends one conversation. A set of tool calls is a mask, with a bit for each call of the last turn.

use rowcall_proto::v1::{Step, ToolCall};

use crate::schema;

/// Calls that may be made to mend one answer that does not fit the schema.
pub const REPAIRS: usize = 2;

/// What a format adds to each tool call and its result.
const CALL_BYTES: usize = 64;

/// A turn of the model that it is shown again.
pub enum Past<'a> {
    /// An answer that did not fit the schema.
    Unfit(&'a Step),
    /// Tool calls, each with what came of it.
    Round(&'a Step, Vec<(&'a ToolCall, Result<&'a str, &'a str>)>),
}

/// The steps since the last answer, or since the failure that the row was retried after.
fn this_try(steps: &[Step]) -> impl Iterator<Item = &Step> {
    steps.iter().rev().take_while(|step| !step.is_answer() && (step.failure.is_empty() || step.repairable))
}

/// The model calls that count towards `max_turns`. A retry gets as many again.
pub fn turns(steps: &[Step]) -> usize {
    this_try(steps).filter(|step| step.is_model_call()).count()
}

/// The answer that the next call is to mend. A row that ran out of repairs and is retried starts afresh.
pub fn to_repair(steps: &[Step]) -> Option<&Step> {
    let last = steps.last().filter(|step| step.repairable)?;
    (this_try(steps).filter(|step| step.repairable).count() % (REPAIRS + 1) != 0).then_some(last)
}

/// The places of the steps that the next call shows. What was shown before a turn with tool calls is always shown
/// again, since providers refuse a history that has been edited.
fn shown(steps: &[Step]) -> impl Iterator<Item = usize> {
    let start = steps.iter().rposition(Step::is_answer).map_or(0, |answer| answer + 1);
    (start..steps.len()).filter(|&place| {
        let is_replaced = steps.get(place + 1).is_some_and(|next| !next.failure.is_empty());
        steps[place].failure.is_empty() || (!is_replaced && to_repair(&steps[..=place]).is_some())
    })
}

pub fn is_new(steps: &[Step]) -> bool {
    shown(steps).next().is_none()
}

/// How much the history adds to the next call.
pub fn history_bytes(steps: &[Step]) -> usize {
    let bytes = |step: &Step| {
        let calls = step.tool_calls.iter();
        let written = step.text.len() + calls.clone().map(|call| call.name.len() + call.arguments.len()).sum::<usize>();
        let repair = if step.repairable { step.failure.len() + schema::REPAIR.len() } else { 0 };
        written.max(step.raw_turn.len()) + calls.map(|call| CALL_BYTES + call.error.len()).sum::<usize>() + repair
    };
    shown(steps).map(|place| bytes(&steps[place])).sum()
}

pub fn history(steps: &[Step]) -> Vec<Past<'_>> {
    let mut history = Vec::new();
    for step in shown(steps).map(|place| &steps[place]) {
        match (&step.tool_result, history.last_mut()) {
            (Some(result), Some(Past::Round(_, calls))) => {
                if let Some((_, told)) = calls.get_mut(result.call as usize) {
                    *told = if result.is_error { Err(&step.text) } else { Ok(&step.text) };
                }
            }
            (Some(_), _) => {}
            (None, _) if step.repairable => history.push(Past::Unfit(step)),
            (None, _) => {
                history.push(Past::Round(step, step.tool_calls.iter().map(|call| (call, Err(&*call.error))).collect()));
            }
        }
    }
    history
}

/// The place of the last model call.
pub fn last_turn(steps: &[Step]) -> Option<usize> {
    steps.iter().rposition(Step::is_model_call)
}

/// The tool calls that have to be made before the model is called again.
pub fn pending(steps: &[Step]) -> u64 {
    let Some(turn) = last_turn(steps).filter(|&turn| steps[turn].failure.is_empty()) else { return 0 };
    let asked = (0..u64::BITS).zip(&steps[turn].tool_calls).filter(|(_, call)| call.error.is_empty());
    let results = steps[turn + 1..].iter().filter_map(|step| step.tool_result.as_ref());
    results.fold(asked.fold(0, |mask, (call, _)| mask | bit(call)), |mask, result| mask & !bit(result.call))
}

pub fn bit(call: u32) -> u64 {
    1_u64.checked_shl(call).unwrap_or(0)
}

/// The calls of a mask, each with its index.
pub fn calls(steps: &[Step], mask: u64) -> impl Iterator<Item = (u32, &ToolCall)> {
    let all = last_turn(steps).filter(|_| mask != 0).map_or(&[][..], |turn| &steps[turn].tool_calls);
    (0..).zip(all).filter(move |&(call, _)| mask & bit(call) != 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn asks(errors: &[&str]) -> Step {
        let call = |error: &&str| ToolCall { error: (*error).into(), ..ToolCall::default() };
        Step { tool_calls: errors.iter().map(call).collect(), ..Step::default() }
    }

    fn result(call: u32, text: &str) -> Step {
        Step::of_tool(call, "tool", Ok(text.into()))
    }

    fn unfit(text: &str) -> Step {
        Step { text: text.into(), failure: "unfit".into(), repairable: true, ..Step::default() }
    }

    fn outline(steps: &[Step]) -> Vec<String> {
        let word = |past| match past {
            Past::Unfit(step) => step.text.clone(),
            Past::Round(_, calls) => calls.iter().map(|(_, told)| told.unwrap_or_else(|error| error)).collect(),
        };
        history(steps).into_iter().map(word).collect()
    }

    #[test]
    fn results_stand_in_the_order_of_their_calls_however_they_came() {
        let mut steps = vec![asks(&["", "b", ""]), result(2, "c")];
        assert_eq!(pending(&steps), 0b001);
        steps.push(result(0, "a"));
        assert_eq!((pending(&steps), outline(&steps)), (0, vec!["abc".to_owned()]));
    }

    #[test]
    fn an_answer_ends_the_conversation_and_a_failure_only_its_count_of_turns() {
        let mut steps = vec![asks(&[""]), result(0, "a"), Step { failure: "too many turns".into(), ..asks(&[""]) }];
        assert_eq!((pending(&steps), turns(&steps), outline(&steps)), (0, 0, vec!["a".to_owned()]));
        steps.push(Step::default());
        assert!(is_new(&steps));
    }

    #[test]
    fn an_unfit_answer_stays_in_the_history_once_tools_were_called_after_it() {
        let steps = [unfit("1"), unfit("2"), asks(&[""]), result(0, "a"), unfit("3")];
        assert_eq!(outline(&steps[..2]), ["2"]);
        assert_eq!(outline(&steps), ["2", "a"]);
        assert!(to_repair(&steps).is_none());
    }
}
