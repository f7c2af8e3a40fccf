//! The launcher for this crate's tests. In the product, the `rowcall` binary is its own launcher.

fn main() {
    rowcall_sandbox::launcher_main()
}
