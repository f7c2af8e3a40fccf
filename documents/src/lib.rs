//! The dataset tools: reading, indexing and searching a dataset and its documents.
