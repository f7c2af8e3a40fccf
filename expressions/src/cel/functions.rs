//! The functions of an expression. `f(x, y)` and `x.f(y)` are the same call.

use serde_json::{Number, Value};

use super::budget::Budget;
use super::numbers;
use super::operand::Operand;
use super::operators::{self, Operator};

#[derive(Clone, Copy, Debug)]
pub enum Function {
    Size,
    Contains,
    StartsWith,
    EndsWith,
    Trim,
    LowerAscii,
    UpperAscii,
    Int,
    Double,
    String,
    Negate,
}

/// Each with its name, and the number of its arguments with the receiver.
const FUNCTIONS: [(Function, &str, usize); 10] = [
    (Function::Size, "size", 1),
    (Function::Contains, "contains", 2),
    (Function::StartsWith, "startsWith", 2),
    (Function::EndsWith, "endsWith", 2),
    (Function::Trim, "trim", 1),
    (Function::LowerAscii, "lowerAscii", 1),
    (Function::UpperAscii, "upperAscii", 1),
    (Function::Int, "int", 1),
    (Function::Double, "double", 1),
    (Function::String, "string", 1),
];

impl Function {
    pub fn named(name: &str, arguments: usize) -> Result<Self, String> {
        match FUNCTIONS.iter().find(|entry| entry.1 == name) {
            Some(&(function, _, wanted)) if wanted == arguments => Ok(function),
            Some((.., 1)) => Err(format!("`{name}` is written `{name}(x)` or `x.{name}()`")),
            Some(_) => Err(format!("`{name}` is written `text.{name}(part)`")),
            None => Err(format!(
                "there is no function `{name}`; there are {}, matches, has, all, exists, \
                 exists_one, filter and map",
                FUNCTIONS.map(|entry| entry.1).join(", ")
            )),
        }
    }

    pub fn apply(self, arguments: &[Operand], budget: &Budget) -> Result<Value, String> {
        let (Some(first), Some(last)) = (arguments.first(), arguments.last()) else {
            return Err("a function lacks its argument".into());
        };
        budget.bytes(first.value.as_str().map_or(0, str::len))?;
        Ok(match (self, &*first.value) {
            (Self::Size, _) => size(first)?,
            (Self::Contains, Value::Array(items)) => operators::holds(items, &last.value, budget)?.into(),
            (Self::Contains, _) => {
                let (text, part) = (first.text()?, last.text()?);
                (part.len() <= text.len() && text.contains(part)).into()
            }
            (Self::StartsWith, _) => first.text()?.starts_with(last.text()?).into(),
            (Self::EndsWith, _) => first.text()?.ends_with(last.text()?).into(),
            (Self::Trim, _) => first.text()?.trim().into(),
            (Self::LowerAscii, _) => first.text()?.to_ascii_lowercase().into(),
            (Self::UpperAscii, _) => first.text()?.to_ascii_uppercase().into(),
            (Self::Int, _) => Number::from_i128(numbers::truncated(&number(first)?))
                .ok_or_else(|| first.is_not("a number of at most 64 bits"))?
                .into(),
            (Self::Double, _) => numbers::double(&number(first)?).into(),
            (Self::String, Value::String(text)) => text.as_str().into(),
            (Self::String, Value::Number(number)) if number.is_f64() => numbers::double(number).to_string().into(),
            (Self::String, Value::Number(_) | Value::Bool(_)) => first.value.to_string().into(),
            (Self::String, _) => return Err(first.is_not("a string, a number, true or false")),
            (Self::Negate, Value::Number(number)) => numbers::calculate(Operator::Subtract, &0.into(), number)
                .map_err(|reason| format!("negating {} {reason}", first.describe()))?,
            (Self::Negate, _) => return Err(first.is_not("a number")),
        })
    }
}

fn size(operand: &Operand) -> Result<Value, String> {
    match &*operand.value {
        Value::String(text) => Ok(text.chars().count().into()),
        Value::Array(items) => Ok(items.len().into()),
        Value::Object(map) => Ok(map.len().into()),
        _ => Err(operand.is_not("a string, a list or a map")),
    }
}

/// A number, or a string that spells one.
fn number(operand: &Operand) -> Result<Number, String> {
    let number = match &*operand.value {
        Value::Number(number) => Some(number.clone()),
        Value::String(text) => match text.trim().parse() {
            Ok(integer) => Number::from_i128(integer),
            Err(_) => text.trim().parse().ok().and_then(Number::from_f64),
        },
        _ => None,
    };
    number.ok_or_else(|| operand.is_not("a number"))
}
