//! Keyword search without a dictionary. Text becomes [`terms`]; a [`Query`] says which terms make each of its words,
//! and is matched in the same way against an [`Index`] and against a passage.

mod found;
mod index;
mod korean;
mod query;
mod ranking;
mod terms;

pub use index::{Index, Indexes};
pub use query::Query;
pub use ranking::{Hit, rank};
pub use terms::fold;
