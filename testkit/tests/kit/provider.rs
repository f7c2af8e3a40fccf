use std::io::Read;
use std::net::TcpStream;
use std::process::Command;

use rowcall_testkit::{Gate, Process, Provider, Proxy, Reply, eventually};
use serde_json::{Value, json};

use crate::client::{ask, receive, send};

#[test]
fn records_calls_and_follows_its_script() {
    let provider = Provider::start(|call| match call.attempt {
        0 => Reply::hang_up(),
        1 => Reply::error(429, "rate_limit_exceeded", "Slow down.").header("retry-after", "2"),
        _ => Reply::echo(call).finish_reason("length").usage(9, 4, 5),
    });
    let call = || receive(send(provider.port(), &ask("\"안녕\"")));
    assert_eq!(call(), None);
    let (head, body) = call().unwrap();
    assert!(head.starts_with("HTTP/1.1 429") && head.contains("retry-after: 2"), "{head}");
    assert_eq!(body["error"]["code"], "rate_limit_exceeded");
    let (_, body) = call().unwrap();
    assert_eq!(body["choices"][0]["message"]["content"], "echo: \"안녕\"");
    assert_eq!(body["choices"][0]["finish_reason"], "length");
    assert_eq!(body["usage"]["total_tokens"], 14);
    assert_eq!(body["usage"]["prompt_tokens_details"]["cached_tokens"], 4);
    let last = provider.calls().pop().unwrap();
    assert_eq!((last.number, last.system.as_deref()), (2, Some("Be brief.")));
    assert_eq!((provider.count(), provider.answered(), provider.peak_in_flight()), (3, 1, 1));
}

#[test]
fn refuses_what_openai_refuses() {
    let provider = Provider::echo().require_key("key");
    for (name, value) in [("n", json!(1)), ("temperature", Value::Null), ("model", json!("")), ("messages", json!([]))]
    {
        let mut request = ask("hi");
        request[name] = value;
        let (head, body) = receive(send(provider.port(), &request)).unwrap();
        assert!(head.starts_with("HTTP/1.1 400"), "{head}");
        assert_eq!(body["error"]["param"], name);
    }
    let provider = provider.require_key("another");
    assert!(receive(send(provider.port(), &ask("hi"))).unwrap().0.starts_with("HTTP/1.1 401"));
}

#[test]
fn a_held_call_whose_client_left_is_never_answered() {
    let gate = Gate::new();
    let held = gate.clone();
    let provider = Provider::start(move |call| Reply::echo(call).when(&held));
    let (stays, leaves) = (send(provider.port(), &ask("a")), send(provider.port(), &ask("b")));
    eventually("both calls are held", || provider.in_flight() == 2);
    drop(leaves);
    eventually("one call is held", || provider.in_flight() == 1);
    assert_eq!(provider.answered(), 0);
    gate.open();
    assert!(receive(stays).is_some());
    assert_eq!((provider.answered(), provider.in_flight(), provider.peak_in_flight()), (1, 0, 2));
}

#[test]
fn a_drip_is_in_flight_until_its_client_leaves() {
    let provider = Provider::start(|_| Reply::drip());
    let mut stream = send(provider.port(), &ask("hi"));
    let mut status = [0; 12];
    stream.read_exact(&mut status).unwrap();
    assert_eq!((&status, provider.in_flight()), (b"HTTP/1.1 200", 1));
    drop(stream);
    eventually("the drip ends", || provider.in_flight() == 0);
    assert_eq!(provider.answered(), 0);
}

#[test]
fn a_proxy_cuts_and_blocks() {
    let provider = Provider::start(|call| match call.number {
        0 => Reply::echo(call).when(&Gate::new()),
        _ => Reply::echo(call),
    });
    let proxy = Proxy::start(provider.port());
    let held = send(proxy.port(), &ask("held"));
    eventually("the call arrives", || provider.count() == 1);
    proxy.cut();
    assert_eq!(receive(held), None);
    proxy.block(true);
    assert_eq!(receive(TcpStream::connect(proxy.address()).unwrap()), None);
    proxy.block(false);
    assert!(receive(send(proxy.port(), &ask("again"))).is_some());
}

#[test]
fn the_stand_in_answers_with_a_checksum() {
    let stand_in = Process::spawn(&mut Command::new(env!("CARGO_BIN_EXE_stand-in")));
    stand_in.wait_until("it prints its URL", || stand_in.stdout().ends_with("/v1\n"));
    let port = stand_in.stdout().trim_start_matches("http://127.0.0.1:").trim_end_matches("/v1\n").parse().unwrap();
    let (_, body) = receive(send(port, &ask("123456789"))).unwrap();
    assert_eq!(body["choices"][0]["message"]["content"], "cbf43926");
}
