//! Stand-in services and real servers for tests and benchmarks.
