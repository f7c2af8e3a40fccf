use rowcall_expressions::cel::Expression;
use serde_json::{Value, json};

use crate::test;

const DECOMPOSED: &str = "\u{1109}\u{1175}\u{110c}\u{1161}\u{11a8}";

fn variables() -> Value {
    json!({
        "시작": {"startMessage": "안녕😀", "점수": 85.5, "n": 7, "id": 9007199254740993_u64,
                "items": [{"price": 50}, {"price": 150.5}, {"price": 300}], "배송 상태": "완료"},
        "my node-1": {"in": 1, "true": 2, "package": 3},
        "loop": {"iteration": 2},
        "box": {"length": 40, "width": 3},
        "skipped": null,
        "LLM": {"result": null},
    })
}

fn all_hold(texts: &[&str]) {
    let variables = variables();
    for text in texts {
        assert_eq!(test(text, &variables), Ok(true), "{text}");
        assert_eq!(test(&format!("!({text}\n)"), &variables), Ok(false), "{text}");
    }
}

#[test]
fn the_workflow_builders_examples_follow_their_data() {
    let yes = json!({
        "시작": {"startMessage": "안녕", "score": 10, "items": [{"price": 101}]},
        "RAG": {"score": 80.0, "bonus": 11}, "LLM": {"count": 1, "isValid": true},
        "Tool": {"status": "error", "retry": 2}, "START": {"value": 100.5},
        "state": {"counter": 10, "isComplete": true, "errorCount": 4, "items": []},
    });
    let no = json!({
        "시작": {"startMessage": "", "score": 89, "items": [{"price": 100}]},
        "RAG": {"score": 79.9, "bonus": 10}, "LLM": {"count": 1, "isValid": false},
        "Tool": {"status": "error", "retry": 3}, "START": {"value": 100},
        "state": {"counter": 9, "isComplete": false, "errorCount": 3, "items": [1]},
    });
    for text in [
        "시작.startMessage.length > 0",
        "RAG.score >= 80",
        "LLM.count > 0 && LLM.isValid",
        r#"Tool.status == "success" || Tool.retry < 3"#,
        "시작.score >= 90 ? true : RAG.bonus > 10",
        "시작.items.filter(x, x.price > 100).length > 0",
        "state.counter >= 10",
        "state.isComplete === true",
        "state.errorCount > 3",
        "state.items.size() === 0",
        "START.value > 100",
    ] {
        assert_eq!((test(text, &yes), test(text, &no)), (Ok(true), Ok(false)), "{text}");
    }
}

#[test]
fn lengths_count_characters_and_a_real_field_wins() {
    all_hold(&[
        "시작.startMessage.length == 3 && size(시작.startMessage) == 3",
        "시작.startMessage.size() == 3 && '가나'.length == 2",
        "시작.items.length == 3 && LLM.length == 1",
        "box.length == 40 && box.size() == 2",
    ]);
}

#[test]
fn integers_are_exact_and_mix_with_doubles() {
    all_hold(&[
        "85.5 + 1 == 86.5 && 시작.점수 * 2 == 171 && 1 - 시작.n == -6",
        "7 / 2 == 3.5 && 시작.n / 2 == 3.5 && int(7 / 2) == 3 && 8 / 2 == 4",
        "7 % 2 == 1 && -7 % 2 == -1 && 7.5 % 2 == 1.5 && 2 + 3 * 4 == 14",
        "시작.id == 9007199254740993 && 시작.id != 9007199254740992",
        "시작.id > 9007199254740992.0 && 시작.id - 1 == 9007199254740992",
        "1e-2 == .01 && 0x1e+1 == 31 && 3u == 3 && -시작.n == -7 && 0.0 == -0.0",
        "[1, {'a': 2}] == [1.0, {'a': 2.0}] && 7.0 in [시작.n] && [1] != [2]",
        "int('12') == 12 && double(' 1.5') == 1.5 && string(4.0) == '4' && string(7) == '7'",
        "!!true && !!!false && --시작.n == 7 && 1 - -1 == 2 && --1 == 1",
    ]);
}

