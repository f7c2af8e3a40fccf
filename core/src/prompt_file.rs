//! A prompt file, as users write it in YAML.

use std::path::PathBuf;

use serde::Deserialize;

use crate::{Invalid, credits::Credits};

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
    pub budget: Option<Credits>,
}

impl PromptFile {
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        serde_saphyr::from_str(text).map_err(|error| {
            let unquoted =
                text.lines().any(|line| line.split_once(':').is_some_and(|(_, v)| v.trim().starts_with("{{")));
            let hint = if unquoted { "\nIn YAML, a value that starts with {{ needs quotes around it." } else { "" };
            Invalid::new("file", format!("{error}{hint}"))
        })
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
    fn faults_are_named_with_their_line() {
        let error = PromptFile::parse("model: m\npromt: hi\n").unwrap_err().message;
        assert!(error.contains("promt") && error.contains("line 2"), "{error}");
        assert!(PromptFile::parse("prompt: {{a}} b\n").unwrap_err().message.contains("needs quotes"));
    }
}
