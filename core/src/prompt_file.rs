//! A prompt file, as users write it in YAML.

use std::{collections::BTreeMap, path::PathBuf};

use rowcall_proto::v1::{PromptSpec, Sampling};
use serde::Deserialize;
use serde_json::Value;

use crate::{Invalid, credits::Credits, one_line, schema, tools::ToolList};

/// Every key is optional here, since a flag can stand in for it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PromptFile {
    pub input: Option<PathBuf>,
    pub model: Option<String>,
    pub system: Option<String>,
    pub prompt: Option<String>,
    pub answers: Option<i32>,
    pub output_column: Option<String>,
    pub max_output_tokens: Option<i32>,
    pub per_row: bool,
    pub schema: Option<Value>,
    pub tools: Option<ToolList>,
    /// By port.
    pub references: BTreeMap<String, PathBuf>,
    pub max_turns: Option<i32>,
    pub canvas: Option<String>,
    pub fallback: Option<Texts>,
    /// Unset: the columns are found by what their cells name.
    pub files: Option<Texts>,
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    pub top_k: Option<i32>,
    pub seed: Option<i64>,
    pub stop: Option<Texts>,
    pub reasoning_effort: Option<String>,
    pub budget: Option<Credits>,
    pub priority: Option<i32>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "expected a text or a list of texts; put quotes around a number")]
pub enum Texts {
    One(String),
    Many(Vec<String>),
}

fn list(texts: Option<Texts>) -> Vec<String> {
    match texts {
        Some(Texts::One(text)) => vec![text],
        Some(Texts::Many(texts)) => texts,
        None => Vec::new(),
    }
}

/// Refuses `prompt: Rate it from #1 to 5: {{text}}`, which YAML cuts short at the `#`.
fn check_comment(text: &str, key: &'static str, value: Option<&str>) -> Result<(), Invalid> {
    let written =
        text.lines().find_map(|line| line.trim_start_matches('\u{feff}').strip_prefix(key)?.strip_prefix(':'));
    let comment =
        written.zip(value).and_then(|(line, value)| line.trim().strip_prefix(value)?.trim().strip_prefix('#'));
    match comment.filter(|comment| comment.contains("{{") || comment.starts_with(char::is_alphanumeric)) {
        Some(comment) => {
            let message = format!(
                "YAML takes `#{}` for a comment, and leaves it out of {key}: put quotes around the text",
                one_line(comment)
            );
            Err(Invalid::new(key, message))
        }
        None => Ok(()),
    }
}

impl PromptFile {
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        // Or `enum: [yes, no]` in a schema would be two booleans.
        let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
        let file: Self = serde_saphyr::from_str_with_options(text, options).map_err(|error| {
            let number = error.location().map_or(0, |location| location.line() as usize);
            let line = number.checked_sub(1).and_then(|index| text.lines().nth(index)).unwrap_or_default();
            let value = line.split_once(':').map_or("", |(_, value)| value.trim());
            let needs_quotes =
                value.starts_with("{{") || (value.contains(": ") && !value.starts_with(['"', '\'', '{', '[']));
            let hint = if needs_quotes {
                "\nIn YAML, a value that starts with {{ or holds `: ` needs quotes around it."
            } else {
                ""
            };
            let shown = if line.is_empty() { String::new() } else { format!("\n  {}", one_line(line)) };
            Invalid::new("file", format!("{error}{shown}{hint}"))
        })?;
        check_comment(text, "prompt", file.prompt.as_deref())?;
        check_comment(text, "system", file.system.as_deref())?;
        Ok(file)
    }

    pub fn into_spec(self) -> PromptSpec {
        let Self { temperature, top_p, top_k, seed, .. } = self;
        let (stop, reasoning_effort) = (list(self.stop), self.reasoning_effort.unwrap_or_default());
        PromptSpec {
            prompt: self.prompt.unwrap_or_default(),
            model: self.model.unwrap_or_default(),
            system: self.system.unwrap_or_default(),
            answers: self.answers,
            output_column: self.output_column.unwrap_or_default(),
            max_output_tokens: self.max_output_tokens,
            per_row: self.per_row,
            schema: schema::as_written(self.schema),
            tools: self.tools.map(|ToolList(tools)| tools),
            max_turns: self.max_turns,
            canvas: self.canvas.unwrap_or_default(),
            fallback: list(self.fallback),
            files: list(self.files),
            sampling: Some(Sampling { temperature, top_p, top_k, seed, stop, reasoning_effort }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        let file = PromptFile::parse("\u{feff}model: no\r\nprompt: |\r\n  a\r\n  {{b}}\r\nbudget: 5\r\n").unwrap();
        assert_eq!(file.model.as_deref(), Some("no"));
        assert_eq!(file.prompt.as_deref(), Some("a\n{{b}}\n"));
        assert_eq!(file.budget, Some(Credits(5_000_000)));
    }

    #[test]
    fn words_in_a_schema_stay_words() {
        let spec = PromptFile::parse("schema: {enum: [yes, no, y, off, true]}\nstop: END").unwrap().into_spec();
        assert_eq!(spec.schema, r#"{"enum":["yes","no","y","off",true]}"#);
        assert_eq!(spec.sampling.unwrap().stop, ["END"]);
        let spec = PromptFile::parse("schema: {items: {type: [string, null], enum: [a, null]}}").unwrap().into_spec();
        assert_eq!(spec.schema, r#"{"items":{"type":["string","null"],"enum":["a",null]}}"#);
    }

    #[test]
    fn faults_are_named_with_their_line() {
        let error = PromptFile::parse("model: m\npromt: hi\n").unwrap_err().message;
        assert!(error.contains("promt") && error.contains("line 2"), "{error}");
        for (text, words) in [
            ("prompt: {{a}} b", "needs quotes"),
            ("prompt: Review: {{a}}", "needs quotes"),
            ("prompt: Rate {{a}} #1 to 5", "takes `#1 to 5` for a comment"),
            ("prompt: |\n  Name: {{a}}\nanswers: two", "column 10\n  answers: two"),
        ] {
            let error = PromptFile::parse(text).unwrap_err().message;
            assert!(error.contains(words), "{error}");
        }
        assert_eq!(PromptFile::parse("prompt: Rate {{a}}  # a remark").unwrap().prompt.unwrap(), "Rate {{a}}");
    }
}
