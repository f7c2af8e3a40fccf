//! The JavaScript child alone, for this crate's tests.

fn main() {
    rowcall_expressions::javascript::child_main()
}
