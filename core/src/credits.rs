//! Amounts of credits, and what a call costs. Amounts are integers, in millionths of a credit.

use std::{fmt, str::FromStr};

use rowcall_proto::v1::{Price, Step};
use serde::Deserialize;

use crate::{Invalid, limits};

const MILLION: i64 = 1_000_000;

/// What a chat template adds to the messages, at the most.
const TEMPLATE_TOKENS: i64 = 256;

/// An amount as people write it: `12` or `0.25`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "f64")]
pub struct Credits(pub i64);

impl FromStr for Credits {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let fraction = fraction.trim_end_matches('0');
        let digits = format!("{whole}{fraction:0<6}");
        let is_plain =
            text.contains(char::is_numeric) && fraction.len() <= 6 && digits.bytes().all(|b| b.is_ascii_digit());
        match digits.parse() {
            Ok(amount) if is_plain && amount <= limits::MICROCREDITS => Ok(Self(amount)),
            _ => Err(format!(
                "`{text}` is no amount of credits: write a number from 0 to {} with at most 6 decimals",
                Self(limits::MICROCREDITS)
            )),
        }
    }
}

impl TryFrom<f64> for Credits {
    type Error = String;

    fn try_from(amount: f64) -> Result<Self, String> {
        amount.to_string().parse()
    }
}

impl fmt::Display for Credits {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.0 < 0 { "-" } else { "" };
        let text = format!("{sign}{}.{:06}", (self.0 / MILLION).abs(), (self.0 % MILLION).abs());
        out.pad(text.trim_end_matches('0').trim_end_matches('.'))
    }
}

pub fn check_amount(field: &'static str, amount: i64) -> Result<(), Invalid> {
    if !(0..=limits::MICROCREDITS).contains(&amount) {
        return Err(Invalid::new(field, format!("{field} must be from 0 to {}", limits::MICROCREDITS)));
    }
    Ok(())
}

/// The most that one call can be charged.
pub fn worst_case(price: &Price, input_tokens: i64, max_output_tokens: i32) -> i64 {
    let input_price = price.per_million_input_tokens.max(price.per_million_cached_input_tokens);
    let input = (input_tokens + TEMPLATE_TOKENS, input_price);
    total(price, &[input, (max_output_tokens.into(), price.per_million_output_tokens)])
}

/// What a step costs, by the tokens that it used.
pub fn cost(price: &Price, step: &Step) -> i64 {
    let cached = step.cached_input_tokens.min(step.input_tokens);
    let parts = [
        (step.input_tokens - cached, price.per_million_input_tokens),
        (cached, price.per_million_cached_input_tokens),
        (step.output_tokens, price.per_million_output_tokens),
    ];
    total(price, &parts)
}

/// A guess at the tokens in a text, where a provider gives no count: about right for Korean, high for English.
pub fn guess_tokens(bytes: usize) -> i64 {
    bytes.div_ceil(3) as i64
}

fn total(price: &Price, tokens_and_prices: &[(i64, i64)]) -> i64 {
    let sum: u128 = tokens_and_prices.iter().map(|&(tokens, price)| tokens.max(0) as u128 * price as u128).sum();
    (price.per_call as u128 + sum.div_ceil(MILLION as u128)).min(limits::MICROCREDITS as u128) as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_read_and_written_exactly() {
        for (text, amount) in
            [("0", 0), ("12", 12_000_000), ("0.1", 100_000), ("999999999999.000001", 999_999_999_999_000_001)]
        {
            assert_eq!(text.parse(), Ok(Credits(amount)));
            assert_eq!(Credits(amount).to_string(), text);
        }
        assert_eq!(Credits(-1_500_000).to_string(), "-1.5");
        assert_eq!(Credits::try_from(0.07), Ok(Credits(70_000)));
        for text in ["", ".", "-1", "+1", "1e3", "0.0000001", "1,000", "NaN", "1000000000001"] {
            assert!(text.parse::<Credits>().is_err(), "{text}");
        }
    }

    #[test]
    fn cached_tokens_have_their_own_price_and_fractions_round_up() {
        let price = Price {
            per_call: 5,
            per_million_input_tokens: 2_000_000,
            per_million_cached_input_tokens: 500_000,
            per_million_output_tokens: 8_000_000,
        };
        let step = Step { input_tokens: 100, cached_input_tokens: 41, output_tokens: 10, ..Step::default() };
        assert_eq!(cost(&price, &step), 5 + 118 + 21 + 80);
        assert_eq!(worst_case(&price, 44, 10), 5 + 600 + 80);
    }
}
