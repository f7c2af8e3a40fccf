//! Stands in for the engine: it runs JavaScript for real, and a model echoes its prompt.

use rowcall_core::template::{Piece, parse};
use rowcall_expressions::javascript;
use rowcall_workflow::{Action, Kind, Machine, Outcome, Task, Workflow};
use serde_json::{Value, json};

pub struct Run {
    /// Each task, with its node's name.
    pub tasks: Vec<(String, Task)>,
    pub ended: Vec<(String, Value)>,
    pub result: Result<Value, String>,
}

impl Run {
    pub fn output(&self) -> &Value {
        self.result.as_ref().unwrap()
    }

    pub fn failure(&self) -> &str {
        self.result.as_ref().unwrap_err()
    }

    pub fn started(&self) -> Vec<&str> {
        self.tasks.iter().map(|(node, _)| node.as_str()).collect()
    }

    pub fn call(&self, node: &str) -> &Value {
        match self.tasks.iter().find(|(name, _)| name == node) {
            Some((_, Task::Call(arguments))) => arguments,
            other => panic!("{node} has {other:?}"),
        }
    }
}

pub fn workflow(text: &str) -> Workflow {
    Workflow::parse(text).unwrap_or_else(|faults| panic!("{faults:#?}\n{text}"))
}

pub fn kind<'a>(workflow: &'a Workflow, name: &str) -> &'a Kind {
    &workflow.nodes().iter().find(|node| node.name == name).unwrap().kind
}

pub fn answer(json: Value) -> Option<Outcome> {
    Some(Outcome::Answer { text: json.to_string(), is_json: true })
}

pub fn run(text: &str, texts: &[&str]) -> Run {
    run_with(&workflow(text), texts, |_, _| None)
}

pub fn run_with(workflow: &Workflow, texts: &[&str], own: impl Fn(&str, &Task) -> Option<Outcome>) -> Run {
    run_in_order(workflow, texts, own, |_| 0)
}

/// `own` may give a task's outcome. `pick` chooses which of so many tasks in flight ends next.
pub fn run_in_order(
    workflow: &Workflow,
    texts: &[&str],
    own: impl Fn(&str, &Task) -> Option<Outcome>,
    mut pick: impl FnMut(usize) -> usize,
) -> Run {
    let input = workflow.read_input(&texts.iter().map(|&text| text.to_owned()).collect::<Vec<_>>()).unwrap();
    let (mut actions, mut flying, mut tasks, mut ended) =
        (Vec::new(), Vec::<(usize, Task)>::new(), Vec::new(), Vec::new());
    let mut machine = Machine::start(workflow, input, &mut actions);
    let name = |node: usize| workflow.nodes()[node].name.clone();
    let mut result = None;
    loop {
        for action in actions.drain(..) {
            assert!(result.is_none(), "{action:?} follows the end");
            match action {
                Action::Start { node, task } => {
                    assert!(flying.iter().all(|(other, _)| *other != node), "two tasks of {}", name(node));
                    tasks.push((name(node), task.clone()));
                    flying.push((node, task));
                }
                Action::Ended { node, outputs } => ended.push((name(node), (*outputs).clone())),
                Action::Finished(fields) => {
                    assert_eq!(flying, []);
                    result = Some(Ok(fields.into()));
                }
                Action::Failed { reason, .. } => result = Some(Err(reason)),
            }
        }
        if flying.is_empty() {
            return Run { tasks, ended, result: result.expect("the row is stuck") };
        }
        let (node, task) = flying.remove(pick(flying.len()));
        let outcome =
            own(&name(node), &task).unwrap_or_else(|| usual(&name(node), &workflow.nodes()[node].kind, &task));
        machine.finish(workflow, node, outcome, &mut actions);
    }
}

fn usual(name: &str, kind: &Kind, task: &Task) -> Outcome {
    match (kind, task) {
        (Kind::Model { spec, names, .. }, Task::Model { cells }) => {
            let piece = |piece| match piece {
                Piece::Text(text) => text,
                Piece::Name(name) => &cells[names.iter().position(|known| known == name).unwrap()],
            };
            Outcome::Answer { text: parse(&spec.prompt).into_iter().map(piece).collect(), is_json: false }
        }
        (Kind::SetState, Task::Call(call)) => {
            let set: Vec<(String, String)> = serde_json::from_value(call["set"].clone()).unwrap();
            let codes: Vec<_> = set.iter().map(|(_, code)| code.as_str()).collect();
            let values = javascript::run(&codes, call["globals"].as_object().unwrap()).unwrap();
            Outcome::Outputs(set.into_iter().map(|(key, _)| key).zip(values).collect())
        }
        (Kind::Tool { .. }, Task::Call(call)) => Outcome::Tool { text: call.to_string(), is_error: false, retry: 0 },
        (Kind::TextOutput, Task::Call(call)) => Outcome::Outputs(json!({"text": call["dataset"]["id"]})),
        (Kind::Dataset { .. } | Kind::Agent { .. } | Kind::Python, _) => {
            Outcome::Outputs(json!({"dataset": dataset(name)}))
        }
        _ => panic!("{name} has no usual outcome for {task:?}"),
    }
}

pub fn dataset(id: &str) -> Value {
    json!({"id": id, "rows": 2, "columns": ["q"]})
}

pub const REFINE: &str = r#"name: refine
state:
  counter: {type: number, default: 0}
nodes:
  시작: {type: start, input: chat}          # or: input: {form: {score: number, text: string}}
  분기:
    type: condition
    cases:
      - {name: asked, when: "시작.startMessage.length > 0"}
  반복: {type: loop, exit_when: "state.counter === 3", max_iterations: 10}
  LLM: {type: llm, model: small, prompt: "Round {{state.counter}}: {{userMessage}}"}
  증가: {type: set_state, set: {counter: "state.counter + 1"}}       # JavaScript
  끝: {type: end, output: {answer: "{{LLM.result}}", rounds: "{{state.counter}}"}}
edges:
  - 시작 -> 분기
  - 분기.asked -> 반복
  - 분기.else -> 끝
  - 반복.body -> LLM
  - LLM -> 증가
  - 증가 -> 반복.next
  - 반복.exit -> 끝
  - 반복.max_reached -> 끝
"#;
