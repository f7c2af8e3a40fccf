//! From a request's spec and dataset to what would be run.

use rowcall_core::{
    Invalid,
    plan::{Draft, InlineDataset},
    reuse,
};
use rowcall_proto::{
    internal::Plan,
    v1::{PromptSpec, Reference},
};

use super::{Api, Result, datasets::find};
use crate::store::{Db, datasets, runs};

pub struct Proposal {
    pub plan: Plan,
    pub dataset: Option<i64>,
    pub rows: i64,
    pub fingerprint: Vec<u8>,
    /// Whether a new run of it may go without a budget.
    pub without_budget: std::result::Result<(), Invalid>,
    /// For people.
    pub notes: Vec<String>,
}

impl Proposal {
    /// The dataset whose rows are the run's.
    pub fn row_source(&self) -> Option<i64> {
        self.dataset.filter(|_| self.plan.per_row)
    }

    /// The runs that it may take answers from. A prompt with no dataset has none: the world has moved on.
    pub async fn sources(&self, db: &mut Db, space: &str, fresh: bool) -> Result<Vec<runs::Stored>> {
        if fresh || self.dataset.is_none() {
            return Ok(Vec::new());
        }
        Ok(crate::reuse::sources(db, space, &self.plan).await?)
    }
}

pub fn required(spec: &Option<PromptSpec>) -> Result<&PromptSpec> {
    Ok(spec.as_ref().ok_or_else(|| Invalid::new("spec", "the request has no spec"))?)
}

impl Api {
    pub(super) async fn propose(
        &self,
        space: &str,
        spec: &PromptSpec,
        dataset_id: &str,
        references: &[Reference],
        sample_rows: i64,
    ) -> Result<Proposal> {
        let most_rows = match sample_rows {
            ..0 => return Err(Invalid::new("sample_rows", "sample_rows cannot be negative").into()),
            0 => i64::MAX,
            rows => rows,
        };
        let dataset = match dataset_id {
            "" => None,
            id => Some(find(&mut *self.shared.store.read().await?, space, id).await?),
        };
        let draft = Draft::new(spec, dataset.as_ref().map(|stored| &stored.dataset.columns[..]))?;
        let table = match &dataset {
            Some(stored) if draft.dataset_copies() > 0 => self.inline(stored).await?,
            _ => String::new(),
        };
        let mut plan = draft.plan(&self.shared.config, space, &table)?;
        let notes = self.equip(space, spec, dataset.as_ref(), references, &mut plan).await?;
        let rows =
            dataset.as_ref().filter(|_| plan.per_row).map_or(1, |stored| stored.dataset.row_count).min(most_rows);
        let fingerprint = reuse::fingerprint(&plan, dataset.as_ref().map_or(&[], |stored| &stored.fingerprint), rows);
        let without_budget = draft.check_needs_no_budget(&table, rows);
        Ok(Proposal { plan, dataset: dataset.map(|stored| stored.id), rows, fingerprint, without_budget, notes })
    }

    async fn inline(&self, stored: &datasets::Stored) -> Result<String> {
        let mut table = InlineDataset::new(&stored.dataset.columns)?;
        let mut read = 0;
        while read < stored.dataset.row_count {
            for row in
                datasets::rows_after(&mut *self.shared.store.read().await?, Some(stored.id), read, i64::MAX).await?
            {
                table.push(row)?;
                read += 1;
            }
        }
        Ok(table.finish())
    }
}
