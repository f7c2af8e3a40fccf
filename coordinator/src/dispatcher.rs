//! The loop that moves runs: read the workers' letters, decide, commit, then act.
//!
//! `Schedule` decides, and is only a cache of SQL. After any error of the store it is thrown away and loaded
//! again under a new term. The letters that it had not committed are still in the queue, and with their senders.

mod load;

use std::time::{Duration, Instant};

use prost::Message;
use rowcall_core::{lease, tools};
use rowcall_proto::{
    QUEUE_VERSION,
    internal::{Letter, News, Toolkit},
    v1::Fleet,
};
use rowcall_queue::{Address, Client, Mail, READ_MESSAGES};
use rowcall_telemetry::{COORDINATOR, count_not_understood};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::{
    SERVER, Shared,
    clock::Steady,
    election::Candidate,
    schedule::Schedule,
    store::{Error, Result, Transaction, batch, fleet, leader},
};

const AFTER_FAULT: Duration = Duration::from_millis(250);
/// A pass that takes this long is on a connection that has silently died.
const STUCK_AFTER: Duration = Duration::from_secs(90);
/// Milliseconds between looks at SQL for changes whose nudge was lost, and between renewals when idle.
const REFRESH_EVERY: i64 = 1_000;
const SURVEY_EVERY: i64 = 900;
/// A leader that cannot use the queue for this many milliseconds lets another try, and stands back for a while.
const CUT_OFF_AFTER: i64 = 3_000;
const STAND_BACK: Duration = Duration::from_secs(1);

pub async fn run(shared: &Shared, shutdown: &CancellationToken) {
    let candidate = shared.folder.is_none().then(Candidate::new);
    let mut last_error = None;
    for local_term in 1.. {
        let term = match &candidate {
            None => Some(Ok(local_term)),
            Some(candidate) => {
                shared.fault.send_replace(None);
                let follow = async {
                    tokio::select! {
                        term = candidate.win(&shared.store) => term,
                        never = shared.watchers.overhear(&shared.queue) => never,
                    }
                };
                shutdown.run_until_cancelled(follow).await
            }
        };
        let outcome = match term {
            Some(Ok(term)) => Dispatcher::new(shared, term).lead(shutdown).await,
            Some(Err(error)) => Err(error),
            None => Ok(()),
        };
        COORDINATOR.set_leading(None);
        let Err(error) = outcome else { break };
        if let (Error::CutOff, Some(candidate)) = (&error, &candidate) {
            timeout(STAND_BACK, candidate.resign(&shared.store)).await.ok();
            shutdown.run_until_cancelled(sleep(STAND_BACK)).await;
            continue;
        }
        if last_error.replace(error.to_string()) != Some(error.to_string()) {
            tracing::warn!(%error, "dispatching waits");
        }
        shared.fault.send_replace((!matches!(error, Error::Deposed)).then(|| error.to_string()));
        if shutdown.run_until_cancelled(sleep(AFTER_FAULT)).await.is_none() {
            break;
        }
    }
    if let Some(candidate) = candidate {
        // If this fails, the lease runs out by itself.
        timeout(Duration::from_secs(1), candidate.resign(&shared.store)).await.ok();
    }
}

/// Passes the API's nudges on to the leader, wherever that is. A lost one only delays its change.
pub async fn forward_nudges(shared: &Shared) {
    let mut queue = shared.queue.client();
    let nudge = bytes::Bytes::from(Letter { version: QUEUE_VERSION, ..Letter::default() }.encode_to_vec());
    loop {
        shared.nudge.notified().await;
        queue.send(vec![(Address::Leader, nudge.clone())], None).await.ok();
    }
}

struct Dispatcher<'a> {
    shared: &'a Shared,
    term: i64,
    queue: Client,
    clock: Steady,
    schedule: Schedule<'a>,
    refresh_at: i64,
    survey_at: i64,
    /// As it is stored.
    fleet: Option<Fleet>,
}

impl<'a> Dispatcher<'a> {
    fn new(shared: &'a Shared, term: i64) -> Self {
        let schedule = Schedule::new(&shared.config, term);
        Self {
            shared,
            term,
            queue: shared.queue.client(),
            clock: Steady::start(),
            schedule,
            refresh_at: 0,
            survey_at: 0,
            fleet: None,
        }
    }

    async fn lead(mut self, shutdown: &CancellationToken) -> Result<()> {
        if self.shared.folder.is_none() {
            tracing::info!(term = self.term, "this coordinator leads");
        }
        let mut wait = 0;
        loop {
            let asked_at = self.clock.now();
            let Some(mail) = shutdown.run_until_cancelled(self.read(wait)).await else { return Ok(()) };
            let (started, stuck) = (Instant::now(), |_| Error::Silent);
            timeout(STUCK_AFTER, self.pass(mail?, asked_at)).await.map_err(stuck)??;
            COORDINATOR.count_pass(started.elapsed());
            let now = self.clock.now();
            if self.shared.folder.is_none()
                && self.schedule.queue_fault_since().is_some_and(|since| now - since > CUT_OFF_AFTER)
            {
                return Err(Error::CutOff);
            }
            wait = (self.schedule.next_wake(now).min(self.refresh_at) - now).max(0);
        }
    }

