//! Staying with a run until it stops, the time is up, or the user has had enough.

use std::time::Duration;

use anyhow::{Result, anyhow};
use rowcall_proto::v1::{PauseRunRequest, Run, WatchRunRequest};
use tokio::time::{sleep, timeout};

use crate::{args::Attend, client::Client, progress::Progress, session::Session, show, signals::Signals, steps::Live};

/// How long the calls in flight, which are paid for anyway, get to finish.
const GRACE_AFTER_INTERRUPT: Duration = Duration::from_secs(10);
const GRACE_AFTER_TIMEOUT: Duration = Duration::from_secs(3);
const REDRAW_EVERY: Duration = Duration::from_secs(1);

pub struct Follower<'a> {
    pub session: &'a Session,
    pub signals: &'a mut Signals,
    /// Whether the run depends on this process, and so has to pause when the process leaves.
    pub is_ours: bool,
    pub args: &'a Attend,
}

impl Follower<'_> {
    /// Keeps `run` up to date, also where this fails.
    pub async fn follow(self, run: &mut Run) -> Result<()> {
        let client = self.session.client.patient();
        let mut progress = (Progress::new(run), Live::new(self.args.hides_steps));
        let (reason, grace) = tokio::select! {
            outcome = watch(&client, run, &mut progress) => return outcome,
            fault = self.session.broken() => return Err(anyhow!(fault)),
            () = sleep(self.args.timeout.unwrap_or(Duration::MAX)) => ("it reached its --timeout", GRACE_AFTER_TIMEOUT),
            () = self.signals.next() => match self.is_ours {
                true => ("the command that ran it was interrupted", GRACE_AFTER_INTERRUPT),
                false => return Ok(()),
            },
        };
        let request = PauseRunRequest { run_id: run.id.clone(), reason: reason.to_owned() };
        *run = self.session.client.ask(async || client.runs().pause_run(request.clone()).await).await?;
        if !run.is_at_rest() {
            show::note(format!(
                "Pausing. Calls in flight get {} s to finish; Ctrl-C does not wait for them.",
                grace.as_secs()
            ));
        }
        tokio::select! {
            outcome = timeout(grace, watch(&client, run, &mut progress)) => outcome.unwrap_or(Ok(())),
            () = self.signals.next() => Ok(()),
        }
    }
}

async fn watch(client: &Client, run: &mut Run, (progress, live): &mut (Progress, Live)) -> Result<()> {
    let mut reconnection = client.reconnection();
    while !run.is_at_rest() {
        let pass = async {
            let mut changes = client.runs().watch_run(WatchRunRequest { run_id: run.id.clone() }).await?.into_inner();
            loop {
                if let Ok(change) = timeout(REDRAW_EVERY, changes.message()).await {
                    let Some(change) = change? else { return anyhow::Ok(()) };
                    reconnection.succeeded();
                    *run = change;
                }
                live.show(client, run).await?;
                progress.show(run);
            }
        };
        if let Err(error) = pass.await {
            reconnection.wait(error).await?;
        }
    }
    live.show(client, run).await
}
