//! Users' expressions: CEL for conditions, and JavaScript for state.

pub mod cel;
pub mod javascript;
