//! A job that is leased for tool calls: it makes them together, and reports each as it ends.

use std::collections::HashMap;

use futures::{StreamExt, stream::FuturesUnordered};
use rowcall_proto::internal::{Ending, Outcome, Report};
use rowcall_telemetry::Span;

use crate::{job::Job, outbox::Post, tools::Kit};

impl Job {
    /// Gives the report that ends the attempt. A call that has neither a step nor a setback was not made.
    pub async fn make_calls(self, kit: &Kit, span: &Span) -> Report {
        let (setting, mut setbacks) = (&self.setting, HashMap::new());
        let mut report = self.report(None, None);
        let calls = self.work.calls.iter().filter(|_| setting.may_go_on());
        let mut calls: FuturesUnordered<_> =
            calls.map(|call| async move { (call.call, kit.call(call, setting, span).await) }).collect();
        while let Some((call, outcome)) = calls.next().await {
            match outcome {
                Ok(step) => report.step = Some(step),
                Err(ending) if ending.outcome() == Outcome::HandedBack => {}
                Err(ending) => drop(setbacks.insert(call, ending)),
            }
            if report.step.is_some() && !calls.is_empty() {
                let next = Report { steps_before: report.steps_before + 1, ..self.report(None, None) };
                setting.posts.send(Post::Report(std::mem::replace(&mut report, next))).ok();
            }
        }
        Report { setbacks, ending: Some(Ending::new(Outcome::HandedBack, "")), ..report }
    }
}
