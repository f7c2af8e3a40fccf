//! Why a tool's call failed, by what follows. Whatever is not known to be harmless is `Unsure`.

use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// It was answered with an error, which is for the model.
    Tell(String),
    /// Not carried out, because of a rate limit.
    Throttled { reason: String, retry_after: Option<Duration> },
    /// Passing, and certainly not carried out.
    Retry(String),
    /// Passing, and it may have been carried out.
    Unsure(String),
    /// Not carried out, and no call will be until the operator acts: a wrong key, URL or command, or a spent quota.
    Blocked(String),
}

impl Fault {
    pub fn reason_mut(&mut self) -> &mut String {
        let (Self::Tell(reason)
        | Self::Throttled { reason, .. }
        | Self::Retry(reason)
        | Self::Unsure(reason)
        | Self::Blocked(reason)) = self;
        reason
    }

    pub fn into_reason(mut self) -> String {
        std::mem::take(self.reason_mut())
    }

    pub fn reword(mut self, words: impl FnOnce(&str) -> String) -> Self {
        *self.reason_mut() = words(self.reason_mut());
        self
    }
}
