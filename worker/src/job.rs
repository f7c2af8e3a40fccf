//! One job: a call for each answer that its finished steps still lack, each metered against its hold.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicI64, Ordering},
    },
    time::{Duration, Instant},
};

use rowcall_core::{
    credits,
    job::{self, Size},
    lease,
};
use rowcall_proto::{
    internal::{Ending, Outcome, Report, Work},
    v1::Step,
};
use tokio::sync::mpsc::UnboundedSender;

use crate::{
    outbox::Post,
    prompt::Prompt,
    providers::{Call, Model},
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

/// What the jobs of one assignment share.
pub struct Setting {
    pub run: i64,
    pub lane: String,
    pub model: Arc<Model>,
    pub timeout: Duration,
    /// The jobs are to be handed back before their next step.
    pub stopped: AtomicBool,
    pub lease: Arc<Lease>,
    pub posts: UnboundedSender<Post>,
}

pub struct Job {
    pub setting: Arc<Setting>,
    pub work: Work,
}

impl Job {
    pub fn lease(&self) -> (i64, i64, i64) {
        (self.setting.run, self.work.row, self.work.attempt)
    }

    pub fn report(&self, step: Option<Step>, ending: Option<Ending>) -> Report {
        let (run, row, attempt) = self.lease();
        Report { run, row, attempt, steps_before: self.work.steps.len() as u32, step, ending, quotas: Vec::new() }
    }

    /// Posts a report for each step but the last, and gives the one that ends the attempt.
    pub async fn run(mut self) -> Report {
        let setting = self.setting.clone();
        let (model, plan) = (&setting.model, &setting.model.plan);
        let first_size = Size::of(plan, &self.work.cells);
        loop {
            let answers_left = job::answers_left(plan, &self.work.steps);
            if answers_left <= 0 {
                return self.report(None, Some(Ending::new(Outcome::Done, "")));
            }
            let size = first_size.after(&self.work.steps);
            let worst = size.worst_charge(plan, &model.target);
            if worst > self.work.hold || setting.stopped.load(Ordering::Relaxed) || !setting.lease.is_valid() {
                return self.report(None, Some(Ending::new(Outcome::HandedBack, "")));
            }
            let call = Call {
                prompt: Prompt::new(plan, model.shape, &self.work.cells, &self.work.steps),
                answers: i64::from(plan.answers) - answers_left,
                load: size.load(plan),
                timeout: setting.timeout,
            };
            let (started, mut quotas) = (Instant::now(), Vec::new());
            let mut step = match model.call(&call, &mut quotas).await {
                Ok(step) => step,
                Err(ending) => return Report { quotas, ..self.report(None, Some(ending)) },
            };
            step.duration_microseconds = started.elapsed().as_micros() as i64;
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
        let step = self.work.steps.last().filter(|_| job::to_repair(&self.work.steps).is_none())?;
        let reason = match step.failure.as_str() {
            "" => return (answers_left == 1).then(|| Ending::new(Outcome::Done, "")),
            failure if step.repairable => format!("after {} repairs, {failure}", job::REPAIRS),
            failure => failure.to_owned(),
        };
        Some(Ending { kind: "no answer".to_owned(), ..Ending::new(Outcome::Failed, reason) })
    }
}
