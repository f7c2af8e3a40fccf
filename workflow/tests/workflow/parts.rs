//! Running one node.

use rowcall_workflow::{Form, Kind, Workflow};
use serde_json::{Value, json};

use crate::engine::{REFINE, Run, kind, run_with};

fn part(text: &str, node: &str, given: Value) -> Workflow {
    Workflow::parse_for(text, node, given.as_object().unwrap()).unwrap()
}

fn run(text: &str, node: &str, given: Value, texts: &[&str]) -> Run {
    run_with(&part(text, node, given), texts, |_, _| None)
}

const CHAIN: &str = "
nodes:
  S: {type: start}
  A: {type: llm, model: m, prompt: 'a({{input}})'}
  set: {type: set_state, from: A.result, key: kept}
  B: {type: llm, model: m, prompt: 'b({{input}})'}
  C: {type: llm, model: m, prompt: 'c({{input}})'}
  far: {type: llm, model: m, prompt: '{{input}} {{state.kept}}'}
  alone: {type: llm, model: m, prompt: alone}
  broken: {type: llm}
edges: [S -> A, A -> set, set -> B, B -> C, C -> far, C -> broken, B -> nowhere]";

#[test]
fn only_what_a_node_needs_is_checked_and_run() {
    let whole = run(CHAIN, "C", json!({}), &["x"]);
    assert_eq!((whole.started(), whole.output()), (vec!["A", "B", "C"], &json!({"result": "c(b(a(x)))"})));
    let alone = part(CHAIN, "alone", json!({}));
    assert_eq!(
        (alone.form(), alone.nodes().len(), alone.fields()),
        (Form::Fields(Vec::new()), 1, &["result".to_owned()][..])
    );
    assert_eq!(run(CHAIN, "alone", json!({}), &[]).output()["result"], "alone");
    for (node, fault) in [("broken", "give either `model` or `preset`"), ("brokn", "Did you mean `broken`?")] {
        let faults = Workflow::parse_for(CHAIN, node, &serde_json::Map::new()).unwrap_err();
        assert!(matches!(&faults[..], [one] if one.message.contains(fault)), "{faults:?}");
    }
}

#[test]
fn given_outputs_stand_in() {
    let given = json!({"B": {"result": "B"}, "C": {"result": "old"}});
    let near = run(&CHAIN.replace("model: m, prompt: 'a", "prompt: 'a"), "C", given.clone(), &[]);
    assert_eq!((near.started(), &near.output()["result"]), (vec!["C"], &json!("c(B)")));
    assert_eq!(kind(&part(CHAIN, "C", given.clone()), "A"), &Kind::Inside);
    assert_ne!(
        part(CHAIN, "C", given.clone()).content(),
        part(CHAIN, "C", json!({"B": {"result": "other"}})).content()
    );
    // The state is not given, so what sets it runs.
    let far = run(CHAIN, "far", given, &["x"]);
    assert_eq!((far.started(), &far.output()["result"]), (vec!["A", "far"], &json!("old a(x)")));
    let set = run(CHAIN, "far", json!({"set": {"kept": "K"}, "C": {"result": "C"}}), &[]);
    assert_eq!(set.output()["result"], "C K");
    let passed = run(CHAIN, "B", json!({"set": {"kept": "K"}, "A": {"result": "A"}}), &[]);
    assert_eq!(passed.output()["result"], "b(A)");
}

#[test]
fn a_node_in_a_loop_runs_for_one_round() {
    let open = REFINE.replace("  - 증가 -> 반복.next\n", "");
    let first = run(&open, "증가", json!({}), &["x"]);
    assert_eq!((first.started(), first.output()), (vec!["LLM", "증가"], &json!({"counter": 1})));
    assert_eq!(run(&open, "증가", json!({"LLM": {"result": ""}}), &[]).started(), ["증가"]);
    assert_eq!(run(REFINE, "LLM", json!({}), &[""]).failure(), "`LLM` was skipped: node `분기` took the handle `else`");
    let given = json!({"START": {"userMessage": "hi"}, "분기": {"case": "asked"}});
    assert_eq!(run(REFINE, "LLM", given, &[]).output()["result"], "Round 0: hi");
}

#[test]
fn a_loop_before_the_node_runs_whole_or_not_at_all() {
    assert_eq!(run(REFINE, "반복", json!({}), &["x"]).output(), &json!({"iteration": 3, "reason": "exit"}));
    let mut given = json!({"LLM": {"result": "old"}, "증가": {"counter": 9}, "분기": {"case": "asked"}});
    assert_eq!(run(REFINE, "끝", given.clone(), &["x"]).output(), &json!({"answer": "Round 2: x", "rounds": 3}));
    given["반복"] = json!({"iteration": 9, "reason": "max_reached"});
    assert_eq!(run(REFINE, "끝", given, &[]).output(), &json!({"answer": "old", "rounds": 9}));
}

#[test]
fn a_transform_by_itself_still_knows_its_tool() {
    let text =
        "{nodes: {X: {type: transform, model: m, request: r, input: i}, T: {type: tool, tool: t}}, edges: [X -> T]}";
    let workflow = part(text, "X", json!({}));
    assert!(matches!(kind(&workflow, "X"), Kind::Model { schema_of_tool: Some(1), .. }));
    assert!(matches!(kind(&workflow, "T"), Kind::Tool { .. }));
    assert_eq!(run(text, "X", json!({}), &[]).started(), ["X"]);
}
