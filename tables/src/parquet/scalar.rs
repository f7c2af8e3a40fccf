//! One stored value as the text of a cell, and back. Booleans and numbers are JSON. The rest are strings: dates and
//! times as the calendar writes them, bytes in Base64, and the floats that JSON lacks by their names.

use std::fmt;

use base64::{Engine, prelude::BASE64_STANDARD};
use num_bigint::BigInt;
use parquet::data_type::ByteArray;

use super::{Kind, schema::decimal_bytes};
use crate::calendar::{self, DAY};

const UTC: &str = "+00:00";
const FAR_DATE: &str = "a date outside the years -9999 to 9999";
const MISMATCH: &str = "a value that is not of its type";

pub enum Scalar {
    Bool(bool),
    Int(i64),
    /// A 96-bit timestamp.
    Nanoseconds(i128),
    Float32(f32),
    Float64(f64),
    Bytes(ByteArray),
}

impl Scalar {
    /// The text and whether it is JSON, or else what is wrong with the value.
    pub fn text(&self, kind: &Kind) -> Result<(String, bool), &'static str> {
        let string = |text: String| (text, false);
        Ok(match (kind, self) {
            (_, Self::Bool(value)) => (value.to_string(), true),
            (_, Self::Float32(value)) => float(*value),
            (_, Self::Float64(value)) => float(*value),
            (_, &Self::Nanoseconds(value)) => string(calendar::date_time(value).ok_or(FAR_DATE)?),
            (Kind::Int { signed: true, .. }, Self::Int(value)) => (value.to_string(), true),
            (Kind::Int { bits: 64, .. }, &Self::Int(value)) => ((value as u64).to_string(), true),
            (Kind::Int { .. }, &Self::Int(value)) => ((value as u32).to_string(), true),
            (&Kind::Decimal { scale, .. }, Self::Int(value)) => (with_point(&value.to_string(), scale), true),
            (Kind::Date, &Self::Int(days)) => string(calendar::date(i128::from(days) * DAY).ok_or(FAR_DATE)?),
            (Kind::Time(unit), &Self::Int(value)) => string(calendar::time(i128::from(value) * unit.nanoseconds())),
            (&Kind::Timestamp { unit, utc }, &Self::Int(value)) => {
                let text = calendar::date_time(i128::from(value) * unit.nanoseconds()).ok_or(FAR_DATE)?;
                string(if utc { text + UTC } else { text })
            }
            (_, Self::Int(_)) => return Err(MISMATCH),
            (Kind::String | Kind::Json, Self::Bytes(bytes)) => {
                string(str::from_utf8(bytes.data()).map_err(|_| "text that is not valid UTF-8")?.to_owned())
            }
            (Kind::Decimal { .. }, Self::Bytes(bytes)) if bytes.len() > 64 => return Err(MISMATCH),
            (&Kind::Decimal { scale, .. }, Self::Bytes(bytes)) => {
                (with_point(&BigInt::from_signed_bytes_be(bytes.data()).to_string(), scale), true)
            }
            (Kind::Float32, Self::Bytes(bytes)) => {
                float(half::f16::from_le_bytes(bytes.data().try_into().map_err(|_| MISMATCH)?).to_f32())
            }
            (Kind::Uuid, Self::Bytes(bytes)) => {
                let hex = format!("{:032x}", u128::from_be_bytes(bytes.data().try_into().map_err(|_| MISMATCH)?));
                string([&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-"))
            }
            (_, Self::Bytes(bytes)) => string(BASE64_STANDARD.encode(bytes.data())),
        })
    }

    /// `None` unless the type holds `text` without loss. A `float64` takes any spelling of a number.
    pub fn parse(text: &str, kind: &Kind) -> Option<Self> {
        let bytes = |bytes: Vec<u8>| Self::Bytes(bytes.into());
        let count = |nanoseconds: i128, unit: i128| i64::try_from(nanoseconds / unit).ok().map(Self::Int);
        let scalar = match *kind {
            Kind::String | Kind::Json => return Some(bytes(text.into())),
            Kind::Float64 => return text.parse().ok().map(Self::Float64),
            Kind::Int { bits, signed } => {
                let range = if signed { -1 << (bits - 1)..1 << (bits - 1) } else { 0..1_i128 << bits };
                Self::Int(text.parse().ok().filter(|value| range.contains(value))? as i64)
            }
            Kind::Bool => Self::Bool(text.parse().ok()?),
            Kind::Float32 => Self::Float32(text.parse().ok()?),
            Kind::Decimal { precision, .. } => {
                let digits = text.replace('.', "");
                let fits = digits.trim_start_matches(['-', '0']).len() <= precision.into();
                let value = fits.then_some(digits)?.parse::<BigInt>().ok()?.to_signed_bytes_be();
                let mut padded =
                    vec![if text.starts_with('-') { 0xff } else { 0 }; decimal_bytes(precision) - value.len()];
                padded.extend(value);
                bytes(padded)
            }
            Kind::Binary => bytes(BASE64_STANDARD.decode(text).ok()?),
            Kind::Uuid => bytes(u128::from_str_radix(&text.replace('-', ""), 16).ok()?.to_be_bytes().into()),
            Kind::Date => count(calendar::parse_date_time(text)?, DAY)?,
            Kind::Time(unit) => count(calendar::parse_time(text)?, unit.nanoseconds())?,
            Kind::Timestamp { unit, .. } => count(calendar::parse_date_time(text)?, unit.nanoseconds())?,
            Kind::List(_) | Kind::Map(_) | Kind::Struct(_) => return None,
        };
        scalar.text(kind).is_ok_and(|(again, _)| again == text).then_some(scalar)
    }
}

/// The shortest text that gives the same float, with a point or an exponent so that it stays a float in JSON.
fn float<F: fmt::Debug + Into<f64> + Copy>(value: F) -> (String, bool) {
    match value.into() {
        f64::INFINITY => ("Infinity".to_owned(), false),
        f64::NEG_INFINITY => ("-Infinity".to_owned(), false),
        wide => (format!("{value:?}"), !wide.is_nan()),
    }
}

fn with_point(integer: &str, scale: u8) -> String {
    let (sign, digits) = integer.split_at(usize::from(integer.starts_with('-')));
    let digits = format!("{digits:0>width$}", width = usize::from(scale) + 1);
    let (whole, fraction) = digits.split_at(digits.len() - usize::from(scale));
    format!("{sign}{whole}{}{fraction}", if scale == 0 { "" } else { "." })
}
