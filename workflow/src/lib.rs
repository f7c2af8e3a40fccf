//! Workflow files, their checks, and the state machine that runs a row.
