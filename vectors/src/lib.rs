//! Chunks of documents, and their nearest neighbours in SQLite and Postgres.
