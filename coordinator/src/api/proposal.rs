//! From a request to what would be run.

use rowcall_core::{
    Invalid,
    plan::{Draft, InlineDataset},
    reuse,
};
use rowcall_proto::{
    internal::{Plan, Tool},
    v1::{PromptSpec, Reference, SubmitRunRequest},
};

use super::{Api, Caller, Result, datasets::find};
use crate::{
    reuse::Digest,
    store::{Db, datasets, digests, runs},
};

/// Where a run stands among spaces and other runs.
#[derive(Clone, Default)]
pub struct Scope {
    /// The space whose models, tools and data it uses.
    pub home: String,
    /// Another space pays for it, and may see only its output.
    pub is_sealed: bool,
    /// It was started for a row of another run, whose text is as untrusted as that of a row of its own.
    pub is_for_a_row: bool,
    pub depth: u32,
    pub canvas: String,
    /// Those of the agent that runs it from its canvas, which must gain no others that way.
    pub agents_tools: Option<Vec<Tool>>,
}

pub struct Proposal {
    pub plan: Plan,
    /// What a list of runs shows as its model.
    pub label: String,
    /// Its answers depend on more than its input.
    pub has_tools: bool,
    pub dataset: Option<i64>,
    pub rows: i64,
    pub fingerprint: Vec<u8>,
    /// Whether a new run of it may go without a budget.
    pub without_budget: std::result::Result<(), Invalid>,
    /// That of a workflow's file, for a request that has none.
    pub budget: Option<i64>,
    /// For people.
    pub notes: Vec<String>,
}

impl Proposal {
    /// With all of the dataset's rows, up to `most_rows`.
    pub fn new(
        mut plan: Plan,
        label: String,
        scope: &Scope,
        dataset: Option<&datasets::Stored>,
        most_rows: i64,
    ) -> Self {
        plan.home = if scope.is_sealed { scope.home.clone() } else { String::new() };
        (plan.depth, plan.canvas, plan.is_for_a_row) = (scope.depth, scope.canvas.clone(), scope.is_for_a_row);
        let rows = dataset.filter(|_| plan.per_row).map_or(1, |stored| stored.dataset.row_count).min(most_rows);
        let fingerprint = reuse::fingerprint(&plan, dataset.map_or(&[], |stored| &stored.fingerprint), rows);
        let (has_tools, dataset) = (plan.has_tools(), dataset.map(|stored| stored.id));
        Self {
            plan,
            label,
            has_tools,
            dataset,
            rows,
            fingerprint,
            without_budget: Ok(()),
            budget: None,
            notes: Vec::new(),
        }
    }

    /// The dataset whose rows are the run's.
    pub fn row_source(&self) -> Option<i64> {
        self.dataset.filter(|_| self.plan.per_row)
    }

    /// Gives the runs that its new `run` may take answers from. A small one also leaves its digest for later runs.
    pub async fn prepare_reuse(&self, db: &mut Db, run: &runs::Stored) -> Result<Vec<runs::Stored>> {
        if !reuse::is_possible(&self.plan) || self.dataset.is_none() {
            return Ok(Vec::new());
        }
        let Some(digest) = Digest::of_small_run(db, &self.plan, self.row_source(), self.rows).await? else {
            return self.sources(db, &run.space, run.fresh).await;
        };
        digests::insert(db, run.id, 0, &digest.data).await?;
        Ok(if run.fresh { Vec::new() } else { digest.sources(db, &run.space, &self.plan).await? })
    }

    /// The runs that it may take answers from. A prompt with no dataset has none: the world has moved on.
    pub async fn sources(&self, db: &mut Db, space: &str, fresh: bool) -> Result<Vec<runs::Stored>> {
        if fresh || self.dataset.is_none() {
            return Ok(Vec::new());
        }
        Ok(crate::reuse::sources(db, space, &self.plan).await?)
    }
}

impl Api {
    pub(super) async fn propose(&self, caller: &Caller, request: &SubmitRunRequest) -> Result<Proposal> {
        let most_rows = match request.sample_rows {
            ..0 => return Err(Invalid::new("sample_rows", "sample_rows cannot be negative").into()),
            0 => i64::MAX,
            rows => rows,
        };
        let dataset = match request.dataset_id.as_str() {
            "" => None,
            id => Some(find(&mut *self.shared.store.read().await?, &caller.space, id).await?),
        };
        let (dataset, mut scope) = (dataset.as_ref(), Scope { home: caller.space.clone(), ..Scope::default() });
        match (&request.spec, &request.workflow, request.vector_store.as_str(), &request.references[..]) {
            (Some(spec), None, "", references) => {
                if !spec.canvas.is_empty() {
                    scope.canvas =
                        self.draft_to_edit(&mut *self.shared.store.read().await?, caller, &spec.canvas).await?.name;
                }
                self.propose_prompt(&scope, spec, dataset, references, most_rows).await
            }
            (None, Some(spec), "", []) => self.propose_saved_or_given(caller, spec, dataset, most_rows).await,
            (None, None, store, []) if !store.is_empty() => {
                self.propose_documents(&scope, store, dataset, most_rows).await
            }
            (None, None, "", _) => Err(Invalid::new("spec", "the request has no spec").into()),
            _ => {
                let message = "give one of spec, workflow and vector_store. Only a spec has references";
                Err(Invalid::new("spec", message).into())
            }
        }
    }

    pub(super) async fn propose_prompt(
        &self,
        scope: &Scope,
        spec: &PromptSpec,
        dataset: Option<&datasets::Stored>,
        references: &[Reference],
        most_rows: i64,
    ) -> Result<Proposal> {
        let draft = Draft::new(spec, dataset.map(|stored| &stored.dataset.columns[..]))?;
        let table = match dataset {
            Some(stored) if draft.dataset_copies() > 0 => self.inline(stored).await?,
            _ => String::new(),
        };
        let mut plan = draft.plan(&self.shared.config, &scope.home, &table)?;
        let notes = self.equip(scope, spec, dataset, references, &mut plan).await?;
        let proposal = Proposal::new(plan, spec.model.clone(), scope, dataset, most_rows);
        Ok(Proposal { without_budget: draft.check_needs_no_budget(&table, proposal.rows), notes, ..proposal })
    }

    /// The table as CSV.
    pub(super) async fn inline(&self, stored: &datasets::Stored) -> Result<String> {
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
