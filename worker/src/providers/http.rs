//! Posting JSON to a provider, under one deadline from the connection to the last byte.

use std::{error::Error, sync::OnceLock, time::Duration};

use reqwest::{
    Client, Url,
    header::{CONTENT_TYPE, HeaderMap, HeaderValue},
    redirect,
};
use rowcall_core::{
    limits,
    providers::{Provider, Service, Wire},
};
use rowcall_proto::internal::{Ending, Outcome};

use super::{timed_out, variable};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Endpoint {
    pub url: Url,
    pub embeddings_url: Url,
    key: Option<String>,
    headers: HeaderMap,
    /// Made at the first call, since loading the system's certificates takes a while.
    client: OnceLock<reqwest::Result<Client>>,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Endpoint {
    pub fn new(provider: &Provider) -> Result<Self, String> {
        let url = Url::parse(&provider.base_url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or("its base URL is not one that starts with http:// or https://")?;
        let (base, mut embeddings_url) = (base_path(provider, &url), url.clone());
        embeddings_url.set_path(&format!("{base}/embeddings"));
        url.set_path(&path(provider, &base));
        let mut headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        let mut key = None;
        if let Some(name) = &provider.api_key_env {
            let secret = key.insert(variable(name).ok_or_else(|| format!("the variable {name} is not set"))?);
            let (header, scheme) = match (provider.kind, provider.service()) {
                (Wire::Messages, _) => ("x-api-key", ""),
                (_, Service::Azure) => ("api-key", ""),
                _ => ("authorization", "Bearer "),
            };
            let value = HeaderValue::from_str(&format!("{scheme}{secret}"));
            let mut value = value.map_err(|_| format!("the variable {name} holds characters that no key has"))?;
            value.set_sensitive(true);
            headers.insert(header, value);
        }
        Ok(Self { url, embeddings_url, key, headers, client: OnceLock::new() })
    }

    pub async fn post(
        &self,
        url: &Url,
        body: Vec<u8>,
        header: Option<(&str, &str)>,
        timeout: Duration,
    ) -> Result<Reply, Ending> {
        let late = || Err(Ending { unconfirmed: true, ..timed_out(timeout) });
        tokio::time::timeout(timeout, self.exchange(url, body, header)).await.unwrap_or_else(|_| late())
    }

    async fn exchange(&self, url: &Url, body: Vec<u8>, header: Option<(&str, &str)>) -> Result<Reply, Ending> {
        let client = self.client.get_or_init(|| {
            // A redirect would send the prompt somewhere that the operator did not name.
            let builder = Client::builder().redirect(redirect::Policy::none()).connect_timeout(CONNECT_TIMEOUT);
            builder
                .user_agent(concat!("rowcall/", env!("CARGO_PKG_VERSION")))
                .default_headers(self.headers.clone())
                .build()
        });
        let client = client.as_ref().map_err(|error| Ending::new(Outcome::Blocked, root_cause(error)))?;
        let request =
            header.into_iter().fold(client.post(url.clone()), |request, (name, value)| request.header(name, value));
        let mut response = request.body(body).send().await.map_err(|error| self.broken(&error))?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| self.broken(&error))? {
            body.extend_from_slice(&chunk);
            if body.len() > limits::REPLY_BYTES {
                let reason = format!("the reply is larger than the limit of {}", limits::mib(limits::REPLY_BYTES));
                return Err(Ending { unconfirmed: true, ..Ending::new(Outcome::Failed, reason) });
            }
        }
        Ok(Reply { status: response.status().as_u16(), headers: std::mem::take(response.headers_mut()), body })
    }

    fn broken(&self, error: &reqwest::Error) -> Ending {
        let what = if error.is_connect() { "cannot connect to" } else { "lost the connection to" };
        let reason = format!("{what} {}: {}", self.url.origin().ascii_serialization(), root_cause(error));
        Ending { unconfirmed: !error.is_connect(), ..Ending::new(Outcome::Retry, reason) }
    }

    /// Providers echo a rejected key in their message.
    pub fn redact(&self, text: String) -> String {
        // Local servers take any word as a key, and that word may stand in the message for other reasons.
        self.key.as_ref().filter(|key| key.len() >= 8).map_or_else(|| text.clone(), |key| text.replace(key, "[key]"))
    }
}

/// Azure gives its base URL without the part that OpenAI's has, and so does Anthropic.
fn base_path(provider: &Provider, url: &Url) -> String {
    let base = url.path().trim_end_matches('/');
    if base.is_empty() && provider.service() == Service::Azure { "/openai/v1" } else { base }.to_owned()
}

fn path(provider: &Provider, base: &str) -> String {
    match provider.kind {
        Wire::ChatCompletions => format!("{base}/chat/completions"),
        Wire::Responses => format!("{base}/responses"),
        Wire::Messages => format!("{}/v1/messages", base.trim_end_matches("/v1")),
    }
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
