//! The spans that a row passes through on its way to a call.

use std::collections::HashMap;

use opentelemetry::{
    Context, KeyValue,
    context::{FutureExt, WithContext},
    global,
    propagation::TextMapPropagator,
    trace::{SpanKind, Status, TraceContextExt, Tracer},
};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use rowcall_proto::v1::RowStatus;

/// The header, as the W3C's Trace Context names it.
pub const TRACEPARENT: &str = "traceparent";

/// It ends when it is dropped. The default is none, and has no children.
#[derive(Default)]
pub struct Span(Context);

impl Span {
    /// Another process's, by its header.
    pub fn remote(header: &str) -> Self {
        if header.is_empty() {
            return Self::default();
        }
        let headers = HashMap::from([(TRACEPARENT.to_owned(), header.to_owned())]);
        Self(TraceContextPropagator::new().extract_with_context(&Context::new(), &headers))
    }

    /// The one that this task runs `within`.
    pub fn current() -> Self {
        Self(Context::current())
    }

    pub fn within<F: Future>(&self, work: F) -> WithContext<F> {
        work.with_context(self.0.clone())
    }

    /// Empty for none.
    pub fn header(&self) -> String {
        let mut headers = HashMap::new();
        TraceContextPropagator::new().inject_context(&self.0, &mut headers);
        headers.remove(TRACEPARENT).unwrap_or_default()
    }

    pub fn is_sampled(&self) -> bool {
        self.0.span().span_context().is_sampled()
    }

    /// A child or, from none, the root of a new trace. The sampler decides whether it is kept.
    pub(crate) fn start(&self, name: String, kind: SpanKind, attributes: Vec<KeyValue>) -> Self {
        let tracer = global::tracer(crate::NAME);
        let builder = tracer.span_builder(name).with_kind(kind).with_attributes(attributes);
        Self(self.0.with_span(builder.start_with_context(&tracer, &self.0)))
    }

    /// Costs nothing in a row that is not traced.
    pub(crate) fn child(&self, kind: SpanKind, describe: impl FnOnce() -> (String, Vec<KeyValue>)) -> Self {
        if !self.is_sampled() {
            return Self::default();
        }
        let (name, attributes) = describe();
        self.start(name, kind, attributes)
    }

    pub(crate) fn set(&self, attributes: impl IntoIterator<Item = KeyValue>) {
        self.0.span().set_attributes(attributes);
    }

    pub(crate) fn fail(&self, kind: &'static str) {
        self.set([error_type(kind)]);
        self.0.span().set_status(Status::error(""));
    }

    pub fn command(&self, name: &str) -> Self {
        self.start(format!("rowcall {name}"), SpanKind::Internal, Vec::new())
    }

    /// From a row's first job to its result.
    pub fn row(&self, run: &str, row: i64, is_agent: bool) -> Self {
        self.child(SpanKind::Internal, || {
            let mut attributes = vec![KeyValue::new("rowcall.run", run.to_owned()), KeyValue::new("rowcall.row", row)];
            if is_agent {
                attributes.push(KeyValue::new("gen_ai.operation.name", "invoke_agent"));
                attributes.push(KeyValue::new("gen_ai.conversation.id", format!("{run}/{row}")));
            }
            (if is_agent { "invoke_agent" } else { "row" }.to_owned(), attributes)
        })
    }

    pub fn end_row(self, status: RowStatus) {
        self.set([KeyValue::new("rowcall.row.status", crate::meters::status_name(status))]);
        if status == RowStatus::Failed {
            self.fail("failed");
        }
    }

    /// The moment at which the leader leases a job out.
    pub fn send_job(&self, node: &str, attempt: i64) -> Self {
        self.child(SpanKind::Producer, || {
            let node = (!node.is_empty()).then(|| KeyValue::new("rowcall.node", node.to_owned()));
            let attributes = [messaging("send"), KeyValue::new("rowcall.attempt", attempt)].into_iter().chain(node);
            ("send job".to_owned(), attributes.collect())
        })
    }

    /// From when a worker starts the job to when it reports its end.
    pub fn process_job(&self) -> Self {
        self.child(SpanKind::Consumer, || ("process job".to_owned(), vec![messaging("process")]))
    }
}

fn messaging(operation: &'static str) -> KeyValue {
    KeyValue::new("messaging.operation.type", operation)
}

pub(crate) fn error_type(kind: &'static str) -> KeyValue {
    KeyValue::new("error.type", kind)
}
