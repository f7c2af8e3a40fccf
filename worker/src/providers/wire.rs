//! What the providers' formats have in common. Each sends only what is set, and reads replies leniently: any field
//! may be missing or null.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::{Captures, Regex};
use rowcall_proto::v1::Sampling;
use serde_json::{
    Map, Value,
    value::{RawValue, to_raw_value},
};

use super::turns::Asked;

#[derive(Default)]
pub struct Fields(pub Map<String, Value>);

/// Fields as JSON text, which each request only copies.
pub type Written = BTreeMap<String, Box<RawValue>>;

impl Fields {
    pub fn write(self) -> Written {
        self.0.into_iter().filter_map(|(name, value)| Some((name, to_raw_value(&value).ok()?))).collect()
    }

    pub fn set(&mut self, name: &str, value: Option<impl Into<Value>>) {
        self.0.extend(value.map(|value| (name.to_owned(), value.into())));
    }

    /// Keeps what the model's own parameters have put in that object.
    pub fn set_in(&mut self, object: &str, name: &str, value: Option<impl Into<Value>>) {
        let Some(value) = value else { return };
        let object = self.0.entry(object).or_insert(Value::Null);
        if !object.is_object() {
            *object = Map::new().into();
        }
        object[name] = value.into();
    }

    /// `stop` is the format's name for that setting.
    pub fn set_sampling(&mut self, sampling: &Sampling, stop: &str) {
        self.set("temperature", sampling.temperature);
        self.set("top_p", sampling.top_p);
        self.set("top_k", sampling.top_k);
        self.set(stop, Some(sampling.stop.clone()).filter(|stop| !stop.is_empty()));
    }
}

pub fn effort(sampling: &Sampling) -> Option<&str> {
    Some(sampling.reasoning_effort.as_str()).filter(|effort| !effort.is_empty())
}

/// What a reply with status 200 holds.
pub enum Reading {
    Answer(Answer),
    Error(Value),
    Nothing,
}

#[derive(Default)]
pub struct Answer {
    pub text: String,
    pub end: End,
    pub asked: Asked,
    /// The cached ones too.
    pub input_tokens: Option<i64>,
    pub cached_input_tokens: Option<i64>,
    pub output_tokens: Option<i64>,
}

#[derive(Default)]
pub enum End {
    #[default]
    Whole,
    CutOff,
    Refused(String),
    Filtered,
    /// In the provider's own word.
    Unfinished(String),
}

/// A count of tokens. Some servers write one as `10.0`, and no flaw in one is worth a paid answer.
pub fn count(value: &Value) -> Option<i64> {
    value.as_f64().map(|count| count as i64)
}

/// Makes JSON of a reply whose text was cut in the middle of a character.
pub fn mend(body: &[u8]) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let (pair, half) = (r"ud[89ab]..\\ud[c-f]..", "ud[89a-f]..");
        Regex::new(&format!(r"(?i)\\(?:{pair}|({half})|.)")).expect("the pattern is fixed")
    });
    let keep_whole = |escape: &Captures<'_>| escape.get(1).map_or(&escape[0], |_| "\u{fffd}").to_owned();
    ESCAPE.replace_all(&String::from_utf8_lossy(body), keep_whole).into_owned()
}
