//! rmcp's errors as faults. Whatever is not known to be harmless is `Unsure`.

use std::error::Error;

use rmcp::ServiceError;
use rmcp::service::ClientInitializeError;
use rmcp::transport::DynamicTransportError;
pub use rowcall_core::tools::Fault;

use crate::{MOST_MESSAGE_BYTES, http};

/// rmcp makes this error up when it cannot resume the stream of a call that the server had accepted.
const STREAM_LOST: &str = "Session expired (HTTP 404)";

pub(crate) enum Failure {
    /// The connection is of no more use, and the request was not carried out: it can be sent on a new one.
    Gone(String),
    Fault(Fault),
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Gone(reason) => Self::Retry(reason),
            Failure::Fault(fault) => fault,
        }
    }
}

pub(crate) fn of_request(error: &ServiceError) -> Failure {
    Failure::Fault(match error {
        ServiceError::TransportSend(error) => return of_sending(error),
        ServiceError::McpError(error) if error.message != STREAM_LOST => {
            let data = error.data.as_ref().map(|data| format!(" {data}")).unwrap_or_default();
            Fault::Tell(format!("{} (error {}){data}", error.message, error.code.0))
        }
        ServiceError::McpError(_) | ServiceError::TransportClosed => {
            Fault::Unsure("the connection ended before the answer".into())
        }
        ServiceError::ResponseTooLarge { .. } => too_large(),
        error => Fault::Unsure(format!("the answer cannot be read: {error}")),
    })
}

/// No tool has been called yet, so nothing is `Unsure`, and nothing is for the model.
pub(crate) fn of_connecting(error: &ClientInitializeError) -> Fault {
    match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => of_connecting(fallback),
        ClientInitializeError::TransportError { error, .. } => before_any_call(of_sending(error).into()),
        ClientInitializeError::ConnectionClosed(_) => Fault::Retry("the connection ended before the answer".into()),
        error => Fault::Blocked(error.to_string()),
    }
}

pub(crate) fn before_any_call(fault: Fault) -> Fault {
    match fault {
        Fault::Unsure(reason) => Fault::Retry(reason),
        Fault::Tell(reason) => Fault::Blocked(reason),
        fault => fault,
    }
}

pub(crate) fn too_large() -> Fault {
    Fault::Tell(format!("The request was carried out, but its result is over {} MiB.", MOST_MESSAGE_BYTES >> 20))
}

fn of_sending(error: &DynamicTransportError) -> Failure {
    match error.error.downcast_ref() {
        Some(error) => http::failure(error),
        // A pipe refuses a write only when its reader is gone, and the reader never got the message's last byte.
        None => Failure::Gone(format!("the command does not read its input: {}", root_cause(&*error.error))),
    }
}

/// The outer errors only add the URL, which may hold a key.
pub(crate) fn root_cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
