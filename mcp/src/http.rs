//! Streamable HTTP: the client's settings, and what each failure says about whether the request was carried out.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use reqwest::header::{HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use reqwest::{Client, StatusCode, Url};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::common::client_side_sse::ExponentialBackoff;
use rmcp::transport::streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError};

use crate::fault::{self, Failure, root_cause};
use crate::{Fault, MOST_MESSAGE_BYTES};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MOST_REDIRECTS: usize = 3;
/// Tries to read on from where a stream of events broke. They send no call again.
const MOST_RESUMES: usize = 3;
const FIRST_RESUME_WAIT: Duration = Duration::from_millis(200);

pub(crate) fn transport(
    url: &str,
    headers: &[(String, String)],
) -> Result<StreamableHttpClientTransport<Client>, String> {
    let url = Url::parse(url).map_err(|error| format!("the URL is not valid: {error}"))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err("the URL must start with http:// or https://".into());
    }
    let mut resumes = ExponentialBackoff::default();
    (resumes.max_times, resumes.base_duration) = (Some(MOST_RESUMES), FIRST_RESUME_WAIT);
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
        .custom_headers(headers.iter().map(header).collect::<Result<HashMap<_, _>, _>>()?)
        // The caller limits concurrency; a queue here would only use up its deadlines.
        .max_concurrent_requests(usize::MAX)
        .max_json_response_size(MOST_MESSAGE_BYTES)
        .max_sse_event_size(MOST_MESSAGE_BYTES)
        // rmcp's own recovery fails the calls in flight with an error that looks like the server's.
        .reinit_on_expired_session(false);
    config.retry_config = Arc::new(resumes);
    let client = Client::builder()
        .connect_timeout(CONNECT_TIMEOUT)
        // A kept connection that the server has just closed would leave a call's outcome unknown.
        .pool_max_idle_per_host(0)
        // Another origin must not get the headers, and other redirects turn a POST into a GET.
        .redirect(Policy::custom(move |attempt| {
            let keeps_body =
                matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
            let follows = keeps_body && attempt.url().origin() == url.origin();
            if follows && attempt.previous().len() <= MOST_REDIRECTS { attempt.follow() } else { attempt.stop() }
        }))
        .build()
        .map_err(|error| root_cause(&error))?;
    Ok(StreamableHttpClientTransport::with_client(client, config))
}

fn header((name, value): &(String, String)) -> Result<(HeaderName, HeaderValue), String> {
    let parsed = name.parse().map_err(|_| format!("{name:?} is not a header's name"))?;
    let mut value: HeaderValue = value.parse().map_err(|_| format!("the value of the header {name} is not valid"))?;
    value.set_sensitive(true);
    Ok((parsed, value))
}

pub(crate) fn failure(error: &StreamableHttpError<reqwest::Error>) -> Failure {
    use StreamableHttpError as Http;
    match error {
        Http::SessionExpired => Failure::Gone("the server has ended the session (HTTP 404)".into()),
        Http::Client(error) if error.is_connect() => {
            Fault::Retry(format!("cannot connect: {}", root_cause(error))).into()
        }
        Http::AuthRequired(_) => of_status(401, "HTTP 401", None),
        Http::InsufficientScope(_) => of_status(403, "HTTP 403", None),
        Http::HttpStatus(error) => of_status(error.status, &error.to_string(), error.retry_after.as_deref()),
        // rmcp gives the other statuses only as text: "HTTP 400 Bad Request: " and the body.
        Http::UnexpectedServerResponse(text) => {
            let status = text.strip_prefix("HTTP ").and_then(|rest| rest.get(..3)?.parse().ok());
            of_status(status.unwrap_or(200), text, None)
        }
        Http::ResponseBodyTooLarge { .. } => fault::too_large().into(),
        Http::ReservedHeaderConflict(name) => Fault::Blocked(format!("the header {name} cannot be set")).into(),
        Http::UnexpectedContentType(kind) => {
            Fault::Unsure(format!("the answer is not MCP but {}", kind.as_deref().unwrap_or("of no type"))).into()
        }
        Http::Client(error) => Fault::Unsure(format!("the connection broke: {}", root_cause(error))).into(),
        error => Fault::Unsure(root_cause(error)).into(),
    }
}

fn of_status(status: u16, words: &str, retry_after: Option<&str>) -> Failure {
    let (reason, retry_after) = (words.trim_end_matches([':', ' ']).to_owned(), retry_after.and_then(wait));
    Failure::Fault(match status {
        400 if reason.to_lowercase().contains("session") => return Failure::Gone(reason),
        401..=403 => Fault::Blocked(format!("access is refused: {reason}")),
        300..400 | 404 | 405 => Fault::Blocked(format!("the URL does not serve streamable HTTP: {reason}")),
        408 => Fault::Retry(reason),
        429 => Fault::Throttled { reason, retry_after },
        // A proxy also says 503 when the server dies in the middle of a call, but then names no time.
        503 if retry_after.is_some() => Fault::Throttled { reason, retry_after },
        400..500 => Fault::Tell(reason),
        _ => Fault::Unsure(reason),
    })
}

fn wait(retry_after: &str) -> Option<Duration> {
    match retry_after.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => httpdate::parse_http_date(retry_after).ok()?.duration_since(SystemTime::now()).ok(),
    }
}
