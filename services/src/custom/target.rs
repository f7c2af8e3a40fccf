//! A custom tool's URL: a fixed origin, then path segments and query values that may have slots.

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};
use url::Url;

use super::template::{Slots, Template, Values, as_text};
use crate::{http, redact::percent_encode};

const URL_BYTES: usize = 16 << 10;

pub struct Target {
    pub origin: Url,
    segments: Vec<Template>,
    /// Each name as it was written, and its value if it has a `=`.
    query: Vec<(String, Option<Template>)>,
}

impl Target {
    pub fn parse(text: &str, slots: &mut Slots) -> Result<Self, String> {
        // A URL's parser drops or rewrites these, and would see other parts than are seen here.
        if text.contains(|c: char| c.is_control() || c == '\\' || c == '#') {
            return Err("its url has a `#`, a `\\` or a control character".into());
        }
        let host_start = text.find("://").map_or(0, |at| at + 3);
        let (origin, rest) =
            text.split_at(text[host_start..].find(['/', '?']).map_or(text.len(), |at| host_start + at));
        if origin.contains(['{', '}']) {
            return Err("its url's scheme, host and port must be fixed text".into());
        }
        if origin.contains('@') {
            return Err("its url has a user name or a password: send them in a header, from a secret".into());
        }
        let origin =
            http::web_url(origin).filter(|origin| host_start > 0 && origin.path() == "/" && origin.query().is_none());
        let origin = origin.ok_or("its url must start with http:// or https:// and a host")?;
        let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
        let segments =
            path.split('/').skip(1).map(|segment| Template::parse(segment, slots)).collect::<Result<_, _>>()?;
        let query = query.split('&').filter(|pair| !pair.is_empty()).map(|pair| {
            let (name, value) = pair.split_once('=').map_or((pair, None), |(name, value)| (name, Some(value)));
            if name.contains("{{") {
                return Err("the names in its url's query must be fixed text".to_owned());
            }
            Ok((name.to_owned(), value.map(|value| Template::parse(value, slots)).transpose()?))
        });
        Ok(Self { origin, segments, query: query.collect::<Result<_, _>>()? })
    }

    /// `others` join the query, unless it has their name already.
    pub fn fill(&self, values: &Values<'_>, others: &Map<String, Value>) -> Result<Url, String> {
        let segments = self.segments.iter().map(|segment| fill_segment(segment, values));
        let mut url = self.origin.clone();
        url.set_path(&format!("/{}", segments.collect::<Result<Vec<_>, _>>()?.join("/")));
        let mut pairs = Vec::new();
        for (name, value) in &self.query {
            match value {
                None => pairs.push(name.clone()),
                Some(value) if value.is_unused(values) => {}
                Some(value) => match value.only_argument().and_then(|argument| values.arguments.get(argument)) {
                    Some(argument) => pairs.extend(query_pairs(name, argument)),
                    None => pairs.push(format!("{name}={}", value.fill(values, percent_encode))),
                },
            }
        }
        for (name, value) in others {
            if !self.query.iter().any(|(fixed, _)| percent_decode_str(fixed).decode_utf8_lossy() == *name) {
                pairs.extend(query_pairs(&percent_encode(name), value));
            }
        }
        url.set_query(Some(pairs.join("&")).filter(|query| !query.is_empty()).as_deref());
        if url.as_str().len() > URL_BYTES {
            return Err(format!("the arguments make the URL longer than the limit of {URL_BYTES} bytes"));
        }
        Ok(url)
    }
}

/// No encoding protects `.` and `..`, since `%2E` is a dot to every parser. An empty segment turns an item's path
/// into that of its whole collection.
fn fill_segment(segment: &Template, values: &Values<'_>) -> Result<String, String> {
    let filled = segment.fill(values, percent_encode);
    if !segment.is_fixed() && matches!(&*percent_decode_str(&filled).decode_utf8_lossy(), "" | "." | "..") {
        let name = segment.arguments().next().map_or_else(|| "a secret".to_owned(), |name| format!("`{name}`"));
        return Err(format!("{name} is part of a path, and cannot be missing, empty, `.` or `..`"));
    }
    Ok(filled)
}

/// A list repeats the name for each of its values.
fn query_pairs(name: &str, value: &Value) -> Vec<String> {
    let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let values = values.iter().filter(|value| !value.is_null());
    values.map(|value| format!("{name}={}", percent_encode(&as_text(value)))).collect()
}
