//! Datasets, spaces, keys, models and tools.

use anyhow::Result;
use rowcall_proto::v1::*;
use serde_json::{Value, json};

use super::runs::pages;
use crate::{args, client::Client, documents::Documents, download, input::Input, show};

pub const SPACE_COLUMNS: [&str; 4] = ["space", "balance", "held", "charged"];

pub fn deleted(json: bool, id: &str) {
    if json { show::line(json!({ "deleted": id })) } else { show::note(format!("Deleted {id}")) }
}

pub async fn dataset(client: &Client, action: args::Dataset, json: bool) -> Result<()> {
    let object = |dataset: Dataset| {
        let created = show::time(dataset.create_time);
        json!({ "dataset": dataset.id, "name": dataset.name, "rows": dataset.row_count, "columns": dataset.columns, "documents": dataset.document_count, "created": created })
    };
    match action {
        args::Dataset::Upload { file, read } => {
            let mut input = Input::open(&file, &read)?;
            input.documents = Some(Documents::find(&mut input, None)?);
            let dataset = input.upload(client, false).await?;
            show::line(if json { object(dataset).to_string() } else { dataset.id });
        }
        args::Dataset::List { limit } => {
            let datasets = pages(limit, async |page_size, page_token| {
                let request = ListDatasetsRequest { page_size, page_token };
                let page = client.ask(async || client.datasets().list_datasets(request.clone()).await).await?;
                Ok((page.datasets, page.next_page_token))
            });
            let columns = ["dataset", "name", "rows", "columns", "created"];
            show::list(json, "datasets", &columns, datasets.await?.into_iter().map(object).collect());
        }
        args::Dataset::Export { dataset, output } => {
            anyhow::ensure!(dataset.starts_with("dataset-"), "there is no dataset `{dataset}`");
            anyhow::ensure!(!json || output.path.is_some(), "with --json, the rows need --output");
            download::write_output(client, &dataset, output.path.as_deref(), output.exact).await?;
            if json {
                show::line(json!({ "dataset": dataset }));
            }
        }
        args::Dataset::Delete { dataset } => {
            let request = DeleteDatasetRequest { dataset_id: dataset };
            client.ask(async || client.datasets().delete_dataset(request.clone()).await).await?;
            deleted(json, &request.dataset_id);
        }
    }
    Ok(())
}

/// In JSON, an unlimited balance is null.
pub fn space_object(space: &Space, json: bool) -> Value {
    let unlimited = if json { Value::Null } else { "unlimited".into() };
    json!({
        "space": space.name,
        "balance": space.balance_microcredits.map_or(unlimited, show::credits),
        "held": show::credits(space.held_microcredits),
        "charged": show::credits(space.charged_microcredits),
    })
}

pub fn show_space(space: &Space, json: bool) {
    let object = space_object(space, json);
    if json { show::line(object) } else { show::objects(&SPACE_COLUMNS, &[object]) }
}

pub async fn space(client: &Client, action: args::Space, json: bool) -> Result<()> {
    match action {
        args::Space::Create { name } => {
            let request = CreateSpaceRequest { name };
            show_space(&client.ask(async || client.spaces().create_space(request.clone()).await).await?, json);
        }
        args::Space::List => {
            let spaces = client.ask(async || client.spaces().list_spaces(ListSpacesRequest {}).await).await?.spaces;
            show::list(json, "spaces", &SPACE_COLUMNS, spaces.iter().map(|space| space_object(space, json)).collect());
        }
    }
    Ok(())
}

pub async fn key(client: &Client, action: args::Key, json: bool) -> Result<()> {
    let object = |key: &Key| {
        let (role, created) = (show::word(key.role().as_str_name()), show::time(key.create_time));
        json!({ "id": key.id, "name": key.name, "space": key.space, "role": role, "revoked": key.revoked, "created": created })
    };
    match action {
        args::Key::Create { role, name } => {
            let role = match role {
                args::Role::Viewer => Role::Viewer,
                args::Role::Member => Role::Member,
                args::Role::Owner => Role::Owner,
                args::Role::Administrator => Role::Administrator,
            };
            let request = CreateKeyRequest { role: role.into(), name };
            let made = client.ask(async || client.spaces().create_key(request.clone()).await).await?;
            let key = made.key.unwrap_or_default();
            show::note(format!("Made {} in the space {}. Its secret is shown only this once.", key.id, key.space));
            let mut object = object(&key);
            object["secret"] = made.secret.as_str().into();
            show::line(if json { object.to_string() } else { made.secret });
        }
        args::Key::List => {
            let keys = client.ask(async || client.spaces().list_keys(ListKeysRequest {}).await).await?.keys;
            show::list(json, "keys", &["id", "name", "role", "revoked", "created"], keys.iter().map(object).collect());
        }
        args::Key::Revoke { key } => {
            let request = RevokeKeyRequest { key_id: key };
            let key = client.ask(async || client.spaces().revoke_key(request.clone()).await).await?;
            if json { show::line(object(&key)) } else { show::note(format!("Revoked {}", key.id)) }
        }
    }
    Ok(())
}

pub async fn models(client: &Client, json: bool) -> Result<()> {
    let models = client.ask(async || client.spaces().list_models(ListModelsRequest {}).await).await?.models;
    let object = |model: Model| {
        let price = model.price.unwrap_or_default();
        json!({
            "model": model.name,
            "per_call": show::credits(price.per_call),
            "per_million_input": show::credits(price.per_million_input_tokens),
            "per_million_cached": show::credits(price.per_million_cached_input_tokens),
            "per_million_output": show::credits(price.per_million_output_tokens),
            "max_output_tokens": model.max_output_tokens,
        })
    };
    let columns =
        ["model", "per_call", "per_million_input", "per_million_cached", "per_million_output", "max_output_tokens"];
    if models.is_empty() && !json {
        show::note(
            "No model is configured. In the space `default`, openai/ID, anthropic/ID and the like need no configuration.",
        );
    }
    show::list(json, "models", &columns, models.into_iter().map(object).collect());
    Ok(())
}

pub async fn tools(client: &Client, json: bool) -> Result<()> {
    let tools = client.ask(async || client.spaces().list_tools(ListToolsRequest {}).await).await?.tools;
    let object = |tool: Tool| {
        json!({
            "tool": if tool.kind() == ToolKind::Mcp { format!("[MCP] {}", tool.name) } else { tool.name.clone() },
            "name": tool.name,
            "kind": show::word(tool.kind().as_str_name()),
            "per_call": show::credits(tool.price_microcredits),
            "changes_data": tool.changes_data,
            "status": if tool.fault.is_empty() { "ready".to_owned() } else { format!("not set up: {}", tool.fault) },
            "description": tool.description,
            "parameters": serde_json::from_str::<Value>(&tool.parameters).ok(),
        })
    };
    show::list(
        json,
        "tools",
        &["tool", "kind", "per_call", "changes_data", "status"],
        tools.into_iter().map(object).collect(),
    );
    Ok(())
}