#[test]
fn any_name_can_be_written() {
    all_hold(&[
        "`my node-1`.in + `my node-1`.true + `my node-1`.package == 6",
        "시작.`배송 상태` == '완료' && 시작['배송 상태'] == '완료'",
        "loop.iteration !== 3 // a comment's ( is no bracket",
    ]);
    for stored in ["시작", DECOMPOSED] {
        for name in ["시작", DECOMPOSED] {
            let text = format!("{name}.{name} + {name}['{name}'] == 2 && has({name}.{name})");
            assert_eq!(test(&text, &json!({stored: {stored: 1}})), Ok(true));
        }
    }
}

#[test]
fn string_literals_are_untouched() {
    let text = format!("a === `b`.length (// {DECOMPOSED}");
    for literal in [format!("'{text}'"), format!("r\"{text}\""), format!("'''{text}'''")] {
        assert_eq!(test(&format!("t == {literal}"), &json!({"t": text})), Ok(true));
    }
    all_hold(&[r#""a\"===".length == 5 && r'\d'.length == 2 && '\u00e9' == 'é'"#]);
}

#[test]
fn what_a_skipped_node_offers_is_null() {
    all_hold(&[
        "skipped == null && skipped.result.x == null && LLM.result === null",
        "시작.n != null && LLM.result != 'yes' && !has(skipped.result)",
        "!(LLM.result != null && LLM.result.length > 0)",
    ]);
}

#[test]
fn macros_and_functions() {
    all_hold(&[
        "has(시작.점수) && !has(시작.없음) && '점수' in 시작 && !('x' in [1, null])",
        "시작.items.all(항목, 항목.price >= 50) && !시작.items.all(x, x.price > 50)",
        "시작.items.exists(x, x.price == 300) && !시작.items.exists_one(x, x.price > 100)",
        "시작.items.exists_one(x, x.price > 200) && box.exists(key, key == 'width')",
        "시작.items.map(x, x.price * 2) == [100, 301, 600]",
        "시작.items.map(x, x.price > 100, x.price)[0] == 150.5",
        "[[1], [2]].map(x, x.map(x, x + 1)) == [[2], [3]] && [1].all(x, [2].all(y, x < y))",
        "'가나다'.contains('나') && 'ab'.startsWith('a') && !'ab'.endsWith('a') && [1].contains(1)",
        r"'주문 12'.matches(r'^주문 \d+$') && !'x'.matches('y') && 'a' < 'b'",
        "' Ab '.trim().lowerAscii() + 'c'.upperAscii() == 'abC' && [1] + [2] == [1, 2]",
        "(시작.없음 || true) && !(시작.없음 && false) && (true ? true : 시작.없음)",
    ]);
}

#[test]
fn paths_are_the_free_names() {
    let paths = |text: &str| -> Vec<String> {
        let paths = Expression::parse(text).expect(text).paths();
        paths.iter().map(|path| path.join("/")).collect()
    };
    assert_eq!(paths("시작.startMessage.length > 0"), ["시작/startMessage"]);
    assert_eq!(paths("a.b.exists(x, x.c > s.d) && x.e"), ["a/b", "s/d", "x/e"]);
    assert_eq!(paths("x.all(x, x) || x"), ["x"]);
    assert_eq!(paths("has(`a b`.c) && d.e[f].g.size() > length"), ["a b/c", "d/e", "f", "length"]);
    assert_eq!(paths(DECOMPOSED), ["시작"]);
}

#[test]
fn threads_share_an_expression() {
    let expression = Expression::parse("x.matches('a')").expect("it parses");
    let value = json!("a");
    let outcome = std::thread::scope(|threads| threads.spawn(|| expression.test(&|_| Some(&value))).join());
    assert_eq!(outcome.expect("no panic"), Ok(true));
}
