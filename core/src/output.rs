//! A row's result, and its cells in the output.

use rowcall_proto::{
    internal::Plan,
    v1::{RowResult, RowStatus, Step},
};

/// The result of a job that has ended with these steps; `failure` is why it ended early.
pub fn result(row: i64, steps: Vec<Step>, failure: Option<String>) -> RowResult {
    let answers = steps.into_iter().filter(|step| step.failure.is_empty());
    let mut status = RowStatus::Ok;
    let answers = answers.inspect(|step| status = if step.truncated { RowStatus::Truncated } else { status });
    let answers = answers.map(|step| step.text).collect();
    let status = if failure.is_some() { RowStatus::Failed } else { status };
    RowResult { row, status: status.into(), answers, reason: failure.unwrap_or_default(), cursor: 0 }
}

pub fn skipped(row: i64) -> RowResult {
    RowResult { row, status: RowStatus::Skipped.into(), ..RowResult::default() }
}

/// Appends a cell for each of the plan's output columns. A row with no result is pending.
pub fn append_cells(plan: &Plan, result: Option<RowResult>, cells: &mut Vec<String>) {
    let result = result.unwrap_or_default();
    let status = match result.status() {
        RowStatus::Unspecified => "pending".to_owned(),
        RowStatus::Ok => "ok".to_owned(),
        RowStatus::Truncated => "truncated".to_owned(),
        RowStatus::Skipped => "skipped".to_owned(),
        RowStatus::Failed => format!("failed: {}", result.reason),
    };
    cells.extend(result.answers.into_iter().chain(std::iter::repeat(String::new())).take(plan.answers as usize));
    cells.push(status);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn several_answers_take_the_worst_status_and_keep_what_was_bought() {
        let step = |text: &str, truncated, failure: &str| Step {
            text: text.into(),
            truncated,
            failure: failure.into(),
            ..Step::default()
        };
        let cells = |result| {
            let mut cells = Vec::new();
            append_cells(&Plan { answers: 2, ..Plan::default() }, result, &mut cells);
            cells
        };
        let steps = vec![step("a", true, ""), step("no", false, "refused"), step("b", false, "")];
        assert_eq!(cells(Some(result(1, steps.clone(), None))), ["a", "b", "truncated"]);
        assert_eq!(cells(Some(result(1, steps[..2].to_vec(), Some("refused".into())))), ["a", "", "failed: refused"]);
        assert_eq!(cells(None), ["", "", "pending"]);
    }
}
