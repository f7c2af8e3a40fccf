//! Creating and changing items. monday.com carries out a repeat with the same key only once, for 30 minutes.

use serde_json::{Map, Value, json};

use super::{ask, board_id, fault, id};
use crate::{
    Call, Definition, Fault, Output,
    built_in::{schema, service::Service},
    fit,
};

pub const CREATE_ITEM: &str = "monday_create_item";
pub const UPDATE_ITEM: &str = "monday_update_item";

const CREATE: &str = "mutation ($board: ID!, $name: String!, $group: String, $values: JSON, $labels: Boolean) { \
                      create_item(board_id: $board, item_name: $name, group_id: $group, column_values: $values, \
                      create_labels_if_missing: $labels) { id name } }";
const UPDATE: &str = "mutation ($board: ID!, $item: ID!, $values: JSON!, $labels: Boolean) { \
                      change_multiple_column_values(board_id: $board, item_id: $item, column_values: $values, \
                      create_labels_if_missing: $labels) { id name } }";
const VALUES: &str = r#"Values by column id (not title), from monday_read_board. By column type: text and numbers "12"; status {"label":"Done"}; dropdown {"labels":["A"]}; date {"date":"2027-01-31"}; checkbox {"checked":"true"}; long_text {"text":"…"}; link {"url":"…","text":"…"}; email {"email":"…","text":"…"}; timeline {"from":"2027-01-01","to":"2027-01-31"}; people {"personsAndTeams":[{"id":1,"kind":"person"}]}. null clears a value."#;
const LABELS: &str = "Add status and dropdown labels that the board lacks. Default: false.";

pub fn create_definition() -> Definition {
    let properties = json!({
        "board_id": board_id(),
        "item_name": {"type": "string"},
        "column_values": {"type": "object", "description": VALUES},
        "group_id": {"type": "string", "description": "Default: the board's top group."},
        "create_labels_if_missing": {"type": "boolean", "description": LABELS},
    });
    Definition {
        name: CREATE_ITEM,
        description: "Creates one item on a monday.com board, and gives its id.",
        parameters: schema(&["board_id", "item_name"], properties),
    }
}

pub fn update_definition() -> Definition {
    let properties = json!({
        "board_id": board_id(),
        "item_id": {"type": "string", "description": "From monday_read_board."},
        "column_values": {"type": "object", "description": VALUES},
        "create_labels_if_missing": {"type": "boolean", "description": LABELS},
    });
    Definition {
        name: UPDATE_ITEM,
        description: "Changes column values of one item on a monday.com board, and leaves its other columns as they \
                      are. The column `name` renames it.",
        parameters: schema(&["board_id", "item_id", "column_values"], properties),
    }
}

pub async fn create_item(service: &Service, call: &Call<'_>) -> Result<Output, Fault> {
    let variables = json!({"name": call.required("item_name")?, "group": call.text("group_id")});
    mutate(service, call, CREATE, variables, "create_item", "created").await
}

pub async fn update_item(service: &Service, call: &Call<'_>) -> Result<Output, Fault> {
    if values(call).is_none() {
        return Err(Fault::Tell("`column_values` names no column".into()));
    }
    mutate(service, call, UPDATE, json!({"item": id(call, "item_id")?}), "change_multiple_column_values", "updated")
        .await
}

fn values<'a>(call: &Call<'a>) -> Option<&'a Map<String, Value>> {
    call.arguments["column_values"].as_object().filter(|values| !values.is_empty())
}

async fn mutate(
    service: &Service,
    call: &Call<'_>,
    mutation: &str,
    mut variables: Value,
    field: &str,
    done: &str,
) -> Result<Output, Fault> {
    variables["board"] = id(call, "board_id")?.into();
    // GraphQL's `JSON` is a string that holds JSON.
    variables["values"] = values(call).map(|values| json!(values).to_string()).into();
    variables["labels"] = call.arguments["create_labels_if_missing"].as_bool().into();
    let answer = ask(service, mutation, variables, Some(call.key)).await?;
    let (item, mut fault) = (&answer.json["data"][field], fault(&answer));
    if item["id"].is_null() {
        return Err(fault.unwrap_or_else(|| answer.garbled()));
    }
    // With an id it was carried out, whatever stands beside it. Told of a failure, the model would do it again.
    Ok(fit::compact(json!({done: item, "warning": fault.as_mut().map(Fault::reason_mut)})).to_string().into())
}
