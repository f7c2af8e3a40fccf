//! The jobs that a worker holds: it takes orders, starts jobs as its shares allow, and sends heartbeats.
//!
//! A job counts as held until the report of its end has been posted. So a heartbeat, which is posted behind it,
//! never leaves out a job that the leader has not heard the last of.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use rowcall_core::lease;
use rowcall_proto::internal::{Assignment, Ending, Heartbeat, Leases, Order, Outcome, Report, Toolkit};
use tokio::{
    sync::{
        mpsc::{Receiver, UnboundedSender},
        oneshot, watch,
    },
    task::{AbortHandle, Id, JoinError, JoinSet},
    time::{Interval, MissedTickBehavior},
};
use tokio_util::sync::CancellationToken;

use crate::{
    callees::Callees,
    job::{Job, Lease, Setting},
    outbox::Post,
};

#[derive(Default)]
struct Lane {
    share: u32,
    running: u32,
    waiting: VecDeque<Job>,
}

struct Running {
    setting: Arc<Setting>,
    key: i64,
    attempt: i64,
    task: AbortHandle,
}

pub struct Desk {
    callees: Callees,
    host: String,
    is_ready: Arc<AtomicBool>,
    /// With its version, and the version that the leader has.
    toolkit: watch::Receiver<Option<(u64, Toolkit)>>,
    known_toolkit: u64,
    slots: u32,
    posts: UnboundedSender<Post>,
    lease: Arc<Lease>,
    /// The term and number of the last order.
    last_order: (i64, i64),
    lanes: HashMap<String, Lane>,
    running: HashMap<Id, Running>,
    tasks: JoinSet<Report>,
    draining: bool,
}

impl Desk {
    pub fn new(
        callees: Callees,
        is_ready: Arc<AtomicBool>,
        toolkit: watch::Receiver<Option<(u64, Toolkit)>>,
        slots: u32,
        posts: UnboundedSender<Post>,
    ) -> Self {
        let (lanes, running, tasks, known_toolkit, last_order, draining) = Default::default();
        let (host, lease) = (whoami::hostname().unwrap_or_default(), Arc::new(Lease::new()));
        Self {
            host,
            is_ready,
            toolkit,
            known_toolkit,
            callees,
            slots,
            posts,
            lease,
            last_order,
            lanes,
            running,
            tasks,
            draining,
        }
    }

    pub async fn run(mut self, mut orders: Receiver<Order>, drain: CancellationToken) {
        let mut heartbeats = tokio::time::interval(Duration::from_millis(lease::HEARTBEAT_EVERY as u64));
        heartbeats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut drained = std::pin::pin!(drain.cancelled());
        loop {
            tokio::select! {
                () = &mut drained => break,
                () = self.attend(&mut orders, &mut heartbeats) => {}
            }
        }
        self.draining = true;
        self.post_heartbeat(false);
        self.stop(|_| true);
        while !self.running.is_empty() {
            self.attend(&mut orders, &mut heartbeats).await;
        }
        let (flush, flushed) = oneshot::channel();
        self.post(Post::Flush(flush));
        self.post_heartbeat(false);
        let mut flushed = std::pin::pin!(flushed);
        loop {
            tokio::select! {
                _ = &mut flushed => return self.post_heartbeat(true),
                () = self.attend(&mut orders, &mut heartbeats) => {}
            }
        }
    }

    /// Waits for the next thing to happen, and deals with it. Safe to cancel.
    async fn attend(&mut self, orders: &mut Receiver<Order>, heartbeats: &mut Interval) {
        tokio::select! {
            biased;
            _ = heartbeats.tick() => {
                self.callees.forget_unused();
                self.post_heartbeat(false);
            }
            Ok(()) = self.toolkit.changed() => self.post_heartbeat(false),
            Some(order) = orders.recv() => self.obey(order),
            Some(ended) = self.tasks.join_next_with_id() => {
                self.end(ended);
                while let Some(ended) = self.tasks.try_join_next_with_id() {
                    self.end(ended);
                }
            }
        }
        self.start_jobs();
    }

    fn post(&self, post: Post) {
        // The outbox outlives the desk.
        self.posts.send(post).ok();
    }

    fn obey(&mut self, order: Order) {
        if (order.term, order.number) <= self.last_order {
            return;
        }
        self.last_order = (order.term, order.number);
        self.post(Post::Recorded { through: order.recorded, resend: order.renewal.as_ref().is_some_and(|r| r.resend) });
        if let Some(renewal) = order.renewal {
            self.abandon(&Leases::each(&renewal.revoked).collect());
            self.lease.renew(renewal.heartbeat_sent_at);
            self.known_toolkit = renewal.toolkit_version;
        }
        order.assignments.into_iter().for_each(|assignment| self.accept(assignment));
        for (name, lane) in &mut self.lanes {
            let share = order.shares.get(name).map_or(0, |&share| share.min(self.slots));
            lane.share = if name.is_empty() { u32::MAX } else { share };
        }
        self.lanes.retain(|_, lane| lane.share > 0 || lane.running > 0 || !lane.waiting.is_empty());
        if self.draining {
            self.stop(|_| true);
        } else if !order.stopped_runs.is_empty() {
            self.stop(|run| order.stopped_runs.contains(&run));
        }
        if order.wants_heartbeat {
            self.post_heartbeat(false);
        }
    }

