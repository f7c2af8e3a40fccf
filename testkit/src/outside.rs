//! Stand-ins for the outside services that tools call.
