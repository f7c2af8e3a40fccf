//! Real models, as a worker runs them.
#![cfg(test)]

mod chat;
mod embedding;
