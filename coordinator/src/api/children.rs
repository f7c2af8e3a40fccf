//! Starting a run from a job's call. The call's key finds the same run again, however often the call is made.

use rowcall_core::{Invalid, limits};
use rowcall_proto::v1::{RunState, SubmitRunRequest};
use sha2::{Digest, Sha256};

use super::{
    Api, Result,
    proposal::{Proposal, Scope},
    work::Context,
};
use crate::store::{
    self,
    runs::{self, Stored},
    spaces::{self, Locked, Seen},
};

pub enum Child {
    Going(i64),
    Finished(Box<Stored>),
}

impl Context {
    pub fn root(&self) -> i64 {
        self.run.root.unwrap_or(self.run.id)
    }

    /// That of a run which this call starts.
    pub fn scope(&self) -> Result<Scope> {
        if self.plan.depth >= limits::DEPTH {
            return Err(
                Invalid::new("depth", format!("runs go at most {} deep inside each other", limits::DEPTH)).into()
            );
        }
        let (home, is_sealed) = (self.home().to_owned(), self.run.progress.is_sealed);
        let is_for_a_row = self.plan.per_row || self.plan.is_for_a_row;
        Ok(Scope {
            home,
            is_sealed,
            is_for_a_row,
            depth: self.plan.depth + 1,
            canvas: self.canvas(),
            agents_tools: None,
        })
    }

    /// The first names the run. The second names this try at it: a retry of the row tries its failed rows again, once.
    fn keys(&self) -> [Vec<u8>; 2] {
        let key = |name: String| Sha256::digest(format!("\n{:x}\n{}\n{name}", self.run.id, self.call.key)).to_vec();
        [key(String::new()), key(self.call.retries.to_string())]
    }
}

impl Api {
    /// `propose` is polled only if the run has yet to be made.
    pub(super) async fn child(
        &self,
        context: &Context,
        propose: impl Future<Output = Result<Proposal>>,
    ) -> Result<Child> {
        let (store, space, [name, _]) = (&self.shared.store, &context.run.space, context.keys());
        let is_new = spaces::seen(&mut *store.read().await?, space, &name).await?.is_none();
        let proposal = if is_new { Some(propose.await?) } else { None };
        let mut locked = spaces::lock(store, space).await?;
        let run = match (spaces::seen(&mut locked.db, space, &name).await?, proposal) {
            (Some(seen), _) => runs::get(&mut locked.db, space, seen.run).await?,
            (None, Some(proposal)) => Some(self.make_child(&mut locked, context, proposal).await?),
            (None, None) => None,
        };
        let child = self.keep_going(&mut locked, context, run.ok_or(store::Error::Missing("a nested run"))?).await?;
        locked.commit().await?;
        if matches!(child, Child::Going(_)) {
            self.shared.nudge.notify_one();
        }
        Ok(child)
    }

    async fn make_child(&self, locked: &mut Locked, context: &Context, mut proposal: Proposal) -> Result<Stored> {
        let (space, [name, _]) = (&context.run.space, context.keys());
        let root = runs::get(&mut locked.db, space, context.root())
            .await?
            .ok_or(store::Error::Missing("the run at the top"))?;
        if root.budget.is_some() {
            proposal.without_budget = Ok(());
        }
        // No request of a user's is to find it.
        proposal.fingerprint.clone_from(&name);
        let request = SubmitRunRequest { priority: Some(root.priority), ..SubmitRunRequest::default() };
        let run = self.make(locked, space, &request, &proposal, Some(root.id)).await?;
        spaces::remember(&mut locked.db, space, &name, Seen { request_hash: Vec::new(), run: run.id, disposition: 0 })
            .await?;
        Ok(runs::reveal(locked, &run).await?)
    }

    async fn keep_going(&self, locked: &mut Locked, context: &Context, mut run: Stored) -> Result<Child> {
        let (space, [_, this_try]) = (&context.run.space, context.keys());
        if spaces::seen(&mut locked.db, space, &this_try).await?.is_none() {
            let seen = Seen { request_hash: Vec::new(), run: run.id, disposition: 0 };
            spaces::remember(&mut locked.db, space, &this_try, seen).await?;
            run.retry |= run.progress.failed > 0 && !run.is_running();
        }
        if run.standing.state == RunState::Finished && !run.retry {
            return Ok(Child::Finished(Box::new(run)));
        }
        if !run.is_running() {
            self.set_going(&mut run, None)?;
            runs::steer(locked, &run).await?;
        }
        Ok(Child::Going(run.id))
    }
}
