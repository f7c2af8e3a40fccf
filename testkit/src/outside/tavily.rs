//! Tavily's search. Result N of any query is `QUERY N`, at `https://example.com/N`.

use std::ops::Deref;

use serde_json::{Value, json};

use super::server::{Meter, Over};
use super::{Request, Response, Server, is_one_of, variables};

pub struct Tavily(Server);

impl Tavily {
    pub const KEY: &str = "tvly-stand-in-key";

    pub fn start() -> Self {
        Self(Server::metered(search))
    }

    pub fn env(&self) -> Vec<(String, String)> {
        variables([("TAVILY_API_KEY", Self::KEY), ("TAVILY_BASE_URL", &self.url())])
    }
}

impl Deref for Tavily {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.0
    }
}

fn search(request: &Request, meter: &mut Meter) -> Response {
    let error = |status, text: &str| Response::json(status, json!({"detail": {"error": text}}));
    if !request.is("POST", "/search") {
        return Response::json(404, json!({"detail": "Not Found"}));
    }
    if request.bearer() != Some(Tavily::KEY) {
        return error(401, &format!("no such key: {}", request.bearer().unwrap_or_default()));
    }
    let body = request.json();
    if let Some((name, _)) = body.as_object().into_iter().flatten().find(|(name, value)| !is_valid(name, value)) {
        return error(400, &format!("{name} is not valid"));
    }
    let Some(query) = body["query"].as_str() else { return error(400, "query is missing") };
    match meter.admit() {
        Err(Over::Rate) => return error(429, "too many requests").header("retry-after", "1"),
        Err(Over::Quota) => return error(432, "the plan's usage limit is reached"),
        Ok(()) => {}
    }
    let results = (1..=body["max_results"].as_u64().unwrap_or(5)).map(|n| {
        let (title, url) = (format!("{query} {n}"), format!("https://example.com/{n}"));
        json!({"title": title, "url": url, "content": format!("Passage {n} about {query}."), "score": 0.5, "raw_content": null})
    });
    let results: Vec<_> = results.collect();
    Response::json(200, json!({"query": query, "answer": null, "images": [], "results": results, "response_time": 0.1}))
}

fn is_valid(name: &str, value: &Value) -> bool {
    match name {
        "query" => value.as_str().is_some_and(|query| (1..=400).contains(&query.chars().count())),
        "max_results" => value.as_u64().is_some(),
        "search_depth" => is_one_of(value, &["basic", "advanced", "fast", "ultra-fast"]),
        "topic" => is_one_of(value, &["general", "news", "finance"]),
        "time_range" => is_one_of(value, &["day", "week", "month", "year"]),
        "include_domains" | "exclude_domains" => value.as_array().is_some_and(|all| all.iter().all(Value::is_string)),
        _ => false,
    }
}
