//! Dates and times as cells: `2024-01-31`, `09:30:00.25` and `2024-01-31 09:30:00`, from and to the nanoseconds
//! since 1970 or since midnight. Years outside -9999 to 9999 have no text.

use jiff::{
    SignedDuration,
    civil::{self, DateTime},
};

pub const SECOND: i128 = 1_000_000_000;
pub const DAY: i128 = 86_400 * SECOND;
const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);

pub fn date(nanoseconds: i128) -> Option<String> {
    let seconds = i64::try_from(nanoseconds.div_euclid(SECOND)).ok()?;
    Some(EPOCH.checked_add(SignedDuration::from_secs(seconds)).ok()?.date().to_string())
}

/// The hours may pass 24, and so tell a duration.
pub fn time(nanoseconds: i128) -> String {
    let sign = if nanoseconds < 0 { "-" } else { "" };
    let (seconds, fraction) = (nanoseconds.abs() / SECOND, nanoseconds.abs() % SECOND);
    let clock = format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    if fraction == 0 { clock } else { format!("{clock}.{}", format!("{fraction:09}").trim_end_matches('0')) }
}

pub fn date_time(nanoseconds: i128) -> Option<String> {
    Some(format!("{} {}", date(nanoseconds)?, time(nanoseconds.rem_euclid(DAY))))
}

pub fn parse_time(text: &str) -> Option<i128> {
    Some(text.parse::<civil::Time>().ok()?.duration_since(civil::Time::midnight()).as_nanos())
}

/// A date alone stands for its midnight.
pub fn parse_date_time(text: &str) -> Option<i128> {
    Some(text.parse::<DateTime>().ok()?.duration_since(EPOCH).as_nanos())
}
