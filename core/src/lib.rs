//! Rowcall's rules, free of I/O and clocks.
