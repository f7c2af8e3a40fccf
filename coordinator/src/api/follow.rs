//! Streams that follow a run. They read SQL, so they work on any coordinator, and word of a commit spares them the
//! wait.

use std::time::Duration;

use async_stream::try_stream;
use futures::Stream;
use prost::Message;
use rowcall_proto::v1::{Run, StreamResultsRequest, StreamResultsResponse};
use tokio::time::{Instant, timeout, timeout_at};

use super::{Api, Result, export::in_messages};
use crate::{folder::Folder, ids, store::journal};

/// Progress is sent no more often than this.
const PROGRESS_EVERY: Duration = Duration::from_millis(200);

impl Api {
    /// How long a stream waits for word of a commit. A command gets none from the others in its data folder.
    fn patience(&self) -> Duration {
        if self.shared.folder.as_ref().is_some_and(Folder::is_command) {
            PROGRESS_EVERY
        } else {
            Duration::from_secs(1)
        }
    }

    pub(super) fn watch(self, space: String, id: String) -> impl Stream<Item = Result<Run>> {
        try_stream! {
            let mut watcher = self.shared.watchers.watch(ids::Kind::Run.parse(&id));
            let mut last = None;
            loop {
                let stored = self.find_run(&space, &id).await?;
                let (next_look, is_at_rest) = (Instant::now() + PROGRESS_EVERY, stored.is_at_rest());
                let run = self.show(stored);
                if last.replace(run.clone()).as_ref() != Some(&run) {
                    yield run;
                }
                if is_at_rest {
                    break;
                }
                if timeout(self.patience(), watcher.commit()).await.is_ok() {
                    timeout_at(next_look, watcher.rest()).await.ok();
                }
            }
        }
    }

    pub(super) fn results(
        self,
        space: String,
        request: StreamResultsRequest,
    ) -> impl Stream<Item = Result<StreamResultsResponse>> {
        try_stream! {
            let mut watcher = self.shared.watchers.watch(ids::Kind::Run.parse(&request.run_id));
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
                timeout(self.patience(), watcher.commit()).await.ok();
            }
        }
    }
}
