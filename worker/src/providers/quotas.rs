//! The rate limits that a reply's headers announce.

use std::time::SystemTime;

use reqwest::header::HeaderMap;
use rowcall_proto::internal::{Quota, Unit};

macro_rules! openai {
    ($unit:literal) => {
        [
            concat!("x-ratelimit-limit-", $unit),
            concat!("x-ratelimit-remaining-", $unit),
            concat!("x-ratelimit-reset-", $unit),
        ]
    };
}

macro_rules! anthropic {
    ($unit:literal) => {
        [
            concat!("anthropic-ratelimit-", $unit, "-limit"),
            concat!("anthropic-ratelimit-", $unit, "-remaining"),
            concat!("anthropic-ratelimit-", $unit, "-reset"),
        ]
    };
}

const HEADERS: [(Unit, [&str; 3]); 6] = [
    (Unit::Requests, openai!("requests")),
    (Unit::Tokens, openai!("tokens")),
    (Unit::Requests, anthropic!("requests")),
    (Unit::UsedTokens, anthropic!("tokens")),
    (Unit::InputTokens, anthropic!("input-tokens")),
    (Unit::OutputTokens, anthropic!("output-tokens")),
];

/// Leaves out those that lack a count or make no sense, such as Azure's -1.
pub fn read(headers: &HeaderMap) -> Vec<Quota> {
    if !headers.keys().any(|name| name.as_str().contains("ratelimit")) {
        return Vec::new();
    }
    let text = |name: &str| headers.get(name)?.to_str().ok();
    let quota = |(unit, [limit, remaining, reset]): (Unit, [&str; 3])| {
        let (limit, remaining): (i64, i64) = (text(limit)?.parse().ok()?, text(remaining)?.parse().ok()?);
        // Azure gives no time, and its limits are by the minute.
        let in_a_minute = || Some((6e4 * (1.0 - remaining as f64 / limit as f64)) as i64);
        let full_after = text(reset).map_or_else(in_a_minute, |reset| milliseconds(reset, text("date")))?;
        (limit > 0 && (0..=limit).contains(&remaining)).then_some(Quota {
            unit: unit.into(),
            limit,
            remaining,
            full_after,
        })
    };
    HEADERS.into_iter().filter_map(quota).collect()
}

/// From a duration such as `6m0.5s`, or from an instant.
fn milliseconds(reset: &str, date: Option<&str>) -> Option<i64> {
    let until = |instant: SystemTime| {
        // This machine's clock is finer than the reply's date, but may be wrong.
        let (now, date) = (SystemTime::now(), date.and_then(|date| httpdate::parse_http_date(date).ok()));
        let now = date.map_or(now, |date| now.clamp(date, date + std::time::Duration::from_secs(1)));
        instant.duration_since(now).unwrap_or_default()
    };
    let wait = humantime::parse_duration(reset).ok().or_else(|| humantime::parse_rfc3339(reset).ok().map(until))?;
    wait.as_millis().try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_are_read_and_nonsense_is_left_out() {
        let headers = [
            ("x-ratelimit-limit-requests", "-1"),
            ("x-ratelimit-remaining-requests", "-1"),
            ("x-ratelimit-reset-requests", "0s"),
            ("x-ratelimit-limit-tokens", "900"),
            ("x-ratelimit-remaining-tokens", "7"),
            ("x-ratelimit-reset-tokens", "1h2m3.144s"),
            ("anthropic-ratelimit-input-tokens-limit", "50"),
            ("anthropic-ratelimit-input-tokens-remaining", "0"),
            ("anthropic-ratelimit-input-tokens-reset", "2020-01-01T00:00:31Z"),
            ("date", "Wed, 01 Jan 2020 00:00:00 GMT"),
        ];
        let headers =
            headers.into_iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        let quotas: Vec<_> =
            read(&headers).iter().map(|of| (of.unit(), of.limit, of.remaining, of.full_after)).collect();
        assert_eq!(quotas, [(Unit::Tokens, 900, 7, 3_723_144), (Unit::InputTokens, 50, 0, 30_000)]);
    }
}
