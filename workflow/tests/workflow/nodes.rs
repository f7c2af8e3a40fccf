//! What each type of node gives the engine, and makes of its answer.

use proptest::{prelude::*, test_runner::RngSeed};
use rowcall_core::template::{Piece, parse};
use rowcall_workflow::{Kind, Outcome, Task, outputs};
use serde_json::json;

use crate::engine::{answer, dataset, kind, run, run_with, workflow};

#[test]
fn an_llm_offers_its_schemas_fields() {
    let text = "
nodes:
  S: {type: start, input: {form: {책 이름: string, a.b: array}}}
  L:
    type: llm
    preset: kind
    instructions: About {{ S.책 이름 }}.
    prompt: '{{S[\"a.b\"]}} {{S.책 이름}} {{S[\"a.b\"][1]}} \\{{kept}}'
    temperature: 0.5
    schema: {properties: {FIELD: {type: [integer, null]}}}
  E: {type: end, output: {field: '{{L.FIELD}}', all: '{{input}}'}}
edges: [S -> L, L -> E]";
    for field in ["count", "result"] {
        let workflow = workflow(&text.replace("FIELD", field));
        let Kind::Model { spec, preset, names, schema_of_tool: None } = kind(&workflow, "L") else { panic!() };
        assert_eq!((preset.as_deref(), &*spec.model, &*spec.system), (Some("kind"), "", "About {{ S.책 이름 }}."));
        assert_eq!((names.len(), spec.sampling.as_ref().unwrap().temperature), (3, Some(0.5)));
        assert!(spec.schema.contains(r#"["integer","null"]"#));
        let run = run_with(&workflow, &["토지", "[1, 2]"], |_, _| answer(json!({field: 3})));
        assert_eq!(run.tasks[0].1, Task::Model { cells: vec!["토지".into(), "[1,2]".into(), "2".into()] });
        assert_eq!(run.output(), &json!({"field": 3, "all": {field: 3}}));
    }
}

#[test]
fn a_transform_makes_the_next_tools_arguments() {
    let text = "
nodes:
  S: {type: start}
  L: {type: llm, model: m}
  X: {type: transform, model: m, request: 'result 필드를 추출, for {{userMessage}}'}
  T: {type: tool, tool: search}
  U: {type: tool, tool: {name: own, url: 'http://127.0.0.1/{{q}}'}, arguments: {q: '{{T.result.query}}!', n: ['{{T.retry}}']}}
  E: {type: end}
edges: [S -> L, L -> X, X -> T, T -> U, U -> E]";
    let workflow = workflow(text);
    assert!(matches!(kind(&workflow, "X"), Kind::Model { schema_of_tool: Some(3), .. }));
    assert!(
        matches!(kind(&workflow, "U"), Kind::Tool { name: None, custom: Some(tool) } if tool.url.ends_with("{{q}}"))
    );
    let run =
        run_with(&workflow, &["hi"], |node, _| answer(json!({"query": "q", "result": 1})).filter(|_| node == "X"));
    assert_eq!(run.tasks[1].1, Task::Model { cells: vec!["hi".into(), r#"{"result":"hi"}"#.into()] });
    assert_eq!(run.call("T"), &json!({"query": "q", "result": 1}));
    assert_eq!(run.output(), &json!({"output": {"q": "q!", "n": [0]}}));
    let bound = crate::engine::workflow(&text.replace("tool: search", "tool: search, arguments: {}"));
    assert!(matches!(kind(&bound, "X"), Kind::Model { schema_of_tool: None, .. }));
}

#[test]
fn a_tools_text_is_parsed_only_if_it_is_an_object_or_an_array() {
    let kind = Kind::Tool { name: None, custom: None };
    for (text, result) in [("007", json!("007")), ("12", json!("12")), (" [1]", json!([1])), ("[a]", json!("[a]"))] {
        let outcome = Outcome::Tool { text: text.into(), is_error: true, retry: 1 };
        assert_eq!(outputs(&kind, &outcome), json!({"result": result, "status": "error", "retry": 1}));
    }
}

#[test]
fn retrieved_passages_read_as_text() {
    let text = "
nodes:
  S: {type: start}
  RAG: {type: rag, store: 매뉴얼, min_score: 30}
  C: {type: condition, cases: [{name: good, when: RAG.score >= 80}]}
  O: {type: text_output}
  E: {type: end, output: {text: '{{input}}', first: '{{RAG.documents[0].text}}', none: '{{RAG.documents[5].text}}'}}
edges: [S -> RAG, RAG -> C, C.good -> O, O -> E]";
    let documents = json!([{"text": "가", "source": "a.pdf", "page": 3, "score": 87.4}, {"text": "나", "source": "b.txt", "score": 40}]);
    let found = Outcome::Outputs(json!({"documents": documents, "score": 87.4}));
    let run = run_with(&workflow(text), &["환불"], |_, _| Some(found.clone()));
    assert_eq!(run.call("RAG"), &json!({"query": "환불", "limit": 4, "min_score": 30.0}));
    let text = "[1] a.pdf, page 3 (score 87)\n가\n\n[2] b.txt (score 40)\n나";
    assert_eq!(run.output(), &json!({"text": text, "first": "가", "none": null}));
}

const AGENT: &str = "
nodes:
  S: {type: start}
  C: {type: condition, cases: [{name: go, when: userMessage != 'stop'}]}
  A: {type: agent_prompt, model: m, tools: [true, own], ports: [questions, unused, manuals], prompt: 'PROMPT', on_error: continue}
  O: {type: text_output}
  E: {type: end}
  manual: {type: document, text: 'Write {{ name }} for {{userMessage}}'}
  dataset: {type: dataset, rows: [{q: '{{userMessage}}', zip: 01234}]}
  T: {type: tool_list, tools: [listed]}
edges: [S -> C, C.go -> A, manual -> A.manuals, dataset -> A, T -> A, A -> O, O -> E, C.else -> E]";

#[test]
fn an_agent_gets_its_ports_tools_and_prompt() {
    let text = AGENT.replace("PROMPT", "{{userMessage}}: {{q}} {{state}} {{dataset}} {{dataset.dataset.rows}}");
    let workflow = workflow(&text);
    let Kind::Agent { spec, ports, has_primary: true, goes_on: true, .. } = kind(&workflow, "A") else { panic!() };
    let tools = spec.tools.as_ref().unwrap();
    assert_eq!(
        (ports.join(" "), tools.defaults, tools.names.join(" ")),
        ("questions manuals".into(), false, "own listed".into())
    );
    let went = run(&text, &["{{q}}"]);
    assert_eq!(went.call("manual"), &json!({"title": "manual", "text": "Write {{ name }} for {{q}}"}));
    assert_eq!(went.call("dataset"), &json!({"rows": [{"q": "{{q}}", "zip": "01234"}]}));
    let prompt = r"\{{q}}: {{q}} {{state}} {{dataset}} 2";
    assert_eq!(
        went.call("A"),
        &json!({"prompt": prompt, "system": "", "datasets": [dataset("dataset"), dataset("manual")]})
    );
    assert_eq!(went.output()["output"], "A");
    assert_eq!(run(&text, &["stop"]).started(), ["manual", "dataset"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_value_becomes_a_name_in_an_agents_prompt(message in r"(\{|\}|\{\{|\}\}|q|\\| ){0,10}") {
        let run = run(&AGENT.replace("PROMPT", r"\{{a}}{ {{userMessage}}{{userMessage}}}|{{q}}{{userMessage}}"), &[&message]);
        let pieces = parse(run.call("A")["prompt"].as_str().unwrap()).into_iter().map(|piece| match piece {
            Piece::Text(text) => text.to_owned(),
            Piece::Name(name) => format!("<{name}>"),
        });
        prop_assert_eq!(pieces.collect::<String>(), ["{{a}}{ ", &message, &message, "}|<q>", &message].concat());
    }
}

#[test]
fn datasets_pass_through_conditions_and_into_loops() {
    let text = "
state: {n: {type: integer, default: 7}, unread: {}}
nodes:
  S: {type: start}
  D: {type: dataset, file: a.csv}
  C: {type: condition, cases: [{name: some, when: D.dataset.rows > 0}]}
  P: {type: python, code: 'result = state[\"n\"]'}
  L: {type: loop, max_iterations: 2}
  A: {type: agent_prompt, model: m, prompt: '{{q}} {{L.iteration}} {{P.result}}'}
  E: {type: end, output: {last: '{{input}}'}}
edges: [D -> C, C.some -> P.dataset, P -> L, L.body -> A, D -> A, A -> L.next, L.max_reached -> E]";
    let python = Outcome::Outputs(json!({"dataset": dataset("P"), "result": 7}));
    let run = run_with(&workflow(text), &[""], |node, _| (node == "P").then(|| python.clone()));
    let globals = json!({"input": dataset("D"), "state": {"n": 7}});
    assert_eq!(run.call("P"), &json!({"code": "result = state[\"n\"]", "dataset": dataset("D"), "globals": globals}));
    assert_eq!(run.tasks[3].1, Task::Call(json!({"prompt": "{{q}} 2 7", "system": "", "datasets": [dataset("D")]})));
    assert_eq!(run.output()["last"], dataset("A"));
}

#[test]
fn an_answer_cannot_pass_for_a_dataset() {
    let text = "
nodes:
  S: {type: start}
  D: {type: dataset, dataset: d1}
  L: {type: llm, model: m, schema: {type: object}}
  C: {type: condition, cases: [{name: a, when: true}]}
  A: {type: agent_prompt, model: m, prompt: '{{q}}'}
  E: {type: end}
edges: [S -> L, L -> C, D -> C, C.a -> A.dataset, A -> E]";
    let run = run_with(&workflow(text), &[""], |node, _| {
        answer(json!({"dataset": dataset("other")})).filter(|_| node == "L")
    });
    assert_eq!(run.failure(), "node `A`: no dataset came to the port `dataset`");
}

#[test]
fn two_datasets_share_a_port_only_if_a_branch_decides_between_them() {
    let text = "
nodes:
  S: {type: start}
  G: {type: agent_prompt, model: m, prompt: '{{q}}'}
  A: {type: dataset, rows: [{q: a}]}
  B: {type: dataset, rows: [{q: b}]}
  E: {type: end}
edges: [S -> G, A -> G.dataset, B -> G.dataset, G -> E]";
    let faults = rowcall_workflow::Workflow::parse(text).err().unwrap();
    assert_eq!(faults[0].message, "`B -> G.dataset`: that port has the dataset of `A` already");
    let condition =
        "  C: {type: condition, cases: [{name: both, when: userMessage == 'both'}]}\nedges: [S -> C, C.both -> B, ";
    let branched = text.replace("edges: [", condition);
    assert_eq!(run(&branched, &["one"]).call("G")["datasets"], json!([dataset("A")]));
    assert!(run(&branched, &["both"]).failure().ends_with("two datasets came to the port `dataset`"));
}
