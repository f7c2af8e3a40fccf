//! Model calls and tool calls, by OpenTelemetry's conventions for generative AI, version 1.41.

use std::{
    sync::{Arc, LazyLock},
    time::{Duration, Instant},
};

use opentelemetry::{KeyValue, global, metrics::Histogram, trace::SpanKind};
use rowcall_proto::{
    internal::{Ending, Outcome, Target, Tool},
    v1::Step,
};

use crate::span::{Span, error_type};

const OPERATION: &str = "gen_ai.operation.name";

struct Meters {
    duration: Histogram<f64>,
    tokens: Histogram<u64>,
    tool_duration: Histogram<f64>,
}

static METERS: LazyLock<Meters> = LazyLock::new(|| {
    let meter = global::meter(crate::NAME);
    let seconds = |name, about| crate::meters::seconds(name, about, 0.01, 16);
    Meters {
        duration: seconds("gen_ai.client.operation.duration", "Model calls"),
        tool_duration: seconds("rowcall.tool.duration", "Tool calls"),
        tokens: meter
            .u64_histogram("gen_ai.client.token.usage")
            .with_description("Tokens of a model call")
            .with_unit("{token}")
            .with_boundaries((0..12).map(|step| 4_f64.powi(step)).collect())
            .build(),
    }
});

/// `None` if the call went well, or was not made.
fn setback(ending: &Ending) -> Option<&'static str> {
    match ending.outcome() {
        Outcome::Throttled => Some("rate_limited"),
        Outcome::TimedOut => Some("timeout"),
        Outcome::Retry => Some("unavailable"),
        Outcome::Failed => Some("rejected"),
        Outcome::Forbidden => Some("forbidden"),
        Outcome::Blocked => Some("blocked"),
        Outcome::Done | Outcome::HandedBack | Outcome::Waiting | Outcome::Unspecified => None,
    }
}

/// The calls to one model, with their labels worked out once.
pub struct ModelCalls {
    name: String,
    labels: [KeyValue; 3],
    token_labels: [Vec<KeyValue>; 2],
}

impl ModelCalls {
    pub fn chat(target: &Target) -> Self {
        Self::new("chat", target)
    }

    pub fn embeddings(target: &Target) -> Self {
        Self::new("embeddings", target)
    }

    fn new(operation: &'static str, target: &Target) -> Self {
        let provider = match target.provider.as_str() {
            "azure" => "azure.ai.openai",
            "gemini" => "gcp.gemini",
            other => other,
        };
        let labels = [
            KeyValue::new(OPERATION, operation),
            KeyValue::new("gen_ai.provider.name", Arc::<str>::from(provider)),
            KeyValue::new("gen_ai.request.model", Arc::<str>::from(&*target.model_id)),
        ];
        let with_type = |kind| [&labels[..], &[KeyValue::new("gen_ai.token.type", kind)]].concat();
        Self {
            name: format!("{operation} {}", target.model_id),
            token_labels: ["input", "output"].map(with_type),
            labels,
        }
    }

    pub fn start(&self, job: &Span, max_tokens: Option<i32>) -> Span {
        job.child(SpanKind::Client, || {
            let most = max_tokens.map(|most| KeyValue::new("gen_ai.request.max_tokens", i64::from(most)));
            (self.name.clone(), self.labels.iter().cloned().chain(most).collect())
        })
    }

    pub fn end(&self, span: Span, time: Duration, outcome: Result<&Step, &Ending>) {
        match outcome.map_or_else(setback, |step| (!step.failure.is_empty()).then_some("no_answer")) {
            None => METERS.duration.record(time.as_secs_f64(), &self.labels),
            Some(kind) => {
                METERS.duration.record(time.as_secs_f64(), &[&self.labels[..], &[error_type(kind)]].concat());
                span.fail(kind);
            }
        }
        let Ok(step) = outcome else { return };
        for (tokens, labels) in [step.input_tokens, step.output_tokens].into_iter().zip(&self.token_labels) {
            METERS.tokens.record(tokens.max(0) as u64, labels);
        }
        if span.is_sampled() {
            let reason = match step {
                Step { truncated: true, .. } => "length",
                _ if step.tool_calls.is_empty() => "stop",
                _ => "tool_call",
            };
            span.set([
                KeyValue::new("gen_ai.usage.input_tokens", step.input_tokens),
                KeyValue::new("gen_ai.usage.cache_read.input_tokens", step.cached_input_tokens),
                KeyValue::new("gen_ai.usage.output_tokens", step.output_tokens),
                KeyValue::new(
                    "gen_ai.response.finish_reasons",
                    opentelemetry::Value::Array(vec![opentelemetry::StringValue::from(reason)].into()),
                ),
            ]);
        }
    }
}

pub struct ToolCall<'a> {
    pub span: Span,
    /// Users name their custom tools as they like, so the label is the source, which the configuration bounds.
    source: &'a str,
    started: Instant,
}

impl<'a> ToolCall<'a> {
    /// `key` is the same in every attempt.
    pub fn start(job: &Span, tool: &'a Tool, key: &str) -> Self {
        let span = job.child(SpanKind::Internal, || {
            let attributes = vec![
                KeyValue::new(OPERATION, "execute_tool"),
                KeyValue::new("gen_ai.tool.name", tool.name.clone()),
                KeyValue::new("gen_ai.tool.call.id", key.to_owned()),
                KeyValue::new("gen_ai.tool.type", "function"),
            ];
            (format!("execute_tool {}", tool.name), attributes)
        });
        Self { span, source: &tool.source, started: Instant::now() }
    }

    /// Gives how long it took.
    pub fn end(self, outcome: Result<&Step, &Ending>) -> Duration {
        let is_error = |step: &Step| step.tool_result.as_ref().is_some_and(|result| result.is_error);
        let (time, error) =
            (self.started.elapsed(), outcome.map_or_else(setback, |it| is_error(it).then_some("tool_error")));
        let labels = [KeyValue::new("tool", self.source.to_owned()), error_type(error.unwrap_or_default())];
        METERS.tool_duration.record(time.as_secs_f64(), &labels[..1 + usize::from(error.is_some())]);
        error.inspect(|kind| self.span.fail(kind));
        time
    }
}
