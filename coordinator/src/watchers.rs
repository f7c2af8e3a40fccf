//! Tells the API's streams of the dispatcher's commits. They read SQL in any case, so a word that is lost only delays
//! them.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use prost::Message;
use rowcall_proto::internal::News;
use rowcall_queue::{Address, Queue};
use tokio::{sync::watch, time::sleep};

/// By run: whether its last commit left it at rest.
#[derive(Default)]
pub struct Watchers(Mutex<HashMap<i64, watch::Sender<bool>>>);

pub struct Watcher<'a> {
    all: &'a Watchers,
    run: i64,
    /// Taken only when it is dropped, under the lock.
    commits: Option<watch::Receiver<bool>>,
}

impl Watchers {
    fn runs(&self) -> MutexGuard<'_, HashMap<i64, watch::Sender<bool>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn watch(&self, run: i64) -> Watcher<'_> {
        Watcher { all: self, run, commits: Some(self.runs().entry(run).or_default().subscribe()) }
    }

    pub fn tell(&self, news: &News) {
        let runs = self.runs();
        for (ids, is_at_rest) in [(&news.going, false), (&news.at_rest, true)] {
            for run in ids.iter().filter_map(|id| runs.get(id)) {
                run.send_replace(is_at_rest);
            }
        }
    }

    /// For a coordinator that does not lead. Never returns.
    pub async fn overhear<T>(&self, queue: &Queue) -> T {
        let mut queue = queue.client();
        loop {
            match queue.read(Address::Followers, Duration::from_secs(5)).await {
                Ok(mail) => mail.messages.into_iter().flat_map(News::decode).for_each(|news| self.tell(&news)),
                Err(_) => sleep(Duration::from_secs(1)).await,
            }
        }
    }
}

impl Watcher<'_> {
    /// Waits for a commit that has not been waited for.
    pub async fn commit(&mut self) {
        if let Some(commits) = &mut self.commits {
            commits.changed().await.ok();
        }
    }

    /// Waits until the last commit is one that left the run at rest.
    pub async fn rest(&mut self) {
        if let Some(commits) = &mut self.commits {
            commits.wait_for(|&is_at_rest| is_at_rest).await.ok();
        }
    }
}

impl Drop for Watcher<'_> {
    fn drop(&mut self) {
        let mut runs = self.all.runs();
        self.commits = None;
        if runs.get(&self.run).is_some_and(watch::Sender::is_closed) {
            runs.remove(&self.run);
        }
    }
}
