//! What a run would cost. Nothing is stored, and no model is called.

use rowcall_core::{estimate::Estimator, governor::FIRST_WINDOW, job};
use rowcall_proto::v1::{Estimate, EstimateRunRequest};

use super::{Api, Result, proposal};
use crate::{reuse::Bought, store::datasets};

impl Api {
    /// This blocks its thread.
    pub(super) async fn estimate(&self, space: &str, request: &EstimateRunRequest) -> Result<Estimate> {
        let (store, config, spec) = (&self.shared.store, &self.shared.config, proposal::required(&request.spec)?);
        let proposal = self.propose(space, spec, &request.dataset_id, &request.references, request.sample_rows).await?;
        let (plan, dataset, rows) = (&proposal.plan, proposal.row_source(), proposal.rows);
        let sources = proposal.sources(&mut *store.read().await?, space, request.fresh).await?;
        let mut bought = Bought::find(store, plan, dataset, rows, &sources).await?;
        let (mut estimator, mut next, mut read) = (Estimator::new(plan), bought.next()?, 0);
        while read < rows {
            let chunk = datasets::rows_after(&mut *store.read().await?, dataset, read, rows).await?;
            for row in chunk {
                read += 1;
                let mut answers = Vec::new();
                if let Some((_, found)) = next.take_if(|(row, _)| *row == read) {
                    (answers, next) = (found, bought.next()?);
                }
                estimator.count(job::cells(plan, row).as_deref(), &answers);
            }
        }
        let model = config.resolve_model(&spec.model, space)?;
        Ok(estimator.finish(&bought.measure, model.concurrency().unwrap_or(FIRST_WINDOW), config.rates(&model)))
    }
}
