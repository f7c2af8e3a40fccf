use std::sync::atomic::Ordering::SeqCst;

use rowcall_documents::{Fault, Record, call, definitions};
use serde_json::{Value, json};

use crate::{Data, assert_has, fixtures, parser};

#[test]
fn a_first_look_fetches_only_the_primarys_first_rows() {
    let (input, other) = (Data::table(["n"], (1..=5000).map(|n| [n])), Data::table(["글"], [["가"]]));
    let ports = [other.port("참고"), input.port("input")];
    let inspect = |arguments| call("inspect_dataset", &arguments, &ports, 5000).unwrap();
    let first = inspect(json!({}));
    assert_has(&first, "Primary dataset \"input\": 5000 rows, 1 column: [\"n\"]\nReference dataset \"참고\": 1 row");
    assert!(first.ends_with("row 10: {\"n\":\"10\"}\n[More rows from start_row=11.]"), "{first}");
    assert_eq!((input.store.rows_served.load(SeqCst), other.store.rows_served.load(SeqCst)), (100, 0));
    assert!(inspect(json!({"start_row": 4999})).ends_with("]\nrow 4999: {\"n\":\"4999\"}\nrow 5000: {\"n\":\"5000\"}"));
    assert!(inspect(json!({"dataset": "참고"})).ends_with("row 1: {\"글\":\"가\"}"));
    assert_has(&input.refusal("inspect_dataset", json!({"dataset": "x"})), "There are: [\"docs\"]");
    assert_has(&input.refusal("inspect_dataset", json!({"start_row": 5001})), "only 5000 rows");
    assert_has(&input.refusal("inspect_dataset", json!({"start_row": 5, "end_row": 4})), "is before");
}

#[test]
fn json_cells_keep_their_digits() {
    let cells = vec!["12345678901234567890123".into(), String::new(), "007".into()];
    let records = vec![Record { cells, json_cells: vec![0, 1], documents: Vec::new() }];
    let data = Data::new(&["id", "absent", "code"], records, Vec::new(), parser());
    assert_has(&data.ask("inspect_dataset", json!({})), r#"row 1: {"id":12345678901234567890123,"code":"007"}"#);
}

#[test]
fn statistics_cover_every_row() {
    let data = Data::table(["price", "kind"], [["2", "b"], ["4.0", "a"], ["", "b"], ["9", "b"], ["n/a", "a"]]);
    let summary = |data: &Data, column: &str| -> Value {
        let text = data.ask("inspect_dataset", json!({"statistics": true, "columns": [column]}));
        serde_json::from_str(text.lines().last().unwrap().split_once(": ").unwrap().1).unwrap()
    };
    let price = summary(&data, "PRICE");
    let numbers = json!({"count": 3, "min": "2", "max": "9", "sum": 15.0, "mean": 5.0, "std": 3.60555127546399});
    assert_eq!([&price["numbers"], &price["empty"], &price["not_numbers"]], [&numbers, &json!(1), &json!(1)]);
    assert_eq!(
        summary(&data, "kind"),
        json!({"filled": 5, "empty": 0, "distinct": 2, "most_common": [["b", 3], ["a", 2]]})
    );
    let many = summary(&Data::table(["n"], (1..=10_001).map(|n| [n])), "n");
    assert_eq!([&many["distinct"], &many["numbers"]["sum"]], [&json!("more than 10000"), &json!(50_015_001.0)]);
}

#[test]
fn every_tool_keeps_to_its_size_whatever_its_arguments() {
    let data = Data::folder(fixtures("manuals"));
    let values =
        [json!(1), json!(-1), json!(u64::MAX), json!(1e300), json!("필터"), json!([{}]), json!("가".repeat(999))];
    for tool in definitions() {
        for name in tool.parameters["properties"].as_object().unwrap().keys() {
            for (value, max_bytes) in values.iter().flat_map(|value| [0, 50, 400].map(|bytes| (value, bytes))) {
                let mut arguments = json!({"key": "부품.xlsx", "query": "호스"});
                arguments[name] = value.clone();
                match call(tool.name, &arguments, &[data.port("docs")], max_bytes) {
                    Ok(text) | Err(Fault::Tell(text)) => assert!(text.len() <= max_bytes && !text.contains("no tool")),
                    Err(fault) => panic!("{} {arguments}: {fault:?}", tool.name),
                }
            }
        }
    }
}
