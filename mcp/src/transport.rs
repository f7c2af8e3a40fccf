//! Where a server is. Its headers and environment hold secrets, so it has no `Debug`, and errors are cleared of them.

use std::collections::BTreeMap;
use std::path::PathBuf;

/// Hiding shorter values would blot out statuses and common words.
const SHORTEST_SECRET: usize = 5;

#[derive(Clone)]
pub enum Transport {
    /// `env` is added to a minimal environment, and `folder` is the working folder.
    Command {
        command: Vec<String>,
        env: BTreeMap<String, String>,
        folder: PathBuf,
    },
    Url {
        url: String,
        headers: Vec<(String, String)>,
    },
}

impl Transport {
    pub(crate) fn redact(&self, text: &str) -> String {
        let mut secrets: Vec<&str> = match self {
            Self::Command { env, .. } => env.values().map(String::as_str).collect(),
            Self::Url { headers, .. } => headers.iter().map(|(_, value)| value.as_str()).collect(),
        };
        // A server that quotes a token leaves out the scheme before it.
        let tokens: Vec<_> = secrets.iter().filter_map(|value| Some(value.split_once(' ')?.1)).collect();
        secrets.extend(tokens);
        secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets.into_iter().fold(text.to_owned(), |text, secret| text.replace(secret, "[hidden]"))
    }
}
