//! Joins, loops, state and expressions.

use rowcall_workflow::{Action, Form, Machine, Outcome, Task, Workflow};
use serde_json::json;

use crate::engine::{REFINE, answer, run, run_with, workflow};

#[test]
fn the_manuals_example_runs() {
    let refine = workflow(REFINE);
    assert_eq!((&*refine.name, refine.form(), refine.is_text()), ("refine", Form::Chat, false));
    assert_eq!(refine.fields(), ["answer", "rounds"]);
    let nodes: Vec<_> = refine.nodes().iter().map(|node| (&*node.name, node.line, node.most_runs)).collect();
    assert_eq!(
        nodes,
        [("시작", 5, 1), ("분기", 6, 1), ("반복", 10, 1), ("LLM", 11, 10), ("증가", 12, 10), ("끝", 13, 1)]
    );
    let asked = run(REFINE, &["안녕 {{state.counter}}"]);
    assert_eq!(asked.output(), &json!({"answer": "Round 2: 안녕 {{state.counter}}", "rounds": 3}));
    assert_eq!(
        asked.ended[1..3],
        [("분기".into(), json!({"case": "asked"})), ("반복".into(), json!({"iteration": 3, "reason": "exit"}))]
    );
    assert_eq!(run(REFINE, &[""]).output(), &json!({"answer": null, "rounds": 0}));
}

#[test]
fn exit_wins_over_the_maximum() {
    for (maximum, reason) in [(2, "max_reached"), (3, "exit")] {
        let ended = run(&REFINE.replace("iterations: 10", &format!("iterations: {maximum}")), &["a"]).ended;
        assert_eq!(ended[2].1, json!({"iteration": maximum, "reason": reason}));
    }
}

