//! Calls models for jobs, and reports each step.
