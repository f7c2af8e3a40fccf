//! One kind of number: integers stay exact, and mix freely with doubles.

use std::cmp::Ordering;

use serde_json::{Number, Value};

use super::operators::Operator;

pub fn compare(left: &Number, right: &Number) -> Ordering {
    let rounded = double(left).partial_cmp(&double(right));
    // Past 2^53 different integers round to one double.
    rounded.unwrap_or(Ordering::Equal).then_with(|| truncated(left).cmp(&truncated(right)))
}

pub fn calculate(operator: Operator, left: &Number, right: &Number) -> Result<Value, &'static str> {
    let (x, y) = (double(left), double(right));
    if y == 0.0 && matches!(operator, Operator::Divide | Operator::Remainder) {
        return Err("divides by zero");
    }
    let exact = |result: Option<i128>| result.and_then(Number::from_i128);
    let result = match (operator, left.as_i128().zip(right.as_i128())) {
        (Operator::Add, Some((a, b))) => exact(a.checked_add(b)),
        (Operator::Subtract, Some((a, b))) => exact(a.checked_sub(b)),
        (Operator::Multiply, Some((a, b))) => exact(a.checked_mul(b)),
        (Operator::Divide, Some((a, b))) if a % b == 0 => exact(a.checked_div(b)),
        (Operator::Remainder, Some((a, b))) => exact(a.checked_rem(b)),
        (Operator::Add, _) => Number::from_f64(x + y),
        (Operator::Subtract, _) => Number::from_f64(x - y),
        (Operator::Multiply, _) => Number::from_f64(x * y),
        (Operator::Divide, _) => Number::from_f64(x / y),
        (Operator::Remainder, _) => Number::from_f64(x % y),
        _ => return Err("is not arithmetic"),
    };
    result.map(Value::Number).ok_or("gives too large a number")
}

/// Toward zero.
pub fn truncated(number: &Number) -> i128 {
    number.as_i128().unwrap_or_else(|| double(number) as i128)
}

pub fn double(number: &Number) -> f64 {
    number.as_f64().unwrap_or_default()
}
