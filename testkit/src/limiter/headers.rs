//! The headers in which OpenAI and Anthropic speak of their limits.

use std::time::{Duration, Instant, SystemTime};

use super::bucket::Bucket;
use crate::wire::Wire;

pub type Headers = Vec<(String, String)>;

/// `what` is `requests` or `tokens`.
pub(super) fn announce(wire: Wire, what: &str, bucket: &Bucket, now: Instant) -> Headers {
    let until_full = bucket.wait_for(u64::MAX, now);
    let reset = match wire {
        Wire::Messages => humantime::format_rfc3339_seconds(SystemTime::now() + whole_seconds(until_full)).to_string(),
        _ => go_duration(until_full),
    };
    let name = |field| match wire {
        Wire::Messages => format!("anthropic-ratelimit-{what}-{field}"),
        _ => format!("x-ratelimit-{field}-{what}"),
    };
    vec![
        (name("limit"), bucket.per_minute.to_string()),
        (name("remaining"), (bucket.level(now) as u64).to_string()),
        (name("reset"), reset),
    ]
}

pub(super) fn retry_after(wire: Wire, wait: Duration) -> Headers {
    let mut headers = vec![("retry-after".to_owned(), whole_seconds(wait).as_secs().to_string())];
    if wire != Wire::Messages {
        headers.push(("retry-after-ms".to_owned(), milliseconds(wait).to_string()));
    }
    headers
}

/// `12ms`, `1.5s`, `6m0s`.
fn go_duration(duration: Duration) -> String {
    let seconds = |milliseconds| milliseconds as f64 / 1000.0;
    match milliseconds(duration) {
        total @ ..1_000 => format!("{total}ms"),
        total @ ..60_000 => format!("{}s", seconds(total)),
        total => format!("{}m{}s", total / 60_000, seconds(total % 60_000)),
    }
}

// Both round up, so that a client that waits as long as it was told is not refused again.
fn milliseconds(duration: Duration) -> u128 {
    duration.as_nanos().div_ceil(1_000_000)
}

fn whole_seconds(duration: Duration) -> Duration {
    Duration::from_secs(duration.as_secs_f64().ceil() as u64)
}
