//! Runs a small Hugging Face chat model inside the worker.
