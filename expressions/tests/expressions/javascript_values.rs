use rowcall_expressions::javascript::{self, Fault};
use serde_json::json;

use crate::{engine, run};

#[test]
fn a_code_is_an_expression_or_a_body() {
    let globals = json!({"state": {"counter": 2, "items": ["a"]}, "시작": {"글": "가,나"}, "my node": 5});
    for (code, value) in [
        ("state.counter + 1", json!(3)),
        ("state.counter + 1;\n", json!(3)),
        ("state.counter / 4 // a half", json!(0.5)),
        ("1.5 * 2", json!(3)),
        ("2 ** 40", json!(1_u64 << 40)),
        ("{a: state.counter, b: [null, true]}", json!({"a": 2, "b": [null, true]})),
        ("{}", json!({})),
        ("[...state.items, `${시작.글}!`]", json!(["a", "가,나!"])),
        ("let n = 0; for (i of [1, 2]) n += i; return n", json!(3)),
        ("[...new Set(시작.글.split(/,/))]", json!(["가", "나"])),
        ("JSON.parse('{\"a\":1}').a", json!(1)),
        ("globalThis['my' + ' node']", json!(5)),
        ("new Date(0)", json!("1970-01-01T00:00:00.000Z")),
        ("[state.items, state.items]", json!([["a"], ["a"]])),
    ] {
        assert_eq!(javascript::check(code), Ok(()), "{code}");
        assert_eq!(run(code, &globals), Ok(value), "{code}");
    }
}

#[test]
fn values_pass_through_exactly() {
    let value = json!({
        "id": 9007199254740993_u64, "ends": [u64::MAX, i64::MIN], "double": [0.1, 1e300, 0.9999999999999999, 1.0715660391465826e-75],
        "nul\0key": "a\0😀", "__proto__": {"a": 1}, "toJSON": 1, "7": null,
    });
    let globals = json!({"x": value});
    assert_eq!(run("x", &globals), Ok(value));
    assert_eq!(run("[x.id + 1n, `${x.id}`]", &globals), Ok(json!([9007199254740994_u64, "9007199254740993"])));
    assert!(run("x.id + 1", &globals).expect_err("it would round").starts_with("TypeError"));
}

#[test]
fn what_json_cannot_hold_and_what_is_thrown_are_errors() {
    for (code, message) in [
        ("state.missing", "the result is undefined"),
        ("const a = 1; a + 1", "`return`"),
        ("{a: [1, undefined]}", "the result.a[1] is undefined"),
        ("0 / 0", "the result is NaN"),
        ("[1 / 0]", "the result[0] is Infinity"),
        ("() => 1", "is a function"),
        ("Symbol()", "is a symbol"),
        ("(async () => 1)()", "of type Promise"),
        ("import('fs')", "of type Promise"),
        ("new Map()", "of type Map"),
        ("2n ** 64n", "past 64 bits"),
        ("'😀'[0]", "half of a character"),
        ("new Array(2 ** 32 - 1)", "the result[0] is undefined"),
        ("const a = {}; a.b = a; return a", "the result.b is a circular reference"),
        ("state.a.b", "TypeError: cannot read property 'b' of undefined"),
        ("없음 + 1", "ReferenceError: 없음 is not defined"),
        ("throw new Error('안 돼')", "Error: 안 돼"),
        ("1 +", "SyntaxError"),
    ] {
        let error = run(code, &json!({"state": {}})).expect_err(code);
        assert!(error.contains(message), "{code}: {error}");
    }
}

#[test]
fn codes_and_calls_do_not_see_each_other() {
    let globals = json!({"state": {"n": 1}});
    let globals = globals.as_object().expect("an object");
    let change = "state.n = 9; globalThis.left = 1; Array.prototype.left = 1; return state.n";
    let look = "[state.n, typeof left, typeof [].left]";
    let clean = json!([1, "undefined", "undefined"]);
    assert_eq!(engine().run(&[change, look], globals), Ok(vec![json!(9), clean.clone()]));
    assert_eq!(engine().run(&[look], globals), Ok(vec![clean]));
    assert_eq!(engine().run(&["1", "throw 'no'", "2"], globals), Err(Fault::Code(1, "no".into())));
}

#[test]
fn there_is_no_way_out() {
    let code = "['require', 'fetch', 'process', 'std', 'os', 'print', 'setTimeout', 'Atomics']
        .filter(name => name in globalThis)";
    assert_eq!(run(code, &json!({})), Ok(json!([])));
}

#[test]
fn text_cannot_be_compiled() {
    let code = "[() => 0, async () => 0, function* () {}, async function* () {}]
        .map(f => f.constructor.name).concat(typeof eval, typeof Function)";
    let found = json!(["Object", "Object", "Object", "Object", "undefined", "undefined"]);
    assert_eq!(run(code, &json!({})), Ok(found));
}

#[test]
fn checking_runs_nothing() {
    for code in ["while (true) {}", "throw 1", "missing.name"] {
        assert_eq!(javascript::check(code), Ok(()), "{code}");
    }
    for code in [
        "1 +",
        "return (",
        "import fs from 'fs'",
        "1), (2",
        "}); while (true) {} (function () {",
        "1)}); while (true) {} (function () {(1",
    ] {
        let error = javascript::check(code).expect_err(code);
        assert!(error.starts_with("SyntaxError"), "{code}: {error}");
    }
    assert_eq!(javascript::check(" "), Err("the code is empty".into()));
    assert!(javascript::check(&"[".repeat(60_000)).is_err());
}
