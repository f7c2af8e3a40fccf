//! The worker: it calls models and tools for the jobs that the leader sends, and reports each finished step. It knows no SQL
//! and decides nothing about retries or money beyond keeping within a job's hold.
//!
//! It starts no step without a lease, which the answers to its heartbeats renew. It keeps every report until the
//! leader says that it is committed, so a fault of the queue or of a coordinator repeats no call.

mod callees;
mod calls;
mod desk;
mod inbox;
mod job;
mod link;
mod outbox;
mod prompt;
mod providers;
mod tools;

use std::sync::{Arc, atomic::AtomicBool};

use rowcall_queue::Queue;
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;

pub use self::{
    link::{Link, Transport},
    providers::Providers,
    tools::{Tools, become_child_if_asked},
};

pub struct Worker {
    pub queue: Queue,
    pub providers: Providers,
    pub tools: Arc<Tools>,
    /// Without one, tools have no datasets and no files.
    pub link: Option<Link>,
    /// Whether the coordinator is another process, which has to be told of the tools.
    pub is_remote: bool,
    /// The most calls in flight here for one model.
    pub slots: u32,
    /// Kept true while the leader renews its lease and it is not draining.
    pub is_ready: Arc<AtomicBool>,
}

impl Worker {
    /// Works until `drain`. Then it takes no more jobs, finishes the calls in flight, hands back the rest, and
    /// returns once its reports are safe. Dropping the future abandons the calls in flight.
    pub async fn run(self, drain: CancellationToken) {
        let id = rand::random_range(1..i64::MAX);
        let (orders, new_orders) = mpsc::channel(4);
        // No more can wait here than the steps of the jobs that the leader has leased out.
        let (posts, new_posts) = mpsc::unbounded_channel();
        let (announcer, toolkit) = watch::channel(None);
        let callees = callees::Callees::new(self.providers, self.tools.clone(), self.link);
        let desk = desk::Desk::new(callees, self.is_ready, toolkit, self.slots, posts);
        let work = async { tokio::join!(desk.run(new_orders, drain), outbox::run(id, self.queue.client(), new_posts)) };
        tokio::select! {
            _ = work => {}
            () = inbox::run(id, self.queue.client(), orders) => {}
            () = self.tools.put_away_unused() => {}
            () = self.tools.announce(announcer), if self.is_remote => {}
        }
        self.tools.close().await;
    }
}
