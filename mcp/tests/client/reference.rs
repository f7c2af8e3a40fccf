use futures::future::join_all;
use rowcall_mcp::{Fault, Server};
use rowcall_testkit::mcp::{self, HttpServer};
use serde_json::json;

use crate::{call, command, read, text, url};

async fn uses_everything(server: Server) {
    let tools = server.tools().await.unwrap();
    let sum = tools.iter().find(|tool| tool.name == "get-sum").unwrap();
    assert_eq!(sum.parameters["required"], json!(["a", "b"]));
    assert!(sum.description.contains("sum"));
    assert_eq!(text(&server, "echo", json!({"message": "안녕\n\"x\""})).await, "Echo: 안녕\n\"x\"");

    let image = call(&server, "get-tiny-image", json!({})).await.unwrap();
    assert_eq!((image.files[0].name.as_str(), &image.files[0].bytes[..4]), ("image-1.png", &b"\x89PNG"[..]));
    assert!(image.text.contains(&format!("the file image-1.png, of {} bytes", image.files[0].bytes.len())));
    let blob = call(&server, "get-resource-reference", json!({"resourceType": "Blob", "resourceId": 2})).await.unwrap();
    assert!(blob.files[0].bytes.starts_with(b"Resource 2"));
    assert!(text(&server, "get-resource-links", json!({"count": 1})).await.contains("<demo://resource/"));

    for (tool, words) in [("get-sum", "expected number"), ("absent", "not found")] {
        let fault = call(&server, tool, json!({"a": "one"})).await;
        assert!(matches!(&fault, Err(Fault::Tell(told)) if told.contains(words)), "{fault:?}");
    }
    server.close().await;
}

#[tokio::test]
async fn everything_over_stdio() {
    uses_everything(command(mcp::everything())).await;
}

#[tokio::test]
async fn everything_over_http() {
    let http = HttpServer::everything();
    uses_everything(url(&http.url())).await;
    assert!(http.log().contains("session termination request"));
}

#[tokio::test]
async fn thousands_of_callers_each_get_their_own_answer() {
    let server = &command(mcp::everything());
    let echo = async |row| {
        assert_eq!(text(server, "echo", json!({"message": format!("{row}")})).await, format!("Echo: {row}"))
    };
    join_all((0..3_000).map(echo)).await;
}

#[tokio::test]
async fn the_filesystem_server_keeps_to_its_folder() {
    let (folder, other) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let server = command(mcp::filesystem(folder.path()));
    let path = folder.path().join("메모.txt");
    text(&server, "write_file", json!({"path": path, "content": "내용"})).await;
    assert_eq!([read(&path), text(&server, "read_text_file", json!({"path": path})).await], ["내용"; 2]);
    let outside = call(&server, "list_directory", json!({"path": other.path()})).await;
    assert!(matches!(&outside, Err(Fault::Tell(told)) if told.contains("Access denied")), "{outside:?}");
}
