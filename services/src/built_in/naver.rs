//! Naver's search, at the Developer Center or at API HUB, which differ only in paths and in their keys' headers.

use serde_json::{Map, Value, json};

use super::{
    schema,
    service::{Answer, Credential, Service, Setup, spent},
    text,
};
use crate::{Call, Definition, Fault, Output, fit};

pub const NAME: &str = "naver_search_api";
const LAST_START: usize = 1000;
const RESULTS: usize = 10;
const PLACES: usize = 5;
/// Each category, and its orders besides relevance.
const CATEGORIES: [(&str, &[&str]); 10] = [
    ("news", &["date"]),
    ("blog", &["date"]),
    ("webkr", &[]),
    ("cafearticle", &["date"]),
    ("kin", &["date", "point"]),
    ("encyc", &[]),
    ("image", &["date"]),
    ("local", &["comment"]),
    ("adult", &[]),
    ("errata", &[]),
];
const NOISE: [&str; 3] = ["thumbnail", "bloggerlink", "cafeurl"];

struct Host {
    url: &'static str,
    /// These two are the client's id and its secret.
    variables: [&'static str; 2],
    headers: [&'static str; 2],
}

const CENTER: Host = Host {
    url: "https://openapi.naver.com",
    variables: ["NAVER_CLIENT_ID", "NAVER_CLIENT_SECRET"],
    headers: ["x-naver-client-id", "x-naver-client-secret"],
};
const HUB: Host = Host {
    url: "https://naverapihub.apigw.ntruss.com",
    variables: ["NCP_APIGW_API_KEY_ID", "NCP_APIGW_API_KEY"],
    headers: ["x-ncp-apigw-api-key-id", "x-ncp-apigw-api-key"],
};

pub fn definition() -> Definition {
    let category = "Default: webkr (web pages). kin is questions and answers, encyc encyclopedias, local places and \
                    businesses. adult says whether the query is for adults only; errata mends a query typed in the \
                    wrong keyboard layout.";
    let sort = "Default: sim (relevance). date is newest first, for news, blog, cafearticle, kin and image. point is \
                for kin, comment for local.";
    let properties = json!({
        "query": {"type": "string"},
        "category": {"type": "string", "enum": CATEGORIES.map(|(name, _)| name), "description": category},
        "sort": {"type": "string", "enum": ["sim", "date", "point", "comment"], "description": sort},
        "display": {"type": "integer", "minimum": 1, "maximum": 100, "description": "How many results. Default: 10."},
        "start": {"type": "integer", "minimum": 1, "maximum": LAST_START, "description": "A result's next_start."},
        "filter": {"type": "string", "enum": ["all", "large", "medium", "small"], "description": "An image's size."},
    });
    Definition {
        name: NAME,
        description: "Searches Naver, the best source for Korean news, blogs and places. It has no date filter: for \
                      recent news, sort by date and read pubDate. For more, call again with start set to next_start.",
        parameters: schema(&["query"], properties),
    }
}

pub struct Naver {
    service: Service,
    is_hub: bool,
}

impl Naver {
    pub fn new(setup: &Setup<'_>) -> Result<Self, String> {
        let settings = setup.settings;
        let set = |host: &Host| host.variables.iter().filter(|name| setup.optional(name).is_some()).count();
        let is_hub = match (settings.hub, &settings.api_key_env) {
            (Some(is_hub), _) => is_hub,
            (None, Some(name)) => name == HUB.variables[1],
            (None, None) if set(&HUB) + set(&CENTER) == 0 => {
                let (hub, center) = (HUB.variables.join(" and "), CENTER.variables.join(" and "));
                return Err(format!("neither the variables {hub} nor {center} are set"));
            }
            (None, None) => set(&HUB) >= set(&CENTER),
        };
        let host = if is_hub { HUB } else { CENTER };
        let id = setup.secret(settings.client_id_env.as_deref().unwrap_or(host.variables[0]))?;
        let keys =
            [Credential(host.headers[0], "", id), Credential(host.headers[1], "", setup.key(host.variables[1])?)];
        Ok(Self { service: Service::new("Naver", setup.base_url("NAVER_BASE_URL", host.url)?, &keys)?, is_hub })
    }

    pub async fn search(&self, call: &Call<'_>) -> Result<Output, Fault> {
        let category = call.text("category").unwrap_or("webkr");
        let start = call.count("start").unwrap_or(1).max(1);
        let query = query(call, category, start)?;
        let path = match category {
            _ if self.is_hub => format!("/search/v1/{category}"),
            "image" => "/v1/search/image".to_owned(),
            _ => format!("/v1/search/{category}.json"),
        };
        let answer = self.service.get(&path, &query).await?;
        if !answer.reply.is_success() {
            return Err(self.classify(&answer, category));
        }
        if let "adult" | "errata" = category {
            let value = answer.json.get(category).ok_or_else(|| answer.garbled())?;
            let value = if category == "adult" { (value == "1" || value == 1).into() } else { value.clone() };
            return Ok(json!({category: value}).to_string().into());
        }
        let items: Vec<_> = answer.json["items"].as_array().ok_or_else(|| answer.garbled())?.iter().map(item).collect();
        let total = answer.json["total"].as_u64().unwrap_or_default() as usize;
        let last_start = if category == "local" { 1 } else { total.min(LAST_START) };
        fit::page("items", &items, call.max_bytes, |kept| {
            let next = Some(start.saturating_add(kept)).filter(|&next| kept > 0 && next <= last_start);
            let left_out = (next.is_none() && kept < items.len()).then(|| items.len() - kept);
            json!({"total": total, "items": [], "next_start": next, "left_out_for_length": left_out})
        })
    }

    fn classify(&self, answer: &Answer, category: &str) -> Fault {
        let error = answer.json.get("error").unwrap_or(&answer.json);
        let (code, message) = (text(&error["errorCode"]), error.get("errorMessage").unwrap_or(&error["message"]));
        let reason = answer.reason(code, message);
        let says = |words: &str| text(message).to_lowercase().contains(words);
        match answer.reply.status {
            429 if code == "010" || says("quota") || says("query limit") => spent(&reason),
            // API HUB enables each category by itself, so another may work.
            403 if self.is_hub => Fault::Tell(format!("the category {category} is not enabled: {reason}")),
            404 if code == "SE05" => Fault::Tell(reason),
            status => answer.fault(status, reason),
        }
    }
}

fn query(call: &Call<'_>, category: &str, start: usize) -> Result<Vec<(&'static str, String)>, Fault> {
    let Some((_, orders)) = CATEGORIES.iter().find(|(name, _)| *name == category) else {
        return Err(Fault::Tell(format!("`category` must be one of {}", CATEGORIES.map(|(name, _)| name).join(", "))));
    };
    let mut query = vec![("query", call.required("query")?.to_owned())];
    let display = call.count("display").unwrap_or(RESULTS);
    match category {
        "adult" | "errata" => return Ok(query),
        "local" if start > 1 => return Err(Fault::Tell(format!("local has only one page, of {PLACES} places"))),
        "local" => query.push(("display", display.min(PLACES).to_string())),
        _ => query.extend([("display", display.to_string()), ("start", start.to_string())]),
    }
    if let Some(sort) = call.text("sort").filter(|&sort| sort != "sim") {
        if !orders.contains(&sort) {
            return Err(Fault::Tell(format!(
                "{category} can be sorted only by {}",
                [&["sim"], *orders].concat().join(", ")
            )));
        }
        query.push(("sort", sort.to_owned()));
    }
    query.extend(call.text("filter").filter(|_| category == "image").map(|size| ("filter", size.to_owned())));
    Ok(query)
}

fn item(found: &Value) -> Value {
    let mut item = Map::new();
    for (name, value) in found.as_object().into_iter().flatten() {
        let degrees = || value.as_f64().or_else(|| text(value).parse().ok()).map(|number| number / 1e7).into();
        match name.as_str() {
            name if NOISE.contains(&name) => None,
            "originallink" if *value == found["link"] => None,
            "mapx" => item.insert("longitude".into(), degrees()),
            "mapy" => item.insert("latitude".into(), degrees()),
            _ => item.insert(name.clone(), value.as_str().map_or_else(|| value.clone(), |html| plain(html).into())),
        };
    }
    fit::compact(item.into())
}

/// Tags go before entities are decoded, or `&lt;b&gt;` in the text would go too.
fn plain(html: &str) -> String {
    let mut pieces = html.split('<');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('>') {
            Some((tag, rest)) if tag.trim_matches(['/', ' ']).bytes().all(|byte| byte.is_ascii_lowercase()) => {
                text += rest
            }
            // A headline can have brackets of its own: <속보>, <CES 2027>.
            _ => text.extend(["<", piece]),
        }
    }
    html_escape::decode_html_entities(text.trim()).into_owned()
}
