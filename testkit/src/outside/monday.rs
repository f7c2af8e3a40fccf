//! monday.com, with boards in memory. It starts with one empty board, `Monday::BOARD`.
//!
//! Every board has the groups `topics` and `later`, and the columns `text`, `numbers`, `status` (Working on it, Done,
//! Stuck) and `date`. A mutation whose Idempotency-Key is known is not carried out again: it gets the first reply, or
//! 409 while that reply is held and its client is still there.

mod boards;
mod graphql;

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex, Weak};

use serde_json::{Value, json};

use super::server::{Meter, Over, lock};
use super::{Request, Response, Server, variables};
use crate::Gate;
pub use boards::Item;
use boards::{Boards, Refusal};
use graphql::Operation;

pub struct Monday {
    server: Server,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    boards: Boards,
    /// By key: the reply, and a handle that lives until it has left.
    replies: HashMap<String, (Value, Weak<()>)>,
    replays: usize,
    gate: Option<Gate>,
}

impl Monday {
    pub const TOKEN: &str = "monday-stand-in-token";
    pub const BOARD: &str = "1001";

    pub fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        lock(&state).boards.add_board("할 일");
        let shared = state.clone();
        Self { server: Server::metered(move |request, meter| lock(&shared).respond(request, meter)), state }
    }

    /// The base URL, with `/v2`.
    pub fn url(&self) -> String {
        self.server.url() + "/v2"
    }

    pub fn env(&self) -> Vec<(String, String)> {
        variables([("MONDAY_API_TOKEN", Self::TOKEN), ("MONDAY_BASE_URL", &self.url())])
    }

    /// Gives its id.
    pub fn add_board(&self, name: &str) -> String {
        lock(&self.state).boards.add_board(name)
    }

    /// Takes each column's id and text, and gives the item's id.
    pub fn add_item(&self, board: &str, name: &str, values: &[(&str, &str)]) -> String {
        let values = values.iter().map(|&(column, text)| (column.to_owned(), text.to_owned())).collect();
        lock(&self.state).boards.add_item(board, name, "topics", values)
    }

    pub fn delete_item(&self, id: &str) {
        lock(&self.state).boards.items.retain(|item| item.id != id);
    }

    /// Of every board, the oldest first.
    pub fn items(&self) -> Vec<Item> {
        lock(&self.state).boards.items.clone()
    }

    /// From now on a new mutation is carried out at once, and its reply waits for `gate`. Replays do not wait.
    pub fn hold_replies(&self, gate: &Gate) {
        lock(&self.state).gate = Some(gate.clone());
    }

    /// Mutations that were answered with an earlier reply.
    pub fn replays(&self) -> usize {
        lock(&self.state).replays
    }
}

impl Deref for Monday {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl State {
    fn respond(&mut self, request: &Request, meter: &mut Meter) -> Response {
        let error = |status, code: &str, message: &str| {
            Response::json(status, json!({"errors": [{"message": message, "extensions": {"code": code}}]}))
        };
        if !request.is("POST", "/v2") {
            return Response::text(404, "Not Found");
        }
        if request.header("authorization") != Some(Monday::TOKEN) {
            return error(401, "NOT_AUTHENTICATED", "not authenticated");
        }
        if request.header("api-version").is_none() {
            return error(400, "API_VERSION_REQUIRED", "the header API-Version is missing");
        }
        let body = request.json();
        let operation = match Operation::read(&body) {
            Ok(operation) => operation,
            Err(message) => return error(200, "GRAPHQL_VALIDATION_FAILED", &message),
        };
        match meter.admit() {
            Err(Over::Rate) => {
                let details = json!({"code": "COMPLEXITY_BUDGET_EXHAUSTED", "retry_in_seconds": 1});
                Response::json(200, json!({"errors": [{"message": "the budget is exhausted", "extensions": details}]}))
            }
            Err(Over::Quota) => error(429, "DAILY_LIMIT_EXCEEDED", "the day's calls are used up"),
            Ok(()) if !operation.is_mutation => Response::json(200, self.run(&operation)),
            Ok(()) => match request.header("idempotency-key").and_then(|key| self.replies.get(key)) {
                Some((_, pending)) if pending.strong_count() > 0 => {
                    error(409, "IDEMPOTENCY_CONFLICT", "a request with this key is in progress")
                        .header("retry-after", "1")
                }
                Some((reply, _)) => {
                    self.replays += 1;
                    Response::json(200, reply.clone()).header("idempotency-replayed", "true")
                }
                None => self.mutate(&operation, request.header("idempotency-key")),
            },
        }
    }

    fn mutate(&mut self, operation: &Operation<'_>, key: Option<&str>) -> Response {
        let (reply, pending) = (self.run(operation), Arc::new(()));
        self.replies.extend(key.map(|key| (key.to_owned(), (reply.clone(), Arc::downgrade(&pending)))));
        let mut response = Response::json(200, reply);
        response.pending = Some(pending);
        self.gate.iter().fold(response, Response::when)
    }

    fn run(&mut self, operation: &Operation<'_>) -> Value {
        match self.boards.run(operation) {
            Ok(data) => json!({"data": {operation.field: data}}),
            Err(Refusal { code, message, column }) => {
                let details = json!({"code": code, "status_code": 200, "error_data": {"column_id": column}});
                json!({"data": {operation.field: null}, "errors": [{"message": message, "extensions": details}]})
            }
        }
    }
}
