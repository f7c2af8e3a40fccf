//! Carries messages between the leader and workers, through Redis or memory.
