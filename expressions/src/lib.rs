//! Users' expressions: CEL for conditions, and JavaScript for state.
