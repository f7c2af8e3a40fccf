//! Clients of the outside services that tools call.
