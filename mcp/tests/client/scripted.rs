//! Servers of the handshake's era that misbehave to order.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use rowcall_mcp::{Fault, File, Server};
use rowcall_testkit::eventually;
use serde_json::{Value, json};

use crate::{call, text, url};

type Heard = Arc<Mutex<Vec<Value>>>;

/// `script` gives the HTTP reply to each request about tools, from its status on. A GET finds the session gone.
fn serve(script: impl Fn(&Value, &Heard) -> String + Send + Sync + 'static) -> (Server, Heard) {
    let (listener, heard) = (TcpListener::bind("127.0.0.1:0").unwrap(), Heard::default());
    let server = url(&format!("http://{}/mcp", listener.local_addr().unwrap()));
    let shared = heard.clone();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request = read_body(&stream);
            shared.lock().unwrap().push(request.clone());
            let about = json!({"name": "scripted", "version": "1"});
            let reply = match request["method"].as_str() {
                Some("server/discover") => "500 Unknown\r\n\r\n".into(),
                Some("initialize") => {
                    result(&request, json!({"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": about}))
                }
                Some("ping") => result(&request, json!({})),
                Some("tools/list" | "tools/call") => script(&request, &shared),
                _ if request.is_null() => "404 Gone\r\n\r\n".into(),
                _ => "202 Accepted\r\n\r\n".into(),
            };
            write!(stream, "HTTP/1.1 {reply}").ok();
        }
    });
    (server, heard)
}

fn read_body(stream: &TcpStream) -> Value {
    let mut reader = BufReader::new(stream);
    let head = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let length = head.filter_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).last();
    serde_json::from_reader(reader.take(length.unwrap_or(0))).unwrap_or_default()
}

fn message(request: &Value, field: &str, value: Value) -> String {
    let body = json!({"jsonrpc": "2.0", "id": request["id"], field: value});
    format!("200 OK\r\ncontent-type: application/json\r\nmcp-session-id: s\r\n\r\n{body}")
}

fn result(request: &Value, result: Value) -> String {
    message(request, "result", result)
}

fn count(heard: &Heard, method: &str) -> usize {
    heard.lock().unwrap().iter().filter(|request| request["method"] == method).count()
}

const EVENTS: &str = "200 OK\r\ncontent-type: text/event-stream\r\n\r\n";

#[tokio::test]
async fn each_failure_says_whether_the_call_may_have_been_carried_out() {
    let (server, heard) = serve(|request, _| request["params"]["arguments"]["reply"].as_str().unwrap().into());
    let kind = |fault| match fault {
        Fault::Tell(_) => "tell".into(),
        Fault::Throttled { retry_after, .. } => format!("throttled {:?}", retry_after.as_ref().map(Duration::as_secs)),
        Fault::Retry(_) => "retry".into(),
        Fault::Unsure(_) => "unsure".into(),
        Fault::Blocked(_) => "blocked".into(),
    };
    let cases = [
        ("429 Slow\r\nretry-after: 7\r\n\r\n", "throttled Some(7)"),
        ("429 Slow\r\nretry-after: -1\r\n\r\n", "throttled None"),
        ("503 Busy\r\nretry-after: 2\r\n\r\n", "throttled Some(2)"),
        ("503 Reset\r\n\r\n", "unsure"),
        ("504 Late\r\n\r\n", "unsure"),
        ("408 Late\r\n\r\n", "retry"),
        ("413 Large\r\n\r\n", "tell"),
        ("401 Who\r\nwww-authenticate: Bearer\r\n\r\n", "blocked"),
        ("403 No\r\n\r\n", "blocked"),
        ("302 Moved\r\nlocation: /login\r\n\r\n", "blocked"),
        ("200 OK\r\ncontent-type: application/json\r\n\r\n{\"jsonrpc\"", "unsure"),
        ("200 OK\r\ncontent-type: text/html\r\n\r\n", "unsure"),
        (EVENTS, "unsure"),
        (&format!("{EVENTS}id: 1\ndata:\n\n"), "unsure"),
        ("", "unsure"),
    ];
    for (reply, expected) in cases {
        let fault = call(&server, "any", json!({"reply": reply})).await.unwrap_err();
        assert_eq!(kind(fault.clone()), expected, "{reply:?}: {fault:?}");
    }
    assert_eq!((count(&heard, "tools/call"), count(&heard, "initialize")), (cases.len(), 1));
}

