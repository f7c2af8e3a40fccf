//! Runs users' Python in an operating-system sandbox.
