use rowcall_services::{Checked, check_custom};
use rowcall_testkit::outside::{Request, Response, Server};

use super::*;

fn server() -> Server {
    Server::start(|_| Response::text(200, "ok"))
}

async fn sent(server: &Server, tool: &CustomTool, arguments: Value) -> Request {
    call(&custom(tool), arguments).await.unwrap();
    server.requests().pop().unwrap()
}

#[tokio::test]
async fn arguments_stay_data_in_the_url() {
    let server = server();
    let tool = definition("", &(server.url() + "/v1/{{a}}/x?q={{ b }}&c={{c}}&fixed=1"), &[], "");
    let request = sent(&server, &tool, json!({"a": "../a b?#\\%2e", "b": "한&admin=1+{{secrets.KEY}}"})).await;
    assert_eq!(
        request.target,
        "/v1/..%2Fa%20b%3F%23%5C%252e/x?q=%ED%95%9C%26admin%3D1%2B%7B%7Bsecrets.KEY%7D%7D&fixed=1"
    );
    assert_eq!((request.method.as_str(), request.header("idempotency-key")), ("GET", None));
    let request = sent(&server, &tool, json!({"a": u64::MAX, "b": "", "c": [1, "x y"]})).await;
    assert_eq!(request.target, "/v1/18446744073709551615/x?q=&c=1&c=x%20y&fixed=1");
}

#[tokio::test]
async fn no_argument_can_change_the_path() {
    let server = server();
    for (path, a) in
        [("/u/{{a}}/x", ".."), ("/u/{{a}}", "."), ("/u/{{a}}", ""), ("/u/.{{a}}", "."), ("/u/%2{{a}}.", "e")]
    {
        let tool = custom(&definition("DELETE", &(server.url() + path), &[], ""));
        assert_fault!(call(&tool, json!({"a": a})).await, Tell, "`a` is part of a path");
    }
    let tool = custom(&definition("", &(server.url() + "/{{a}}"), &[], ""));
    assert_fault!(call(&tool, json!({})).await, Tell, "missing");
    assert_fault!(call(&tool, json!({"a": "x".repeat(20_000)})).await, Tell, "longer than the limit");
    assert_eq!(server.count(), 0);
}

#[tokio::test]
async fn arguments_stay_data_in_headers() {
    let server = server();
    let headers = [("Authorization", "Bearer {{secrets.KEY}}"), ("X-A", "{{a}}"), ("X-B", "v={{b}}")];
    let tool = definition("", &server.url(), &headers, "");
    assert_fault!(
        call(&custom(&tool), json!({"a": "1\r\nX-Admin: 1"})).await,
        Tell,
        "with `a`, the header x-a has a line"
    );
    let request = sent(&server, &tool, json!({"a": "한 {{secrets.KEY}}"})).await;
    assert_eq!(request.header("authorization"), Some(&*format!("Bearer {SECRET}")));
    assert_eq!((request.header("x-a"), request.header("x-b"), server.count()), (Some("한 {{secrets.KEY}}"), None, 1));
}

#[tokio::test]
async fn arguments_stay_data_in_the_body_and_numbers_stay_exact() {
    let server = server();
    let body = r#"{"z": "{{a}}", "say": "{{{a}}} {{b}}{{c}}", "list": ["{{b}}", "{{c}}", 123456789012345678901234567890.10], "c": "{{c}}"}"#;
    let tool = definition("", &server.url(), &[], body);
    let request = sent(&server, &tool, json!({"a": 9_007_199_254_740_993_u64, "b": "\",\"x\":\"{{a}}"})).await;
    assert_eq!(
        String::from_utf8_lossy(&request.body),
        r#"{"z":9007199254740993,"say":"{9007199254740993} \",\"x\":\"{{a}}","list":["\",\"x\":\"{{a}}",123456789012345678901234567890.10]}"#
    );
    assert_eq!((request.method.as_str(), request.header("idempotency-key")), ("POST", Some("key-1")));
    assert_eq!(request.header("content-type"), Some("application/json"));
}

