//! Other tests trust what the testkit counts and breaks, so it has tests of its own.

#![cfg(test)]

mod client;
mod limits;
mod process;
mod provider;
mod servers;
mod services;
mod tools;
mod wires;
