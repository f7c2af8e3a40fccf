//! Sends reports and heartbeats, in the order in which they were posted, and keeps each letter of reports until
//! the leader has committed it.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use bytes::Bytes;
use prost::Message;
use rowcall_proto::{
    QUEUE_VERSION,
    internal::{Heartbeat, Letter, Report},
};
use rowcall_queue::{Address, Client};
use tokio::sync::{mpsc::UnboundedReceiver, oneshot};

const LETTER_POSTS: usize = 2_048;
const LETTER_BYTES: usize = 1 << 20;
/// How long a flush waits to hear that letters are committed, if the queue has taken them all.
const FLUSH_PATIENCE: Duration = Duration::from_secs(20);

#[allow(clippy::large_enum_variant, reason = "nearly every post is a report")]
pub enum Post {
    Report(Report),
    Heartbeat(Heartbeat),
    /// The leader has committed the letters up to this one, and may be missing the others.
    Recorded {
        through: i64,
        resend: bool,
    },
    /// Asks to be told once every report so far is safe.
    Flush(oneshot::Sender<()>),
}

struct Outbox {
    worker: i64,
    sent: i64,
    /// The last letters that were sent.
    unrecorded: VecDeque<Bytes>,
    reports: Vec<Report>,
    report_bytes: usize,
    outgoing: Vec<Bytes>,
    /// With the time since which the queue has worked.
    flush: Option<(oneshot::Sender<()>, Instant)>,
}

/// Returns when `posts` is closed and all that it held has been sent.
pub async fn run(worker: i64, mut queue: Client, mut posts: UnboundedReceiver<Post>) {
    let (unrecorded, reports, outgoing) = Default::default();
    let mut outbox = Outbox { worker, sent: 0, unrecorded, reports, report_bytes: 0, outgoing, flush: None };
    let (mut batch, mut was_away) = (Vec::new(), false);
    while posts.recv_many(&mut batch, LETTER_POSTS).await > 0 {
        batch.drain(..).for_each(|post| outbox.take(post));
        outbox.seal();
        let has_letters = !outbox.outgoing.is_empty();
        let letters = outbox.outgoing.drain(..).map(|letter| (Address::Leader, letter)).collect();
        if let Err(error) = queue.send(letters, None).await {
            if !std::mem::replace(&mut was_away, true) {
                tracing::warn!(%error, "reports wait for the queue");
            }
            outbox.flush.iter_mut().for_each(|(_, since)| *since = Instant::now());
            // The answer to a later heartbeat asks for what is missing.
            tokio::time::sleep(Duration::from_millis(100)).await;
        } else if has_letters && std::mem::take(&mut was_away) && outbox.flush.is_some() {
            // There may be no leader to ask.
            outbox.outgoing.extend(outbox.unrecorded.iter().cloned());
        }
        if let Some((flush, _)) =
            outbox.flush.take_if(|(_, since)| outbox.unrecorded.is_empty() || since.elapsed() > FLUSH_PATIENCE)
        {
            flush.send(()).ok();
        }
    }
}

impl Outbox {
    fn recorded(&self) -> i64 {
        self.sent - self.unrecorded.len() as i64
    }

    fn take(&mut self, post: Post) {
        match post {
            Post::Report(report) => {
                self.report_bytes += report.step.as_ref().map_or(0, Message::encoded_len);
                self.reports.push(report);
                if self.report_bytes >= LETTER_BYTES {
                    self.seal();
                }
            }
            Post::Heartbeat(heartbeat) => {
                self.seal();
                let heartbeat = Some(Heartbeat { recorded: self.recorded(), sent: self.sent, ..heartbeat });
                self.outgoing.push(self.encode(Letter { heartbeat, ..Letter::default() }));
            }
            Post::Recorded { through, resend } => {
                self.unrecorded.drain(..(through.min(self.sent) - self.recorded()).max(0) as usize);
                if resend {
                    self.outgoing.extend(self.unrecorded.iter().cloned());
                }
            }
            Post::Flush(done) => self.flush = Some((done, Instant::now())),
        }
    }

    /// Makes a letter of the reports so far.
    fn seal(&mut self) {
        if !self.reports.is_empty() {
            (self.sent, self.report_bytes) = (self.sent + 1, 0);
            let reports = std::mem::take(&mut self.reports);
            let letter = self.encode(Letter { number: self.sent, reports, ..Letter::default() });
            self.unrecorded.push_back(letter.clone());
            self.outgoing.push(letter);
        }
    }

    fn encode(&self, letter: Letter) -> Bytes {
        Letter { version: QUEUE_VERSION, worker: self.worker, ..letter }.encode_to_vec().into()
    }
}