#[tokio::test]
async fn arguments_with_no_place_go_in_the_query_or_the_body() {
    let server = server();
    let (url, arguments) =
        (server.url() + "/{{a}}?c=fixed", json!({"a": 1, "b": {"k": true}, "c": "mine", "admin": true}));
    let request = sent(&server, &definition("get", &url, &[], ""), arguments.clone()).await;
    assert_eq!(request.target, "/1?c=fixed&b=%7B%22k%22%3Atrue%7D");
    let request = sent(&server, &CustomTool { read_only: true, ..definition("POST", &url, &[], "") }, arguments).await;
    assert_eq!((request.json(), request.header("idempotency-key")), (json!({"b": {"k": true}, "c": "mine"}), None));

    for (parameters, target) in [
        ("", "/"),
        (r#"{"type": "object"}"#, "/?x=1"),
        (r#"{"properties": {"n": {"default": 5}}, "additionalProperties": true}"#, "/?x=1&n=5"),
    ] {
        let tool = CustomTool { parameters: parameters.into(), ..definition("", &server.url(), &[], "") };
        assert_eq!(sent(&server, &tool, json!({"x": 1})).await.target, target);
    }
}

#[test]
fn a_check_tells_the_host_the_secrets_and_whether_it_writes() {
    let tool = definition(
        "",
        "https://API.Example.com:8443?k={{secrets.B}}",
        &[("x", "{{secrets.A}}")],
        r#"["{{secrets.B}}"]"#,
    );
    let checked = Checked { secrets: vec!["A".into(), "B".into()], host: "api.example.com".into(), changes_data: true };
    assert_eq!(check_custom(&tool, &reach(&[])), Ok(checked));

    let make =
        |a: &str| Tool::custom(&tool, &[("A".into(), a.into()), ("B".into(), "b".into())].into(), &reach(&[])).err();
    assert_eq!(make("a\n"), None);
    assert_eq!(make("").unwrap(), "the secret A is not set");
    assert_eq!(make("a\nb").unwrap(), "with its secret, the header x has a line break or another control character");
}

#[test]
fn a_bad_definition_is_refused_with_its_cause() {
    let url = "https://example.com/";
    let at = |url: &str| definition("", url, &[], "");
    for (tool, cause) in [
        (at("https://{{a}}.example.com/"), "must be fixed text"),
        (at("https://example.com{{a}}"), "must be fixed text"),
        (at("https://example.com:{{a}}/"), "must be fixed text"),
        (at("{{a}}"), "must be fixed text"),
        (at("https:///{{a}}"), "must start with http"),
        (at("https:example.com/{{a}}"), "must start with http"),
        (at("ftp://example.com/"), "must start with http"),
        (at("https://me:pw@example.com/"), "user name"),
        (at("https://example.com\\{{a}}"), "control character"),
        (at("https://example.com/?{{a}}=1"), "names in its url's query"),
        (at("https://example.com/{{a"), "without `}}`"),
        (at("https://example.com/{{d}}"), "`{{d}}`, which is not among"),
        (definition("TRACE", url, &[], ""), "its method"),
        (definition("GET", url, &[], "{}"), "cannot have a body"),
        (definition("", url, &[("Host", "x")], ""), "cannot set the header host"),
        (definition("", url, &[("{{a}}", "x")], ""), "not a header's name"),
        (definition("", url, &[("x", "a\nb")], ""), "line break"),
        (definition("", url, &[], r#"{"n": {{a}}}"#), "inside a string"),
        (definition("", url, &[], r#"{"{{a}}": 1}"#), "names in its body"),
        (definition("", url, &[], &"[".repeat(5000)), "recursion limit"),
        (definition("", url, &[], &" ".repeat(70_000)), "64 KiB"),
        (CustomTool { name: "조회".into(), ..at(url) }, "its name"),
        (CustomTool { parameters: r#"{"type": "array"}"#.into(), ..at(url) }, "Schema of an object"),
    ] {
        let refusal = check_custom(&tool, &Reach::anywhere()).unwrap_err();
        assert!(refusal.contains(cause), "{cause}: {refusal}");
    }
}
