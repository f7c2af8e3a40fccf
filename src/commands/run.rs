//! `rowcall run`.

use anyhow::Result;
use indicatif::HumanCount;
use rowcall_proto::v1::{Disposition, EstimateRunRequest, Run};

use super::{
    attend::{self, Single, Start},
    estimate,
};
use crate::{
    Exit,
    args::{self, Global},
    request::{self, Request},
    session::Session,
    show,
};

pub async fn run(args: args::Run, global: &Global) -> Result<Exit> {
    let mut request = Request::new(&args)?;
    request.submit.idempotency_key = super::idempotency_key();
    let spec = request.submit.spec.as_ref().filter(|_| !request.per_row);
    let single =
        spec.map(|spec| Single { answers: spec.answers.unwrap_or(1) as usize, is_json: !spec.schema.is_empty() });

    let mut session = Session::open(global, request::folder(&args)).await?;
    let client = session.client.clone();
    let submit = async {
        let (request, client) = request.upload(&client).await?;
        let reply = client.ask(async || client.runs().submit_run(request.clone()).await).await?;
        let (disposition, run) = (reply.disposition(), reply.run.unwrap_or_default());
        show::note(announce(disposition, &run));
        if run.has_tools {
            show::note(format!("Tools: {}", reply.tools.join(", ")));
        }
        reply.notes.iter().for_each(show::note);
        let whole = EstimateRunRequest { fresh: false, sample_rows: 0, ..estimate::request(request) };
        let whole = (args.sample.is_some() && single.is_none()).then_some(whole);
        Ok(Start { run, disposition: Some(disposition), single, whole })
    };
    let exit = attend::attend(&mut session, &args.attend, global.json, submit).await;
    session.close().await;
    exit
}

fn announce(disposition: Disposition, run: &Run) -> String {
    let (id, rows, ended) = (&run.id, show::count(run.rows, "row"), HumanCount(run.ended_rows() as u64));
    match disposition {
        Disposition::Started if run.reused > 0 => {
            let reused = show::count(run.reused, "row");
            format!(
                "Started {id}: {rows} with {}. Reusing the answers that earlier runs bought for {reused}",
                run.model
            )
        }
        Disposition::Started | Disposition::Unspecified => format!("Started {id}: {rows} with {}", run.model),
        Disposition::Joined => format!("Going on with {id}, which is still running: {ended} of {rows} done"),
        Disposition::Resumed => format!("Going on with {id}, which had stopped: {ended} of {rows} done"),
        Disposition::Retried => format!("Retrying the {} of {id}", show::count(run.failed, "failed row")),
        Disposition::Reused => format!("Reusing the answers of {id}: nothing is bought (--fresh buys new ones)"),
    }
}
