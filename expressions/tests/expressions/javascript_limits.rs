use serde_json::json;

use crate::run;

fn all_fail(codes: &[&str], message: &str) {
    for code in codes {
        let error = run(code, &json!({})).expect_err(code);
        assert!(error.contains(message), "{code}: {error}");
    }
    assert_eq!(run("1 + 1", &json!({})), Ok(json!(2)));
}

#[test]
fn loops_run_out_of_time_though_they_catch() {
    all_fail(
        &["while (true) try { while (true) {} } catch {}", "while (true) new Promise(() => { while (true) {} })"],
        "ran for more than 1s",
    );
}

#[test]
fn built_ins_run_out_of_time() {
    all_fail(
        &["/^(a+)+$/.test('a'.repeat(60) + '!')", "const s = 'a'.repeat(4e6); while (true) s.toUpperCase()"],
        "ran for more than 1s",
    );
}

#[test]
fn memory_is_limited_though_the_error_is_caught() {
    assert_eq!(run("'a'.repeat(40 << 20).length", &json!({})), Ok(json!(40 << 20)));
    all_fail(
        &[
            "'a'.repeat(70 << 20).length",
            "try { 'a'.repeat(70 << 20) } catch {} return 1",
            "const all = []; while (true) try { all.push('a'.repeat(1 << 20)) } catch {}",
        ],
        "more than 64 MiB",
    );
}

#[test]
fn the_stack_is_limited() {
    assert_eq!(run("const f = n => n && n + f(n - 1); return f(50)", &json!({})), Ok(json!(1275)));
    all_fail(&["const f = () => 1 + f(); return f()", "JSON.parse('['.repeat(1e5))"], "stack");
}

#[test]
fn the_result_is_limited() {
    all_fail(&["'a'.repeat(5 << 20)", "Array(100).fill('a'.repeat(1 << 20))"], "larger than 4 MiB");
    all_fail(&["let a = 1; for (let i = 0; i < 99; i++) a = [a]; return a"], "nested more than 64");
}
