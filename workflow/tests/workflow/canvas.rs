//! Editing a canvas.

use proptest::{prelude::*, test_runner::RngSeed};
use rowcall_workflow::edit::{create_edge, create_node, files, lineage, outline, update_node};
use serde_json::json;

use crate::engine::{REFINE, workflow};

#[test]
fn a_workflow_is_built_in_any_order() {
    let whole = outline(REFINE).unwrap();
    let mut text = "name: refine\nstate: {counter: {default: 0, type: number}}".to_owned();
    for (name, node) in whole["nodes"].as_object().unwrap() {
        text = create_node(&text, name, node.clone()).unwrap();
        assert_eq!(create_node(&text, name, node.clone()).unwrap(), text);
    }
    for edge in whole["edges"].as_array().unwrap().iter().rev() {
        let (from, to) = edge.as_str().unwrap().split_once("->").unwrap();
        text = create_edge(&text, from, to).unwrap();
        assert_eq!(create_edge(&text, from.trim(), to).unwrap(), text);
    }
    assert_eq!(workflow(&text).content(), workflow(REFINE).content());
    assert_eq!(outline("").unwrap(), json!({"nodes": {}, "edges": []}));
    assert_eq!(create_node("", "시작", json!({"type": "start"})).unwrap(), "nodes:\n  시작:\n    type: start\n");
}

#[test]
fn an_update_replaces_and_removes_keys() {
    let changes = json!({"model": null, "preset": "p", "prompt": "a\nb"});
    let text = update_node(REFINE, "LLM", changes.clone()).unwrap();
    assert_eq!(outline(&text).unwrap()["nodes"]["LLM"], json!({"type": "llm", "prompt": "a\nb", "preset": "p"}));
    assert_eq!(update_node(&text, "LLM", changes).unwrap(), text);
    assert_eq!(update_node(REFINE, "LLM", json!({})).unwrap(), REFINE);
}

#[test]
fn an_edit_that_adds_a_fault_is_refused() {
    let data = create_node(REFINE, "D", json!({"type": "dataset", "file": "a.csv"})).unwrap();
    for (refused, cause) in [
        (create_node(REFINE, "LLM", json!({"type": "end"})), "there is a node `LLM` already"),
        (create_node(REFINE, "N", json!({"type": "llm"})), "node `N`: give either `model`"),
        (create_node(REFINE, "N", json!("llm")), "a node is a mapping"),
        (create_node(REFINE, "a.b", json!({"type": "end"})), "cannot be a name"),
        (update_node(REFINE, "LMM", json!({})), "Did you mean `LLM`?"),
        (update_node(REFINE, "반복", json!({"exit_when": "1 +"})), "of the expression"),
        (update_node(REFINE, "분기", json!({"cases": [{"name": "b", "when": "true"}]})), "has no handle `asked`"),
        (create_edge(REFINE, "증가", "LLM"), "is a cycle"),
        (create_edge(REFINE, "증가", "nothing"), "there is no node `nothing`"),
        (create_edge(REFINE, "시작 -> 분기", "끝"), "one arrow"),
        (create_edge(&data, "D", "LLM"), "gives a dataset"),
    ] {
        assert!(refused.as_ref().is_err_and(|fault| fault.contains(cause)), "{cause}: {refused:?}");
    }
    let faulty = REFINE.replace("LLM -> 증가", "LLM -> 증감");
    assert!(create_node(&faulty, "N", json!({"type": "llm", "model": "m", "prompt": "{{later.result}}"})).is_ok());
}

#[test]
fn a_lineage_changes_only_with_what_is_upstream() {
    let changes = |node: &str, old: &str, new: &str| {
        lineage(&REFINE.replace(old, new), node).unwrap() != lineage(REFINE, node).unwrap()
    };
    assert!(changes("LLM", "length > 0", "length > 1") && changes("LLM", "default: 0", "default: 1"));
    assert!(changes("끝", "counter + 1", "counter + 2") && changes("끝", "분기.else -> 끝", "시작 -> 끝"));
    assert!(!changes("LLM", "counter + 1", "counter + 2") && !changes("LLM", "rounds:", "n:"));
    assert!(!changes("LLM", "model: small", "position: {x: 1, y: 2}, model: small"));
    assert_eq!(lineage(REFINE, "nothing"), None);
}

#[test]
fn files_are_listed_on_an_incomplete_canvas() {
    let text = "nodes: {A: {type: dataset, file: a.csv}, B: {type: document, dataset: d1}, C: {type: document, text: t}, D: {}}";
    assert_eq!(files(text), [("A".into(), Some("a.csv".into()), None), ("B".into(), None, Some("d1".into()))]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_survives_an_edit(text in r#"(no|null|~|007|1e3|1_0|0x1|<<|---|: | #|\{\{a\}\}|가|[ \t\r\n'"\\|>&*!%@`\[,?\x00\x1b\u{85}\u{2028}\u{feff}-]){0,6}"#) {
        let node = json!({"type": "dataset", "description": text, "rows": [{format!("{text}."): [text], "a": {text.clone(): 1}}]});
        let edited = create_node("", "no", node.clone()).unwrap();
        prop_assert_eq!(&outline(&edited).unwrap()["nodes"]["no"], &node);
    }
}
