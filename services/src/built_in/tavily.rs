//! Web search by Tavily. It has no paging, so results that do not fit are only counted.

use serde_json::{Value, json};

use super::{
    schema,
    service::{Credential, Service, Setup, spent},
};
use crate::{Call, Definition, Fault, Output, fit};

pub const NAME: &str = "tavily_search_api";
const RESULTS: usize = 5;
const QUERY_CHARACTERS: usize = 400;

pub fn definition() -> Definition {
    let domains = |description| json!({"type": "array", "items": {"type": "string"}, "description": description});
    let properties = json!({
        "query": {"type": "string", "description": "At most 400 characters."},
        "max_results": {"type": "integer", "minimum": 1, "maximum": 20, "description": "Default: 5."},
        "topic": {"type": "string", "enum": ["general", "news", "finance"]},
        "time_range": {"type": "string", "enum": ["day", "week", "month", "year"], "description": "How far back."},
        "search_depth": {"type": "string", "enum": ["basic", "advanced"], "description": "advanced costs double."},
        "include_domains": domains("Search only these sites."),
        "exclude_domains": domains("Leave these sites out."),
    });
    Definition {
        name: NAME,
        description: "Searches the web with Tavily. Gives each result's title, URL and most relevant passage.",
        parameters: schema(&["query"], properties),
    }
}

pub fn service(setup: &Setup<'_>) -> Result<Service, String> {
    let key = Credential::bearer(setup.key("TAVILY_API_KEY")?);
    Service::new("Tavily", setup.base_url("TAVILY_BASE_URL", "https://api.tavily.com")?, &[key])
}

pub async fn search(service: &Service, call: &Call<'_>) -> Result<Output, Fault> {
    let query = call.required("query")?;
    if query.chars().count() > QUERY_CHARACTERS {
        return Err(Fault::Tell(format!("`query` is longer than the limit of {QUERY_CHARACTERS} characters")));
    }
    let mut body = json!({"query": query, "max_results": call.count("max_results").unwrap_or(RESULTS)});
    for name in ["topic", "time_range", "search_depth", "include_domains", "exclude_domains"] {
        body[name] = call.arguments[name].clone();
    }
    let answer = service.post("/search", &[], &fit::compact(body)).await?;
    if !answer.reply.is_success() {
        let detail = &answer.json["detail"];
        let reason = answer.reason("", detail.get("error").unwrap_or(detail));
        return Err(match answer.reply.status {
            432 | 433 => spent(&reason),
            status => answer.fault(status, reason),
        });
    }
    let results: Vec<_> =
        answer.json["results"].as_array().ok_or_else(|| answer.garbled())?.iter().map(result).collect();
    fit::page(
        "results",
        &results,
        call.max_bytes,
        |kept| json!({"results": [], "left_out_for_length": (kept < results.len()).then(|| results.len() - kept)}),
    )
}

fn result(found: &Value) -> Value {
    let (title, url, date, content) = (&found["title"], &found["url"], &found["published_date"], &found["content"]);
    fit::compact(json!({"title": title, "url": url, "date": date, "content": content}))
}