#[test]
fn a_join_runs_once_whenever_a_taken_path_reaches_it() {
    let text = "
nodes:
  S: {type: start, input: {form: {a: boolean, b: boolean}}}
  A: {type: condition, cases: [{name: yes, when: S.a}]}
  B: {type: condition, cases: [{name: yes, when: S.b}]}
  either: {type: llm, model: m, prompt: either}
  always: {type: llm, model: m, prompt: always}
  E: {type: end, output: {text: '{{either.result}}/{{either}}/{{always.result}}'}}
edges: [S -> A, S -> B, A.yes -> either, B.yes -> either, A.yes -> always, A.else -> always, either -> E, always -> E]";
    for texts in [["true", "true"], ["true", "false"], ["false", "true"]] {
        let run = run(text, &texts);
        assert_eq!(run.started(), ["either", "always"]);
        assert_eq!(run.output()["text"], r#"either/{"result":"either"}/always"#);
    }
    let neither = run(text, &["false", "false"]);
    assert_eq!((neither.started(), &neither.output()["text"]), (vec!["always"], &json!("//always")));
}

#[test]
fn a_round_sees_nothing_of_the_round_before() {
    let text = "
nodes:
  S: {type: start}
  L: {type: loop, max_iterations: 2}
  C: {type: condition, cases: [{name: first, when: L.iteration == 1}]}
  A: {type: llm, model: m, prompt: a}
  B: {type: llm, model: m, prompt: b}
  J: {type: llm, model: m, prompt: '{{A.result}}|{{B.result}}|{{input}}'}
  E: {type: end, output: {a: '{{A.result}}', b: '{{B.result}}', last: '{{input}}'}}
edges: [S -> L, L.body -> C, C.first -> A, C.else -> B, A -> J, B -> J, J -> L.next, L.max_reached -> E]";
    let run = run(text, &["hi"]);
    assert_eq!(run.started(), ["A", "J", "B", "J"]);
    assert_eq!(run.tasks[1].1, Task::Model { cells: vec!["a".into(), String::new(), "a".into()] });
    assert_eq!(run.output(), &json!({"a": null, "b": "b", "last": "|b|b"}));
}

const SOURCE: &str = "
state: {counter: {type: number, default: 10}, isComplete: {type: boolean}, errorCount: {type: integer, default: 4}, items: {type: array}}
nodes:
  시작: {type: start, input: {form: {startMessage: string, score: number, value: integer, items: array}}}
  RAG: {type: llm, model: m, schema: {properties: {score: {}, bonus: {}}}}
  LLM: {type: llm, model: m, schema: {properties: {count: {}, isValid: {}, optional: {}}}}
  Tool: {type: tool, tool: t, on_error: continue}
  C: {type: condition, cases: [{name: yes, when: 'WHEN'}]}
  E: {type: end, output: '{{C.case}}'}
edges: [시작 -> RAG, RAG -> LLM, LLM -> Tool, Tool -> C, C.yes -> E, C.else -> E]";

fn case(when: &str) -> Result<serde_json::Value, String> {
    let outcome = |node: &str, _: &Task| match node {
        "RAG" => answer(json!({"score": 85.5, "bonus": 11})),
        "LLM" => answer(json!({"count": 2, "isValid": true})),
        _ => Some(Outcome::Tool { text: "down".into(), is_error: true, retry: 2 }),
    };
    let texts = ["가", "89", "100", r#"[{"price": 101}]"#];
    run_with(&workflow(&SOURCE.replace("WHEN", when)), &texts, outcome).result.map(|output| output["output"].clone())
}

#[test]
fn expressions_read_nodes_and_state() {
    for (when, taken) in [
        ("시작.startMessage.length > 0", "yes"),
        ("RAG.score >= 80", "yes"),
        ("LLM.count > 0 && LLM.isValid", "yes"),
        (r#"Tool.status == "success" || Tool.retry < 3"#, "yes"),
        ("시작.score >= 90 ? true : RAG.bonus > 10", "yes"),
        ("시작.items.filter(x, x.price > 100).size() == 1", "yes"),
        ("state.counter >= 10", "yes"),
        ("state.isComplete === true", "else"),
        ("state.errorCount > 3", "yes"),
        ("state.items.size() === 0", "yes"),
        ("START.value > 100", "else"),
        ("input == \"down\"", "yes"),
    ] {
        assert_eq!(case(when), Ok(json!(taken)), "{when}");
    }
}

#[test]
fn an_expression_with_no_answer_fails_the_row() {
    let missing = case("LLM.optional > 1").unwrap_err();
    assert!(missing.starts_with("node `C`: `LLM` has no key `optional`"), "{missing}");
    assert!(case("LLM.count").unwrap_err().ends_with("in `LLM.count`"));
}

#[test]
fn an_open_bracket_is_pointed_at() {
    let text = SOURCE.replace("WHEN", "시작.items.filter(x, x.price > 100");
    let faults = Workflow::parse(&text).unwrap_err();
    let [fault] = &faults[..] else { panic!("{faults:?}") };
    let place: String = text.lines().nth(fault.line - 1).unwrap().chars().skip(fault.column - 1).collect();
    assert_eq!((fault.line, &*place), (8, "'}]}"), "{fault}");
    assert!(fault.message.contains("column 16") && fault.message.contains("> 100⟨here⟩"), "{fault}");
}

#[test]
fn a_row_that_reaches_no_end_says_where_it_stopped() {
    let failure = run(&REFINE.replace("  - 분기.else -> 끝\n", ""), &[""]).result.unwrap_err();
    assert_eq!(failure, "no End was reached: node `분기` took the handle `else`, and no edge leaves it");
}

#[test]
fn the_first_end_in_order_gives_a_field() {
    let text = "
nodes:
  S: {type: start}
  slow: {type: llm, model: m}
  first: {type: end, output: {a: 1, b: '{{slow.result}}'}}
  second: {type: end, output: {b: no, c: [true, '{{input}}']}}
edges: [S -> second, S -> slow, slow -> first]";
    assert_eq!(run(text, &["x"]).output().to_string(), r#"{"a":1,"b":"x","c":[true,"x"]}"#);
}

#[test]
fn only_a_conflict_over_state_makes_a_branch_wait() {
    let text = "
nodes:
  S: {type: start}
  before: {type: llm, model: m, prompt: '{{state.x}}'}
  one: {type: set_state, set: {x: 1}}
  two: {type: set_state, set: {x: state.x + 1}}
  other: {type: set_state, set: {y: 5}}
  after: {type: llm, model: m, prompt: '{{state.x}}'}
  E: {type: end, output: '{{before.result}}-{{after.result}}'}
edges: [S -> before, S -> one, S -> two, S -> other, S -> after, before -> E, after -> E]";
    let (workflow, mut actions) = (workflow(text), Vec::new());
    Machine::start(&workflow, workflow.read_input(&[String::new()]).unwrap(), &mut actions);
    let started = actions.iter().filter_map(|action| match action {
        Action::Start { node, .. } => Some(workflow.nodes()[*node].name.as_str()),
        _ => None,
    });
    assert_eq!(started.collect::<Vec<_>>(), ["before", "one", "other"]);
    assert_eq!(run(text, &[""]).output()["output"], "-2");
}

#[test]
fn state_is_set_from_paths_and_keeps_its_types() {
    let text = "
state: {n: {type: integer}, text: {type: string}}
nodes:
  S: {type: start, input: {form: {n: any, text: string}}}
  copy: {type: set_state, from: S.n}
  never: {type: condition, cases: [{name: yes, when: false}]}
  my node: {type: llm, model: m}
  change: {type: set_state, from: '{{S.text}}', key: loud, value: value.toUpperCase(), set: {skipped: 'nodes[\"my node\"].result', next: state.n + START.n}}
  E: {type: end, output: '{{state}}'}
edges: [S -> copy, copy -> never, never.yes -> my node, never.else -> change, my node -> change, change -> E]";
    let good = run(text, &["2.0", "a"]);
    assert_eq!(good.started(), ["change"]);
    assert_eq!(good.call("change")["globals"]["state"], json!({"n": 2}));
    assert_eq!(good.output()["output"], json!({"loud": "A", "n": 2, "next": 4, "skipped": null, "text": ""}));
    assert_eq!(run(text, &["2.5", "a"]).failure(), "node `copy`: `state.n` must be an integer, not 2.5");
    let wrong = run(&REFINE.replace("counter + 1", "counter + 'a'"), &["a"]);
    assert_eq!(wrong.failure(), "node `증가`: `state.counter` must be a number, not \"0a\"");
}

#[test]
fn nothing_is_started_by_a_row_that_fails_and_nothing_follows() {
    let text = "
nodes:
  S: {type: start}
  A: {type: llm, model: m}
  C: {type: condition, cases: [{name: yes, when: userMessage}]}
  T: {type: tool, tool: t}
  E: {type: end}
edges: [S -> A, S -> C, S -> T, A -> E]";
    assert_eq!(run(text, &["a"]).started(), [""; 0]);
    let (workflow, mut actions) = (workflow(&text.replace("when: userMessage", "when: true")), Vec::new());
    let mut machine = Machine::start(&workflow, workflow.read_input(&[String::new()]).unwrap(), &mut actions);
    let failed = || Outcome::Tool { text: "503\nbusy".into(), is_error: true, retry: 7 };
    actions.clear();
    for node in [0, 4, 99, 3, 3, 1] {
        machine.finish(&workflow, node, failed(), &mut actions);
    }
    assert_eq!(actions, [Action::Failed { node: Some(3), reason: "node `T`: the tool failed: 503 busy".into() }]);
}

fn looped(state: &str, body: &str) -> String {
    format!(
        "{{state: {state}, nodes: {{S: {{type: start}}, E: {{type: end, output: '{{{{L.iteration}}}}'}}, B: {body}, \
         L: {{type: loop, max_iterations: 100000}}}}, edges: [S -> L, L.body -> B, B -> L.next, L.max_reached -> E]}}"
    )
}

#[test]
fn a_row_has_limits() {
    assert_eq!(run(&looped("{}", "{type: set_state, from: L.iteration}"), &[""]).output()["output"], 100_000);
    let nested = looped("{}", "{type: loop, max_iterations: 100000}")
        .replace("B -> L.next", "B.body -> B.next, B.max_reached -> L.next");
    assert_eq!(run(&nested, &[""]).failure(), "node `B`: the row has passed the limit of 1000000 executions of nodes");
    let deep = run(&looped("{}", "{type: set_state, from: state, key: x}"), &[""]);
    assert_eq!(deep.failure(), "node `B`: a value is nested deeper than the limit of 100");
    let text = "{nodes: {S: {type: start}, E: {type: end, output: '{{input}}{{input}}'}}, edges: [S -> E]}";
    assert_eq!(run(text, &[&"a".repeat(9 << 20)]).failure(), "node `E`: a value is larger than the limit of 16 MiB");
}

#[test]
fn the_longest_chain_runs_in_a_loop() {
    let nodes: String = (0..997).map(|n| format!("  n{n}: {{type: llm, model: m}}\n")).collect();
    let edges: String = (1..997).map(|n| format!(", n{} -> n{n}", n - 1)).collect();
    let text = format!(
        "nodes:\n  S: {{type: start}}\n  L: {{type: loop, max_iterations: 3}}\n  E: {{type: end}}\n{nodes}\
         edges: [S -> L, L.body -> n0, n996 -> L.next, L.max_reached -> E{edges}]"
    );
    let run = run(&text, &["through"]);
    assert_eq!((run.tasks.len(), &run.output()["output"]), (3 * 997, &json!("through")));
    let faults = Workflow::parse(&text.replace("edges:", "  extra: {type: end}\nedges:")).unwrap_err();
    assert_eq!(
        faults.iter().map(ToString::to_string).collect::<Vec<_>>(),
        ["line 1: a workflow has at most 1000 nodes"]
    );
}
