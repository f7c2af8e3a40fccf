//! A custom tool's definition, checked and parsed, and the request that it makes of a call's arguments.

use std::collections::BTreeMap;

use reqwest::{
    Method,
    header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue},
};
use rowcall_proto::v1::{CustomTool, custom_tool::Header};
use serde_json::{Map, Value, json};
use url::Url;

use super::{
    body::Body,
    target::Target,
    template::{Slots, Template, Values},
};
use crate::{Call, http::IDEMPOTENCY_KEY};

const NAME_BYTES: usize = 64;
const DEFINITION_BYTES: usize = 64 << 10;
const HEADERS: usize = 32;
const HEADER_BYTES: usize = 8 << 10;
const METHODS: [Method; 5] = [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE];
/// These say where a request goes, where it ends and whether it is a repeat.
const OWN_HEADERS: [&str; 9] = [
    "host",
    "content-length",
    "transfer-encoding",
    "connection",
    "upgrade",
    "te",
    "trailer",
    "expect",
    IDEMPOTENCY_KEY,
];

pub struct Plan {
    pub target: Target,
    pub slots: Slots,
    pub changes_data: bool,
    pub honours_key: bool,
    method: Method,
    headers: Vec<(HeaderName, Template)>,
    body: Option<Body>,
    properties: Map<String, Value>,
    /// The schema asks for arguments that it does not name.
    is_open: bool,
}

pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<String>,
}

impl Plan {
    pub fn new(tool: &CustomTool) -> Result<Self, String> {
        check_sizes(tool)?;
        let schema = schema(&tool.parameters)?;
        let properties = schema["properties"].as_object().cloned();
        let is_open = schema.get("additionalProperties").map_or(properties.is_none(), |more| more != false);
        let properties = properties.unwrap_or_default();
        let mut slots = Slots::default();
        let target = Target::parse(tool.url.trim(), &mut slots)?;
        let headers = tool.headers.iter().map(|written| header(written, &mut slots)).collect::<Result<_, _>>()?;
        let body = (!tool.body.trim().is_empty()).then(|| Body::parse(&tool.body, &mut slots)).transpose()?;
        if let Some(name) = slots.arguments.iter().find(|name| !properties.contains_key(*name)) {
            return Err(format!("it uses `{{{{{name}}}}}`, which is not among the properties of its parameters"));
        }
        let method = method(&tool.method, body.is_some())?;
        let (changes_data, honours_key) = (method != Method::GET && !tool.read_only, tool.honours_idempotency_key);
        Ok(Self { target, slots, changes_data, honours_key, method, headers, body, properties, is_open })
    }

    /// A secret that no header can carry is the operator's mistake, and nothing that a model could mend.
    pub fn check_secrets(&self, secrets: &BTreeMap<String, String>) -> Result<(), String> {
        let values = Values { arguments: &Map::new(), secrets };
        self.headers.iter().try_for_each(|(name, template)| {
            let value = header_value(&template.fill(&values, str::to_owned));
            value.map(drop).map_err(|problem| format!("with its secret, the header {name} {problem}"))
        })
    }

    /// Fails with words for the model.
    pub fn fill(&self, call: &Call<'_>, secrets: &BTreeMap<String, String>) -> Result<Request, String> {
        let arguments = self.arguments(call.arguments);
        let values = Values { arguments: &arguments, secrets };
        let mut others = arguments.clone();
        others.retain(|name, _| self.body.is_none() && !self.slots.arguments.contains(name));
        let body = match &self.body {
            Some(body) => body.fill(&values),
            None if [Method::GET, Method::DELETE].contains(&self.method) => None,
            None => Some(Value::from(std::mem::take(&mut others)).to_string()),
        };
        let mut headers = HeaderMap::new();
        for (name, template) in self.headers.iter().filter(|(_, template)| !template.is_unused(&values)) {
            let value = header_value(&template.fill(&values, str::to_owned)).map_err(|problem| {
                format!(
                    "with `{}`, the header {name} {problem}",
                    template.arguments().collect::<Vec<_>>().join("` and `")
                )
            })?;
            headers.append(name, value);
        }
        if body.is_some() {
            headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static("application/json"));
        }
        if self.changes_data {
            headers.insert(
                IDEMPOTENCY_KEY,
                header_value(call.key).map_err(|problem| format!("the call's key {problem}"))?,
            );
        }
        Ok(Request { method: self.method.clone(), url: self.target.fill(&values, &others)?, headers, body })
    }

    /// A model can invent an argument, such as `admin`, and most schemas let it pass. It is not sent.
    fn arguments(&self, given: &Value) -> Map<String, Value> {
        let mut arguments = given.as_object().cloned().unwrap_or_default();
        arguments.retain(|name, _| self.is_open || self.properties.contains_key(name));
        for (name, property) in &self.properties {
            if let Some(default) = property.get("default") {
                arguments.entry(name).or_insert_with(|| default.clone());
            }
        }
        arguments
    }
}

fn check_sizes(tool: &CustomTool) -> Result<(), String> {
    let is_plain = tool.name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    let headers = tool.headers.iter().flat_map(|header| [&header.name, &header.value]);
    let texts = [&tool.description, &tool.parameters, &tool.method, &tool.url, &tool.body].into_iter().chain(headers);
    if !is_plain || !(1..=NAME_BYTES).contains(&tool.name.len()) {
        Err(format!("its name must be 1 to {NAME_BYTES} ASCII letters, digits, `-` or `_`"))
    } else if tool.headers.len() > HEADERS {
        Err(format!("it has more headers than the limit of {HEADERS}"))
    } else if texts.map(String::len).sum::<usize>() > DEFINITION_BYTES {
        Err(format!("its definition is larger than the limit of {} KiB", DEFINITION_BYTES >> 10))
    } else {
        Ok(())
    }
}

fn schema(text: &str) -> Result<Value, String> {
    if text.trim().is_empty() {
        return Ok(json!({"properties": {}}));
    }
    let schema: Value = serde_json::from_str(text).map_err(|error| format!("its parameters are not JSON: {error}"))?;
    let is_object = schema.is_object() && schema.get("type").is_none_or(|kind| kind == "object");
    if is_object { Ok(schema) } else { Err("its parameters must be the JSON Schema of an object".into()) }
}

fn method(written: &str, has_body: bool) -> Result<Method, String> {
    let usual = if has_body { "POST" } else { "GET" };
    let written = if written.is_empty() { usual } else { written };
    match METHODS.into_iter().find(|method| method.as_str().eq_ignore_ascii_case(written)) {
        Some(Method::GET) if has_body => Err("a GET cannot have a body".into()),
        Some(method) => Ok(method),
        None => Err("its method must be GET, POST, PUT, PATCH or DELETE".into()),
    }
}

fn header(written: &Header, slots: &mut Slots) -> Result<(HeaderName, Template), String> {
    let name = HeaderName::try_from(&written.name).map_err(|_| format!("`{}` is not a header's name", written.name))?;
    if OWN_HEADERS.contains(&name.as_str()) {
        return Err(format!("it cannot set the header {name}"));
    }
    header_value(&written.value).map_err(|problem| format!("the header {name} {problem}"))?;
    Ok((name, Template::parse(&written.value, slots)?))
}

fn header_value(text: &str) -> Result<HeaderValue, String> {
    if text.len() > HEADER_BYTES {
        return Err(format!("is longer than the limit of {HEADER_BYTES} bytes"));
    }
    let mut value =
        HeaderValue::from_bytes(text.as_bytes()).map_err(|_| "has a line break or another control character")?;
    value.set_sensitive(true);
    Ok(value)
}