    /// The letters that wait, or why the queue cannot be read. Keeps the lease while the queue is silent.
    async fn read(&mut self, wait: i64) -> Result<Result<Mail, String>> {
        let (shared, term) = (self.shared, self.term);
        let mut read = std::pin::pin!(async {
            let mail = self.queue.read(Address::Leader, Duration::from_millis(wait as u64)).await;
            if mail.is_err() {
                sleep(AFTER_FAULT).await;
            }
            mail.map_err(|error| error.to_string())
        });
        loop {
            match timeout(Duration::from_millis(REFRESH_EVERY as u64 + 250), &mut read).await {
                Ok(mail) => return Ok(mail),
                Err(_) => begin(shared, term).await?.commit().await?,
            }
        }
    }

    async fn pass(&mut self, mail: Result<Mail, String>, asked_at: i64) -> Result<()> {
        let mut fault = mail.as_ref().err().cloned();
        if fault.is_none() && self.schedule.doubts_queue(self.clock.now()) {
            // A Redis that is full or has lost its replicas still gives reads, and then heartbeats cannot be sent.
            let probe = self.queue.send(vec![(Address::Worker(0), bytes::Bytes::new())], None).await;
            fault = probe.err().map(|error| error.to_string());
        }
        self.schedule.set_queue_fault(fault, self.clock.now());
        let Mail { messages, receipt } = mail.unwrap_or_default();
        let is_all = messages.len() < READ_MESSAGES;
        let letters: Vec<Letter> = messages.into_iter().filter_map(open_letter).collect();

        let is_due = self.clock.now() >= self.refresh_at;
        if is_due || letters.iter().any(|letter| letter.worker == 0) {
            self.refresh().await?;
        }
        let now = self.clock.now();
        for letter in letters.into_iter().filter(|letter| letter.worker != 0) {
            self.schedule.receive(letter, now);
        }
        if is_all {
            // Only what was sent before the read began is known to have been read.
            self.schedule.expire_workers(asked_at - lease::EXPIRES_AFTER);
        }
        if let Some(found) = self.schedule.take_toolkit() {
            let mut db = begin(self.shared, self.term).await?;
            fleet::set(&mut db, &found).await?;
            db.commit().await?;
        }
        self.feed().await?;

        let mut news = News::default();
        let amounts = self.schedule.charges_by_space();
        if !amounts.is_empty() || (is_due && self.shared.folder.is_none()) {
            let mut db = begin(self.shared, self.term).await?;
            let accounts = batch::charge(&mut db, self.shared.owner(), &amounts).await?;
            if self.schedule.is_behind(&accounts) {
                self.refresh_at = 0;
            }
            let changes = self.schedule.decide(&accounts, self.clock.now());
            batch::write(&mut db, &changes).await?;
            db.commit().await?;
            self.shared.fault.send_if_modified(|fault| fault.take().is_some());
            COORDINATOR.count(&changes.tally);
            changes.stops.iter().for_each(|(_, standing)| COORDINATOR.count_stop(standing.cause));
            for run in changes.runs {
                if run.at_rest { &mut news.at_rest } else { &mut news.going }.push(run.id);
            }
            self.shared.watchers.tell(&news);
        }

        let orders = self.schedule.take_orders();
        let orders = orders.into_iter().map(|(worker, order)| (Address::Worker(worker), order.encode_to_vec().into()));
        let news = (self.shared.folder.is_none() && news != News::default()).then(|| news.encode_to_vec().into());
        let messages = orders.chain(news.map(|news| (Address::Followers, news)));
        if let Err(error) = self.queue.send(messages.collect(), Some((Address::Leader, receipt))).await {
            // Heartbeats will show which orders were lost, and letters that come again change nothing.
            self.schedule.set_queue_fault(Some(error.to_string()), self.clock.now());
            sleep(AFTER_FAULT).await;
        }
        if now >= self.survey_at && self.shared.owner() == SERVER {
            self.survey().await?;
        }
        Ok(())
    }

    /// Tells the metrics, and through the store every coordinator, of the workers and the demand for them.
    async fn survey(&mut self) -> Result<()> {
        self.survey_at = self.clock.now() + SURVEY_EVERY;
        let mut seen = self.schedule.survey(self.clock.now());
        if seen.fleet.workers_wanted == 0 && self.shared.folder.is_none() {
            // Only a worker can say which tools there are, or that an MCP server is back. Runs are refused until then.
            let toolkit = fleet::get::<Toolkit>(&mut *self.shared.store.read().await?).await?;
            let is_down = |source: &String| tools::mcp_server(source).is_some();
            seen.fleet.workers_wanted = toolkit.is_none_or(|kit| kit.faults.keys().any(is_down)).into();
        }
        if self.fleet.as_ref() != Some(&seen.fleet) {
            let mut db = begin(self.shared, self.term).await?;
            fleet::set(&mut db, self.fleet.insert(seen.fleet.clone())).await?;
            db.commit().await?;
        }
        COORDINATOR.set_leading(Some(seen));
        Ok(())
    }
}

async fn begin(shared: &Shared, term: i64) -> Result<Transaction> {
    let mut db = shared.store.write().await?;
    // In a data folder, the owner's file lock is the fence.
    if shared.folder.is_none() {
        leader::fence(&mut db, term).await?;
    }
    Ok(db)
}

fn open_letter(message: bytes::Bytes) -> Option<Letter> {
    let letter = Letter::decode(message).ok().filter(|letter| letter.version == QUEUE_VERSION);
    if letter.is_none() {
        count_not_understood(1);
        tracing::warn!("a message is ignored: its sender's version of rowcall does not go with this one");
    }
    letter
}
