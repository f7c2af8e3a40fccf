//! The gRPC contract, the queue's messages and the stored records.