    fn accept(&mut self, assignment: Assignment) {
        let Some(callee) = self.callees.get(&assignment) else { return self.turn_down(assignment) };
        let setting = Arc::new(Setting {
            run: assignment.run,
            lane: assignment.lane,
            callee,
            timeout: Duration::from_secs(assignment.timeout_seconds.into()),
            stopped: false.into(),
            lease: self.lease.clone(),
            posts: self.posts.clone(),
        });
        let jobs = assignment.work.into_iter().map(|work| Job { setting: setting.clone(), work });
        self.lanes.entry(setting.lane.clone()).or_default().waiting.extend(jobs);
    }

    /// The leader sends this worker no more of that run.
    fn turn_down(&self, assignment: Assignment) {
        tracing::warn!("jobs are handed back: their run needs a newer version of rowcall");
        rowcall_telemetry::count_not_understood(assignment.work.len());
        let ending = Some(Ending { is_not_understood: true, ..Ending::new(Outcome::HandedBack, "") });
        for work in assignment.work {
            let (run, job, attempt, ending) = (assignment.run, work.job, work.attempt, ending.clone());
            self.post(Post::Report(Report { run, job, attempt, ending, ..Report::default() }));
        }
    }

    fn start_jobs(&mut self) {
        let has_lease = self.lease.is_valid();
        self.is_ready.store(has_lease && !self.draining, Ordering::Relaxed);
        if !has_lease {
            return;
        }
        for lane in self.lanes.values_mut() {
            while lane.running < lane.share
                && let Some(job) = lane.waiting.pop_front()
            {
                let (setting, key, attempt) = (job.setting.clone(), job.work.job, job.work.attempt);
                let task = self.tasks.spawn(job.run());
                self.running.insert(task.id(), Running { setting, key, attempt, task });
                lane.running += 1;
            }
        }
    }

    fn end(&mut self, ended: Result<(Id, Report), JoinError>) {
        let Some(job) = self.running.remove(&ended.as_ref().map_or_else(JoinError::id, |(id, _)| *id)) else { return };
        if let Some(lane) = self.lanes.get_mut(&job.setting.lane) {
            lane.running -= 1;
        }
        let report = match ended {
            Ok((_, report)) => report,
            Err(error) if error.is_cancelled() => return,
            Err(panic) => {
                let ending = Ending {
                    unconfirmed: true,
                    ..Ending::new(Outcome::Failed, format!("a fault in rowcall: {panic}"))
                };
                Report {
                    run: job.setting.run,
                    job: job.key,
                    attempt: job.attempt,
                    ending: Some(ending),
                    ..Report::default()
                }
            }
        };
        let outcome = report.ending.as_ref().map(Ending::outcome);
        self.post(Post::Report(report));
        match outcome {
            Some(Outcome::Blocked) => self.stop(|run| run == job.setting.run),
            // They would only be refused too, before the leader has heard of it.
            Some(Outcome::Throttled) => self.hand_back(|waiting| waiting.setting.lane == job.setting.lane),
            _ => {}
        }
    }

    /// Hands back the waiting jobs of these runs. Those that are running follow once their call has ended.
    fn stop(&mut self, is_stopped: impl Fn(i64) -> bool) {
        for job in self.running.values().filter(|job| is_stopped(job.setting.run)) {
            job.setting.stopped.store(true, Ordering::Relaxed);
        }
        self.hand_back(|job| is_stopped(job.setting.run));
    }

    fn hand_back(&mut self, chosen: impl Fn(&Job) -> bool) {
        for job in self.take_waiting(chosen) {
            self.post(Post::Report(job.report(None, Some(Ending::new(Outcome::HandedBack, "")))));
        }
    }

    /// Drops the jobs that are no longer this worker's, with their calls.
    fn abandon(&mut self, revoked: &HashSet<(i64, i64, i64)>) {
        if !revoked.is_empty() {
            self.take_waiting(|job| revoked.contains(&job.lease()));
            let running =
                self.running.values().filter(|job| revoked.contains(&(job.setting.run, job.key, job.attempt)));
            running.for_each(|job| job.task.abort());
        }
    }

    fn take_waiting(&mut self, chosen: impl Fn(&Job) -> bool) -> Vec<Job> {
        let mut taken = Vec::new();
        for lane in self.lanes.values_mut() {
            let (gone, kept) = lane.waiting.drain(..).partition::<VecDeque<_>, _>(&chosen);
            lane.waiting = kept;
            taken.extend(gone);
        }
        taken
    }

    fn post_heartbeat(&self, leaving: bool) {
        let waiting = self.lanes.values().flat_map(|lane| &lane.waiting).map(Job::lease);
        let mut held: Vec<_> =
            self.running.values().map(|job| (job.setting.run, job.key, job.attempt)).chain(waiting).collect();
        held.sort_unstable();
        rowcall_telemetry::WORKER.set_jobs(held.len());
        let toolkit = self.toolkit.borrow().as_ref().filter(|(version, _)| *version != self.known_toolkit).cloned();
        let (toolkit_version, toolkit) = toolkit.unzip();
        self.post(Post::Heartbeat(Heartbeat {
            sent_at: self.lease.now(),
            term: self.last_order.0,
            order: self.last_order.1,
            providers: self.callees.capacities(self.slots),
            running: self.lanes.iter().map(|(name, lane)| (name.clone(), lane.running)).collect(),
            host: self.host.clone(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            toolkit,
            toolkit_version: toolkit_version.unwrap_or(0),
            held: Leases::gather(held),
            draining: self.draining,
            leaving,
            ..Heartbeat::default()
        }));
    }
}
