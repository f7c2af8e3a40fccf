use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use rowcall_expressions::cel::Expression;
use serde_json::json;

use crate::test;

const PIECES: &str = r#"( ) [ ] { } . . , ? : + - * / % ! < >= == === !== && || in true null
    x x 시작 `a-b` ` ' " ''' r b \ \u \x 'a' "가" '\777' '\ud800' 0 1 1.5 1e 0x 1u 1e999 9223372036854775808
    has size all map matches length // x.all(x, size( x.x"#;

fn texts() -> impl Strategy<Value = String> {
    let pieces: Vec<_> = PIECES.split_whitespace().chain([" ", "\n", "\0"]).collect();
    let soup = prop::collection::vec(select(pieces), 0..8).prop_map(|pieces| pieces.concat());
    // Brackets that pair up get past the token pass, to the parser.
    let bracketed = (soup.clone(), select(vec!["()", "[]", "{}"]), soup.clone())
        .prop_map(|(before, pair, inside)| format!("{before}{}{inside}{}", &pair[..1], &pair[1..]));
    prop_oneof![4 => soup, 4 => bracketed, 1 => any::<String>()]
}

proptest! {
    #![proptest_config(Config {
        cases: 10_000,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn no_text_panics_and_every_fault_is_inside_it(text in texts()) {
        let value = json!({"x": [1, "a"]});
        match Expression::parse(&text) {
            Ok(expression) => drop((expression.paths(), expression.test(&|_| Some(&value)))),
            Err(fault) => prop_assert!((1..=text.chars().count() + 1).contains(&fault.column)),
        }
    }

    #[test]
    fn sums_are_exact(a in any::<i64>(), b in 0..i64::MAX) {
        let sum = serde_json::Number::from_i128(i128::from(a) + i128::from(b));
        prop_assert_eq!(test("a + b == sum", &json!({"a": a, "b": b, "sum": sum})), Ok(true));
    }
}
