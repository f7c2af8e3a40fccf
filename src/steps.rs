//! A row's steps, for people and for programs.

use anyhow::Result;
use rowcall_core::{credits::Credits, one_line};
use rowcall_proto::v1::{ExportStepsRequest, Run, SavedFile, Step, ToolCall};
use serde_json::{Value, json};

use crate::{client::Client, download, show};

pub async fn of_row(client: &Client, run: &Run, row: i64) -> Result<Vec<Step>> {
    let (mut steps, request) =
        (Vec::new(), ExportStepsRequest { run_id: run.id.clone(), after_row: row - 1, last_row: row });
    download::steps(client, request, |found| {
        steps.extend_from_slice(found);
        Ok(true)
    })
    .await?;
    Ok(steps)
}

fn model<'a>(run: &'a Run, step: &'a Step) -> &'a str {
    if step.model.is_empty() { &run.model } else { &step.model }
}

pub fn object(run: &Run, step: &Step) -> Value {
    let (credits, seconds) = (show::credits(step.charged_microcredits), step.duration_microseconds as f64 / 1e6);
    let file = |file: &SavedFile| json!({"name": file.name, "sha256": file.sha256, "size": file.size});
    let call = |call: &ToolCall| json!({"name": call.name, "arguments": call.arguments, "error": call.error});
    let mut object = match &step.tool_result {
        _ if let Some(end) = &step.node_end => json!({
            "ended": true,
            "outputs": serde_json::from_str::<Value>(&end.outputs).ok(),
            "tool_calls": Value::from_iter(step.tool_calls.iter().map(call)),
            "failure": end.failure,
            "credits": credits,
        }),
        Some(result) => json!({
            "tool": result.name,
            "call": result.call,
            "text": step.text,
            "is_error": result.is_error,
            "files": Value::from_iter(result.files.iter().map(file)),
            "credits": credits,
            "seconds": seconds,
        }),
        None => json!({
            "model": model(run, step),
            "reused": step.reused,
            "text": step.text,
            "tool_calls": Value::from_iter(step.tool_calls.iter().map(call)),
            "truncated": step.truncated,
            "failure": step.failure,
            "input_tokens": step.input_tokens,
            "cached_input_tokens": step.cached_input_tokens,
            "output_tokens": step.output_tokens,
            "credits": credits,
            "seconds": seconds,
        }),
    };
    if !step.node.is_empty() {
        object["node"] = step.node.as_str().into();
    }
    object
}

/// Each of a row's steps, with the calls numbered. `is_brief` cuts each text to one line.
pub fn texts<'a>(run: &'a Run, steps: &'a [Step], skipped: usize, is_brief: bool) -> impl Iterator<Item = String> + 'a {
    let numbers = steps.iter().scan(0, |calls, step| {
        *calls += usize::from(step.node_end.is_none());
        Some(*calls)
    });
    numbers.zip(steps).skip(skipped).map(move |(number, step)| text(run, number, step, is_brief))
}

fn text(run: &Run, number: usize, step: &Step, is_brief: bool) -> String {
    let shown = |text: &str| if is_brief { one_line(text) } else { text.to_owned() };
    let seconds = step.duration_microseconds as f64 / 1e6;
    let cost =
        if step.reused { "reused".to_owned() } else { format!("credits: {}", Credits(step.charged_microcredits)) };
    let what = match &step.tool_result {
        Some(result) => format!("tool {}{}", result.name, if result.is_error { ", with an error" } else { "" }),
        None => format!("{}; {} tokens in, {} out", model(run, step), step.input_tokens, step.output_tokens),
    };
    let mut lines = match (&step.node_end, step.node.as_str()) {
        (Some(end), node) if end.failure.is_empty() => {
            vec![format!("Node {node} ended. {}", shown(&end.outputs)).trim_end().to_owned()]
        }
        (Some(end), node) => vec![format!("Node {node} failed: {}", end.failure)],
        (None, "") => vec![format!("Step {number}: {what}; {seconds:.2} s; {cost}"), shown(&step.text)],
        (None, node) => vec![format!("Step {number}, node {node}: {what}; {seconds:.2} s; {cost}"), shown(&step.text)],
    };
    for call in &step.tool_calls {
        lines.push(format!("[Tool Calling: {}] {}", one_line(&call.name), shown(&call.arguments)));
        lines.extend((!call.error.is_empty()).then(|| format!("Not made: {}", call.error)));
    }
    lines.extend(step.files().iter().map(|file| format!("Saved: {}", one_line(&file.name))));
    lines.extend((!step.failure.is_empty()).then(|| format!("No answer: {}", step.failure)));
    lines.retain(|line| !line.is_empty());
    show::printable(&lines.join("\n"))
}

/// Shows the steps of an agent or a workflow that runs once, as they come.
pub struct Live {
    is_hidden: bool,
    shown: usize,
}

impl Live {
    pub fn new(is_hidden: bool) -> Self {
        Self { is_hidden, shown: 0 }
    }

    pub async fn show(&mut self, client: &Client, run: &Run) -> Result<()> {
        if !self.is_hidden && (run.has_tools || run.is_workflow) && run.rows == 1 && run.steps as usize > self.shown {
            let steps = of_row(client, run, 1).await?;
            texts(run, &steps, self.shown, true).for_each(show::note);
            self.shown = steps.len();
        }
        Ok(())
    }
}
