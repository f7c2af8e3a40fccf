//! What coordinators and workers say of themselves. No label names a space, a run or a row.

use std::{
    sync::{Arc, LazyLock, Mutex, PoisonError},
    time::Duration,
};

use opentelemetry::{
    KeyValue, global,
    metrics::{AsyncInstrument, Counter, Gauge, Histogram},
};
use rowcall_proto::v1::{Fleet, PauseCause, RowStatus, fleet::Limit};

const STATUSES: [RowStatus; 4] = [RowStatus::Ok, RowStatus::Truncated, RowStatus::Skipped, RowStatus::Failed];

/// Those with which a run stops by itself.
const CAUSES: [(PauseCause, &str); 5] = [
    (PauseCause::Budget, "budget"),
    (PauseCause::Balance, "balance"),
    (PauseCause::Provider, "provider"),
    (PauseCause::Failures, "failures"),
    (PauseCause::Unconfirmed, "unconfirmed"),
];

pub static COORDINATOR: LazyLock<Coordinator> = LazyLock::new(Coordinator::new);
pub static WORKER: LazyLock<Worker> = LazyLock::new(Worker::new);

static NOT_UNDERSTOOD: LazyLock<Counter<u64>> =
    LazyLock::new(|| counter("rowcall.not_understood", "Jobs, runs and messages that come from another version"));

pub fn count_not_understood(count: usize) {
    NOT_UNDERSTOOD.add(count as u64, &[]);
}

pub(crate) fn status_name(status: RowStatus) -> &'static str {
    match status {
        RowStatus::Ok => "ok",
        RowStatus::Truncated => "truncated",
        RowStatus::Skipped => "skipped",
        RowStatus::Failed | RowStatus::Unspecified => "failed",
    }
}

fn counter(name: &'static str, about: &'static str) -> Counter<u64> {
    global::meter(crate::NAME).u64_counter(name).with_description(about).build()
}

fn gauge(name: &'static str, about: &'static str) -> Gauge<i64> {
    global::meter(crate::NAME).i64_gauge(name).with_description(about).build()
}

/// Each bucket is twice the one before.
pub(crate) fn seconds(name: &'static str, about: &'static str, first: f64, buckets: i32) -> Histogram<f64> {
    let (meter, bounds) = (global::meter(crate::NAME), (0..buckets).map(|step| first * 2_f64.powi(step)));
    meter.f64_histogram(name).with_description(about).with_unit("s").with_boundaries(bounds.collect()).build()
}

/// What the leader sees.
#[derive(Default)]
pub struct Leading {
    pub fleet: Fleet,
    pub is_queue_up: bool,
    pub runs: i64,
    pub pending_rows: i64,
    pub jobs: i64,
}

/// What one commit has added.
#[derive(Default)]
pub struct Tally {
    /// Ok, truncated, skipped and failed.
    pub rows: [i64; 4],
    pub model_microcredits: i64,
    pub tool_microcredits: i64,
    pub unconfirmed_calls: i64,
}

pub struct Coordinator {
    leading: Arc<Mutex<Option<Leading>>>,
    store_up: Gauge<i64>,
    rows: Counter<u64>,
    credits: Counter<f64>,
    unconfirmed: Counter<u64>,
    pauses: Counter<u64>,
    workers_lost: Counter<u64>,
    passes: Histogram<f64>,
}

type Observe = Box<dyn Fn(Option<&Leading>, &dyn AsyncInstrument<i64>) + Send + Sync>;

/// A name, a description, and where its value is.
type Reading<T> = (&'static str, &'static str, fn(&T) -> i64);

/// These are absent from a coordinator that does not lead.
#[rustfmt::skip]
const LEADERS_GAUGES: [Reading<Leading>; 7] = [
    ("rowcall.queue.up", "Whether the leader can use the queue", |it| it.is_queue_up.into()),
    ("rowcall.runs.running", "Runs that are running", |it| it.runs),
    ("rowcall.rows.pending", "Their rows that have not ended", |it| it.pending_rows),
    ("rowcall.jobs.in_flight", "Jobs that workers hold", |it| it.jobs),
    ("rowcall.jobs.wanted", "Jobs that are in flight or could start now", |it| it.fleet.jobs_wanted),
    ("rowcall.workers.wanted", "The workers that it takes to hold those", |it| it.fleet.workers_wanted.into()),
    ("rowcall.workers", "Workers that the leader hears from", |it| it.fleet.worker_count.into()),
];

