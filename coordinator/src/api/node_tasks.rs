//! The tasks of the nodes that make or read datasets. Each gives its node's outputs.

use futures::{StreamExt, TryStreamExt};
use rowcall_core::{Invalid, limits, one_line};
use rowcall_proto::{
    internal::Columns,
    v1::{Document, ExportStepsRequest, PromptSpec, Reference, Row, Step},
};
use serde::Deserialize;
use serde_json::{Map, Value, json, value::RawValue};

use super::{
    Api, Error, Result,
    children::Child,
    datasets::find,
    upload::Table,
    work::{Context, Done},
};
use crate::{
    ids,
    store::{datasets, runs},
};

pub fn dataset_value(stored: &datasets::Stored) -> Value {
    json!({"id": stored.dataset.id, "rows": stored.dataset.row_count, "columns": stored.dataset.columns})
}

fn text<'a>(value: &'a Value, name: &str) -> &'a str {
    value[name].as_str().unwrap_or_default()
}

/// A string is its text, and any other value stays JSON. `None` is a key that the record lacks.
fn row<'a>(values: impl Iterator<Item = Option<&'a str>>) -> Row {
    let mut row = Row::default();
    for json in values.map(Option::unwrap_or_default) {
        let text = serde_json::from_str::<String>(json).ok();
        row.json_cells.extend(text.is_none().then_some(row.cells.len() as u32));
        row.cells.push(text.unwrap_or_else(|| json.to_owned()));
    }
    row
}

fn table(names: Vec<String>, rows: Vec<Row>) -> Table {
    let columns = Columns { names, types: Vec::new() };
    Table { columns, rows: futures::stream::iter([Ok(rows)]).boxed(), read_as: String::new() }
}

impl Api {
    /// It is kept for as long as the run is.
    async fn keep(&self, context: &Context, table: Table) -> Result<Value> {
        let stored = self.store_table(context.home(), "made by a workflow", true, Some(context.run.id), table).await?;
        Ok(dataset_value(&stored))
    }

    async fn dataset(&self, context: &Context, value: &Value) -> Result<datasets::Stored> {
        find(&mut *self.shared.store.read().await?, context.home(), text(value, "id")).await
    }

    /// From rows, or from the text of one document.
    pub(super) async fn make_dataset(&self, context: &Context) -> Result<Value> {
        let arguments = context.arguments();
        let table = match arguments["rows"].as_array() {
            Some(records) => {
                let names: Map<_, _> = records
                    .iter()
                    .filter_map(Value::as_object)
                    .flatten()
                    .map(|(name, _)| (name.clone(), Value::Null))
                    .collect();
                let of_record = |record: &Value| {
                    let values: Vec<_> = names.keys().map(|name| record.get(name).map(Value::to_string)).collect();
                    row(values.iter().map(Option::as_deref))
                };
                table(names.keys().cloned().collect(), records.iter().map(of_record).collect())
            }
            None => {
                let bytes = futures::stream::iter([Ok(text(&arguments, "text").to_owned().into())]);
                let documents =
                    vec![Document { cell: 0, sha256: self.store_file(context.home(), bytes, None, None).await? }];
                let name = format!("{}.md", one_line(text(&arguments, "title")).trim_end_matches(".md"));
                table(vec!["file".to_owned(), "name".to_owned()], vec![Row { documents, ..Row::of(vec![name; 2]) }])
            }
        };
        Ok(json!({"dataset": self.keep(context, table).await?}))
    }

    /// The table that a Python node's code has left. Gives the dataset itself.
    pub(super) async fn keep_frame(&self, context: &Context) -> Result<Value> {
        #[derive(Deserialize)]
        struct Frame {
            columns: Vec<String>,
            rows: Vec<Vec<Box<RawValue>>>,
        }
        let frame: Frame = serde_json::from_str(&context.call.arguments)
            .map_err(|error| Invalid::new("dataset", error.to_string()))?;
        let rows = frame.rows.iter().map(|values| row(values.iter().map(|value| Some(value.get())))).collect();
        self.keep(context, table(frame.columns, rows)).await
    }

