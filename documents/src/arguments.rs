//! A model's arguments, read leniently: null and empty text mean absent, and a number may come as text.

use std::ops::RangeInclusive;

use serde_json::Value;

use crate::Fault;

#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a Value);

impl Arguments<'_> {
    pub fn text(self, name: &str) -> Option<String> {
        let texts = self.texts(name);
        (!texts.is_empty()).then(|| texts.join(" "))
    }

    /// A list, or one value as a list.
    pub fn texts(self, name: &str) -> Vec<String> {
        let value = &self.0[name];
        let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        values.iter().filter(|value| !value.is_null()).map(text).filter(|text| !text.trim().is_empty()).collect()
    }

    pub fn required(self, name: &str) -> Result<String, Fault> {
        self.text(name).ok_or_else(|| Fault::Tell(format!("The argument `{name}` is required.")))
    }

    pub fn flag(self, name: &str) -> bool {
        self.text(name).is_some_and(|text| text.eq_ignore_ascii_case("true"))
    }

    /// A positive number. Models send 0 for "not set".
    pub fn number(self, name: &str) -> Result<Option<u64>, Fault> {
        let Some(text) = self.text(name) else { return Ok(None) };
        match text.trim().parse::<f64>() {
            Ok(number) if number >= 0.0 && number.fract() == 0.0 => Ok(Some(number as u64).filter(|&n| n > 0)),
            _ => Err(Fault::Tell(format!("`{name}` must be a whole number, counted from 1."))),
        }
    }

    /// `start_NOUN` to `end_NOUN`, from 1 and inclusive, of at most `limit` items. With no end, `usual` items.
    pub fn range(self, noun: &str, usual: u64) -> Result<RangeInclusive<u64>, Fault> {
        let start = self.number(&format!("start_{noun}"))?.unwrap_or(1);
        let after = |count: u64| start.saturating_add(count - 1);
        let end = [self.number(&format!("end_{noun}"))?, self.number("limit")?.map(after)];
        let end = end.into_iter().flatten().min().unwrap_or(after(usual));
        if end < start {
            return Err(Fault::Tell(format!("`end_{noun}` ({end}) is before `start_{noun}` ({start}).")));
        }
        Ok(start..=end)
    }

    pub fn has_range(self, noun: &str) -> bool {
        ["start", "end"].iter().any(|side| self.number(&format!("{side}_{noun}")) != Ok(None))
    }
}
