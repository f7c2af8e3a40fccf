//! The API, the store and the dispatcher.
