//! Listing boards and reading one. A page that does not fit is fetched again for its rest, so no item is skipped.

use serde_json::{Map, Value, json};

use super::{ask, board_id, fault, id};
use crate::{
    Call, Definition, Fault, Output,
    built_in::{list, schema, service::Service, text},
    fit,
};

pub const LIST_BOARDS: &str = "monday_list_boards";
pub const READ_BOARD: &str = "monday_read_board";
const BOARDS_A_PAGE: usize = 100;
const ITEMS_A_PAGE: usize = 25;

const BOARDS: &str = "query ($limit: Int!, $page: Int!) { boards(limit: $limit, page: $page) { id name description } }";
const FIRST_PAGE: &str = "query ($board: ID!, $limit: Int!) { boards(ids: [$board]) { name groups { id title } \
                          columns { id title type settings } items_page(limit: $limit) { ...page } } }";
const NEXT_PAGE: &str =
    "query ($cursor: String!, $limit: Int!) { next_items_page(cursor: $cursor, limit: $limit) { ...page } }";
const PAGE: &str = "fragment page on ItemsResponse { cursor items { id name group { id } column_values { id text \
                    ... on MirrorValue { display_value } ... on FormulaValue { display_value } \
                    ... on BoardRelationValue { display_value } ... on DependencyValue { display_value } } } }";

pub fn list_definition() -> Definition {
    Definition {
        name: LIST_BOARDS,
        description: "Lists the monday.com boards that can be reached, with their ids. For more, call again with \
                      offset set to next_offset.",
        parameters: schema(
            &[],
            json!({"offset": {"type": "integer", "minimum": 0, "description": "A result's next_offset."}}),
        ),
    }
}

pub fn board_definition() -> Definition {
    let properties = json!({
        "board_id": board_id(),
        "limit": {"type": "integer", "minimum": 1, "maximum": 100, "description": "Items a page. Default: 25."},
        "cursor": {"type": "string", "description": "A result's next_cursor, unchanged."},
    });
    Definition {
        name: READ_BOARD,
        description: "Reads a monday.com board: its columns (id, title, type, labels), its groups, and its items with \
                      their values by column id. For more items, call again with cursor set to next_cursor.",
        parameters: schema(&["board_id"], properties),
    }
}

pub async fn list_boards(service: &Service, call: &Call<'_>) -> Result<Output, Fault> {
    let offset = call.count("offset").unwrap_or(0);
    let answer =
        ask(service, BOARDS, json!({"limit": BOARDS_A_PAGE, "page": offset / BOARDS_A_PAGE + 1}), None).await?;
    fault(&answer).map_or(Ok(()), Err)?;
    let page = answer.json["data"]["boards"].as_array().ok_or_else(|| answer.garbled())?;
    let boards: Vec<_> = page.iter().skip(offset % BOARDS_A_PAGE).cloned().map(fit::compact).collect();
    fit::page("boards", &boards, call.max_bytes, |kept| {
        let has_more = kept < boards.len() || page.len() == BOARDS_A_PAGE;
        json!({"boards": [], "next_offset": has_more.then(|| offset.saturating_add(kept))})
    })
}

/// Where reading goes on: in one of monday.com's pages, at one item of it.
struct Place<'a> {
    limit: usize,
    /// Empty for the page's start. An id, since a count would skip an item whenever an earlier one is deleted.
    item: &'a str,
    /// Empty for the first page.
    cursor: &'a str,
}

impl<'a> Place<'a> {
    fn read(text: &'a str) -> Option<Self> {
        let mut parts = text.splitn(3, ':');
        Some(Self { limit: parts.next()?.parse().ok()?, item: parts.next()?, cursor: parts.next()? })
    }

    fn write(&self) -> String {
        format!("{}:{}:{}", self.limit, self.item, self.cursor)
    }
}

pub async fn read_board(service: &Service, call: &Call<'_>) -> Result<Output, Fault> {
    let (board_id, given) = (id(call, "board_id")?, call.text("cursor"));
    let place = match given {
        Some(text) => {
            Place::read(text).ok_or_else(|| Fault::Tell("`cursor` is not a next_cursor of this tool".into()))?
        }
        None => Place { limit: call.count("limit").unwrap_or(ITEMS_A_PAGE), item: "", cursor: "" },
    };
    let (query, variables, pointer) = match place.cursor {
        "" => (FIRST_PAGE, json!({"board": board_id, "limit": place.limit}), "/data/boards/0/items_page"),
        cursor => (NEXT_PAGE, json!({"cursor": cursor, "limit": place.limit}), "/data/next_items_page"),
    };
    let answer = ask(service, &format!("{query} {PAGE}"), variables, None).await?;
    let page = answer.json.pointer(pointer).filter(|page| page["items"].is_array());
    // One column that cannot be read must not hide the board.
    let (page, warning) = match (page, fault(&answer)) {
        (Some(page), None) => (page, None),
        (Some(page), Some(Fault::Tell(reason))) => (page, Some(reason)),
        (_, Some(fault)) => return Err(fault),
        (None, None) if answer.json["data"]["boards"].is_array() => {
            return Err(Fault::Tell(format!("there is no board {board_id}, or it is not open to this account")));
        }
        (None, None) => return Err(answer.garbled()),
    };
    let found = list(&page["items"]);
    let first = found.iter().position(|item| item["id"] == place.item).unwrap_or(0);
    let items: Vec<_> = found[first..].iter().filter(|item| item.is_object()).map(item).collect();
    let frame = |mut head: Value, kept: usize| {
        let next = match items.get(kept) {
            Some(item) => Some(Place { item: text(&item["id"]), ..place }),
            None => page["cursor"].as_str().map(|cursor| Place { item: "", cursor, ..place }),
        };
        head["items"] = json!([]);
        head["next_cursor"] = next.map(|next| next.write()).into();
        head["warning"] = warning.clone().into();
        head
    };
    if given.is_some() {
        return fit::page("items", &items, call.max_bytes, |kept| frame(json!({}), kept));
    }
    let board = &answer.json["data"]["boards"][0];
    let fitted = [true, false].into_iter().find_map(|with_labels| {
        let columns: Vec<_> = list(&board["columns"]).iter().map(|found| column(found, with_labels)).collect();
        let head = json!({"name": board["name"], "columns": columns, "groups": board["groups"]});
        fit::whole_items("items", &items, call.max_bytes, &|kept| frame(head.clone(), kept))
    });
    fitted.map(|(_, text)| text.into()).ok_or_else(|| fit::too_small(call.max_bytes))
}

fn column(found: &Value, with_labels: bool) -> Value {
    let parsed = found["settings"].as_str().and_then(|settings| serde_json::from_str::<Value>(settings).ok());
    let labels = &parsed.as_ref().unwrap_or(&found["settings"])["labels"];
    let labels = list(labels).iter().chain(labels.as_object().into_iter().flat_map(Map::values));
    let labels = labels.map(|label| text(label.get("label").or(label.get("name")).unwrap_or(label)));
    let labels: Vec<_> = labels.filter(|label| with_labels && !label.is_empty()).collect();
    fit::compact(json!({"id": found["id"], "title": found["title"], "type": found["type"], "labels": labels}))
}

fn item(found: &Value) -> Value {
    let values = list(&found["column_values"]).iter().map(|value| {
        let shown = value.get("display_value").filter(|shown| !text(shown).is_empty()).unwrap_or(&value["text"]);
        (text(&value["id"]), shown.clone())
    });
    let values = fit::compact(values.collect());
    fit::compact(json!({"id": found["id"], "name": found["name"], "group": found["group"]["id"], "values": values}))
}
