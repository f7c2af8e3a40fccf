//! Looking at runs, and stopping them.

use anyhow::{Result, ensure};
use rowcall_proto::v1::*;
use serde_json::json;

use crate::{
    args::{Output, Saved},
    client::Client,
    download, saved, show, steps,
};

pub async fn get(client: &Client, id: &str) -> Result<Run> {
    client.ask(async || client.runs().get_run(GetRunRequest { run_id: id.to_owned() }).await).await
}

/// The first `limit` entries of a list. `page` takes a size and a token, and gives entries and the next token.
pub async fn pages<T>(limit: usize, page: impl AsyncFn(i32, String) -> Result<(Vec<T>, String)>) -> Result<Vec<T>> {
    let (mut all, mut token) = (Vec::new(), String::new());
    while all.len() < limit {
        let (entries, next) = page((limit - all.len()).min(1_000) as i32, token).await?;
        all.extend(entries);
        if next.is_empty() {
            break;
        }
        token = next;
    }
    Ok(all)
}

pub async fn list(client: &Client, limit: usize, json: bool) -> Result<()> {
    let runs = pages(limit, async |page_size, page_token| {
        let request = ListRunsRequest { page_size, page_token };
        let page = client.ask(async || client.runs().list_runs(request.clone()).await).await?;
        Ok((page.runs, page.next_page_token))
    });
    let columns = ["run", "state", "model", "rows", "succeeded", "failed", "credits", "created"];
    show::list(json, "runs", &columns, runs.await?.iter().map(show::run_object).collect());
    Ok(())
}

pub async fn export(client: &Client, id: &str, output: &Output, files: &Saved, json: bool) -> Result<()> {
    let wants_rows = output.path.is_some() || files.folder.is_none();
    ensure!(!json || output.path.is_some() || !wants_rows, "with --json, the rows need --output");
    download::check_output(client, id, output).await?;
    let run = get(client, id).await?;
    if wants_rows {
        download::write_output(&client.patient(), id, output.path.as_deref(), output.exact).await?;
    }
    saved::write(&client.patient(), &run, files, output.path.as_deref()).await?;
    if run.state() != RunState::Finished {
        show::note(show::run_text(&run));
    }
    if json {
        show::run(json, &run);
    }
    Ok(())
}

pub async fn trace(client: &Client, id: &str, row: i64, json: bool) -> Result<()> {
    let run = get(client, id).await?;
    ensure!(row <= run.rows, "{id} has {}", show::count(run.rows, "row"));
    let all = steps::of_row(client, &run, row).await?;
    if json {
        let all: Vec<_> = all.iter().map(|step| steps::object(&run, step)).collect();
        show::line(json!({ "run": run.id, "row": row, "steps": all }));
    } else if all.is_empty() {
        show::note(format!("No call has been charged for row {row}."));
    } else {
        steps::texts(&run, &all, 0, false).for_each(show::line);
    }
    Ok(())
}

pub async fn pause(client: &Client, run_id: String, json: bool) -> Result<()> {
    let request = PauseRunRequest { run_id, reason: String::new() };
    show::run(json, &client.ask(async || client.runs().pause_run(request.clone()).await).await?);
    Ok(())
}

pub async fn cancel(client: &Client, run_id: String, json: bool) -> Result<()> {
    let request = CancelRunRequest { run_id };
    show::run(json, &client.ask(async || client.runs().cancel_run(request.clone()).await).await?);
    Ok(())
}

pub async fn delete(client: &Client, run_id: String, json: bool) -> Result<()> {
    client.ask(async || client.runs().delete_run(DeleteRunRequest { run_id: run_id.clone() }).await).await?;
    super::manage::deleted(json, &run_id);
    Ok(())
}
