//! Calls to the API.

use std::{sync::LazyLock, time::Instant};

use axum::{extract::Request, middleware::Next, response::Response};
use opentelemetry::{KeyValue, metrics::Histogram, trace::SpanKind};
use tonic::Code;

use crate::{Span, TRACEPARENT};

/// The one call that starts a trace by itself. A console that polls would otherwise drown the rest.
const SUBMIT: &str = "rowcall.v1.RunService/SubmitRun";

/// By their numbers.
const CODES: [&str; 17] = [
    "OK",
    "CANCELLED",
    "UNKNOWN",
    "INVALID_ARGUMENT",
    "DEADLINE_EXCEEDED",
    "NOT_FOUND",
    "ALREADY_EXISTS",
    "PERMISSION_DENIED",
    "RESOURCE_EXHAUSTED",
    "FAILED_PRECONDITION",
    "ABORTED",
    "OUT_OF_RANGE",
    "UNIMPLEMENTED",
    "INTERNAL",
    "UNAVAILABLE",
    "DATA_LOSS",
    "UNAUTHENTICATED",
];

static DURATION: LazyLock<Histogram<f64>> =
    LazyLock::new(|| crate::meters::seconds("rowcall.api.duration", "API calls, to the start of the reply", 0.001, 15));

/// A middleware. The handler runs within the call's span.
pub async fn observe_api_call(request: Request, next: Next) -> Response {
    let (started, method) = (Instant::now(), request.uri().path().trim_start_matches('/').to_owned());
    let header = request.headers().get(TRACEPARENT).and_then(|value| value.to_str().ok());
    let mut span = Span::remote(header.unwrap_or_default());
    if span.is_sampled() || method == SUBMIT {
        let attributes = vec![KeyValue::new("rpc.system.name", "grpc"), KeyValue::new("rpc.method", method.clone())];
        span = span.start(method.clone(), SpanKind::Server, attributes);
    }
    let response = span.within(next.run(request)).await;
    // A reply that has begun well has its status at its end.
    let code = response.headers().get("grpc-status").map_or(Code::Ok, |code| Code::from_bytes(code.as_bytes()));
    let (name, method) =
        (CODES[code as usize], if code == Code::Unimplemented { "unknown".to_owned() } else { method });
    span.set([KeyValue::new("rpc.response.status_code", name)]);
    if code != Code::Ok {
        span.fail(name);
    }
    DURATION.record(started.elapsed().as_secs_f64(), &[KeyValue::new("method", method), KeyValue::new("code", name)]);
    response
}
