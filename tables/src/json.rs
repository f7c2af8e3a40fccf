//! JSON taken apart one level at a time, so that every number keeps its exact text.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

/// A cell or a part of one: a string without its quotes, or the JSON text of anything else.
pub struct Value<'a> {
    pub text: Cow<'a, str>,
    pub is_json: bool,
}

impl<'a> Value<'a> {
    pub const NULL: Value<'static> = Value { text: Cow::Borrowed("null"), is_json: true };

    /// From valid JSON. `None` for a string that holds half of a surrogate pair.
    pub fn of(json: &'a str) -> Option<Self> {
        let Some(string) = json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
            return Some(Self { text: json.into(), is_json: true });
        };
        let text = if string.contains('\\') { Cow::Owned(serde_json::from_str(json).ok()?) } else { string.into() };
        Some(Self { text, is_json: false })
    }

    /// An absent key counts too.
    pub fn is_null(&self) -> bool {
        self.is_json && matches!(&*self.text, "" | "null")
    }

    /// The items, if this is an array.
    pub fn items(&self) -> Option<Vec<Value<'_>>> {
        let items: Vec<&RawValue> = serde_json::from_str(self.is_json.then_some(&self.text)?).ok()?;
        items.into_iter().map(|item| Value::of(item.get())).collect()
    }

    /// The entries in their order, if this is an object.
    pub fn entries(&self) -> Option<Vec<(Cow<'_, str>, Value<'_>)>> {
        let entries = entries(self.is_json.then_some(&self.text)?).ok()?;
        entries.into_iter().map(|(key, value)| Some((key, Value::of(value)?))).collect()
    }
}

/// Keys, each with the JSON text of its value.
pub type Entries<'a> = Vec<(Cow<'a, str>, &'a str)>;

/// The entries of an object, in their order and with any repeats.
pub fn entries(object: &str) -> serde_json::Result<Entries<'_>> {
    let mut parser = serde_json::Deserializer::from_str(object);
    let entries = parser.deserialize_map(Object)?;
    parser.end().map(|()| entries)
}

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

struct Object;

impl<'de> Visitor<'de> for Object {
    type Value = Entries<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, value)) = map.next_entry::<Key, &RawValue>()? {
            entries.push((key.0, value.get()));
        }
        Ok(entries)
    }
}
