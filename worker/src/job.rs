//! One job: a call for each answer that its finished steps still lack, each metered against its hold.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicI64, Ordering},
    },
    time::{Duration, Instant},
};

use rowcall_core::{credits, lease, plan, template};
use rowcall_proto::{
    internal::{Ending, Outcome, Plan, Report, Work},
    v1::Step,
};
use tokio::sync::mpsc::UnboundedSender;

use crate::{
    outbox::Post,
    providers::{Call, Providers},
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
    pub plan: Plan,
    pub timeout: Duration,
    /// The jobs are to be handed back before their next step.
    pub stopped: AtomicBool,
    pub lease: Arc<Lease>,
    pub providers: Arc<Providers>,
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
        Report { run, row, attempt, steps_before: self.work.steps.len() as u32, step, ending }
    }

    /// Posts a report for each step but the last, and gives the one that ends the attempt.
    pub async fn run(mut self) -> Report {
        let setting = self.setting.clone();
        let plan = &setting.plan;
        let system = template::render(plan.system.as_ref(), &self.work.cells);
        let prompt = template::render(plan.prompt.as_ref(), &self.work.cells);
        let worst = plan::worst_call(plan, system.len() + prompt.len());
        loop {
            let calls_left = plan::calls_left(plan, &self.work.steps);
            if calls_left <= 0 {
                return self.report(None, Some(Ending::new(Outcome::Done, "")));
            }
            if worst > self.work.hold || setting.stopped.load(Ordering::Relaxed) || !setting.lease.is_valid() {
                return self.report(None, Some(Ending::new(Outcome::HandedBack, "")));
            }
            let call =
                Call { plan, system: &system, prompt: &prompt, step: self.work.steps.len(), timeout: setting.timeout };
            let started = Instant::now();
            let mut step = match setting.providers.call(&call).await {
                Ok(step) => step,
                Err(ending) => return self.report(None, Some(ending)),
            };
            step.duration_microseconds = started.elapsed().as_micros() as i64;
            step.charged_microcredits = credits::cost(&plan.price.unwrap_or_default(), &step).min(worst);
            self.work.hold -= step.charged_microcredits;

            if !step.failure.is_empty() {
                let ending = Ending { kind: "no answer".to_owned(), ..Ending::new(Outcome::Failed, &step.failure) };
                return self.report(Some(step), Some(ending));
            }
            if calls_left == 1 {
                return self.report(Some(step), Some(Ending::new(Outcome::Done, "")));
            }
            setting.posts.send(Post::Report(self.report(Some(step.clone()), None))).ok();
            self.work.steps.push(step);
        }
    }
}
