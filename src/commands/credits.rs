//! `rowcall credits`.

use anyhow::{Result, ensure};
use rowcall_core::credits::Credits;
use rowcall_proto::v1::{change_balance_request::Change, *};
use rowcall_tables::Row;
use serde_json::{Value, json};

use super::manage::{show_space, space_object};
use crate::{
    args::{CreditsAction, Output},
    client::Client,
    download::{self, Sink},
    show,
};

pub async fn credits(client: &Client, action: Option<CreditsAction>, json: bool) -> Result<()> {
    let change = match action {
        None => return summary(client, json).await,
        Some(CreditsAction::Receipt { run, output }) => return receipt(client, &run, &output, json).await,
        Some(CreditsAction::Grant { amount }) => Change::GrantMicrocredits(amount.0),
        Some(CreditsAction::Set { amount }) => Change::SetMicrocredits(amount.0),
        Some(CreditsAction::Unlimited) => Change::Unlimited(true),
    };
    let request = ChangeBalanceRequest { change: Some(change), idempotency_key: super::idempotency_key() };
    show_space(&client.ask(async || client.spaces().change_balance(request.clone()).await).await?, json);
    Ok(())
}

async fn summary(client: &Client, json: bool) -> Result<()> {
    let credits = client.ask(async || client.spaces().get_credits(GetCreditsRequest {}).await).await?;
    let space = credits.space.unwrap_or_default();
    let mut object = space_object(&space, json);
    if !json {
        show_space(&space, json);
        if credits.unconfirmed_calls > 0 {
            show::line(show::unconfirmed(credits.unconfirmed_calls));
        }
    }
    object["unconfirmed_calls"] = credits.unconfirmed_calls.into();
    let grant =
        |grant: &Grant| json!({ "granted": show::credits(grant.microcredits), "time": show::time(grant.create_time) });
    let mut section = |name: &str, columns: &[&str], entries: Vec<Value>| {
        if !json && !entries.is_empty() {
            show::objects(columns, &entries);
        }
        object[name] = entries.into();
    };
    section("grants", &["granted", "time"], credits.grants.iter().map(grant).collect());
    for (by, all) in
        [("run", credits.by_run), ("model", credits.by_model), ("tool", credits.by_tool), ("day", credits.by_day)]
    {
        let entry =
            |of: Spending| json!({ by: of.name, "calls": of.calls, "credits": show::credits(of.charged_microcredits) });
        section(&format!("by_{by}"), &[by, "calls", "credits"], all.into_iter().map(entry).collect());
    }
    if json {
        show::line(object);
    }
    Ok(())
}

async fn receipt(client: &Client, id: &str, output: &Output, json: bool) -> Result<()> {
    ensure!(!json || output.path.is_some(), "with --json, the receipt needs --output");
    download::check_output(client, id, output).await?;
    let columns = ["row", "calls", "input_tokens", "cached_input_tokens", "output_tokens", "credits"];
    let mut sink = Sink::open(output.path.as_deref(), output.exact, columns.map(str::to_owned).into(), &[])?;
    let (run, mut total) = (super::runs::get(client, id).await?, 0);
    let request = ExportStepsRequest { run_id: id.to_owned(), ..ExportStepsRequest::default() };
    let write_row = |steps: &[Step]| {
        let bought = steps.iter().filter(|step| !step.reused && step.node_end.is_none());
        let sum = |part: fn(&Step) -> i64| bought.clone().map(part).fold(0, i64::saturating_add);
        let charged = sum(|step| step.charged_microcredits);
        total += charged;
        let tokens =
            [sum(|step| step.input_tokens), sum(|step| step.cached_input_tokens), sum(|step| step.output_tokens)];
        let counts = [steps[0].row, sum(|_| 1)].into_iter().chain(tokens).map(|count| count.to_string());
        let cells = counts.chain([Credits(charged).to_string()]).collect();
        sink.write(Row { cells, json_cells: (0..columns.len() as u32).collect() })
    };
    let is_whole = run.is_sealed || download::steps(client, request, write_row).await?;
    // What belongs to no row of its own: the runs that it has started, or all of another space's workflow.
    if let rest @ 1.. = if run.is_sealed { run.charged_microcredits } else { run.nested_microcredits } {
        total += rest;
        let cells = vec!["null".to_owned(); columns.len() - 1].into_iter().chain([Credits(rest).to_string()]).collect();
        sink.write(Row { cells, json_cells: (0..columns.len() as u32).collect() })?;
    }
    sink.finish(is_whole)?;
    if json {
        show::line(json!({ "run": id, "credits": show::credits(total) }));
    } else if is_whole {
        show::note(format!("In all: {} credits", Credits(total)));
    }
    Ok(())
}
