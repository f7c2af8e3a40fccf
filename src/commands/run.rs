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
    let request = Request::new(&args)?;
    let mut session = Session::open(global, request::folder(&args)).await?;
    let exit = submit(&mut session, request, &args.attend, global.json).await;
    session.close().await;
    exit
}

pub async fn submit(session: &mut Session, mut request: Request, args: &args::Attend, json: bool) -> Result<Exit> {
    request.submit.idempotency_key = super::idempotency_key();
    let (client, per_row) = (session.client.clone(), request.per_row);
    let start = async {
        let (request, client) = request.upload(&client).await?;
        let reply = client.ask(async || client.runs().submit_run(request.clone()).await).await?;
        let (disposition, run) = (reply.disposition(), reply.run.unwrap_or_default());
        show::note(announce(disposition, &run));
        if !reply.tools.is_empty() {
            show::note(format!("Tools: {}", reply.tools.join(", ")));
        }
        reply.notes.iter().for_each(show::note);
        let single = (!per_row).then(|| match &request.spec {
            Some(spec) => {
                Single::Prompt { answers: spec.answers.unwrap_or(1) as usize, is_json: !spec.schema.is_empty() }
            }
            None => Single::Workflow { is_text: reply.is_text },
        });
        let is_sample = request.sample_rows > 0 && per_row;
        let whole =
            is_sample.then(|| EstimateRunRequest { fresh: false, sample_rows: 0, ..estimate::request(request) });
        Ok(Start { run, disposition: Some(disposition), single, whole })
    };
    attend::attend(session, args, json, start).await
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
