//! Conditions in CEL. What can be refused without data is refused by `parse`, with its column;
//! `test` is deterministic and bounded, so the coordinator may call it while it dispatches.
//!
//! The `cel` crate parses. Its evaluator is not used: that copies the variables, mixes no
//! integers with doubles, and bounds iterations but not what each one builds. The tree is walked
//! here, over borrowed JSON.

mod budget;
mod evaluate;
mod functions;
mod name;
mod numbers;
mod operand;
mod operators;
mod pattern;
mod syntax;
mod tokens;
mod tree;

use std::fmt;

use serde_json::Value;

/// Why a text is not an expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// In characters of the text as written, from 1. Line breaks do not restart it.
    pub column: usize,
    pub message: String,
}

impl Fault {
    fn at(column: usize, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { column, message }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "column {}: {}", self.column, self.message)
    }
}

impl std::error::Error for Fault {}

#[derive(Clone, Debug)]
pub struct Expression {
    root: tree::Node,
}

impl Expression {
    pub fn parse(text: &str) -> Result<Expression, Fault> {
        let root = syntax::parse(&tokens::scan(text)?)?;
        Ok(Self { root })
    }

    /// Each free variable with the field names that follow it, once, in the order written.
    /// Names are composed (NFC), and a last `length` is left off.
    pub fn paths(&self) -> Vec<Vec<String>> {
        let mut paths = Vec::new();
        self.root.collect_paths(&mut paths);
        paths
    }

    /// `variable` is asked only for the names that the evaluation reaches.
    pub fn test<'a>(&self, variable: &dyn Fn(&str) -> Option<&'a Value>) -> Result<bool, String> {
        evaluate::test(&self.root, variable)
    }
}
