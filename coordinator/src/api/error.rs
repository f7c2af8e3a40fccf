//! What can go wrong in a call, by what the caller does next. This is the one place that maps it to gRPC.

use std::{collections::HashMap, time::Duration};

use rowcall_core::{Invalid, one_line};
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use crate::store;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error("{0}")]
    Unauthenticated(&'static str),
    #[error("{0}")]
    Denied(String),
    #[error("there is no {0} `{name}`", name = one_line(.1))]
    NotFound(&'static str, String),
    #[error("{0}")]
    Exists(String),
    #[error("{0}")]
    WrongState(String),
    #[error("this key makes more than {0} calls a second")]
    TooFast(u32),
    #[error("the server is shutting down")]
    ShuttingDown,
    #[error(transparent)]
    Store(#[from] store::Error),
    /// From reading the caller's own stream.
    #[error(transparent)]
    Transport(#[from] Status),
}

impl From<rowcall_vectors::Error> for Error {
    fn from(error: rowcall_vectors::Error) -> Self {
        match error {
            rowcall_vectors::Error::Refused(reason) => Self::WrongState(reason),
            rowcall_vectors::Error::Sql(error) => Self::Store(error.into()),
        }
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let mut details = ErrorDetails::new();
        let (code, reason) = match &error {
            Error::Invalid(invalid) => {
                details.add_bad_request_violation(invalid.field, clip(&invalid.message));
                (Code::InvalidArgument, "INVALID")
            }
            Error::Unauthenticated(_) => (Code::Unauthenticated, "BAD_KEY"),
            Error::Denied(_) => (Code::PermissionDenied, "ROLE_TOO_LOW"),
            Error::NotFound(..) => (Code::NotFound, "NOT_FOUND"),
            Error::Exists(_) => (Code::AlreadyExists, "EXISTS"),
            Error::WrongState(_) => (Code::FailedPrecondition, "WRONG_STATE"),
            Error::TooFast(_) => (Code::ResourceExhausted, "TOO_FAST"),
            Error::ShuttingDown => (Code::Unavailable, "SHUTTING_DOWN"),
            Error::Store(store::Error::Sql(_) | store::Error::Silent) => (Code::Unavailable, "STORE_UNAVAILABLE"),
            Error::Store(store::Error::Unreadable(_)) => (Code::Unavailable, "OLDER_VERSION"),
            Error::Store(_) => (Code::Internal, "STORE_FAULT"),
            Error::Transport(status) => return status.clone(),
        };
        if matches!(code, Code::Unavailable | Code::ResourceExhausted) {
            details.set_retry_info(Some(Duration::from_millis(500)));
        }
        details.set_error_info(reason, "rowcall", HashMap::new());
        Self::with_error_details(code, clip(&error.to_string()), details)
    }
}

/// A status travels in headers, which clients cap at 8 KiB, and its text is there three times and encoded.
fn clip(message: &str) -> &str {
    &message[..message.floor_char_boundary(900)]
}

impl From<store::Error> for Status {
    fn from(error: store::Error) -> Self {
        Error::Store(error).into()
    }
}
