//! The type that holds every cell of a column without loss. Where cells disagree, that is a string: JSON's text.

use std::collections::HashSet;

use super::{Kind, MAX_DEPTH};
use crate::json::Value;

/// The fields of all structs in a column. Objects with more are rather maps from ids, and stay text.
const MAX_FIELDS: usize = 1000;
/// The most that Spark and most databases take.
const DECIMAL_DIGITS: u8 = 38;
const FLOAT_DIGITS: usize = 17;
const EXACT_IN_FLOAT: u128 = 1 << 53;

#[derive(Default)]
pub struct Guess {
    seen: Seen,
    fields: usize,
}

#[derive(Default)]
enum Seen {
    #[default]
    Nothing,
    Bools,
    Numbers {
        least: i128,
        most: i128,
        has_floats: bool,
    },
    Lists(Box<Seen>),
    Objects(Vec<(String, Seen)>),
    Text,
}

impl Guess {
    pub fn add(&mut self, cell: &Value) {
        self.seen.add(cell, 0, &mut self.fields);
        if self.fields > MAX_FIELDS {
            self.seen = Seen::Text;
        }
    }

    pub fn kind(self) -> Kind {
        self.seen.kind()
    }
}

impl Seen {
    fn add(&mut self, value: &Value, depth: usize, fields: &mut usize) {
        if !value.is_null() && self.widen(value, depth, fields).is_none() {
            *self = Self::Text;
        }
    }

    /// `None` if nothing but text holds both this value and the earlier ones.
    fn widen(&mut self, value: &Value, depth: usize, count: &mut usize) -> Option<()> {
        if !value.is_json || depth == MAX_DEPTH {
            return None;
        }
        if let Self::Nothing = self {
            *self = match value.text.bytes().next()? {
                b't' | b'f' => Self::Bools,
                b'[' => Self::Lists(Box::default()),
                b'{' => Self::Objects(Vec::new()),
                _ => Self::Numbers { least: 0, most: 0, has_floats: false },
            };
        }
        match self {
            Self::Nothing | Self::Text => {}
            Self::Bools => drop(value.text.parse::<bool>().ok()?),
            Self::Numbers { least, most, has_floats } => match value.text.parse::<i128>() {
                Ok(whole) if whole.to_string() == value.text => (*least, *most) = (whole.min(*least), whole.max(*most)),
                _ => *has_floats = fits_float(&value.text).then_some(true)?,
            },
            Self::Lists(item) => value.items()?.iter().for_each(|value| item.add(value, depth + 1, count)),
            Self::Objects(fields) => {
                let (entries, mut keys) = (value.entries()?, HashSet::new());
                for (key, value) in &entries {
                    (keys.insert(key) && *count <= MAX_FIELDS).then_some(())?;
                    let index = fields.iter().position(|(name, _)| name == key).unwrap_or_else(|| {
                        *count += 1;
                        fields.push((key.to_string(), Self::Nothing));
                        fields.len() - 1
                    });
                    fields[index].1.add(value, depth + 1, count);
                }
            }
        }
        Some(())
    }

    fn kind(self) -> Kind {
        match self {
            Self::Bools => Kind::Bool,
            Self::Numbers { least, most, has_floats } => match least.unsigned_abs().max(most.unsigned_abs()) {
                ..=EXACT_IN_FLOAT if has_floats => Kind::Float64,
                _ if has_floats => Kind::String,
                _ if least >= i64::MIN.into() && most <= i64::MAX.into() => Kind::Int { bits: 64, signed: true },
                size if size < 10_u128.pow(DECIMAL_DIGITS.into()) => {
                    Kind::Decimal { precision: DECIMAL_DIGITS, scale: 0 }
                }
                _ => Kind::String,
            },
            Self::Lists(item) => Kind::List(Box::new(item.kind())),
            Self::Objects(fields) if !fields.is_empty() => {
                Kind::Struct(fields.into_iter().map(|(name, seen)| (name, seen.kind())).collect())
            }
            Self::Nothing | Self::Objects(_) | Self::Text => Kind::String,
        }
    }
}

/// Whether this is a JSON number with no more digits than a float gives back, and within a float's range.
fn fits_float(number: &str) -> bool {
    let digits = number.split(['e', 'E']).next().unwrap_or(number).replace(['-', '.'], "");
    let significant = digits.trim_matches('0').len();
    significant <= FLOAT_DIGITS
        && serde_json::from_str::<serde::de::IgnoredAny>(number).is_ok()
        && number.parse::<f64>().is_ok_and(|value| value.is_finite() && (value != 0.0 || significant == 0))
}
