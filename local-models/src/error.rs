//! Why a model did not load or answer. Each message is complete by itself, so no error here has a `source`.

use std::error::Error;
use std::fmt::Display;

/// A model could not be loaded. It displays as a sentence for users.
#[derive(Debug, thiserror::Error)]
#[error("The local model {name} cannot be loaded: {cause}.")]
pub struct LoadError {
    pub(crate) name: String,
    pub(crate) cause: Cause,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error("its name is neither a Hugging Face repo (owner/name) nor the absolute path of a folder")]
    Name,
    #[error("there is no such folder")]
    NoFolder,
    #[error("it has no {0}")]
    Missing(String),
    #[error("it is not fully cached ({0} is missing), and HF_HUB_OFFLINE forbids a download")]
    Offline(String),
    #[error("the hub has no such repo or denies access ({0}); check the name, and set HF_TOKEN if the repo is gated")]
    NoRepo(String),
    #[error("the download failed: {0}")]
    Download(String),
    #[error("its architecture is {found}, and only {supported} is supported")]
    Architecture { found: String, supported: &'static str },
    #[error("its config.json sets {0}, which is not supported")]
    Setting(&'static str),
    #[error("its {file} is unusable: {reason}")]
    Unusable { file: String, reason: String },
    #[error("its weights do not match its config.json: {0}")]
    Weights(String),
}

impl Cause {
    pub(crate) fn missing(what: &str) -> Self {
        Self::Missing(what.to_owned())
    }

    pub(crate) fn unusable(file: &str, reason: impl Display) -> Self {
        Self::Unusable { file: file.to_owned(), reason: reason.to_string() }
    }

    /// An HTTP error names a refused connection or a bad certificate only in its deepest source.
    pub(crate) fn download(error: &(dyn Error + 'static)) -> Self {
        match std::iter::successors(error.source(), |&error| error.source()).last() {
            Some(deepest) => Self::Download(format!("{error}: {deepest}")),
            None => Self::Download(error.to_string()),
        }
    }
}

/// Texts got no vectors, and would fail again.
#[derive(Debug, thiserror::Error)]
#[error("the local model failed: {0}")]
pub struct EmbedError(pub(crate) String);

/// A call gave no answer. Apart from `Stopped`, the same request would fail again.
#[derive(Debug, thiserror::Error)]
pub enum AnswerError {
    #[error(
        "the prompt is too long: its {bytes} bytes do not fit the local model's context of {context_tokens} tokens"
    )]
    TooManyBytes { bytes: usize, context_tokens: usize },
    #[error("the prompt is too long: its {tokens} tokens fill the local model's context of {context_tokens} tokens")]
    TooManyTokens { tokens: usize, context_tokens: usize },
    #[error("the local model's chat template refused the prompt: {0}")]
    Template(String),
    #[error("the call was stopped")]
    Stopped,
    #[error("the local model failed: {0}")]
    Failed(String),
}

impl From<candle_core::Error> for AnswerError {
    fn from(error: candle_core::Error) -> Self {
        Self::Failed(error.to_string())
    }
}
