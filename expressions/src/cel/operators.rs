//! Comparison, arithmetic, `in` and indexing.

use std::borrow::Cow;
use std::mem::discriminant;

use cel::common::ast::operators as parsed;
use serde_json::{Map, Value};

use super::budget::Budget;
use super::name::Name;
use super::numbers;
use super::operand::Operand;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// Each with the parser's name for it, and its sign.
const OPERATORS: [(Operator, &str, &str); 12] = [
    (Operator::Equal, parsed::EQUALS, "=="),
    (Operator::NotEqual, parsed::NOT_EQUALS, "!="),
    (Operator::Less, parsed::LESS, "<"),
    (Operator::AtMost, parsed::LESS_EQUALS, "<="),
    (Operator::Greater, parsed::GREATER, ">"),
    (Operator::AtLeast, parsed::GREATER_EQUALS, ">="),
    (Operator::In, parsed::IN, "in"),
    (Operator::Add, parsed::ADD, "+"),
    (Operator::Subtract, parsed::SUBSTRACT, "-"),
    (Operator::Multiply, parsed::MULTIPLY, "*"),
    (Operator::Divide, parsed::DIVIDE, "/"),
    (Operator::Remainder, parsed::MODULO, "%"),
];

impl Operator {
    pub fn named(name: &str) -> Option<Self> {
        OPERATORS.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
    }

    pub fn apply(self, left: &Operand, right: &Operand, budget: &Budget) -> Result<Value, String> {
        let failure = |reason: &str| {
            let entry = OPERATORS.iter().find(|entry| entry.0 == self);
            let sign = entry.map_or("", |entry| entry.2);
            format!("{} {sign} {} {reason}", left.describe(), right.describe())
        };
        let mismatch = || failure("cannot be worked out for these types");
        let (a, b) = (&*left.value, &*right.value);
        Ok(match (self, a, b) {
            (Self::Equal | Self::NotEqual, ..) => {
                // A quiet false for `"3" == 3` would run a paid loop to its maximum.
                if discriminant(a) != discriminant(b) && !a.is_null() && !b.is_null() {
                    return Err(mismatch());
                }
                (equal(a, b, budget)? == (self == Self::Equal)).into()
            }
            (Self::Less | Self::AtMost | Self::Greater | Self::AtLeast, ..) => {
                let order = match (a, b) {
                    (Value::Number(a), Value::Number(b)) => numbers::compare(a, b),
                    (Value::Bool(a), Value::Bool(b)) => a.cmp(b),
                    (Value::String(a), Value::String(b)) => {
                        budget.bytes(a.len().min(b.len()))?;
                        a.cmp(b)
                    }
                    _ => return Err(mismatch()),
                };
                Value::Bool(match self {
                    Self::Less => order.is_lt(),
                    Self::AtMost => order.is_le(),
                    Self::Greater => order.is_gt(),
                    _ => order.is_ge(),
                })
            }
            (Self::In, _, Value::Array(items)) => holds(items, a, budget)?.into(),
            (Self::In, Value::String(key), Value::Object(map)) => stored_key(map, key, budget)?.is_some().into(),
            (Self::In, ..) => return Err(mismatch()),
            (_, Value::Number(a), Value::Number(b)) => numbers::calculate(self, a, b).map_err(failure)?,
            (Self::Add, Value::String(a), Value::String(b)) => {
                budget.bytes(a.len() + b.len())?;
                [a.as_str(), b].concat().into()
            }
            (Self::Add, Value::Array(a), Value::Array(b)) => {
                let items = a.iter().chain(b).map(|item| budget.own(Cow::Borrowed(item)));
                Value::Array(items.collect::<Result<_, _>>()?)
            }
            _ => return Err(mismatch()),
        })
    }
}

pub fn index<'a>(owner: &Operand<'a>, index: &Operand, budget: &Budget) -> Result<Cow<'a, Value>, String> {
    match (&*owner.value, &*index.value) {
        (Value::Null, _) => Ok(Cow::Owned(Value::Null)),
        (Value::Object(map), _) => {
            let key = index.text()?;
            let stored = stored_key(map, key, budget)?;
            let found = stored.and_then(|key| owner.part(|map| map.get(key)));
            found.ok_or_else(|| owner.lacks(key))
        }
        (Value::Array(_), Value::Number(number)) if numbers::double(number).fract() == 0.0 => {
            let position = usize::try_from(numbers::truncated(number)).ok();
            let found = position.and_then(|position| owner.part(|list| list.get(position)));
            found.ok_or_else(|| format!("{} has no item {number}", owner.describe()))
        }
        (Value::Array(_), _) => Err(index.is_not("a whole number")),
        _ => Err(owner.is_not("a list or a map")),
    }
}

/// The map's own spelling of a key, composed or not.
fn stored_key<'m>(map: &'m Map<String, Value>, key: &str, budget: &Budget) -> Result<Option<&'m String>, String> {
    let find = |key: &str| map.get_key_value(key).map(|(key, _)| key);
    budget.bytes(key.len())?;
    match find(key) {
        None if !key.is_ascii() => {
            budget.steps(key.len())?;
            Ok(Name::new(key).find(find))
        }
        found => Ok(found),
    }
}

pub fn holds(items: &[Value], wanted: &Value, budget: &Budget) -> Result<bool, String> {
    for item in items {
        if equal(item, wanted, budget)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn equal(left: &Value, right: &Value, budget: &Budget) -> Result<bool, String> {
    budget.steps(1)?;
    match (left, right) {
        (Value::Number(a), Value::Number(b)) => Ok(numbers::compare(a, b).is_eq()),
        (Value::String(a), Value::String(b)) if a.len() == b.len() => {
            budget.bytes(a.len())?;
            Ok(a == b)
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            for (a, b) in a.iter().zip(b) {
                if !equal(a, b, budget)? {
                    return Ok(false);
                }
            }
            Ok(true)
        }
        (Value::Object(a), Value::Object(b)) if a.len() == b.len() => {
            for (key, a) in a {
                budget.entry(key)?;
                if !b.get(key).map_or(Ok(false), |b| equal(a, b, budget))? {
                    return Ok(false);
                }
            }
            Ok(true)
        }
        _ => Ok(left == right),
    }
}
