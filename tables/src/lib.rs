//! Reads and writes datasets as streams.
