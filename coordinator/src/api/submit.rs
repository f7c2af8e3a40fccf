//! Submitting: check everything, then start a run or go on with the one that has the same content.

use prost::Message;
use rowcall_core::{
    Invalid, credits,
    plan::{Draft, InlineDataset},
};
use rowcall_proto::{
    internal::Plan,
    v1::{Disposition, RunState, SubmitRunRequest},
};
use sha2::{Digest, Sha256};

use super::{Api, Result, datasets::find, idempotency::Idempotency};
use crate::{
    clock, ids,
    store::{
        self, datasets,
        runs::{self, Standing, Stored},
        spaces,
    },
};

impl Api {
    pub(super) async fn submit(&self, space: &str, request: &SubmitRunRequest) -> Result<(Stored, Disposition)> {
        let store = &self.shared.store;
        let spec = request.spec.as_ref().ok_or_else(|| Invalid::new("spec", "the request has no spec"))?;
        let budget = request.budget_microcredits;
        credits::check_amount("budget_microcredits", budget.unwrap_or(0))?;
        let idempotency = Idempotency::new(space, &request.idempotency_key, request)?;
        let model = self.shared.config.resolve_model(&spec.model, space)?;
        let dataset = match request.dataset_id.as_str() {
            "" => None,
            id => Some(find(&mut *store.read().await?, space, id).await?),
        };
        let draft = Draft::new(spec, dataset.as_ref().map(|stored| &stored.dataset.columns[..]))?;
        let table = match &dataset {
            Some(stored) if draft.dataset_copies() > 0 => self.inline(stored).await?,
            _ => String::new(),
        };
        let plan = draft.plan(&model, &table)?;
        let rows = dataset.as_ref().filter(|_| plan.per_row).map_or(1, |stored| stored.dataset.row_count);
        let fingerprint = fingerprint(&plan, dataset.as_ref());

        let mut locked = spaces::lock(store, space).await?;
        if let Some(seen) = idempotency.earlier(&mut locked).await? {
            let run =
                runs::get(&mut locked.db, space, seen.run).await?.ok_or(store::Error::Missing("a submitted run"))?;
            return Ok((run, Disposition::try_from(seen.disposition as i32).unwrap_or_default()));
        }
        let earlier = runs::latest(&mut locked.db, space, &fingerprint).await?;
        let disposition = earlier.as_ref().map_or(Disposition::Started, |run| dispose(run, request.fresh));
        if disposition != Disposition::Reused {
            self.check_provider(&plan)?;
        }
        let run = match earlier.filter(|_| disposition != Disposition::Started) {
            Some(run) if disposition == Disposition::Reused => run,
            Some(mut run) => {
                run.retry |= disposition == Disposition::Retried;
                self.set_going(&mut run, budget)?;
                runs::steer(&mut locked, &run).await?;
                run
            }
            None => {
                if budget.is_none() {
                    draft.check_needs_no_budget(&table, rows)?;
                }
                if dataset.is_some() {
                    // It may have been deleted before the lock was taken.
                    find(&mut locked.db, space, &request.dataset_id).await?;
                }
                let run = Stored {
                    id: ids::random(),
                    space: space.to_owned(),
                    serial: locked.serial,
                    dataset: dataset.map(|stored| stored.id),
                    model: spec.model.clone(),
                    rows,
                    fresh: request.fresh,
                    created_at: clock::now(),
                    standing: Standing::of(RunState::Running),
                    budget,
                    owner: self.shared.owner().to_owned(),
                    ..Stored::default()
                };
                runs::insert(&mut locked, &run, &fingerprint, spec, &plan).await?;
                run
            }
        };
        idempotency.remember(&mut locked, run.id, disposition as i64).await?;
        locked.commit().await?;
        self.shared.nudge.notify_one();
        Ok((run, disposition))
    }

    /// In a data folder the only worker is in this process, so a run that it cannot do would wait for ever.
    pub(super) fn check_provider(&self, plan: &Plan) -> Result<()> {
        let is_known = self.shared.config.provider_names().any(|name| name == plan.provider);
        let cause = match self.shared.unusable_providers.get(&plan.provider) {
            Some(cause) => cause.clone(),
            None if is_known || self.shared.folder.is_none() => return Ok(()),
            None => format!("the configuration has no provider `{}` (see --config)", plan.provider),
        };
        Err(Invalid::new("model", format!("model `{}` cannot be called: {cause}", plan.model)).into())
    }

    async fn inline(&self, stored: &datasets::Stored) -> Result<String> {
        let mut table = InlineDataset::new(&stored.dataset.columns)?;
        let mut read = 0;
        while read < stored.dataset.row_count {
            for row in datasets::rows_after(&mut *self.shared.store.read().await?, stored.id, read).await? {
                table.push(row)?;
                read += 1;
            }
        }
        Ok(table.finish())
    }
}

/// What a run is known by. A new price does not make the answers any different.
fn fingerprint(plan: &Plan, dataset: Option<&datasets::Stored>) -> Vec<u8> {
    let plan = Plan { price: None, ..plan.clone() }.encode_length_delimited_to_vec();
    Sha256::new_with_prefix(plan)
        .chain_update(dataset.map_or(&[][..], |stored| &stored.fingerprint))
        .finalize()
        .to_vec()
}

/// What the same request does, given the latest run that it made.
fn dispose(earlier: &Stored, fresh: bool) -> Disposition {
    let is_same_try = !fresh || earlier.fresh;
    match earlier.standing.state {
        RunState::Running if is_same_try => Disposition::Joined,
        RunState::Paused if is_same_try => Disposition::Resumed,
        _ if fresh => Disposition::Started,
        RunState::Cancelled => Disposition::Resumed,
        _ if earlier.progress.failed > 0 => Disposition::Retried,
        _ if earlier.dataset.is_some() => Disposition::Reused,
        _ => Disposition::Started,
    }
}
