//! A web page's text by Jina Reader. A long page is read in parts, and each part is one call to Jina.

use serde_json::json;

use super::{
    schema,
    service::{Answer, Credential, Service, Setup},
    text,
};
use crate::{Call, Definition, Fault, Output, fit, http, reach::Allowed};

pub const NAME: &str = "jina_api_web_crawler";
const KEY: &str = "JINA_API_KEY";
const HEADING_BYTES: usize = 200;

pub fn definition() -> Definition {
    let properties = json!({
        "url": {"type": "string", "description": "Starts with http:// or https://."},
        "offset": {"type": "integer", "minimum": 0, "description": "Where to go on in a long page, in characters."},
    });
    Definition {
        name: NAME,
        description: "Reads a public web page and gives its main text as Markdown. A long page comes in parts.",
        parameters: schema(&["url"], properties),
    }
}

pub fn service(setup: &Setup<'_>) -> Result<Service, String> {
    // Jina works without a key, but users' URLs go to a third party only if the operator chose so.
    let is_keyless =
        setup.settings.is_configured && setup.settings.api_key_env.is_none() && setup.optional(KEY).is_none();
    let key = if is_keyless { None } else { Some(Credential::bearer(setup.key(KEY)?)) };
    Service::new("Jina", setup.base_url("JINA_BASE_URL", "https://r.jina.ai")?, key.as_slice())
}

pub async fn read(service: &Service, call: &Call<'_>) -> Result<Output, Fault> {
    let url = http::web_url(call.required("url")?);
    let url = url.ok_or_else(|| Fault::Tell("`url` must be a URL that starts with http:// or https://".into()))?;
    // A Reader of the operator's own stands inside the operator's network.
    Allowed::default().check(&url).map_err(|refused| Fault::Tell(refused.to_string()))?;
    let answer = service.post("/", &[("x-retain-images", "none")], &json!({"url": url.as_str()})).await?;
    if let Some(fault) = classify(&answer) {
        return Err(fault);
    }
    let page = answer.json.get("data").unwrap_or(&answer.json);
    let warning = text(&page["warning"]);
    if ["returned error", "captcha"].iter().any(|words| warning.to_lowercase().contains(words)) {
        return Err(Fault::Tell(format!("cannot read the page: {warning}")));
    }
    let content = page["content"].as_str().ok_or_else(|| answer.garbled())?.trim();
    if content.is_empty() {
        return Err(Fault::Tell(format!("the page has no text. {warning}").trim_end().to_owned()));
    }
    let lines = [("Title", text(&page["title"])), ("Published", text(&page["publishedTime"])), ("Warning", warning)];
    let lines = lines.iter().filter(|(_, value)| !value.is_empty());
    let heading: String =
        lines.map(|(name, value)| format!("{name}: {}\n", fit::shorten(value, HEADING_BYTES))).collect();
    part(&heading, content, call.count("offset").unwrap_or(0), call.max_bytes).map(Output::from)
}

fn classify(answer: &Answer) -> Option<Fault> {
    let inner = answer.json["code"].as_u64().filter(|code| (400..600).contains(code)).map(|code| code as u16);
    let status = if answer.reply.is_success() { inner? } else { answer.reply.status };
    let reason = answer.reason(text(&answer.json["name"]), &answer.json["message"]);
    // In Jina's own words, these are about one page. They must not pause a run.
    let is_about_page = matches!(status, 403 | 404) && inner.is_some();
    Some(if is_about_page { Fault::Tell(reason) } else { answer.fault(status, reason) })
}

fn part(heading: &str, content: &str, offset: usize, max_bytes: usize) -> Result<String, Fault> {
    let total = content.chars().count();
    let Some((start, _)) = content.char_indices().nth(offset) else {
        return Err(Fault::Tell(format!("`offset` is past the end of the page, which has {total} characters")));
    };
    let heading = if offset == 0 && !heading.is_empty() { format!("{heading}\n") } else { String::new() };
    let rest = &content[start..];
    if heading.len() + rest.len() <= max_bytes {
        return Ok(heading + rest);
    }
    let footer =
        |next: usize| format!("\n\n[The page has {total} characters. For more, call again with offset {next}.]");
    let shown = fit::prefix(rest, max_bytes.saturating_sub(heading.len() + footer(total).len()));
    if shown.is_empty() {
        return Err(fit::too_small(max_bytes));
    }
    Ok(format!("{heading}{shown}{}", footer(offset + shown.chars().count())))
}
