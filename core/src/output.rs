//! A row's result, and its cells in the output.

use std::collections::HashMap;

use rowcall_proto::{
    internal::Plan,
    v1::{PromptSpec, Row, RowResult, RowStatus, Step},
};
use serde_json::value::RawValue;

use crate::{Invalid, limits, names};

const DEFAULT_COLUMN: &str = "output_response";

/// What the output adds to the input: the answers, each one's fields, the model if it can differ, and the status.
pub(crate) fn columns(spec: &PromptSpec, fields: &[String]) -> Result<Vec<String>, Invalid> {
    limits::check_name("output_column", &spec.output_column)?;
    let name = names::tidy(&spec.output_column);
    let name = if name.is_empty() { DEFAULT_COLUMN } else { &name };
    let answers = match spec.answers.unwrap_or(1) {
        1 => vec![name.to_owned()],
        answers @ 2..=limits::ANSWERS => (1..=answers).map(|number| format!("{name}_{number}")).collect(),
        _ => return Err(Invalid::new("answers", format!("answers must be from 1 to {}", limits::ANSWERS))),
    };
    if answers.len() * fields.len() > limits::COLUMNS {
        return Err(Invalid::new("schema", format!("the answers' fields would be over {} columns", limits::COLUMNS)));
    }
    let mut columns = answers.clone();
    columns.extend(answers.iter().flat_map(|answer| fields.iter().map(move |field| format!("{answer}.{field}"))));
    columns.extend((!spec.fallback.is_empty()).then(|| format!("{name}_model")));
    columns.push(format!("{name}_status"));
    Ok(columns)
}

/// The result of a job that has ended with these steps; `failure` is why it ended early.
pub fn result(row: i64, steps: Vec<Step>, failure: Option<String>) -> RowResult {
    let mut result = RowResult { row, status: RowStatus::Ok.into(), ..RowResult::default() };
    result.files = steps.iter().flat_map(Step::files).cloned().collect();
    for step in steps.into_iter().filter(Step::is_answer) {
        if step.truncated {
            result.set_status(RowStatus::Truncated);
        }
        if !step.model.is_empty() && !result.models.contains(&step.model) {
            result.models.push(step.model);
        }
        result.answers.push(step.text);
    }
    match failure {
        Some(reason) => RowResult { status: RowStatus::Failed.into(), reason, ..result },
        None => result,
    }
}

pub fn skipped(row: i64) -> RowResult {
    RowResult { row, status: RowStatus::Skipped.into(), ..RowResult::default() }
}

/// Makes a row of the input one of the output. A row with no result is pending.
pub fn append_cells(plan: &Plan, result: Option<RowResult>, row: &mut Row) {
    let result = result.unwrap_or_default();
    let status = match result.status() {
        RowStatus::Unspecified => "pending".to_owned(),
        RowStatus::Ok => "ok".to_owned(),
        RowStatus::Truncated => "truncated".to_owned(),
        RowStatus::Skipped => "skipped".to_owned(),
        RowStatus::Failed => format!("failed: {}", result.reason),
    };
    row.files.clear();
    row.documents.clear();
    if plan.flow.is_some() {
        append_fields(plan, result.answers.first().map_or("", String::as_str), row);
        return row.cells.push(status);
    }
    let first = row.cells.len();
    row.cells.extend(result.answers.into_iter().chain(std::iter::repeat(String::new())).take(plan.answers as usize));
    if !plan.fields.is_empty() {
        (first..row.cells.len()).for_each(|answer| append_fields(plan, &row.cells[answer].clone(), row));
    }
    row.cells.extend((plan.targets.len() > 1).then(|| result.models.join(", ")));
    row.cells.push(status);
}

/// A string is its text. Any other value stays the JSON that the model wrote, so that no number is rounded.
fn append_fields(plan: &Plan, answer: &str, row: &mut Row) {
    let values: HashMap<String, &RawValue> = serde_json::from_str(answer).unwrap_or_default();
    for field in &plan.fields {
        let json = values.get(field).map_or("null", |value| value.get());
        let text = serde_json::from_str::<String>(json).ok();
        row.json_cells.extend(text.is_none().then_some(row.cells.len() as u32));
        row.cells.push(text.unwrap_or_else(|| json.to_owned()));
    }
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
            let mut row = Row::default();
            append_cells(&Plan { answers: 2, ..Plan::default() }, result, &mut row);
            row.cells
        };
        let steps = vec![step("a", true, ""), step("no", false, "refused"), step("b", false, "")];
        assert_eq!(cells(Some(result(1, steps.clone(), None))), ["a", "b", "truncated"]);
        assert_eq!(cells(Some(result(1, steps[..2].to_vec(), Some("refused".into())))), ["a", "", "failed: refused"]);
        assert_eq!(cells(None), ["", "", "pending"]);
    }
}
