use std::process::Command;

use rowcall_testkit::{Call, Process, Provider, Reply, Service, ToolResult, Wire};
use serde_json::{Value, json};

use crate::client::{ANTHROPIC, BEARER, Received, ask, chat, post, with};

/// An agent's side of one conversation, which replays each turn as it came.
struct Agent {
    port: u16,
    path: String,
    wire: Wire,
    history: Vec<Value>,
    tools: Vec<String>,
}

impl Agent {
    fn new(url: &str, wire: Wire) -> Self {
        let rest = url.strip_prefix("http://127.0.0.1:").unwrap();
        let (port, base) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let end = match wire {
            Wire::Chat => "chat/completions",
            Wire::Responses => "responses",
            Wire::Messages => "messages",
        };
        let history = vec![json!({"role": "user", "content": "say \"안녕\""})];
        Self {
            port: port.parse().unwrap(),
            path: format!("{base}/{end}"),
            wire,
            history,
            tools: vec!["f".into(), "g".into()],
        }
    }

    fn send(&self, history: &[Value]) -> Received {
        let tools = self.tools.iter().map(|name| match self.wire {
            Wire::Chat => json!({"type": "function", "function": {"name": name}}),
            Wire::Responses => json!({"type": "function", "name": name}),
            Wire::Messages => json!({"name": name, "input_schema": {"type": "object"}}),
        });
        let (headers, more) = match self.wire {
            Wire::Chat => (&[BEARER][..], json!({"messages": history})),
            Wire::Responses => (&[BEARER][..], json!({"input": history})),
            Wire::Messages => (ANTHROPIC, json!({"messages": history, "max_tokens": 99})),
        };
        post(self.port, &self.path, headers, &with(json!({"model": "m", "tools": tools.collect::<Value>()}), more))
    }

    /// Takes the model's next turn, and gives these ids the result "for ID".
    fn round(&mut self, ids: &[&str]) -> Value {
        let Received { status, body, .. } = self.send(&self.history);
        assert_eq!(status, 200, "{body}");
        let results = ids.iter().map(|id| (id, format!("for {id}"))).map(|(id, text)| match self.wire {
            Wire::Chat => json!({"role": "tool", "tool_call_id": id, "content": text}),
            Wire::Responses => json!({"type": "function_call_output", "call_id": id, "output": text}),
            Wire::Messages => json!({"type": "tool_result", "tool_use_id": id, "content": text}),
        });
        let added: Vec<_> = match self.wire {
            Wire::Chat => [body["choices"][0]["message"].clone()].into_iter().chain(results).collect(),
            Wire::Responses => body["output"].as_array().unwrap().iter().cloned().chain(results).collect(),
            Wire::Messages => vec![
                json!({"role": "assistant", "content": body["content"]}),
                json!({"role": "user", "content": results.collect::<Value>()}),
            ],
        };
        self.history.extend(added);
        body
    }

    #[track_caller]
    fn is_refused(&self, history: &[Value], words: &str) {
        let Received { status, body, .. } = self.send(history);
        assert!(status == 400 && body.to_string().contains(words), "{:?}: {status} {body}", self.wire);
    }
}

const WIRES: [Wire; 3] = [Wire::Chat, Wire::Responses, Wire::Messages];

