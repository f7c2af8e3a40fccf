//! Writing for people and for programs. Results go to standard output, and all else to standard error.

use std::{
    fmt::Display,
    io::{IsTerminal, Write, stderr, stdout},
    sync::LazyLock,
    time::SystemTime,
};

use comfy_table::{ContentArrangement, Table, presets};
use indicatif::{HumanCount, MultiProgress};
use rowcall_core::{credits::Credits, one_line};
use rowcall_proto::v1::{Run, RunState};
use serde_json::{Number, Value, json};

const TERMINAL_CELL_CHARS: usize = 2_000;

pub fn bars() -> &'static MultiProgress {
    static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);
    &BARS
}

/// A message. A closed pipe is no reason to stop a run, so errors are dropped here and in `line`.
pub fn note(message: impl Display) {
    bars().suspend(|| writeln!(stderr(), "{}", printable(&message.to_string())).ok());
}

pub fn line(result: impl Display) {
    writeln!(stdout(), "{result}").ok();
}

/// Cells and answers must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|c: char| c.is_control() && c != '\n', " ")
}

/// Text that a program may read, and that is changed only for a terminal.
pub fn for_stdout(text: &str) -> String {
    if stdout().is_terminal() { printable(text) } else { text.to_owned() }
}

pub fn error(error: &anyhow::Error) -> String {
    match error.downcast_ref::<tonic::Status>() {
        Some(status) => status.message().to_owned(),
        None => {
            // Many errors already end in the text of their source.
            let causes = error.chain().map(ToString::to_string);
            causes
                .reduce(|all, cause| if all.contains(&cause) { all } else { format!("{all}: {cause}") })
                .unwrap_or_default()
        }
    }
}

pub fn table(columns: &[impl AsRef<str>], rows: impl IntoIterator<Item = Vec<String>>) {
    let cell = |text: &str| match text.char_indices().nth(TERMINAL_CELL_CHARS) {
        Some((end, _)) => printable(&text[..end]) + "…",
        None => printable(text),
    };
    let mut table = Table::new();
    table.load_style(presets::UTF8_FULL_CONDENSED).set_content_arrangement(ContentArrangement::Dynamic);
    table.set_header(columns.iter().map(|name| cell(name.as_ref())));
    table.add_rows(rows.into_iter().map(|row| row.iter().map(|text| cell(text)).collect::<Vec<_>>()));
    line(table);
}

/// Objects as a table of these of their keys.
pub fn objects(columns: &[&str], objects: &[Value]) {
    let text = |value: &Value| match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    table(columns, objects.iter().map(|object| columns.iter().map(|&key| text(&object[key])).collect()));
}

/// A list: as `{name: […]}`, or as a table.
pub fn list(json: bool, name: &str, columns: &[&str], all: Vec<Value>) {
    if json { line(json!({ name: all })) } else { objects(columns, &all) }
}

pub fn count(count: i64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count as u64), if count == 1 { "" } else { "s" })
}

pub fn names(names: &[String]) -> String {
    one_line(&names.join(", "))
}

pub fn credits(microcredits: i64) -> Value {
    Credits(microcredits).to_string().parse::<Number>().map_or(Value::Null, Value::Number)
}

pub fn time(time: Option<impl TryInto<SystemTime>>) -> Option<String> {
    Some(humantime::format_rfc3339_seconds(time?.try_into().ok()?).to_string())
}

/// `RUN_STATE_PAUSED` as `paused`.
pub fn word(enum_name: &str) -> String {
    enum_name.rsplit('_').next().unwrap_or_default().to_lowercase()
}

pub fn run_object(run: &Run) -> Value {
    json!({
        "run": run.id,
        "state": word(run.state().as_str_name()),
        "rows": run.rows,
        "succeeded": run.succeeded,
        "truncated": run.truncated,
        "skipped": run.skipped,
        "failed": run.failed,
        "reused": run.reused,
        "files": run.files,
        "tool_errors": run.tool_errors,
        "credits": credits(run.charged_microcredits),
        "budget": run.budget_microcredits.map(credits),
        "held": credits(run.held_microcredits),
        "in_flight": run.in_flight,
        "unconfirmed_calls": run.unconfirmed_calls,
        "reason": run.reason,
        "model": run.model,
        "priority": run.priority,
        "created": time(run.create_time),
    })
}

pub fn run_text(run: &Run) -> String {
    let counts = [
        (run.succeeded, "ok"),
        (run.truncated, "truncated"),
        (run.skipped, "skipped"),
        (run.failed, "failed"),
        (run.rows - run.ended_rows(), "pending"),
    ];
    let counts = counts
        .iter()
        .filter(|(rows, _)| *rows > 0)
        .map(|(rows, what)| format!(", {} {what}", HumanCount(*rows as u64)));
    let budget = run.budget_microcredits.map(|budget| format!(" of {}", Credits(budget))).unwrap_or_default();
    let mut text = format!(
        "{} is {}: {}{}. Credits: {}{budget}.",
        run.id,
        word(run.state().as_str_name()),
        count(run.rows, "row"),
        counts.collect::<String>(),
        Credits(run.charged_microcredits),
    );
    if run.reused > 0 {
        text += &format!(" Reused: {}.", count(run.reused, "row"));
    }
    if !run.reason.is_empty() {
        text += &format!(
            "\n{} {}",
            if run.state() == RunState::Paused { "It paused because" } else { "It is" },
            run.reason
        );
    }
    if run.failed > 0 {
        text += &format!("\nThe last failure: {}", run.last_failure);
    }
    if run.tool_errors > 0 {
        text += &format!("\n{} ended in an error: `rowcall trace` shows them.", count(run.tool_errors, "tool call"));
    }
    if run.truncated > 0 {
        text += "\nTruncated answers reached max_output_tokens.";
    }
    if run.unconfirmed_calls > 0 {
        text += &format!("\n{}", unconfirmed(run.unconfirmed_calls));
    }
    text
}

pub fn unconfirmed(calls: i64) -> String {
    let calls = count(calls, "call");
    format!("Unconfirmed: up to {calls} lost or timed out, not charged here but perhaps on the provider's bill.")
}

pub fn run(json: bool, run: &Run) {
    if json { line(run_object(run)) } else { line(printable(&run_text(run))) }
}
