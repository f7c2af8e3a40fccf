//! Streams that follow a run. They read SQL, so they work on any coordinator; on the leader, its commits spare
//! them the wait.

use std::time::Duration;

use async_stream::try_stream;
use futures::Stream;
use prost::Message;
use rowcall_proto::v1::{Run, StreamResultsRequest, StreamResultsResponse};
use tokio::sync::broadcast::{Receiver, error::RecvError};

use super::{Api, Result, export::in_messages};
use crate::{Commit, store::journal};

const LOOK_EVERY: Duration = Duration::from_millis(200);

impl Api {
    pub(super) fn watch(self, space: String, id: String) -> impl Stream<Item = Result<Run>> {
        try_stream! {
            let mut commits = self.shared.commits.subscribe();
            let mut last = None;
            loop {
                let stored = self.find_run(&space, &id).await?;
                let (number, is_at_rest) = (stored.id, stored.is_at_rest());
                let run = self.show(stored);
                if last.replace(run.clone()).as_ref() != Some(&run) {
                    yield run;
                }
                if is_at_rest {
                    break;
                }
                wait(&mut commits, |commit| commit.run == number && commit.at_rest).await;
            }
        }
    }

    pub(super) fn results(
        self,
        space: String,
        request: StreamResultsRequest,
    ) -> impl Stream<Item = Result<StreamResultsResponse>> {
        try_stream! {
            let mut commits = self.shared.commits.subscribe();
            let mut cursor = request.cursor.max(0);
            loop {
                let run = self.find_run(&space, &request.run_id).await?;
                while cursor < run.progress.results {
                    let results = journal::results_after(&mut *self.shared.store.read().await?, run.id, cursor).await?;
                    let Some(last) = results.last() else { break };
                    cursor = last.cursor;
                    for results in in_messages(results, Message::encoded_len) {
                        yield StreamResultsResponse { results };
                    }
                }
                if run.is_at_rest() {
                    break;
                }
                wait(&mut commits, |commit| commit.run == run.id).await;
            }
        }
    }
}

/// Waits for a commit that matters, or until it is time to look anyway.
async fn wait(commits: &mut Receiver<Commit>, matters: impl Fn(Commit) -> bool) {
    let commit = async {
        loop {
            match commits.recv().await {
                Ok(commit) if !matters(commit) => {}
                Ok(_) | Err(RecvError::Lagged(_) | RecvError::Closed) => return,
            }
        }
    };
    tokio::time::timeout(LOOK_EVERY, commit).await.ok();
}