#[rustfmt::skip]
const MODELS_GAUGES: [Reading<Limit>; 2] = [
    ("rowcall.model.concurrency", "How many calls may be in flight", |it| it.concurrency),
    ("rowcall.model.jobs", "Jobs that workers hold", |it| it.jobs),
];

impl Coordinator {
    fn new() -> Self {
        let (meter, leading) = (global::meter(crate::NAME), Arc::<Mutex<Option<Leading>>>::default());
        let watch = |name, about, observe: Observe| {
            let leading = leading.clone();
            let gauge = meter.i64_observable_gauge(name).with_description(about);
            gauge
                .with_callback(move |to| observe(leading.lock().unwrap_or_else(PoisonError::into_inner).as_ref(), to))
                .build();
        };
        watch(
            "rowcall.leader",
            "Whether this coordinator leads",
            Box::new(|it, to| to.observe(it.is_some().into(), &[])),
        );
        for (name, about, read) in LEADERS_GAUGES {
            watch(name, about, Box::new(move |it, to| it.into_iter().for_each(|it| to.observe(read(it), &[]))));
        }
        for (name, about, read) in MODELS_GAUGES {
            let observe: Observe = Box::new(move |it, to| {
                for limit in it.iter().flat_map(|it| &it.fleet.limits) {
                    to.observe(read(limit), &[KeyValue::new("model", limit.model.clone())]);
                }
            });
            watch(name, about, observe);
        }
        let meters = Self {
            leading,
            store_up: gauge("rowcall.store.up", "Whether the store answers this coordinator"),
            rows: counter("rowcall.rows", "Rows that have ended"),
            credits: meter.f64_counter("rowcall.credits.charged").with_description("Credits charged").build(),
            unconfirmed: counter("rowcall.calls.unconfirmed", "Calls that were lost or timed out"),
            pauses: counter("rowcall.run.pauses", "Runs that paused by themselves"),
            workers_lost: counter("rowcall.workers.lost", "Workers that went silent"),
            passes: seconds("rowcall.dispatch.duration", "The leader's passes, each with its commit", 0.0005, 14),
        };
        // A counter that first appears at 1 shows no increase.
        meters.count(&Tally::default());
        CAUSES.iter().for_each(|&(_, cause)| meters.pauses.add(0, &[KeyValue::new("cause", cause)]));
        meters.count_lost_workers(0);
        count_not_understood(0);
        meters
    }

    /// `None` once it no longer leads.
    pub fn set_leading(&self, leading: Option<Leading>) {
        *self.leading.lock().unwrap_or_else(PoisonError::into_inner) = leading;
    }

    pub fn set_store_up(&self, is_up: bool) {
        self.store_up.record(is_up.into(), &[]);
    }

    pub fn count(&self, tally: &Tally) {
        for (status, rows) in STATUSES.into_iter().zip(tally.rows) {
            self.rows.add(rows.max(0) as u64, &[KeyValue::new("status", status_name(status))]);
        }
        for (kind, amount) in [("model", tally.model_microcredits), ("tool", tally.tool_microcredits)] {
            self.credits.add(amount as f64 / 1e6, &[KeyValue::new("kind", kind)]);
        }
        self.unconfirmed.add(tally.unconfirmed_calls.max(0) as u64, &[]);
    }

    pub fn count_stop(&self, cause: PauseCause) {
        for &(_, name) in CAUSES.iter().filter(|(known, _)| *known == cause) {
            self.pauses.add(1, &[KeyValue::new("cause", name)]);
        }
    }

    pub fn count_lost_workers(&self, count: usize) {
        self.workers_lost.add(count as u64, &[]);
    }

    pub fn count_pass(&self, time: Duration) {
        self.passes.record(time.as_secs_f64(), &[]);
    }
}

pub struct Worker {
    jobs: Gauge<i64>,
}

impl Worker {
    fn new() -> Self {
        count_not_understood(0);
        Self { jobs: gauge("rowcall.worker.jobs", "Jobs that this worker holds") }
    }

    pub fn set_jobs(&self, jobs: usize) {
        self.jobs.record(jobs as i64, &[]);
    }
}
