use futures::future::join_all;
use rowcall_mcp::{Fault, Server, Transport};
use rowcall_testkit::mcp::HttpServer;
use serde_json::json;

use crate::{call, read, text, url};

fn with_header(url: &str, name: &str, value: &str) -> Server {
    Server::new("own", Transport::Url { url: url.into(), headers: vec![(name.into(), value.into())] })
}

#[tokio::test]
async fn a_lost_session_is_made_again_once_and_unnoticed() {
    let mut http = HttpServer::everything();
    let server = &url(&http.url());
    server.connect().await.unwrap();
    http.kill();
    let down = call(server, "echo", json!({"message": "down"})).await;
    assert!(matches!(&down, Err(Fault::Retry(reason)) if reason.contains("cannot connect")), "{down:?}");
    http.restart();
    let echo = async |row| {
        assert_eq!(text(server, "echo", json!({"message": format!("{row}")})).await, format!("Echo: {row}"))
    };
    join_all((0..100).map(echo)).await;
    assert_eq!(http.log().matches("Session initialized").count(), 1);
}

#[tokio::test]
async fn a_call_whose_server_dies_is_unsure_and_not_sent_again() {
    let (mut http, folder) = (HttpServer::notes(), tempfile::tempdir().unwrap());
    let (server, path) = (url(&http.url()), folder.path().join("notes"));
    let fault = call(&server, "append_and_exit", json!({"path": path, "line": "once"})).await;
    assert!(matches!(fault, Err(Fault::Unsure(_))), "{fault:?}");
    http.restart();
    text(&server, "append", json!({"path": path, "line": "next"})).await;
    assert_eq!(read(&path), "once\nnext\n");
}

#[tokio::test]
async fn a_wrong_key_blocks_and_is_not_shown() {
    let http = HttpServer::notes_with_key("right-key");
    with_header(&http.url(), "Authorization", "Bearer right-key").connect().await.unwrap();
    let fault = call(&with_header(&http.url(), "Authorization", "Bearer wrong-key"), "echo", json!({})).await;
    let reason = "the MCP server own: access is refused: HTTP 401 Unauthorized: not a key: [hidden]";
    assert_eq!(fault, Err(Fault::Blocked(reason.into())));
    let invalid = with_header(&http.url(), "X-Key", "two\nlines").tools().await;
    assert_eq!(invalid.unwrap_err(), "the MCP server own: the value of the header X-Key is not valid");
    let elsewhere = with_header(&(http.url() + "x"), "Authorization", "Bearer right-key").connect().await;
    assert!(matches!(&elsewhere, Err(Fault::Blocked(reason)) if reason.contains("404")), "{elsewhere:?}");
}
