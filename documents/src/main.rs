//! The parser alone, for this crate's tests.

fn main() {
    rowcall_documents::parser_main()
}
