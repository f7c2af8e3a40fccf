//! `rowcall estimate`, and the projection that follows a sample.

use std::time::Duration;

use anyhow::Result;
use indicatif::{HumanCount, HumanDuration};
use rowcall_core::credits::Credits;
use rowcall_proto::v1::{Estimate, EstimateRunRequest, SubmitRunRequest};
use serde_json::{Value, json};

use crate::{
    args::{self, Global},
    client::Client,
    request::{self, Request},
    session::Session,
    show,
};

pub async fn estimate(args: &args::Run, global: &Global) -> Result<()> {
    let wanted = Request::new(args)?;
    let budget = wanted.submit.budget_microcredits;
    let session = Session::open(global, request::folder(args)).await?;
    let outcome = async {
        let (submit, client) = wanted.upload(&session.client).await?;
        ask(&client, &request(submit)).await
    };
    let outcome = outcome.await;
    session.close().await;
    let estimate = outcome?;
    show::line(if global.json { object(&estimate).to_string() } else { text(&estimate) });
    if let Some(budget) = budget.filter(|&budget| budget < estimate.expected_microcredits) {
        show::note(format!("The budget of {} is less than that, so the run would pause.", Credits(budget)));
    }
    Ok(())
}

pub fn request(submit: SubmitRunRequest) -> EstimateRunRequest {
    let SubmitRunRequest { spec, workflow, vector_store, dataset_id, references, fresh, sample_rows, .. } = submit;
    EstimateRunRequest { spec, workflow, vector_store, dataset_id, references, fresh, sample_rows }
}

pub async fn ask(client: &Client, request: &EstimateRunRequest) -> Result<Estimate> {
    client.ask(async || client.runs().estimate_run(request.clone()).await).await
}

pub fn object(estimate: &Estimate) -> Value {
    json!({
        "rows": estimate.rows,
        "skipped": estimate.skipped,
        "reused": estimate.reused,
        "calls": estimate.calls,
        "expected_credits": show::credits(estimate.expected_microcredits),
        "worst_case_credits": (!estimate.is_unbounded).then(|| show::credits(estimate.worst_case_microcredits)),
        "expected_seconds": estimate.expected_seconds,
        "measured_calls": estimate.measured_calls,
    })
}

pub fn text(estimate: &Estimate) -> String {
    let mut text = format!(
        "{}: {} reused, {} skipped, {} to make.\nCredits: {} expected, {}.",
        show::count(estimate.rows, "row"),
        HumanCount(estimate.reused as u64),
        HumanCount(estimate.skipped as u64),
        show::count(estimate.calls, "call"),
        Credits(estimate.expected_microcredits),
        match estimate.is_unbounded {
            true => "and only a budget bounds the worst case".to_owned(),
            false => format!("{} in the worst case", Credits(estimate.worst_case_microcredits)),
        },
    );
    if estimate.is_unbounded && estimate.measured_calls == 0 {
        text += "\nThe expected figures count a loop's body once, and leave out runs that it starts inside itself.";
    }
    match estimate.expected_seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds.ceil()).ok()) {
        _ if estimate.calls == 0 => {}
        None if estimate.measured_calls > 0 => text += "\nThis goes by what the rows of an earlier run cost.",
        Some(time) => {
            let (calls, measured) = (
                show::count(estimate.concurrency.into(), "call"),
                show::count(estimate.measured_calls, "earlier call"),
            );
            text += &format!("\nTime: about {} with {calls} in flight, going by {measured}.", HumanDuration(time));
        }
        None if estimate.rows == 1 => text += "\nTokens are guessed from the text.",
        None => text += "\nTokens are guessed from the text. `rowcall run --sample 20` measures them, and the time.",
    }
    text
}
