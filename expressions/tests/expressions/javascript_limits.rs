use std::io::{BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;

use rowcall_expressions::javascript::{Engine, Fault};
use serde_json::{Map, json};

use crate::{engine, run};

fn all_fail(codes: &[&str], message: &str) {
    for code in codes {
        let error = run(code, &json!({})).expect_err(code);
        assert!(error.contains(message), "{code}: {error}");
    }
    assert_eq!(run("1 + 1", &json!({})), Ok(json!(2)));
}

#[test]
fn a_loop_runs_out_of_time_though_it_catches() {
    all_fail(&["while (true) try { new Promise(() => { while (true) {} }) } catch {}"], "ran for more than 3s");
}

#[test]
fn a_built_in_runs_out_of_time_and_its_code_is_named() {
    let outcome = engine().run(&["1", "Array.prototype.reverse.call({length: 2 ** 50})", "2"], &Map::new());
    assert_eq!(outcome, Err(Fault::Code(1, "the code ran for more than 3s".into())));
}

#[test]
fn memory_is_limited() {
    assert_eq!(run("'a'.repeat(40 << 20).length", &json!({})), Ok(json!(40 << 20)));
    all_fail(
        &[
            "'a'.repeat(70 << 20).length",
            "const all = []; while (true) all.push('a'.repeat(1 << 20))",
            "globalThis.held = 'a'.repeat(62 << 20); while (true) held = {held}",
        ],
        "more than 64 MiB",
    );
}

#[test]
fn a_crash_is_the_codes_fault_and_a_failure_to_start_is_not() {
    let run = |script: &str| Engine::new("/bin/sh".into(), vec!["-c".into(), script.into()]).run(&["1"], &Map::new());
    assert!(matches!(run("echo ready >&0; read request"), Err(Fault::Code(0, why)) if why.contains("crashed")));
    assert!(matches!(run("exit 1"), Err(Fault::Ours(_))));
}

#[test]
fn a_busy_child_ends_with_its_parent() {
    let (mut ours, theirs) = UnixStream::pair().unwrap();
    let program = env!("CARGO_BIN_EXE_rowcall-expressions-child");
    let mut child = Command::new(program).stdin(OwnedFd::from(theirs)).spawn().unwrap();
    BufReader::new(&ours).read_line(&mut String::new()).unwrap();
    writeln!(ours, "{}", json!(["while (true) {}", {}, 100])).unwrap();
    drop(ours);
    assert!(child.wait().unwrap().success());
}

#[test]
fn the_stack_is_limited() {
    assert_eq!(run("const f = n => n && n + f(n - 1); return f(50)", &json!({})), Ok(json!(1275)));
    all_fail(&["const f = () => 1 + f(); return f()", "JSON.parse('['.repeat(1e5))"], "stack");
}

#[test]
fn the_result_is_limited() {
    all_fail(&["'a'.repeat(5 << 20)", "Array(100).fill('a'.repeat(1 << 20))"], "larger than 4 MiB");
    assert_eq!(run("'\\x01'.repeat(1e6)", &json!({})), Ok(json!("\u{1}".repeat(1_000_000))));
    let together = engine().run(&["'a'.repeat(3 << 20)"; 2], &Map::new());
    assert_eq!(together, Err(Fault::Code(1, "the result is larger than 4 MiB".into())));
    all_fail(&["let a = 1; for (let i = 0; i < 99; i++) a = [a]; return a"], "nested more than 64");
}
