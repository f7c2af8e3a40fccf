//! 2026-07-28, over both transports.

use rowcall_mcp::{Fault, Server};
use rowcall_testkit::mcp::{self, HttpServer};
use serde_json::json;

use crate::{call, command, read, text, until, url};

async fn uses_notes(server: Server) {
    assert!(text(&server, "about", json!({})).await.ends_with(r#""version":"2026-07-28"}"#));
    assert_eq!(text(&server, "route", json!({"region": "서울"})).await, "서울");
    let tools = server.tools().await.unwrap();
    for name in ["notes.echo", "메아리", &"e".repeat(100)] {
        assert!(tools.iter().any(|tool| tool.name == name));
        assert_eq!(text(&server, name, json!({"text": "값"})).await, "값");
    }
    for (tool, words) in [("fail", "no stock"), ("ask", "further input"), ("absent", "absent")] {
        let fault = call(&server, tool, json!({"reason": "no stock"})).await;
        assert!(matches!(&fault, Err(Fault::Tell(told)) if told.contains(words)), "{fault:?}");
    }

    let large = call(&server, "repeat", json!({"text": "x", "times": 17 << 20})).await.map(drop);
    assert!(matches!(&large, Err(Fault::Tell(told)) if told.contains("over 16 MiB")), "{large:?}");

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("notes");
    let (first, second) = (path.clone(), path.clone());
    tokio::select! {
        ended = call(&server, "append_and_hang", json!({"path": path, "line": "begun"})) => panic!("{ended:?}"),
        () = until("the call begins", move || read(&first) == "begun\n") => {}
    }
    until("the server cancels the dropped call", move || read(&second) == "begun\ncancelled\n").await;
    assert_eq!(text(&server, "echo", json!({"text": "still here"})).await, "still here");
}

#[tokio::test]
async fn no_handshake_over_stdio() {
    uses_notes(command(mcp::notes())).await;
}

#[tokio::test]
async fn no_handshake_over_http() {
    let http = HttpServer::notes();
    uses_notes(url(&http.url())).await;
}
