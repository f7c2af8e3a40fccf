//! The boards and their items, and what each operation does to them. A refused mutation changes no item.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::graphql::Operation;

const COLUMNS: [(&str, &str); 4] = [("text", "메모"), ("numbers", "수량"), ("status", "상태"), ("date", "마감일")];
const GROUPS: [&str; 2] = ["topics", "later"];
const LABELS: [&str; 3] = ["Working on it", "Done", "Stuck"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub id: String,
    pub board: String,
    pub group: String,
    pub name: String,
    /// The text of each column that is not empty, by the column's id.
    pub values: BTreeMap<String, String>,
}

#[derive(Default)]
pub struct Boards {
    pub items: Vec<Item>,
    /// Each one's id and name.
    boards: Vec<(String, String)>,
    added_labels: Vec<String>,
    items_made: usize,
}

pub struct Refusal {
    pub code: &'static str,
    pub message: &'static str,
    pub column: Option<String>,
}

fn refusal(code: &'static str, message: &'static str) -> Refusal {
    Refusal { code, message, column: None }
}

impl Boards {
    pub fn add_board(&mut self, name: &str) -> String {
        let id = (1001 + self.boards.len()).to_string();
        self.boards.push((id.clone(), name.to_owned()));
        id
    }

    pub fn add_item(&mut self, board: &str, name: &str, group: &str, values: BTreeMap<String, String>) -> String {
        self.items_made += 1;
        let id = (9_000_000_000 + self.items_made).to_string();
        self.items.push(Item { id: id.clone(), board: board.into(), group: group.into(), name: name.into(), values });
        id
    }

    pub fn run(&mut self, operation: &Operation<'_>) -> Result<Value, Refusal> {
        let limit = Some(operation.number("limit").unwrap_or(25)).filter(|limit| (1..=500).contains(limit));
        let limit = limit.ok_or(refusal("InvalidArgumentException", "limit must be 1 to 500"))?;
        match (operation.is_mutation, operation.field, operation.text("ids")) {
            (false, "boards", Some(wanted)) => {
                let boards = self.boards.iter().filter(|(id, _)| id == wanted);
                Ok(boards.map(|(id, name)| self.board(id, name, limit)).collect())
            }
            (false, "boards", None) => {
                let page = self.boards.chunks(limit).nth(operation.number("page").unwrap_or(1).wrapping_sub(1));
                let boards = page.unwrap_or_default().iter();
                Ok(boards.map(|(id, name)| json!({"id": id, "name": name, "description": null})).collect())
            }
            (false, "next_items_page", _) => {
                let place = operation.text("cursor").and_then(|cursor| cursor.strip_prefix("MSw:")?.split_once(','));
                let (board, after) =
                    place.ok_or(refusal("CursorException", "the cursor is not valid, or has expired"))?;
                Ok(self.page(board, after, limit))
            }
            (true, "create_item", _) => self.create(operation),
            (true, "change_multiple_column_values", _) => self.update(operation),
            _ => Err(refusal("GRAPHQL_VALIDATION_FAILED", "there is no such field")),
        }
    }

    fn labels(&self) -> impl Iterator<Item = &str> {
        LABELS.into_iter().chain(self.added_labels.iter().map(String::as_str))
    }

    fn board(&self, id: &str, name: &str, limit: usize) -> Value {
        let labels: Vec<_> = self.labels().enumerate().map(|(id, label)| json!({"id": id, "label": label})).collect();
        let columns = COLUMNS.map(|(id, title)| {
            let settings = if id == "status" { json!({"labels": labels}) } else { json!({}) };
            json!({"id": id, "title": title, "type": id, "settings": settings})
        });
        let groups = GROUPS.map(|id| json!({"id": id, "title": id.to_uppercase()}));
        json!({"name": name, "groups": groups, "columns": columns, "items_page": self.page(id, "", limit)})
    }

    fn page(&self, board: &str, after: &str, limit: usize) -> Value {
        let rest: Vec<_> = self.items.iter().filter(|item| item.board == board && item.id.as_str() > after).collect();
        let cursor = (rest.len() > limit).then(|| format!("MSw:{board},{}", rest[limit - 1].id));
        let items = rest.iter().take(limit).map(|item| {
            let values = COLUMNS.map(|(id, _)| json!({"id": id, "text": item.values.get(id)}));
            json!({"id": item.id, "name": item.name, "group": {"id": item.group}, "column_values": values})
        });
        json!({"cursor": cursor, "items": items.collect::<Vec<_>>()})
    }

    fn board_of<'a>(&self, operation: &Operation<'a>) -> Result<&'a str, Refusal> {
        let board = operation.text("board_id").filter(|wanted| self.boards.iter().any(|(id, _)| id == wanted));
        board.ok_or(refusal("InvalidBoardIdException", "there is no such board"))
    }

    fn create(&mut self, operation: &Operation<'_>) -> Result<Value, Refusal> {
        let board = self.board_of(operation)?;
        let name = operation.text("item_name").filter(|name| (1..=255).contains(&name.chars().count()));
        let name = name.ok_or(refusal("ItemNameTooLongException", "a name has 1 to 255 characters"))?;
        let group = Some(operation.text("group_id").unwrap_or(GROUPS[0])).filter(|group| GROUPS.contains(group));
        let group = group.ok_or(refusal("ResourceNotFoundException", "there is no such group"))?;
        let values = self.changed(BTreeMap::new(), operation)?;
        Ok(json!({"id": self.add_item(board, name, group, values), "name": name}))
    }

    fn update(&mut self, operation: &Operation<'_>) -> Result<Value, Refusal> {
        let (board, id) = (self.board_of(operation)?, operation.text("item_id"));
        let at = self.items.iter().position(|item| item.board == board && Some(item.id.as_str()) == id);
        let at = at.ok_or(refusal("InvalidItemIdException", "there is no such item"))?;
        let values = self.changed(self.items[at].values.clone(), operation)?;
        let item = &mut self.items[at];
        item.values = values;
        item.name = item.values.remove("name").unwrap_or_else(|| item.name.clone());
        Ok(json!({"id": item.id, "name": item.name}))
    }

    fn changed(
        &mut self,
        mut values: BTreeMap<String, String>,
        operation: &Operation<'_>,
    ) -> Result<BTreeMap<String, String>, Refusal> {
        let changes: Map<_, _> =
            serde_json::from_str(operation.text("column_values").unwrap_or("{}")).expect("an object");
        for (column, value) in changes {
            let refuse = |code, message| Refusal { code, message, column: Some(column.clone()) };
            let text = match column.as_str() {
                "text" | "numbers" | "status" | "date" if value.is_null() => Some(""),
                "name" | "text" => value.as_str(),
                "numbers" => value.as_str().filter(|text| text.parse::<f64>().is_ok()),
                "date" => value["date"].as_str().filter(|date| date.len() == 10),
                "status" => value["label"].as_str().filter(|&label| {
                    let is_known = self.labels().any(|known| known == label);
                    let is_added = !is_known && operation.is_set("create_labels_if_missing");
                    self.added_labels.extend(is_added.then(|| label.to_owned()));
                    is_known || is_added
                }),
                _ => return Err(refuse("InvalidColumnIdException", "there is no such column")),
            };
            let text = text.ok_or_else(|| refuse("ColumnValueException", "the value does not suit the column"))?;
            values.insert(column, text.to_owned());
        }
        values.retain(|_, text| !text.is_empty());
        Ok(values)
    }
}
