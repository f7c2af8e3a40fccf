//! What the built-in clients share: finding a key and a base URL, and asking for JSON.

use reqwest::{
    RequestBuilder,
    header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue},
};
use serde_json::Value;
use url::Url;

use crate::{
    Fault, Settings, fit,
    http::{self, LazyClient, Reply},
    redact::Redactor,
};

/// A server of the operator's own may take any word as its key, and that word stands in results for other reasons.
const SHORTEST_KEY: usize = 8;
const JSON: HeaderValue = HeaderValue::from_static("application/json");

pub struct Setup<'a> {
    pub settings: &'a Settings,
    pub variable: &'a dyn Fn(&str) -> Option<String>,
}

impl Setup<'_> {
    pub fn optional(&self, name: &str) -> Option<String> {
        (self.variable)(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
    }

    pub fn secret(&self, name: &str) -> Result<String, String> {
        let secret = self.optional(name).ok_or_else(|| format!("the variable {name} is not set"))?;
        if secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            Ok(secret)
        } else {
            Err(format!("the variable {name} holds characters that no key has"))
        }
    }

    pub fn key(&self, usual: &str) -> Result<String, String> {
        self.secret(self.settings.api_key_env.as_deref().unwrap_or(usual))
    }

    pub fn base_url(&self, variable: &str, usual: &str) -> Result<Url, String> {
        let (source, text) = match &self.settings.base_url {
            Some(text) => ("its base_url".to_owned(), text.clone()),
            None => (format!("the variable {variable}"), self.optional(variable).unwrap_or_else(|| usual.to_owned())),
        };
        http::web_url(&text).ok_or_else(|| format!("{source} is not a URL that starts with http:// or https://"))
    }
}

/// A header that carries a key: its name, what stands before the key, and the key.
pub struct Credential(pub &'static str, pub &'static str, pub String);

impl Credential {
    pub fn bearer(key: String) -> Self {
        Self("authorization", "Bearer ", key)
    }
}

pub struct Service {
    name: &'static str,
    base: Url,
    headers: HeaderMap,
    redactor: Redactor,
    client: LazyClient,
    pub reply_bytes: usize,
}

impl Service {
    pub fn new(name: &'static str, base: Url, credentials: &[Credential]) -> Result<Self, String> {
        let mut headers = HeaderMap::from_iter([(ACCEPT, JSON)]);
        for Credential(header, scheme, key) in credentials {
            let mut value = HeaderValue::from_str(&format!("{scheme}{key}")).map_err(|error| error.to_string())?;
            value.set_sensitive(true);
            headers.insert(*header, value);
        }
        let keys = credentials.iter().map(|credential| credential.2.as_str());
        let redactor = Redactor::new(keys.filter(|key| key.len() >= SHORTEST_KEY));
        Ok(Self { name, base, headers, redactor, client: LazyClient::default(), reply_bytes: http::REPLY_BYTES })
    }

    pub async fn get(&self, path: &str, query: &[(&str, String)]) -> Result<Answer, Fault> {
        let mut url = self.url(path);
        url.query_pairs_mut().extend_pairs(query);
        self.send(self.client.get(|builder| builder)?.get(url)).await
    }

    pub async fn post(&self, path: &str, headers: &[(&str, &str)], body: &Value) -> Result<Answer, Fault> {
        let request = self.client.get(|builder| builder)?.post(self.url(path)).header(CONTENT_TYPE, JSON);
        let request = headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
        self.send(request.body(body.to_string())).await
    }

    fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{path}", self.base.path().trim_end_matches('/')));
        url
    }

    async fn send(&self, request: RequestBuilder) -> Result<Answer, Fault> {
        let reply = http::exchange(request.headers(self.headers.clone()), self.reply_bytes).await;
        let mut reply = reply.map_err(|error| http::broken(&self.base, error))?;
        if reply.is_cut && reply.is_success() {
            let (name, limit) = (self.name, self.reply_bytes >> 20);
            return Err(Fault::Tell(format!("the reply of {name} is larger than the limit of {limit} MiB")));
        }
        let body = std::mem::take(&mut reply.body);
        let mut json = serde_json::from_slice(&body).unwrap_or_else(|_| Value::from(String::from_utf8_lossy(&body)));
        fit::each_string(&mut json, &|text| self.redactor.clean(text));
        Ok(Answer { name: self.name, reply, json })
    }
}

pub struct Answer {
    name: &'static str,
    pub reply: Reply,
    /// The body, free of keys. One that is not JSON is a string here.
    pub json: Value,
}

impl Answer {
    /// Quotes the whole body if `message` is not a string.
    pub fn reason(&self, code: &str, message: &Value) -> String {
        let message = message.as_str().or(self.json.as_str()).map_or_else(|| self.json.to_string(), str::to_owned);
        http::answered(self.name, &format!("HTTP {} {}", self.reply.status, fit::prefix(code, 80)), &message)
    }

    /// The meaning of a status at a URL that the operator chose, where no argument can mend a wrong path.
    pub fn fault(&self, status: u16, reason: String) -> Fault {
        match status {
            300..=399 | 404 | 405 => Fault::Blocked(format!("check the tool's base URL: {reason}")),
            401 | 403 => Fault::Blocked(format!("check the tool's key: {reason}")),
            402 => spent(&reason),
            408 => Fault::Unsure(reason),
            _ => self.reply.fault(status, reason),
        }
    }

    /// A success that lacks what was asked for.
    pub fn garbled(&self) -> Fault {
        Fault::Unsure(self.reason("with an unexpected body", &Value::Null))
    }
}

pub fn spent(reason: &str) -> Fault {
    Fault::Blocked(format!("the tool's quota is spent: {reason}"))
}
