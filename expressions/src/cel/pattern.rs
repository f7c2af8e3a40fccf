//! The regular expression of a `matches`, compiled once, when the expression is parsed.

use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Hir, HirKind};

use super::budget::Budget;

const MAX_COMPILED_BYTES: usize = 1 << 20;
const MAX_NESTING: u32 = 32;

#[derive(Clone, Debug)]
pub struct Pattern {
    regex: Regex,
    /// A search takes, at worst, this many steps for each byte of the text.
    positions: usize,
}

impl Pattern {
    pub fn new(pattern: &str) -> Result<Self, String> {
        let mut parser = regex_syntax::ParserBuilder::new().nest_limit(MAX_NESTING).build();
        let parsed = parser.parse(pattern).map_err(|error| {
            let error = error.to_string();
            let reason = error.rsplit("error: ").next().unwrap_or_default();
            format!("the pattern is not valid: {reason}")
        })?;
        let regex = RegexBuilder::new(pattern).size_limit(MAX_COMPILED_BYTES).build();
        Ok(Self { regex: regex.map_err(|_| "the pattern is too large")?, positions: positions(&parsed) })
    }

    pub fn is_in(&self, text: &str, budget: &Budget) -> Result<bool, String> {
        budget.bytes(text.len().saturating_mul(self.positions))?;
        Ok(self.regex.is_match(text))
    }
}

fn positions(pattern: &Hir) -> usize {
    match pattern.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Repetition(repeated) => {
            let times = repeated.max.unwrap_or(repeated.min).max(1);
            positions(&repeated.sub).saturating_mul(times as usize)
        }
        other => other.subs().iter().map(positions).fold(1, usize::saturating_add),
    }
}
