//! Stand-ins for the outside services that tools call.
//!
//! Each refuses what its service would refuse, in that service's own form, and dereferences to the [`Server`] that
//! records its requests and holds its limits. A plain `Server` stands in for whatever a custom tool calls.

mod exchange;
mod images;
mod jina;
mod monday;
mod naver;
mod server;
mod tavily;

use serde_json::Value;

pub use exchange::{Request, Response};
pub use images::Images;
pub use jina::Jina;
pub use monday::{Item, Monday};
pub use naver::Naver;
pub use server::Server;
pub use tavily::Tavily;

fn variables<const N: usize>(pairs: [(&str, &str); N]) -> Vec<(String, String)> {
    pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
}

fn is_one_of(value: &Value, words: &[&str]) -> bool {
    words.iter().any(|word| value == word)
}
