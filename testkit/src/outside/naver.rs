//! Naver's search, as either of its hosts. Result N of any query has the title `<b>QUERY</b> &quot;CATEGORY N&quot;`
//! and the link `https://example.com/CATEGORY/N`.

use std::ops::Deref;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::server::{Meter, Over, lock};
use super::{Request, Response, Server, variables};

pub struct Naver {
    server: Server,
    state: Arc<Mutex<State>>,
}

struct State {
    is_hub: bool,
    total: u64,
    disabled: Vec<String>,
}

impl Naver {
    pub const ID: &str = "naver-stand-in-id";
    pub const SECRET: &str = "naver-stand-in-secret";

    pub fn developer_center() -> Self {
        Self::start(false)
    }

    pub fn hub() -> Self {
        Self::start(true)
    }

    fn start(is_hub: bool) -> Self {
        let state = Arc::new(Mutex::new(State { is_hub, total: 2500, disabled: Vec::new() }));
        let shared = state.clone();
        Self { server: Server::metered(move |request, meter| lock(&shared).respond(request, meter)), state }
    }

    pub fn env(&self) -> Vec<(String, String)> {
        let (id, secret) = if lock(&self.state).is_hub {
            ("NCP_APIGW_API_KEY_ID", "NCP_APIGW_API_KEY")
        } else {
            ("NAVER_CLIENT_ID", "NAVER_CLIENT_SECRET")
        };
        variables([(id, Self::ID), (secret, Self::SECRET), ("NAVER_BASE_URL", &self.url())])
    }

    /// How many results each query has: 2,500 at first.
    pub fn total(&self, results: u64) {
        lock(&self.state).total = results;
    }

    /// Answers 403 for this category.
    pub fn disable(&self, category: &str) {
        lock(&self.state).disabled.push(category.to_owned());
    }
}

impl Deref for Naver {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

/// A status, a code and a message.
type Refusal = (u16, &'static str, &'static str);

const NO_CATEGORY: Refusal = (404, "SE05", "no such search");

impl State {
    fn respond(&self, request: &Request, meter: &mut Meter) -> Response {
        match self.admit(request, meter).and_then(|category| self.search(request, category)) {
            Ok(body) => Response::json(200, body),
            Err((status, code, message)) if self.is_hub && !code.starts_with("SE") => {
                Response::json(status, json!({"error": {"errorCode": code, "message": message}}))
            }
            Err((status, code, message)) => Response::json(status, json!({"errorMessage": message, "errorCode": code})),
        }
    }

    fn admit<'a>(&self, request: &'a Request, meter: &mut Meter) -> Result<&'a str, Refusal> {
        let (prefix, id, secret) = if self.is_hub {
            ("/search/v1/", "x-ncp-apigw-api-key-id", "x-ncp-apigw-api-key")
        } else {
            ("/v1/search/", "x-naver-client-id", "x-naver-client-secret")
        };
        let name = request.path().strip_prefix(prefix).filter(|_| request.method == "GET");
        let name = name.ok_or((404, "051", "no such API"))?;
        if request.header(id) != Some(Naver::ID) || request.header(secret) != Some(Naver::SECRET) {
            return Err((401, "024", "authentication failed"));
        }
        let category =
            if self.is_hub || name == "image" { name } else { name.strip_suffix(".json").ok_or(NO_CATEGORY)? };
        if self.disabled.iter().any(|disabled| disabled == category) {
            return Err((403, "403", "this application may not use this search"));
        }
        match meter.admit() {
            Err(Over::Rate) => Err((429, "012", "rate limit exceeded")),
            Err(Over::Quota) if self.is_hub => Err((429, "400", "Quota Exceeded")),
            Err(Over::Quota) => Err((429, "010", "the day's calls are used up")),
            Ok(()) => Ok(category),
        }
    }

    fn search(&self, request: &Request, category: &str) -> Result<Value, Refusal> {
        let query = request.query("query").filter(|query| !query.is_empty()).ok_or((400, "SE01", "bad query"))?;
        let sorts: &[&str] = match category {
            "adult" => return Ok(json!({"adult": if query.contains("성인") { "1" } else { "0" }})),
            "errata" => return Ok(json!({"errata": if query == "spdlqj" { "네이버" } else { "" }})),
            "news" | "blog" | "cafearticle" | "image" => &["sim", "date"],
            "kin" => &["sim", "date", "point"],
            "local" => &["random", "comment"],
            "webkr" | "encyc" => &[],
            _ => return Err(NO_CATEGORY),
        };
        let number = |name, usual, most| {
            request
                .query(name)
                .map_or(Some(usual), |text| text.parse().ok())
                .filter(|number| (1..=most).contains(number))
        };
        let (usual, most, last_start) = if category == "local" { (1, 5, 1) } else { (10, 100, 1000) };
        let display: u64 = number("display", usual, most).ok_or((400, "SE02", "bad display"))?;
        let start = number("start", 1, last_start).ok_or((400, "SE03", "bad start"))?;
        if request.query("sort").is_some_and(|sort| !sorts.contains(&sort.as_str())) {
            return Err((400, "SE04", "bad sort"));
        }
        let items: Vec<_> = (start..(start + display).min(self.total + 1)).map(|n| item(&query, category, n)).collect();
        Ok(json!({"lastBuildDate": DATE, "total": self.total, "start": start, "display": items.len(), "items": items}))
    }
}

const DATE: &str = "Mon, 04 Jan 2027 09:00:00 +0900";

fn item(query: &str, category: &str, n: u64) -> Value {
    let other = "https://example.org/";
    let mut item = match category {
        "news" => json!({"originallink": format!("{other}{n}"), "pubDate": DATE}),
        "blog" => json!({"bloggername": "글쓴이", "bloggerlink": other, "postdate": "20270104"}),
        "cafearticle" => json!({"cafename": "모임", "cafeurl": other}),
        "encyc" => json!({"thumbnail": other}),
        "image" => json!({"thumbnail": other, "sizeheight": "600", "sizewidth": "800"}),
        "local" => json!({
            "category": "음식점>한식", "telephone": "", "address": "서울 중구 태평로1가 31",
            "roadAddress": "서울 중구 세종대로 110", "mapx": "1269780000", "mapy": "375665000",
        }),
        _ => json!({}),
    };
    let query = query.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    item["title"] = format!("<b>{query}</b> &quot;{category} {n}&quot;").into();
    item["link"] = format!("https://example.com/{category}/{n}").into();
    if category != "image" {
        item["description"] = format!("<b>{query}</b>의 R&amp;D 소식 {n}").into();
    }
    item
}
