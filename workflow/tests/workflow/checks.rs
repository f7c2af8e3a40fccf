//! Every kind of fault, with its node and line.

use rowcall_workflow::Workflow;

use crate::engine::REFINE;

fn faults(text: &str) -> Vec<String> {
    Workflow::parse(text).err().unwrap_or_default().iter().map(ToString::to_string).collect()
}

/// Each entry changes the file, and gives the start of the one fault that follows.
fn check(file: &str, entries: &[(&str, &str, &str)]) {
    assert_eq!(faults(file), [""; 0]);
    let mut wrong = String::new();
    for (old, new, fault) in entries {
        let faults = faults(&file.replacen(old, new, 1));
        if !matches!(&faults[..], [one] if one.starts_with(fault)) {
            wrong += &format!("{new}\n  wanted {fault}\n  got {faults:?}\n");
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
#[rustfmt::skip]
fn faults_in_settings() {
    check(REFINE, &[
        ("name: refine", "nmae: refine", "line 1: unknown key `nmae`. Did you mean `name`?"),
        ("name: refine", "budget: -1", "line 1: `budget`: `-1` is no amount"),
        ("state:", "state:\n  1st: {type: string}", "line 3: `1st` cannot be a state key"),
        ("state:", "state:\n  횟수: {}", "line 3: `횟수` cannot be a state key"),
        ("default: 0", "default: zero", "line 3: the default of `state.counter` must be a number, not \"zero\""),
        ("type: number", "type: float", "line 3: `state.counter`: unknown variant `float`"),
        ("  끝: {", "  LLM: {type: end}\n  끝: {", "line 13: duplicate"),
        ("  끝: {", "  \u{1101}\u{1173}\u{11c0}: {type: end, output: a}\n  끝: {", "line 14: there are two nodes named `끝`"),
        ("type: llm", "type: lm", "line 11, node `LLM`: there is no type `lm`. Did you mean `llm`?"),
        ("type: llm, ", "", "line 11, node `LLM`: a node is a mapping with a `type`"),
        ("model: small", "model: small, temprature: 1", "line 11, node `LLM`: unknown key `temprature`. Did you mean `temperature`?"),
        ("model: small", "model: small, temperature: hot", "line 11, node `LLM`: `temperature`: invalid type"),
        ("model: small", "model: small, top_p: 7", "line 11, node `LLM`: top_p"),
        ("model: small, ", "", "line 11, node `LLM`: give either `model` or `preset`"),
        ("model: small", "model: small, system: a, instructions: b", "line 11, node `LLM`: `instructions` is another name"),
        ("model: small", "model: small, schema: {type: text}", "line 11, node `LLM`: the schema is wrong at /type"),
        ("model: small", "model: small, position: 4", "line 11, node `LLM`: `position`: invalid type"),
        (", max_iterations: 10", "", "line 10, node `반복`: it needs the key `max_iterations`"),
        ("iterations: 10", "iterations: 100001", "line 10, node `반복`: max_iterations must be from 1 to 100000"),
        ("=== 3", "=== ", "line 10, node `반복`: column "),
        ("> 0\"}", "> 0\"}\n      - {name: else, when: true}", "line 10, node `분기`: there is a handle `else` already"),
        ("> 0\"}", "> 0\"}\n      - {name: b}", "line 10, node `분기`: `cases[1]`: missing field `when`"),
        ("counter + 1", "counter +", "line 12, node `증가`: the JavaScript for `counter`: SyntaxError"),
        ("state.counter + 1", "{{LLM.result}}", "line 12, node `증가`: the JavaScript for `counter`: write `LLM.result` with no braces"),
        ("set: {counter", "set: {a b", "line 12, node `증가`: `a b` cannot be a state key"),
        ("set: {counter: \"state.counter + 1\"}", "set: {}", "line 12, node `증가`: it sets nothing"),
        ("  끝: {", "  input: {type: document, text: a}\n  끝: {", "line 13, node `input`: `input` has a meaning of its own"),
        ("  끝: {", "  a.b: {type: document, text: a}\n  끝: {", "line 13, node `a.b`: `a.b` cannot be a name"),
    ]);
}

#[test]
#[rustfmt::skip]
fn faults_in_references() {
    check(REFINE, &[
        ("{{LLM.result}}", "{{LMM.result}}", "line 13, node `끝`: {{LMM.result}}: there is no node `LMM`. Did you mean `LLM`?"),
        ("{{LLM.result}}", "{{LLM.reslt}}", "line 13, node `끝`: {{LLM.reslt}}: `LLM` has no output `reslt`. Did you mean `result`?"),
        ("{{LLM.result}}", "{{counter}}", "line 13, node `끝`: {{counter}}: there is no node `counter`. Did you mean `state.counter`?"),
        ("{{LLM.result}}", "{{LLM.result[a]}}", "line 13, node `끝`: {{LLM.result[a]}}: `LLM.result[a]` is no path"),
        ("{{userMessage}}", "{{증가.counter}}", "line 11, node `LLM`: {{증가.counter}}: `증가` is not upstream: no edges lead from it to this node. Only `state`"),
        ("{{userMessage}}", "{{LLM.result}}", "line 11, node `LLM`: {{LLM.result}}: `LLM` is not upstream"),
        ("Round {{state.counter}}", "{{state.count}}", "line 11, node `LLM`: {{state.count}}: the state has no key `count`"),
        ("시작.startMessage", "LLM.result", "line 9, node `분기`: `LLM.result`: `LLM` is not upstream"),
        ("state.counter ===", "state.countr ===", "line 10, node `반복`: `state.countr`: the state has no key `countr`"),
        ("state.counter + 1", "state.countr + 1", "line 12, node `증가`: `state.countr`: the state has no key"),
        ("state.counter + 1", "끝.answer", "line 12, node `증가`: `끝.answer`: `끝` is not upstream"),
        ("input: chat", "input: {form: {startMessage: string}}", "line 11, node `LLM`: {{userMessage}}: only a Start with `input: chat`"),
    ]);
    for code in ["'끝.answer state.nope'", "[1].map(끝 => 끝.a)", "state.hasOwnProperty('a') // 끝.answer", "/state.x/.test('')"] {
        assert_eq!(faults(&REFINE.replace("state.counter + 1", code)), [""; 0]);
    }
}

#[test]
#[rustfmt::skip]
fn faults_in_the_graph() {
    const LAST: &str = "  - 반복.max_reached -> 끝";
    check(REFINE, &[
        (LAST, "  - 반복.max_reached -> 긑", "line 22, node `반복`: `반복.max_reached -> 긑`: there is no node `긑`"),
        (LAST, "  - 반복.max -> 끝", "line 22, node `끝`: `반복.max -> 끝`: `반복` has no handle `max`. Did you mean `max_reached`?"),
        (LAST, "  - 분기 -> 끝", "line 22, node `끝`: `분기 -> 끝`: name a handle of `분기`, as in `분기.asked`"),
        (LAST, "  - 시작 -> 끝.next", "line 22, node `끝`: `시작 -> 끝.next`: `끝` has no port `next`"),
        (LAST, "  - 끝 -> 분기", "line 22, node `분기`: `끝 -> 분기`: no edge can leave an End"),
        (LAST, "  - 분기.else -> 시작", "line 22, node `시작`: `분기.else -> 시작`: no edge can lead to `시작`"),
        (LAST, "  - 반복.exit->끝", "line 22, node `끝`: `반복.exit->끝` is there twice"),
        (LAST, "  - {from: a}", "line 22: an edge is one text with one arrow"),
        (LAST, "  - 증가 -> LLM", "line 22, node `LLM`: LLM -> 증가 -> LLM is a cycle. Only a loop node repeats"),
        (LAST, "  - 증가 -> 반복", "line 22, node `반복`: 반복 -> LLM -> 증가 -> 반복 is a cycle. A round ends at `반복.next`"),
        (LAST, "  - LLM -> 끝", "line 22, node `끝`: `LLM -> 끝` leads out of the body of `반복`"),
        (LAST, "  - 시작 -> 증가", "line 22, node `증가`: `시작 -> 증가` leads into the body of `반복`"),
        (LAST, "  - 시작 -> 반복.next", "line 22, node `반복`: `시작 -> 반복.next` leads into the body of `반복`"),
        ("  - 증가 -> 반복.next\n", "", "line 10, node `반복`: the loop's body has no end"),
        ("  끝: {", "  lost: {type: text_output}\n  끝: {", "line 13, node `lost`: it is unreachable"),
        ("  끝: {", "  again: {type: start}\n  끝: {", "line 13, node `again`: a workflow has one Start, and that is `시작`"),
    ]);
    assert_eq!(faults("# nothing\nnodes: {}"), [
        "line 2: there is no Start: add a node of type `start`",
        "line 2: there is no End: add a node of type `end`",
    ]);
    let loops: String = (1..=9).map(|n| format!("  L{n}: {{type: loop, max_iterations: 1}}\n")).collect();
    let edges: String = (1..9).map(|n| format!(", L{n}.body -> L{0}, L{0}.exit -> L{n}.next", n + 1)).collect();
    let deep = format!("nodes:\n{loops}  S: {{type: start}}\n  E: {{type: end}}\nedges: [S -> L1, L1.exit -> E, L9.body -> L9.next{edges}]");
    assert_eq!(faults(&deep), ["line 10, node `L9`: loops nest at most 8 deep"]);
}

const DATA: &str = "nodes:
  S: {type: start}
  D: {type: dataset, file: a.csv}
  T: {type: tool_list, tools: [a]}
  L:
    type: llm
    model: m
    prompt: Rate it
  A:
    type: agent_prompt
    model: m
    prompt: |
      First.
      {{q}} {{L.result}}
  R: {type: rag, store: s}
  C: {type: condition, cases: [{name: a, when: true}]}
  U: {type: tool, tool: t}
  E: {type: end}
edges: [S -> L, L -> A, D -> A, T -> A, A -> E, S -> R, S -> C, S -> U,
  U -> E]";

#[test]
#[rustfmt::skip]
fn faults_in_types_and_data() {
    check(DATA, &[
        ("U -> E", "D -> L", "line 20, node `L`: `D -> L`: `D` gives a dataset, but that node takes a value"),
        ("U -> E", "L -> A.dataset", "line 20, node `A`: `L -> A.dataset`: `L` gives a value, but that port takes a dataset"),
        ("U -> E", "D -> A.tools", "line 20, node `A`: `D -> A.tools`: `D` gives a dataset, but that port takes tools"),
        ("U -> E", "T -> E", "line 20, node `E`: `T -> E`: `T` gives tools, but only the port `tools`"),
        ("U -> E", "C.a -> A.input, D -> A.dataset", "line 19, node `A`: no dataset port is free for `D`"),
        ("D -> A", "C.a -> A.dataset", "line 19, node `A`: `C.a -> A.dataset`: that port takes a dataset, and none comes into `C`"),
        ("D -> A, ", "", "line 14, node `A`: {{q}}: there is no node `q`"),
        ("{{L.result}}", "{{R.score}}", "line 14, node `A`: {{R.score}}: `R` is not upstream"),
        ("{{q}}", "{{output_response}}", "line 9, node `A`: the input already has a column `output_response`"),
        ("type: agent_prompt", "type: agent_prompt\n    ports: [a, a]", "line 11, node `A`: there is a port `a` already"),
        ("Rate it", "Rate it #1 to 5", "line 8, node `L`: YAML takes `#1 to 5` for a comment"),
        ("Rate it", "''", "line 8, node `L`: the prompt is empty"),
        ("file: a.csv", "file: a.csv, rows: [{a: 1}]", "line 3, node `D`: give one of `file`, `dataset` and `rows`"),
        ("file: a.csv", "rows: [{a: '{{input}}'}]", "line 3, node `D`: {{input}}: no edge leads to this node"),
        ("store: s", "store: s, min_score: 101", "line 15, node `R`: min_score must be from 0 to 100"),
        ("tool: t", "tool: {nam: t}", "line 17, node `U`: a custom tool: unknown field `nam`"),
        ("tool: t", "tool: t, arguments: [1]", "line 17, node `U`: `arguments` is a mapping"),
        ("{type: end}", "{type: end, output: {}}", "line 18, node `E`: `output` has no fields"),
    ]);
    let unquoted = faults(&DATA.replace("Rate it", "{{input}}"));
    assert!(unquoted[0].starts_with("line 8: ") && unquoted[0].ends_with("needs quotes around it"), "{unquoted:?}");
}

#[test]
fn every_fault_is_reported_at_once() {
    let text = REFINE
        .replace("model: small", "modle: small, seed: a, top_k: b")
        .replace("=== 3", "= 3")
        .replace(".exit", ".done");
    let lines: Vec<_> = Workflow::parse(&text).unwrap_err().iter().map(|fault| fault.line).collect();
    assert_eq!(lines, [10, 11, 11, 11, 21]);
}

#[test]
fn no_damaged_file_panics() {
    use rand::{RngExt, SeedableRng, rngs::StdRng};
    let mut rng = StdRng::seed_from_u64(1);
    let mut accepted = 0;
    for file in [REFINE, DATA].repeat(600) {
        let mut words: Vec<_> = file.split_inclusive([' ', '.', ',', '\n']).collect();
        for _ in 0..rng.random_range(1..3) {
            let (at, other) = (rng.random_range(0..words.len()), rng.random_range(0..words.len()));
            words[at] = words[other];
        }
        let text = words.concat();
        accepted += usize::from(Workflow::parse(&text).is_ok());
        for node in ["끝", "증가", "A"] {
            accepted += usize::from(Workflow::parse_for(&text, node, &serde_json::Map::new()).is_ok());
        }
    }
    assert!(accepted > 100, "{accepted}");
}

#[test]
fn a_check_stops_at_its_limit_of_faults() {
    let names: String = (0..5_000).map(|n| format!("{{{{x{n}}}}}")).collect();
    let faults = faults(&REFINE.replace("{{LLM.result}}", &names));
    assert_eq!((faults.len(), &*faults[2_000]), (2_001, "line 13: the check stops after 2000 faults"));
    assert_eq!(faults.iter().filter(|fault| fault.contains("The nodes are")).count(), 100);
}
