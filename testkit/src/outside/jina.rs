//! Jina Reader. It fetches nothing: it has the pages that a test gives it, and any other is a 404 inside a 200.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::server::{Meter, Over, lock};
use super::{Request, Response, Server, variables};

type Pages = HashMap<String, Value>;

pub struct Jina {
    server: Server,
    pages: Arc<Mutex<Pages>>,
}

impl Jina {
    /// A request may have no key, but not another.
    pub const KEY: &str = "jina_stand_in_key";

    pub fn start() -> Self {
        let pages = Arc::<Mutex<Pages>>::default();
        let shared = pages.clone();
        Self { server: Server::metered(move |request, meter| read(request, meter, &lock(&shared))), pages }
    }

    pub fn env(&self) -> Vec<(String, String)> {
        variables([("JINA_API_KEY", Self::KEY), ("JINA_BASE_URL", &self.url())])
    }

    pub fn page(&self, url: &str, title: &str, content: &str) {
        lock(&self.pages).insert(url.to_owned(), json!({"title": title, "url": url, "content": content}));
    }
}

impl Deref for Jina {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

fn read(request: &Request, meter: &mut Meter, pages: &Pages) -> Response {
    let error = |status: u32, name: &str, message: &str| {
        let code = (status / 100) as u16;
        Response::json(code, json!({"data": null, "code": code, "status": status, "name": name, "message": message}))
    };
    if request.bearer().is_some_and(|key| key != Jina::KEY) {
        return error(40102, "AuthenticationFailedError", "no such key");
    }
    let body = request.json();
    let url = if request.is("POST", "/") { body["url"].as_str() } else { request.target.strip_prefix('/') };
    let Some(url) = url.filter(|url| url.starts_with("http")) else {
        return error(40001, "ParamValidationError", "no URL");
    };
    match meter.admit() {
        Err(Over::Rate) => {
            return error(42903, "RateLimitTriggeredError", "too many requests").header("retry-after", "1");
        }
        Err(Over::Quota) => return error(40203, "InsufficientBalanceError", "the account has no balance"),
        Ok(()) => {}
    }
    let warning = "Target URL returned error 404: Not Found";
    let missing = json!({"title": "Not Found", "url": url, "content": "Nothing is here.", "warning": warning});
    let page = pages.get(url).unwrap_or(&missing);
    if request.header("accept") == Some("application/json") {
        return Response::json(200, json!({"code": 200, "status": 20000, "data": page}));
    }
    let [title, content] = ["title", "content"].map(|name| page[name].as_str().unwrap_or_default());
    Response::text(200, &format!("Title: {title}\n\nURL Source: {url}\n\nMarkdown Content:\n{content}"))
}
