//! One HTTP exchange, and what its failure means wherever it happens. It follows no redirect and tries only once.

use std::{
    error::Error,
    sync::OnceLock,
    time::{Duration, SystemTime},
};

use reqwest::{Client, ClientBuilder, RequestBuilder, header::HeaderMap, redirect, retry};
use url::Url;

use crate::{Fault, fit};

pub const REPLY_BYTES: usize = 8 << 20;
pub const IDEMPOTENCY_KEY: &str = "idempotency-key";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const MESSAGE_BYTES: usize = 1000;
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 3600);

/// Made at the first call, since loading the system's certificates takes a while.
#[derive(Default)]
pub struct LazyClient(OnceLock<Result<Client, String>>);

impl LazyClient {
    pub fn get(&self, adjust: impl FnOnce(ClientBuilder) -> ClientBuilder) -> Result<&Client, Fault> {
        let made = self.0.get_or_init(|| {
            let builder = Client::builder()
                .redirect(redirect::Policy::none())
                .retry(retry::never())
                .connect_timeout(CONNECT_TIMEOUT)
                .user_agent(concat!("rowcall/", env!("CARGO_PKG_VERSION")));
            adjust(builder).build().map_err(root_cause)
        });
        made.as_ref().map_err(|cause| Fault::Blocked(format!("cannot make an HTTP client: {cause}")))
    }
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// The body passed its limit, and the rest was not read.
    pub is_cut: bool,
}

pub async fn exchange(request: RequestBuilder, limit: usize) -> reqwest::Result<Reply> {
    let mut response = request.send().await?;
    let mut body = Vec::new();
    while body.len() <= limit
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    let (status, headers) = (response.status().as_u16(), std::mem::take(response.headers_mut()));
    Ok(Reply { status, headers, is_cut: body.len() > limit, body })
}

impl Reply {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        std::str::from_utf8(self.headers.get(name)?.as_bytes()).ok()
    }

    pub fn retry_after(&self) -> Option<Duration> {
        let number = |name| self.header(name)?.parse::<f64>().ok();
        let date = || {
            let date = httpdate::parse_http_date(self.header("retry-after")?).ok()?;
            Some(date.duration_since(SystemTime::now()).unwrap_or_default().as_secs_f64())
        };
        number("retry-after-ms").map(|wait| wait / 1e3).or_else(|| number("retry-after")).or_else(date).and_then(wait)
    }

    /// The meaning that a status has unless the service gives it another.
    pub fn fault(&self, status: u16, reason: String) -> Fault {
        match status {
            401 => Fault::Blocked(reason),
            429 => Fault::Throttled { reason, retry_after: self.retry_after() },
            500.. => Fault::Unsure(reason),
            _ => Fault::Tell(reason),
        }
    }
}

pub fn wait(seconds: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds).ok().map(|wait| wait.min(LONGEST_WAIT))
}

/// `message` must be redacted already: half of a secret is no longer found.
pub fn answered(who: &str, what: &str, message: &str) -> String {
    let message = fit::shorten(message.trim(), MESSAGE_BYTES).split_whitespace().collect::<Vec<_>>().join(" ");
    format!("{who} answered {}{}{message}", what.trim_end(), if message.is_empty() { "" } else { ": " })
}

pub fn broken(url: &Url, error: reqwest::Error) -> Fault {
    let origin = url.origin().ascii_serialization();
    if error.is_builder() {
        Fault::Tell(format!("cannot make a request to {origin}: {}", root_cause(error)))
    } else if error.is_connect() {
        Fault::Retry(format!("cannot connect to {origin}: {}", root_cause(error)))
    } else {
        Fault::Unsure(format!("lost the connection to {origin}: {}", root_cause(error)))
    }
}

pub fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    std::iter::successors(Some(error as &(dyn Error + 'static)), |&error| error.source())
}

fn root_cause(error: reqwest::Error) -> String {
    // A URL can hold a secret.
    causes(&error.without_url()).last().map(ToString::to_string).unwrap_or_default()
}

pub fn web_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(is_web)
}

pub fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}