fn two_calls(_: &Call) -> Reply {
    Reply::tool_calls(&[("f", r#"{"x":1}"#), ("g", "{}")])
}

#[test]
fn tool_calls_read_the_same_on_every_wire() {
    for wire in WIRES {
        let provider = Provider::start(|call| match call.rounds {
            0 => two_calls(call).reasoning("Hm.").saying("Wait."),
            1 => Reply::tool_call("g", json!({"y": "값"})).ids(&["own"]),
            _ => Reply::text("done"),
        });
        let mut agent = Agent::new(&provider.url(), wire);
        agent.round(&["call_2", "call_1"]);
        agent.round(&["own"]);
        agent.round(&[]);
        let result = |name: &str, arguments, id| ToolResult {
            name: name.into(),
            arguments,
            text: format!("for {id}"),
            is_error: false,
        };
        let last = provider.calls().pop().unwrap();
        assert_eq!((last.tools, last.rounds), (vec!["f".to_owned(), "g".to_owned()], 2));
        assert_eq!(
            last.tool_results,
            [
                result("g", json!({}), "call_2"),
                result("f", json!({"x": 1}), "call_1"),
                result("g", json!({"y": "값"}), "own")
            ]
        );
    }
}

#[test]
fn every_call_needs_one_result_directly_after_it() {
    let (provider, twins) = (Provider::start(two_calls), Provider::start(|call| two_calls(call).ids(&["a", "a"])));
    for wire in WIRES {
        for (provider, ids, words) in [
            (&provider, &["call_1"][..], "no result directly after the tool call 'call_2'"),
            (&provider, &["call_1", "call_2", "call_2"], "no such call waits"),
            (&twins, &["a", "a"], "the same id"),
        ] {
            let mut agent = Agent::new(&provider.url(), wire);
            agent.round(ids);
            agent.is_refused(&agent.history, words);
        }
        let mut agent = Agent::new(&provider.url(), wire);
        agent.round(&["call_1", "call_2"]);
        agent.history.insert(agent.history.len() - 1, json!({"role": "user", "content": "and"}));
        agent.is_refused(&agent.history, "no result directly after");
    }
}

#[test]
fn tools_need_plain_names_and_are_limited_in_number() {
    let provider = Provider::echo();
    let numbered = |count| (0..count).map(|number| format!("f{number}")).collect();
    for wire in WIRES {
        let mut agent = Agent::new(&provider.url(), wire);
        for (tools, words) in
            [(vec!["a.b".into()], "needs a name"), (vec!["f".into(); 2], "twice"), (numbered(129), "128")]
        {
            agent.tools = tools;
            agent.is_refused(&agent.history, words);
        }
        agent.tools = numbered(128);
        agent.round(&[]);
    }
}

#[test]
fn a_turn_must_come_back_whole() {
    for (service, wire, field, named) in [
        (Service::Anthropic, Wire::Messages, "signature", "thinking"),
        (Service::OpenAi, Wire::Responses, "encrypted_content", "encrypted_content"),
        (Service::Gemini, Wire::Chat, "thought_signature", "thought_signature"),
        (Service::DeepSeek, Wire::Chat, "reasoning_content", "reasoning_content"),
        (Service::OpenRouter, Wire::Chat, "reasoning_details", "reasoning_details"),
    ] {
        let provider = Provider::like(service, two_calls);
        let mut agent = Agent::new(&provider.url(), wire);
        agent.round(&["call_1", "call_2"]);
        assert_eq!(agent.send(&agent.history).status, 200);
        let without = json!(agent.history).to_string().replace(field, "other");
        agent.is_refused(&serde_json::from_str::<Vec<Value>>(&without).unwrap(), named);
    }
}

#[test]
fn local_servers_refuse_broken_arguments_in_the_history() {
    for (service, status) in [(Service::Vllm, 400), (Service::LlamaCpp, 400), (Service::OpenAi, 200)] {
        let provider = Provider::like(service, |_| Reply::tool_calls(&[("f", r#"{"x":"#)]).cut_off());
        let mut agent = Agent::new(&provider.url(), Wire::Chat);
        assert_eq!(agent.round(&["call_1"])["choices"][0]["finish_reason"], "length");
        assert_eq!(agent.send(&agent.history).status, status);
    }
}

#[test]
fn the_stand_in_plays_an_agent() {
    let flags = ["--tool-rounds=2", "--tool=f", r#"--tool-arguments={"q":"{prompt}!"}"#, "--answer-last-result"];
    let stand_in = Process::spawn(Command::new(env!("CARGO_BIN_EXE_stand-in")).args(flags));
    stand_in.wait_until("its URL", || stand_in.stdout().ends_with('\n'));
    let mut agent = Agent::new(stand_in.stdout().trim(), Wire::Chat);
    let message = |body: Value| body["choices"][0]["message"].clone();
    assert_eq!(message(agent.round(&["call_1"]))["tool_calls"][0]["function"]["arguments"], r#"{"q":"say \"안녕\"!"}"#);
    agent.round(&["call_2"]);
    assert_eq!(message(agent.round(&[]))["content"], "for call_2");
    assert_eq!(message(chat(agent.port, &ask("a")).body)["content"], "e8b7be43");
}
