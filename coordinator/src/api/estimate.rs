//! What a run would cost. Nothing is stored, and no model is called.

use rowcall_core::{
    estimate::{self, Estimator},
    governor::FIRST_WINDOW,
    job,
};
use rowcall_proto::v1::{Estimate, EstimateRunRequest, SubmitRunRequest};

use super::{Api, Caller, Result};
use crate::{reuse::Bought, store::datasets, workflows};

impl Api {
    /// This blocks its thread.
    pub(super) async fn estimate(&self, caller: &Caller, request: EstimateRunRequest) -> Result<Estimate> {
        let EstimateRunRequest { spec, dataset_id, fresh, sample_rows, references, workflow, vector_store } = request;
        let request = SubmitRunRequest {
            spec,
            dataset_id,
            sample_rows,
            references,
            workflow,
            vector_store,
            ..SubmitRunRequest::default()
        };
        let (store, config, space) = (&self.shared.store, &self.shared.config, caller.space.as_str());
        let proposal = self.propose(caller, &request).await?;
        let (plan, dataset, rows) = (&proposal.plan, proposal.row_source(), proposal.rows);
        let sources = proposal.sources(&mut *store.read().await?, space, fresh).await?;
        if let Some(flow) = &plan.flow {
            let workflow = workflows::parse(&flow.source, &flow.node, &flow.given)?;
            let nodes = flow.nodes.iter().zip(workflow.nodes().iter().map(|node| node.most_runs));
            let measured =
                sources.iter().map(|run| &run.progress).find(|progress| progress.answered_rows() > progress.reused);
            return Ok(estimate::of_workflow(nodes, rows, measured));
        }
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
        let model = config.resolve_model(&proposal.label, space)?;
        Ok(estimator.finish(&bought.measure, model.concurrency().unwrap_or(FIRST_WINDOW), config.rates(&model)))
    }
}