    pub(super) async fn run_agent(&self, context: &Context) -> Result<Done> {
        let (arguments, node) = (context.arguments(), context.node());
        let propose = async {
            let mut spec =
                PromptSpec { prompt: text(&arguments, "prompt").to_owned(), ..node.child.clone().unwrap_or_default() };
            if !text(&arguments, "system").is_empty() {
                text(&arguments, "system").clone_into(&mut spec.system);
            }
            let (mut primary, mut references) = (None, Vec::new());
            for (port, value) in node.ports.iter().zip(arguments["datasets"].as_array().into_iter().flatten()) {
                match port.is_primary {
                    _ if value.is_null() => {}
                    true => primary = Some(self.dataset(context, value).await?),
                    false => {
                        references.push(Reference { port: port.name.clone(), dataset_id: text(value, "id").to_owned() })
                    }
                }
            }
            self.propose_prompt(&context.scope()?, &spec, primary.as_ref(), &references, i64::MAX).await
        };
        let run = match self.child(context, propose).await? {
            Child::Going(child) => return Ok(Done::Waiting(child)),
            Child::Finished(run) => *run,
        };
        let (id, progress) = (ids::Kind::Run.show(run.id), &run.progress);
        if progress.failed > 0 && !node.goes_on_after_failed_rows {
            let (failed, rows, reason) = (progress.failed, run.rows, &progress.last_failure);
            return Err(Error::WrongState(format!(
                "{failed} of the {rows} rows of {id} failed, the last with: {reason}"
            )));
        }
        let counts = [("failed", progress.failed), ("truncated", progress.truncated)];
        let mut messages = self.clone().output(run, 0).boxed();
        let first = messages.try_next().await?.unwrap_or_default();
        let columns = Columns { names: first.columns, types: first.column_types };
        let mut dataset = self
            .keep(context, Table { columns, rows: messages.map_ok(|it| it.rows).boxed(), read_as: String::new() })
            .await?;
        dataset["run"] = id.into();
        counts.into_iter().for_each(|(name, rows)| dataset[name] = rows.into());
        Ok(Done::Text(json!({"dataset": dataset}).to_string()))
    }

    /// An agent's dataset reads as its tool calls and its answers, and any other as CSV.
    pub(super) async fn show_dataset(&self, context: &Context) -> Result<Value> {
        let value = &context.arguments()["dataset"];
        let (dataset, id) = (self.dataset(context, value).await?, ids::Kind::Run.parse(text(value, "run")));
        let run = runs::get(&mut *self.shared.store.read().await?, &context.run.space, id).await?;
        let Some(run) = run.filter(|run| run.progress.is_sealed == context.run.progress.is_sealed) else {
            return Ok(json!({"text": self.inline(&dataset).await?}));
        };
        let (has_rows, mut shown) = (run.rows > 1, String::new());
        let failures = match run.progress.failed {
            0 => String::new(),
            failed => format!("{failed} of {} rows failed, the last with: {}", run.rows, run.progress.last_failure),
        };
        let mut messages = self.clone().steps(run, ExportStepsRequest::default()).boxed();
        while let Some(message) = messages.try_next().await? {
            for steps in message.steps.chunk_by(|a, b| a.row == b.row) {
                shown.extend(has_rows.then(|| format!("Row {}\n", steps[0].row)));
                shown.extend(
                    steps
                        .iter()
                        .flat_map(|step| &step.tool_calls)
                        .map(|call| format!("[Tool Calling: {}] {}\n", call.name, call.arguments)),
                );
                shown.extend(steps.iter().filter(|step| step.is_answer()).flat_map(|Step { text, .. }| [text, "\n\n"]));
            }
            if shown.len() > limits::INLINE_DATASET_BYTES {
                return Err(Error::WrongState(format!(
                    "the text is longer than {}",
                    limits::mib(limits::INLINE_DATASET_BYTES)
                )));
            }
        }
        Ok(json!({"text": (shown + &failures).trim_end()}))
    }
}
