//! monday.com's GraphQL API. Every query is fixed text, and arguments travel only as its variables.
//!
//! An error usually comes with status 200, and may stand beside data.

pub mod read;
pub mod write;

use serde_json::{Value, json};

use super::{
    service::{Answer, Credential, Service, Setup, spent},
    text,
};
use crate::{Call, Fault, fit, http};

const VERSION: (&str, &str) = ("api-version", "2026-10");
/// In lower case and without underscores, since monday.com spells its codes in several ways.
const THROTTLES: [&str; 5] = ["complexitybudget", "ratelimit", "minutelimit", "concurrency", "temporarilyblocked"];

pub fn service(setup: &Setup<'_>) -> Result<Service, String> {
    let key = Credential("authorization", "", setup.key("MONDAY_API_TOKEN")?);
    Service::new("monday.com", setup.base_url("MONDAY_BASE_URL", "https://api.monday.com/v2")?, &[key])
}

async fn ask(service: &Service, query: &str, variables: Value, key: Option<&str>) -> Result<Answer, Fault> {
    let headers: Vec<_> = [VERSION].into_iter().chain(key.map(|key| (http::IDEMPOTENCY_KEY, key))).collect();
    service.post("", &headers, &json!({"query": query, "variables": fit::compact(variables)})).await
}

fn fault(answer: &Answer) -> Option<Fault> {
    let (body, error) = (&answer.json, &answer.json["errors"][0]);
    if answer.reply.is_success() && error.is_null() && body["error_code"].is_null() && body["error_message"].is_null() {
        return None;
    }
    let details = error.get("extensions").unwrap_or(body);
    let code = text(details.get("code").unwrap_or(&body["error_code"]));
    let message = error.get("message").or(body.get("error_message")).unwrap_or(error);
    let column = details["error_data"]["column_id"].as_str().map(|id| format!(" in the column {id}"));
    let reason = answer.reason(&format!("{code}{}", column.unwrap_or_default()), message);
    let inner_status = details["status_code"].as_u64().unwrap_or_default();
    let is = |words: &str| code.to_lowercase().replace('_', "").contains(words);
    let status = answer.reply.status;
    Some(if is("dailylimit") {
        spent(&reason)
    } else if status == 429 || inner_status == 429 || THROTTLES.into_iter().any(is) {
        let retry_after = details["retry_in_seconds"].as_f64().and_then(http::wait).or(answer.reply.retry_after());
        Fault::Throttled { reason, retry_after }
    } else if status == 409 || inner_status >= 500 || is("internalserver") {
        // 409: an earlier attempt with this key is still being carried out.
        Fault::Unsure(reason)
    } else if inner_status == 401 || is("notauthenticated") {
        answer.fault(401, reason)
    } else if matches!(status, 403 | 404) && !code.is_empty() {
        // This is about one board or item, and not about the key or the URL.
        Fault::Tell(reason)
    } else {
        answer.fault(status, reason)
    })
}

fn id(call: &Call<'_>, name: &str) -> Result<String, Fault> {
    let number = call.arguments[name].as_u64().map(|number| number.to_string());
    number.map_or_else(|| call.required(name).map(str::to_owned), Ok)
}

fn board_id() -> Value {
    json!({"type": "string", "description": "From monday_list_boards."})
}
