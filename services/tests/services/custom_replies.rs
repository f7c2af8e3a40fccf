use rowcall_testkit::outside::{Response, Server};

use super::*;

async fn answered(response: Response) -> Outcome {
    let server = Server::start(move |_| response.clone());
    let tool = definition("POST", &(server.url() + "/?k={{secrets.KEY}}"), &[], "");
    call_within(&custom(&CustomTool { honours_idempotency_key: true, ..tool }), json!({}), 200).await
}

#[tokio::test]
async fn a_reply_is_decoded_and_compact() {
    let text = async |response| answered(response).await.unwrap().text;
    let json = "{ \"name\": \"\\ud55c \\\" 글\",\n \"id\": [123456789012345678901234567890, 1.50] }";
    assert_eq!(
        text(Response::text(200, json)).await,
        r#"{"name":"한 \" 글","id":[123456789012345678901234567890,1.50]}"#
    );
    assert_eq!(text(Response::bytes(200, "text/xml; charset=EUC-KR", *b"\xc7\xd1\xb1\xdb")).await, "한글");
    assert_eq!(text(Response::text(204, "")).await, "HTTP 204, with no content.");
    assert_eq!(text(Response::bytes(200, "image/png", [1, 0, 2])).await, "[The reply is 3 bytes that are not text.]");
    assert!(text(Response::text(200, &"가".repeat(100))).await.ends_with("가\n[Cut off: the reply has 300 bytes.]"));
    assert!(text(Response::text(200, &"x".repeat(9 << 20))).await.contains("x\n[Cut off: the reply has over "));
}

#[tokio::test]
async fn statuses_are_classified() {
    assert_fault!(answered(Response::text(401, "who?")).await, Blocked, "127.0.0.1 answered HTTP 401: who?");
    for status in [400, 403, 404, 409, 422] {
        assert_fault!(answered(Response::text(status, "no")).await, Tell, &format!("HTTP {status}: no"));
    }
    assert_fault!(answered(Response::text(409, "").header("retry-after", "1")).await, Unsure, "HTTP 409");
    assert_fault!(answered(Response::text(503, "")).await, Unsure, "HTTP 503");
    assert_fault!(answered(Response::hang_up()).await, Unsure, "lost the connection");
    for (header, expected) in
        [("1.5", Some(1500)), ("Wed, 21 Oct 2015 07:28:00 GMT", Some(0)), ("-1", None), ("NaN", None)]
    {
        let outcome = answered(Response::text(429, "").header("retry-after", header)).await;
        assert_eq!(wait(outcome), expected.map(Duration::from_millis));
    }
}

#[tokio::test]
async fn an_echoed_secret_is_never_shown_even_in_part() {
    let server = Server::start(|request| {
        let (status, secret) = (request.query("a").unwrap().parse().unwrap(), request.header("x-key").unwrap());
        let echo = json!([request.target, secret]).to_string().replace('/', "\\/");
        Response::text(status, &if status == 200 { echo.replace('3', "\\u0033") } else { format!("{echo} {secret}") })
    });
    let tool = custom(&definition("", &(server.url() + "/{{secrets.KEY}}"), &[("x-key", "{{secrets.KEY}}")], ""));
    assert_eq!(call(&tool, json!({"a": 200})).await.unwrap().text, r#"["/[secret]?a=200","[secret]"]"#);
    for status in [200, 400, 401, 429, 500] {
        for max_bytes in (0..100).step_by(3) {
            let shown = format!("{:?}", call_within(&tool, json!({"a": status}), max_bytes).await);
            assert!(!shown.contains("s3"), "{shown}");
        }
    }
}

#[tokio::test]
async fn headers_follow_a_redirect_only_within_the_origin() {
    let (own, other) = (Server::start(|_| Response::text(200, "own")), Server::start(|_| Response::text(401, "other")));
    let tool = custom(&definition("", &own.url(), &[("x-key", "{{secrets.KEY}}")], ""));
    own.reply_once(Response::redirect(301, "/moved"));
    own.reply_once(Response::redirect(302, &other.url()));
    other.reply_once(Response::redirect(302, &(own.url() + "/back")));
    assert_eq!(call(&tool, json!({})).await.unwrap().text, "own");
    let keyed =
        |server: &Server| server.requests().iter().map(|sent| sent.header("x-key").is_some()).collect::<Vec<_>>();
    assert_eq!((keyed(&own), keyed(&other)), (vec![true, true, false], vec![false]));

    own.reply_once(Response::redirect(302, &other.url()));
    assert_fault!(call(&tool, json!({})).await, Tell, "HTTP 401");
}

#[tokio::test]
async fn no_secret_and_no_body_follows_a_redirect_to_another_origin() {
    let other = Server::start(|_| Response::text(200, "other"));
    let url = other.url();
    let own = Server::start(move |request| Response::redirect(307, &format!("{url}{}", request.target)));
    let in_query = custom(&definition("", &(own.url() + "/?k={{secrets.KEY}}"), &[], ""));
    assert_fault!(call(&in_query, json!({})).await, Tell, "would send a secret");
    let in_body = custom(&definition("", &own.url(), &[], r#"{"k": "{{secrets.KEY}}"}"#));
    assert_fault!(call(&in_body, json!({})).await, Tell, "would send the POST");
    assert_eq!(other.count(), 0);
}

#[tokio::test]
async fn a_redirected_write_is_neither_lost_nor_repeated() {
    let server = Server::start(|_| Response::text(503, "down"));
    let tool = custom(&definition("POST", &server.url(), &[], ""));
    server.reply_once(Response::redirect(301, "/new"));
    server.reply_once(Response::redirect(303, "/result"));
    let text = call(&tool, json!({"a": 1})).await.unwrap().text;
    assert_eq!(text, "The request was received, but its result cannot be read: 127.0.0.1 answered HTTP 503: down");
    let sent: Vec<_> =
        server.requests().iter().map(|sent| format!("{} {} {}", sent.method, sent.target, sent.json())).collect();
    assert_eq!(sent, [r#"POST / {"a":1}"#, r#"POST /new {"a":1}"#, "GET /result null"]);
}

#[tokio::test]
async fn redirects_end() {
    let server = Server::start(|_| Response::redirect(302, "/again"));
    assert_fault!(call(&custom(&definition("", &server.url(), &[], "")), json!({})).await, Tell, "more than 5");
    assert_eq!(server.count(), 6);
}
