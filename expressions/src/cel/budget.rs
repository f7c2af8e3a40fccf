//! The work that one evaluation may do. It is counted, not timed, so a row fails the same way
//! on every machine. Whatever is built is paid for first, which bounds memory as well.

use std::borrow::Cow;
use std::cell::Cell;

use serde_json::Value;

const MAX_STEPS: usize = 500_000;
const BYTES_PER_STEP: usize = 64;
/// A map's allocations and hashing, for each entry.
const STEPS_PER_ENTRY: usize = 4;
/// Values are copied, compared and dropped by recursion.
const MAX_VALUE_DEPTH: usize = 128;

#[derive(Default)]
pub struct Budget {
    spent: Cell<usize>,
}

impl Budget {
    /// Once this has failed it always fails, so `||` and `exists` cannot pass over it.
    pub fn steps(&self, steps: usize) -> Result<(), String> {
        self.spent.set(self.spent.get().saturating_add(steps));
        if self.spent.get() > MAX_STEPS {
            return Err(format!("the expression takes more than {MAX_STEPS} steps"));
        }
        Ok(())
    }

    pub fn bytes(&self, bytes: usize) -> Result<(), String> {
        self.steps(1 + bytes / BYTES_PER_STEP)
    }

    pub fn entry(&self, key: &str) -> Result<(), String> {
        self.steps(STEPS_PER_ENTRY + key.len() / BYTES_PER_STEP)
    }

    /// A value to put in a new list or map.
    pub fn own(&self, value: Cow<'_, Value>) -> Result<Value, String> {
        self.weigh(&value, 0)?;
        Ok(value.into_owned())
    }

    fn weigh(&self, value: &Value, depth: usize) -> Result<(), String> {
        if depth > MAX_VALUE_DEPTH {
            return Err(format!("a value is nested more than {MAX_VALUE_DEPTH} deep"));
        }
        self.bytes(value.as_str().map_or(0, str::len))?;
        match value {
            Value::Array(items) => items.iter().try_for_each(|item| self.weigh(item, depth + 1)),
            Value::Object(map) => map.iter().try_for_each(|(key, item)| {
                self.entry(key)?;
                self.weigh(item, depth + 1)
            }),
            _ => Ok(()),
        }
    }
}