#[tokio::test]
async fn only_a_refused_session_has_a_call_sent_again() {
    let (server, heard) = serve(|request, heard| match count(heard, "tools/call") {
        1 => "404 Gone\r\n\r\n".into(),
        2 => result(request, json!({"content": [{"type": "text", "text": "done"}]})),
        3 => message(request, "error", json!({"code": -32000, "message": "No valid session at the bank"})),
        _ => "404 Gone\r\n\r\n".into(),
    });
    assert_eq!(text(&server, "any", json!({})).await, "done");
    let told = call(&server, "any", json!({})).await;
    assert_eq!(told, Err(Fault::Tell("No valid session at the bank (error -32000)".into())));
    assert_eq!((count(&heard, "tools/call"), count(&heard, "initialize")), (3, 2));
    assert!(matches!(call(&server, "any", json!({})).await, Err(Fault::Retry(_))));
    assert_eq!(count(&heard, "tools/call"), 5);
}

#[tokio::test]
async fn all_pages_are_read_but_not_for_ever() {
    let page = |name: &str, next: Value| json!({"tools": [{"name": name, "inputSchema": {}}], "nextCursor": next});
    let (server, _) = serve(move |request, _| match request["params"]["cursor"].as_str() {
        None => result(request, page("a", json!(""))),
        Some("") => result(request, page("b", json!("last"))),
        Some(_) => result(request, page("c", Value::Null)),
    });
    assert_eq!(server.tools().await.unwrap().into_iter().map(|tool| tool.name).collect::<Vec<_>>(), ["a", "b", "c"]);
    let (endless, _) = serve(move |request, _| result(request, page("a", json!("more"))));
    assert!(endless.tools().await.unwrap_err().contains("200 pages"));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_servers_own_requests_are_answered() {
    let (server, heard) = serve(|request, _| {
        let form = json!({"message": "Sure?", "requestedSchema": {"type": "object", "properties": {}}});
        let asked = [
            ("ping", json!({})),
            ("roots/list", json!({})),
            ("sampling/createMessage", json!({"messages": [], "maxTokens": 1})),
            ("elicitation/create", form),
        ];
        let events =
            asked.map(|(method, params)| json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params}));
        let end = json!({"jsonrpc": "2.0", "id": request["id"], "result": {"content": []}});
        events.iter().chain([&end]).fold(EVENTS.into(), |reply, event| format!("{reply}data: {event}\n\n"))
    });
    assert_eq!(text(&server, "any", json!({})).await, "");
    let answer = |id: &str| heard.lock().unwrap().iter().find(|message| message["id"] == id).cloned();
    for (id, pointer, expected) in [
        ("ping", "/result", json!({})),
        ("roots/list", "/result/roots", json!([])),
        ("sampling/createMessage", "/error/code", json!(-32601)),
        ("elicitation/create", "/error/code", json!(-32602)),
    ] {
        eventually(id, || answer(id).is_some());
        assert_eq!(answer(id).unwrap().pointer(pointer), Some(&expected));
    }
}

#[tokio::test]
async fn files_get_plain_names_and_the_text_tells_of_them() {
    let blob = |uri: &str, blob: &str| json!({"type": "resource", "resource": {"uri": uri, "blob": blob}});
    let content = json!([
        {"type": "audio", "mimeType": "audio/mpeg", "data": "YQ=="},
        blob("file:///a/보고서.pdf?v=1", "Y\ng"),
        blob("file:///..\\..", "Yw=="),
        blob("file:///broken", "!"),
    ]);
    let (server, _) = serve(move |request, _| result(request, json!({"content": content, "structuredContent": [1]})));
    let output = call(&server, "any", json!({})).await.unwrap();
    let file = |name: &str, bytes: &str| File { name: name.into(), bytes: bytes.into() };
    assert_eq!(output.files, [file("audio-1.mp3", "a"), file("보고서-2.pdf", "b"), file("file-3.bin", "c")]);
    let lines: Vec<_> = output.text.lines().collect();
    assert_eq!(lines[..2], ["[1]", "[The tool returned the file audio-1.mp3, of 1 bytes.]"]);
    assert_eq!(lines[4], "[A file was left out: it is not valid base64.]");
}
