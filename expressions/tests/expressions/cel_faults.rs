use rowcall_expressions::cel::{Expression, Fault};
use serde_json::json;

use crate::test;

fn fault(text: &str) -> Fault {
    Expression::parse(text).expect_err(text)
}

#[test]
fn a_fault_points_into_the_text_as_written() {
    for (text, column, message) in [
        ("시작.items.filter(x, x.price > 100", 33, "a `)` is missing here, to close the `(` at column 16"),
        ("([1)", 4, "a `]` is missing here"),
        ("1)", 2, "closes nothing"),
        ("시작.a === 1 +", 13, "something is missing after `+`"),
        ("시작.a === '가나' 다음.b", 15, "`다음` is not expected"),
        ("'''가\n나''' ==\n* 1", 14, "`*` is not expected"),
        ("시작.a = 1", 6, "write `==`"),
        ("a.filter(x => x)", 12, "CEL has no `=>`"),
        ("a == “b”", 6, "not expected"),
        ("a == 'b", 6, "lacks its closing '"),
        ("`a b > 1", 1, "closing backtick"),
        ("시작.a.includes('x')", 6, "no function `includes`"),
        ("size(a, b)", 1, "`size(x)`"),
        ("a.all(1, true)", 3, "`items.all(x, expression)`"),
        ("has(a)", 1, "`has(node.field)`"),
        ("a.matches('(')", 3, "not valid: unclosed group"),
        (r"a.matches('\d')", 11, r"should be `\\`"),
        ("a.matches(b)", 3, "in quotes"),
        (r"a.matches(r'(\w{99}){99}')", 3, "too large"),
        ("'가' == 99999999999999999999", 8, "too large"),
        ("  ", 1, "empty"),
    ] {
        let fault = fault(text);
        assert!(fault.column == column && fault.message.contains(message), "{text}: {fault}");
    }
}

#[test]
fn a_failure_names_the_key_or_the_value() {
    let variables = json!({"시작": {"점수": "85", "items": [1]}, "RAG": {"score": null}});
    for (text, message) in [
        ("시작.없음 > 1", "`시작` has no key `없음` (it has 점수, items)"),
        ("시작['x'] || false", "`시작` has no key `x` (it has 점수, items)"),
        ("끝.a", "there is no value named `끝`"),
        ("시작.점수", r#"expected true or false, but got `시작.점수` (the string "85")"#),
        ("시작.items.filter(x, x > 0)", "expected true or false, but got a list of 1"),
        ("시작.점수 == 85", r#"`시작.점수` (the string "85") == the number 85 cannot be worked out for these types"#),
        ("RAG.score > 80", "`RAG.score` (null) > the number 80 cannot be worked out for these types"),
        ("시작.items[1] > 0", "`시작.items` (a list of 1) has no item 1"),
        ("시작.items.all(x, x.price > 0)", "`x` (the number 1) has no key `price`"),
        ("1 / 0 > 0", "the number 1 / the number 0 divides by zero"),
        ("9223372036854775807 * 4 > 0", "the number 9223372036854775807 * the number 4 gives too large a number"),
    ] {
        assert_eq!(test(text, &variables), Err(message.to_owned()), "{text}");
    }
}

#[test]
fn depth_and_length_are_limited_within_a_threads_stack() {
    let nested = |open: &str, close: &str, n| format!("{}x{}", open.repeat(n), close.repeat(n));
    let variables = json!({"x": true});
    for (open, close) in [("(", ")"), ("[", "][0]"), ("{'a':", "}.a"), ("[1].all(i,", ")")] {
        assert_eq!(test(&nested(open, close, 16), &variables), Ok(true), "{open}");
        assert!(fault(&nested(open, close, 17)).message.contains("nested"));
    }
    for (open, close) in [("", "==x"), ("x?x:", "")] {
        assert_eq!(test(&nested(open, close, 45), &variables), Ok(true));
    }
    for (open, close) in [("", "+x"), ("", ".x"), ("", "[0]"), ("", ".f()"), ("x?x:", "")] {
        let fault = fault(&nested(open, close, 1000));
        assert!(fault.message.contains("nested more than 48"), "{open}{close}: {fault}");
    }
    assert_eq!(test(&nested("x&&", "", 1300), &variables), Ok(true));
    assert_eq!(test(&nested("!", "", 4001), &variables), Ok(false));
    assert!(fault(&nested(" ", "", 4096)).message.contains("longer than 4096"));
}

#[test]
fn work_and_growth_are_limited() {
    let variables = json!({"l": vec![0; 10_000], "s": "a".repeat(1 << 20)});
    assert_eq!(test("l.filter(x, x == 0).length == 10000", &variables), Ok(true));
    assert_eq!(test("s.contains('b') || s.matches('^a+$')", &variables), Ok(true));
    for text in [
        "l.all(a, l.all(b, true)) || true".to_owned(),
        "l.exists(a, l.exists(b, b.missing))".into(),
        "l.all(a, l == l)".into(),
        "l.exists(a, s.contains('b'))".into(),
        "l.map(a, s).length > 0".into(),
        "s.matches('[ab]{500}c')".into(),
        format!("['ab']{}.length > 0", ".map(a, a + a)".repeat(40)),
        format!("[1]{}.length > 0", ".map(a, [a, a])".repeat(40)),
    ] {
        let message = "the expression takes more than 500000 steps".to_owned();
        assert_eq!(test(&text, &variables), Err(message), "{text}");
    }
}
