//! Stand-in services and real servers for tests and benchmarks.
//!
//! Every call blocks, every server listens on a loopback port of its own, and everything is cleaned up on drop, so
//! tests can run in parallel. Whatever goes wrong here is a panic: a missing server never skips a test. The crate
//! depends on no other part of Rowcall, so that it cannot share a mistake with the code that it checks.

mod certificates;
pub mod chaos;
mod checker;
mod cluster;
mod collector;
pub mod http;
mod limiter;
mod listener;
pub mod mcp;
pub mod outside;
mod port;
mod postgres;
mod process;
mod program;
mod project;
mod provider;
mod proxy;
mod redis;
mod seaweed;
mod sentinel;
mod service;
mod wait;
pub mod wire;

pub use certificates::Certificates;
pub use checker::check_books;
pub use cluster::{Cluster, Server};
pub use collector::Collector;
pub use limiter::{Counters, Headers, Limiter, Limits, Permit, Rate};
pub use listener::{accept_each, listen};
pub use port::free_port;
pub use postgres::Postgres;
pub use process::Process;
pub use program::python;
pub use project::{ADMIN_KEY, Ended, Project, rows_csv};
pub use provider::{Call, Gate, Provider, Reply};
pub use proxy::Proxy;
pub use redis::Redis;
pub use rustix::process::Signal;
pub use seaweed::Seaweed;
pub use sentinel::Sentinel;
pub use service::Service;
pub use wait::eventually;
pub use wire::{File, ToolResult, Turn, Wire};
