//! The current time, in a zone from the system's database or, where there is none, from the bundled one.

use jiff::{Timestamp, tz::TimeZone};
use serde_json::json;

use super::schema;
use crate::{Call, Definition, Fault, Output, Settings, fit};

pub const NAME: &str = "get_current_time";

pub fn definition() -> Definition {
    let timezone = "An IANA time zone, such as Asia/Seoul or UTC. Leave it out for the local one.";
    Definition {
        name: NAME,
        description: "Gives the current date, time, weekday and UTC offset. Use it to learn what day today is.",
        parameters: schema(&[], json!({"timezone": {"type": "string", "description": timezone}})),
    }
}

pub struct Clock {
    configured: Option<TimeZone>,
}

impl Clock {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        Ok(Self { configured: settings.timezone.as_deref().map(zone).transpose()? })
    }

    pub fn tell(&self, call: &Call<'_>) -> Result<Output, Fault> {
        let asked = call.text("timezone").map(zone).transpose().map_err(Fault::Tell)?;
        let zone = asked.or_else(|| self.configured.clone()).unwrap_or_else(TimeZone::system);
        Ok(describe(Timestamp::now(), &zone).into())
    }
}

fn zone(name: &str) -> Result<TimeZone, String> {
    TimeZone::get(name).map_err(|_| format!("`{name}` is not an IANA time zone, such as Asia/Seoul or UTC"))
}

fn describe(instant: Timestamp, zone: &TimeZone) -> String {
    let local = instant.to_zoned_datetime(zone.clone());
    let part = |format: &str| local.strftime(format).to_string();
    let parts = json!({
        "date": part("%Y-%m-%d"),
        "time": part("%H:%M:%S"),
        "weekday": part("%A"),
        "utc_offset": part("%:z"),
        "timezone": zone.iana_name(),
    });
    fit::compact(parts).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_instant_is_another_day_in_another_zone() {
        let at = |name| describe("2026-07-04T16:30:05Z".parse().unwrap(), &zone(name).unwrap());
        assert_eq!(
            at("asia/seoul"),
            r#"{"date":"2026-07-05","time":"01:30:05","weekday":"Sunday","utc_offset":"+09:00","timezone":"Asia/Seoul"}"#
        );
        assert!(at("America/New_York").contains(r#""time":"12:30:05","weekday":"Saturday","utc_offset":"-04:00""#));
    }
}
