//! The crate through its public API, with a stand-in for the engine.
#![allow(clippy::unwrap_used, reason = "these are tests")]

mod annotations;
mod canvas;
mod checks;
mod engine;
mod files;
mod flow;
mod interpreter;
mod nodes;
mod parts;
mod random;
