//! One job: a model call for each answer that its finished steps still lack, each metered against its hold. When the
//! model asks for tools, the job goes back to the leader, which leases those calls out in their own lanes.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicI64, Ordering},
    },
    time::{Duration, Instant},
};

use rowcall_core::{
    conversation, credits,
    job::{self, Size},
    lease,
};
use rowcall_proto::{
    internal::{Ending, Outcome, Report, Work},
    v1::Step,
};
use rowcall_telemetry::Span;
use tokio::sync::mpsc::UnboundedSender;

use crate::{
    outbox::Post,
    prompt::Prompt,
    providers::{Call, Model},
    tools::Kit,
};

/// The worker's leave to start steps, on its own clock.
pub struct Lease {
    start: Instant,
    until: AtomicI64,
}

impl Lease {
    pub fn new() -> Self {
        Self { start: Instant::now(), until: AtomicI64::new(0) }
    }

    pub fn now(&self) -> i64 {
        self.start.elapsed().as_millis() as i64
    }

    pub fn renew(&self, heartbeat_sent_at: i64) {
        self.until.fetch_max(heartbeat_sent_at + lease::WORKER_STOPS_AFTER, Ordering::Relaxed);
    }

    pub fn is_valid(&self) -> bool {
        self.now() < self.until.load(Ordering::Relaxed)
    }
}

/// What a job calls.
#[derive(Clone)]
pub enum Callee {
    Model(Arc<Model>),
    Tools(Arc<Kit>),
}

/// What the jobs of one assignment share.
pub struct Setting {
    pub run: i64,
    pub lane: String,
    pub callee: Callee,
    pub timeout: Duration,
    /// The jobs are to be handed back before their next step.
    pub stopped: AtomicBool,
    pub lease: Arc<Lease>,
    pub posts: UnboundedSender<Post>,
}

impl Setting {
    pub fn may_go_on(&self) -> bool {
        !self.stopped.load(Ordering::Relaxed) && self.lease.is_valid()
    }
}

pub struct Job {
    pub setting: Arc<Setting>,
    pub work: Work,
}

impl Job {
    pub fn lease(&self) -> (i64, i64, i64) {
        (self.setting.run, self.work.job, self.work.attempt)
    }

    pub fn report(&self, step: Option<Step>, ending: Option<Ending>) -> Report {
        let (run, job, attempt) = self.lease();
        let steps_before = self.work.steps_before + self.work.steps.len() as u32;
        Report { run, job, attempt, steps_before, step, ending, ..Report::default() }
    }

    /// Posts a report for each step but the last, and gives the one that ends the attempt.
    pub async fn run(self) -> Report {
        let span = Span::remote(&self.work.trace).process_job();
        match self.setting.callee.clone() {
            Callee::Model(model) => self.ask(&model, &span).await,
            // Boxed, since every job's task would otherwise be as large as this.
            Callee::Tools(kit) => Box::pin(self.make_calls(&kit, &span)).await,
        }
    }

    async fn ask(mut self, model: &Model, span: &Span) -> Report {
        let (setting, plan) = (self.setting.clone(), &model.plan);
        let first_size = Size::of(plan, &self.work.cells);
        loop {
            let answers_left = job::answers_left(plan, &self.work.steps);
            if answers_left <= 0 {
                return self.report(None, Some(Ending::new(Outcome::Done, "")));
            }
            let size = first_size.after(&self.work.steps);
            let worst = size.worst_charge(plan, &model.target);
            if worst > self.work.hold || !setting.may_go_on() {
                return self.report(None, Some(Ending::new(Outcome::HandedBack, "")));
            }
            let call = Call {
                prompt: Prompt::new(plan, model.shape, &self.work.cells, &self.work.steps),
                answers: i64::from(plan.answers) - answers_left,
                load: size.load(plan),
                timeout: setting.timeout,
            };
            let (started, mut quotas) = (Instant::now(), Vec::new());
            let span = model.calls.start(span, Some(plan.max_output_tokens));
            let outcome = model.call(&call, &mut quotas).await;
            let time = started.elapsed();
            model.calls.end(span, time, outcome.as_ref());
            let mut step = match outcome {
                Ok(step) => step,
                Err(ending) => return Report { quotas, ..self.report(None, Some(ending)) },
            };
            let turns = conversation::turns(&self.work.steps) as i32 + 1;
            if !step.tool_calls.is_empty() && step.failure.is_empty() && turns >= plan.max_turns {
                step.failure = format!("the model was still calling tools at the limit of {turns} turns (max_turns)");
            }
            step.duration_microseconds = time.as_micros() as i64;
            step.charged_microcredits = credits::cost(&model.target.price.unwrap_or_default(), &step).min(worst);
            self.work.hold -= step.charged_microcredits;
            self.work.most_calls -= 1;

            let mut report = Report { quotas, ..self.report(None, None) };
            self.work.steps.push(step);
            report.ending =
                self.ending(answers_left).or((self.work.most_calls <= 0).then(|| Ending::new(Outcome::HandedBack, "")));
            if report.ending.is_some() {
                return Report { step: self.work.steps.pop(), ..report };
            }
            setting.posts.send(Post::Report(Report { step: self.work.steps.last().cloned(), ..report })).ok();
        }
    }

    /// How the job ends with its last step, if it does. `answers_left` is from before that step.
    fn ending(&self, answers_left: i64) -> Option<Ending> {
        let step = self.work.steps.last().filter(|_| conversation::to_repair(&self.work.steps).is_none())?;
        let reason = match step.failure.as_str() {
            "" if !step.is_answer() => return Some(Ending::new(Outcome::HandedBack, "")),
            "" => return (answers_left == 1).then(|| Ending::new(Outcome::Done, "")),
            failure if step.repairable => format!("after {} repairs, {failure}", conversation::REPAIRS),
            failure => failure.to_owned(),
        };
        Some(Ending { kind: "no answer".to_owned(), ..Ending::new(Outcome::Failed, reason) })
    }
}
