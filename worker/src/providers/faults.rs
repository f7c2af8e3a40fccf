//! What a provider's error means for the row: wait, try again, fail it, or pause its run.

use std::time::SystemTime;

use rowcall_core::one_line;
use rowcall_proto::internal::{Ending, Outcome};
use serde_json::Value;

use super::http::{Endpoint, Reply};

const SPENT_QUOTA: [&str; 8] = [
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "api_key_spend_limit_exceeded",
    "billing_not_active",
    "enforced_spend_limit_reached",
    "contract_spend_limit_reached",
];

/// `error` is the error object of a reply that has status 200; any other reply is searched for its own.
pub fn classify(endpoint: &Endpoint, reply: &Reply, error: Option<Value>) -> Ending {
    let error = error.unwrap_or_else(|| {
        let body: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        // Gemini wraps it in an array.
        let body = body.get(0).unwrap_or(&body);
        body.get("error").unwrap_or(body).clone()
    });
    let text = |field: &str| error[field].as_str().unwrap_or_default();
    let message =
        [text("message"), text("detail"), error.as_str().unwrap_or_default()].into_iter().find(|m| !m.is_empty());
    let message = message.map_or_else(|| String::from_utf8_lossy(&reply.body).into_owned(), str::to_owned);
    let message = one_line(&endpoint.redact(message));
    let codes = [error["details"]["error_code"].as_str().unwrap_or_default(), text("code"), text("type")];
    let code = codes.into_iter().find(|code| !code.is_empty()).unwrap_or_default();
    // OpenRouter sends the real status inside a 200.
    let inner_status = match (error["code"].as_u64(), code) {
        (Some(status @ 400..600), _) => status as u16,
        (_, "rate_limit_exceeded" | "rate_limit_error") => 429,
        (_, code) if code.starts_with("invalid_") => 400,
        _ => 502,
    };
    let status = if reply.status == 200 { inner_status } else { reply.status };
    let retry_after = retry_after(reply);
    let says = |words: &str| message.to_lowercase().contains(words);

    let (outcome, meaning) = match status {
        _ if codes.iter().any(|code| SPENT_QUOTA.contains(code)) => (Outcome::Blocked, BILLING),
        // Anthropic has no code for these.
        400 if says("credit balance is too low") || says("api usage limits") => (Outcome::Blocked, BILLING),
        400 if code == "content_filter" => (Outcome::Failed, "the provider's content filter stopped the prompt: "),
        // Ollama, when its queue is full.
        503 if says("maximum pending requests") => (Outcome::Throttled, ""),
        402 if retry_after > 0 => (Outcome::Throttled, ""),
        402 => (Outcome::Blocked, BILLING),
        429 if says("request too large") => (Outcome::Failed, ""),
        429 => (Outcome::Throttled, ""),
        401 => (Outcome::Blocked, KEY),
        400 if says("api key not valid") => (Outcome::Blocked, KEY),
        // OpenRouter refuses one flagged prompt with the status that others use for a key without access.
        403 if says("flagged") || says("moderation") => (Outcome::Failed, ""),
        403 => (Outcome::Forbidden, "the provider rejects the key or the row: "),
        300..400 | 404 | 405 => (Outcome::Blocked, MODEL),
        _ if code == "model_not_found" || says("is not a valid model") => (Outcome::Blocked, MODEL),
        _ => match (header(reply, "x-should-retry"), status) {
            (Some("false"), _) => (Outcome::Failed, ""),
            (Some("true"), _) | (_, 408 | 409 | 500..) => (Outcome::Retry, ""),
            _ => (Outcome::Failed, ""),
        },
    };
    let kind = one_line(&endpoint.redact(format!("HTTP {status} {code}")));
    let reason = format!("{meaning}{kind}{}{message}", if message.is_empty() { "" } else { ": " });
    Ending { kind, retry_after, ..Ending::new(outcome, reason) }
}

/// What a wait of 0 is taken for, in milliseconds.
const AT_ONCE: i64 = 50;

const BILLING: &str = "the provider's quota is spent, so check its billing: ";
const KEY: &str = "the provider rejects the key: ";
const MODEL: &str = "the provider does not know this model or URL: ";

fn header<'a>(reply: &'a Reply, name: &str) -> Option<&'a str> {
    reply.headers.get(name)?.to_str().ok()
}

/// In milliseconds; 0 if the reply does not say.
fn retry_after(reply: &Reply) -> i64 {
    let number = |name| header(reply, name)?.parse::<f64>().ok();
    let date = || httpdate::parse_http_date(header(reply, "retry-after")?).ok()?.duration_since(SystemTime::now()).ok();
    let seconds = number("retry-after").or_else(|| date().map(|wait| wait.as_secs_f64()));
    number("retry-after-ms")
        .or(seconds.map(|seconds| seconds * 1e3))
        .map_or(0, |wait| if wait > 0.0 { wait.ceil() as i64 } else { AT_ONCE })
}
