use rowcall_testkit::outside::{Jina, Naver, Response, Tavily};
use tokio::net::TcpSocket;

use super::*;

#[tokio::test]
async fn tavily_gives_whole_results_and_counts_those_left_out() {
    let tavily = Tavily::start();
    let tool = built_in("tavily_search_api", &tavily.env());
    let arguments = json!({"query": "반도체", "max_results": 3.0, "topic": "news", "include_domains": [], "other": 1});
    let found = parsed(call_within(&tool, arguments, 200).await);
    let first = json!({"title": "반도체 1", "url": "https://example.com/1", "content": "Passage 1 about 반도체."});
    assert_eq!(found, json!({"results": [first], "left_out_for_length": 2}));
    assert_eq!(tavily.requests()[0].json(), json!({"query": "반도체", "max_results": 3, "topic": "news"}));

    tavily.reply_once(Response::json(
        200,
        json!({"results": [{"url": "https://example.com/", "content": "가".repeat(900)}]}),
    ));
    let found = parsed(call_within(&tool, json!({"query": "q"}), 300).await);
    assert_eq!(found["results"][0]["url"], "https://example.com/");
    assert!(found["results"][0]["content"].as_str().unwrap().ends_with("가…"));

    tavily.reply_once(Response::json(200, json!({"results": []})));
    assert_eq!(call(&tool, json!({"query": "q"})).await.unwrap().text, r#"{"results":[]}"#);
}

#[tokio::test]
async fn tavilys_failures_are_classified() {
    let tavily = Tavily::start();
    let search = async |env: Vec<_>| call(&built_in("tavily_search_api", &env), json!({"query": "q"})).await;
    assert_fault!(
        search(with("TAVILY_API_KEY", "tvly-wrong-key", tavily.env())).await,
        Blocked,
        "no such key: [secret]"
    );
    assert_fault!(search(with("TAVILY_BASE_URL", &(tavily.url() + "/v9"), tavily.env())).await, Blocked, "base URL");
    tavily.reply_once(Response::text(502, "<h1>Bad\nGateway</h1>"));
    assert_fault!(search(tavily.env()).await, Unsure, "Tavily answered HTTP 502: <h1>Bad Gateway</h1>");
    tavily.reply_once(Response::text(200, "a captive portal"));
    assert_fault!(search(tavily.env()).await, Unsure, "unexpected body");
    tavily.reply_once(Response::hang_up());
    assert_fault!(search(tavily.env()).await, Unsure, "lost the connection");
    tavily.reply_once(Response::text(200, &" ".repeat(9 << 20)));
    assert_fault!(search(tavily.env()).await, Tell, "limit of 8 MiB");
    tavily.per_second(0);
    assert_eq!(wait(search(tavily.env()).await), Some(Duration::from_secs(1)));
    tavily.quota(0);
    assert_fault!(search(tavily.env()).await, Blocked, "quota is spent");

    let deaf = TcpSocket::new_v4().unwrap();
    deaf.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", deaf.local_addr().unwrap());
    assert_fault!(search(with("TAVILY_BASE_URL", &url, tavily.env())).await, Retry, "cannot connect");
}

#[tokio::test]
async fn naver_searches_every_category_on_both_hosts() {
    for naver in [Naver::developer_center(), Naver::hub()] {
        let tool = built_in("naver_search_api", &naver.env());
        for category in ["news", "blog", "webkr", "cafearticle", "kin", "encyc", "image", "local"] {
            let found =
                parsed(call(&tool, json!({"query": "삼성 <b>&x=1", "category": category, "sort": "sim"})).await);
            assert_eq!(found["items"][0]["title"], format!("삼성 <b>&x=1 \"{category} 1\""));
            let (count, next) = if category == "local" { (5, Value::Null) } else { (10, json!(11)) };
            assert_eq!((found["items"].as_array().unwrap().len(), &found["next_start"]), (count, &next));
        }
        let place =
            &parsed(call(&tool, json!({"query": "q", "category": "local", "sort": "comment"})).await)["items"][0];
        assert_eq!((&place["longitude"], &place["latitude"]), (&json!(126.978), &json!(37.5665)));
        assert_eq!(place["description"], "q의 R&D 소식 1");
        assert_eq!(parsed(call(&tool, json!({"query": "성인", "category": "adult"})).await), json!({"adult": true}));
        assert_eq!(
            parsed(call(&tool, json!({"query": "spdlqj", "category": "errata"})).await),
            json!({"errata": "네이버"})
        );
    }
}

#[tokio::test]
async fn naver_keeps_a_headlines_own_brackets() {
    let naver = Naver::hub();
    naver.reply_once(Response::json(
        200,
        json!({"total": 1, "items": [{"title": "<속보> <CES 2027> <b>1</b> < 2 &#39;"}]}),
    ));
    let found = parsed(call(&built_in("naver_search_api", &naver.env()), json!({"query": "q"})).await);
    assert_eq!(found, json!({"total": 1, "items": [{"title": "<속보> <CES 2027> 1 < 2 '"}]}));
}

#[tokio::test]
async fn navers_pages_lose_nothing_and_end_at_the_last_start() {
    let naver = Naver::hub();
    naver.total(37);
    let tool = built_in("naver_search_api", &naver.env());
    let (mut start, mut links) = (json!(1), Vec::new());
    while !start.is_null() {
        let page = parsed(call_within(&tool, json!({"query": "q", "category": "news", "start": start}), 900).await);
        links.extend(page["items"].as_array().unwrap().iter().map(|item| item["link"].clone()));
        start = page["next_start"].clone();
    }
    assert_eq!(links, (1..=37).map(|n| format!("https://example.com/news/{n}")).collect::<Vec<_>>());
    assert!(naver.count() > 4, "no page was too long");

    naver.total(5000);
    assert_eq!(parsed(call(&tool, json!({"query": "q", "start": 990})).await)["next_start"], 1000);
    assert_eq!(parsed(call(&tool, json!({"query": "q", "start": 991})).await)["next_start"], Value::Null);
}

#[tokio::test]
async fn navers_failures_are_classified() {
    for (naver, secret) in [(Naver::developer_center(), "NAVER_CLIENT_SECRET"), (Naver::hub(), "NCP_APIGW_API_KEY")] {
        let tool = built_in("naver_search_api", &naver.env());
        assert_fault!(
            call(&tool, json!({"query": "q", "sort": "date"})).await,
            Tell,
            "webkr can be sorted only by sim"
        );
        assert_fault!(call(&tool, json!({"query": "q", "category": "../shop"})).await, Tell, "must be one of");
        assert_eq!(naver.count(), 0);
        assert_fault!(call(&tool, json!({"query": "q", "display": 101})).await, Tell, "SE02");
        let wrong = built_in("naver_search_api", &with(secret, "wrong", naver.env()));
        assert_fault!(call(&wrong, json!({"query": "q"})).await, Blocked, "024");
        naver.disable("blog");
        let disabled = call(&tool, json!({"query": "q", "category": "blog"})).await;
        assert_eq!(matches!(disabled, Err(Fault::Tell(_))), secret.starts_with("NCP"), "{disabled:?}");
        naver.per_second(0);
        assert_eq!(wait(call(&tool, json!({"query": "q"})).await), None);
        naver.quota(0);
        assert_fault!(call(&tool, json!({"query": "q"})).await, Blocked, "quota is spent");
    }
}

#[tokio::test]
async fn a_long_page_is_read_whole_in_parts() {
    let (jina, url) = (Jina::start(), "https://example.com/app#/news");
    let content: String = (0..300).map(|n| format!("문장{n}.")).collect();
    jina.page(url, "제목", &content);
    let tool = built_in("jina_api_web_crawler", &jina.env());
    let (mut offset, mut read) = (0, String::new());
    loop {
        let text = call_within(&tool, json!({"url": url, "offset": offset}), 500).await.unwrap().text;
        let (part, footer) = text.split_once("\n\n[").unwrap_or((&text, ""));
        read += part;
        let Some((_, next)) = footer.rsplit_once("offset ") else { break };
        offset = next.trim_end_matches(".]").parse().unwrap();
    }
    assert_eq!(read, format!("Title: 제목\n\n{content}"));
    assert!(jina.count() > 5);
    assert_fault!(call(&tool, json!({"url": url, "offset": 99_999})).await, Tell, "past the end");
}

#[tokio::test]
async fn jinas_failures_are_classified() {
    let jina = Jina::start();
    let tool = built_in("jina_api_web_crawler", &jina.env());
    let read = async |url: &str| call(&tool, json!({"url": url})).await;
    for host in ["127.0.0.1", "localhost", "0x7f.1", "[::ffff:127.0.0.1]"] {
        assert_fault!(read(&format!("http://{host}:{}/", jina.port())).await, Tell, "is not a public address");
    }
    assert_fault!(read("ftp://example.com/").await, Tell, "http://");
    assert_eq!(jina.count(), 0);

    let url = "https://example.com/gone";
    assert_fault!(read(url).await, Tell, "returned error 404");
    jina.reply_once(Response::json(403, json!({"code": 403, "status": 40305, "message": "not this site"})));
    assert_fault!(read(url).await, Tell, "not this site");
    jina.reply_once(Response::json(200, json!({"code": 503, "message": "busy"})));
    assert_fault!(read(url).await, Unsure, "busy");
    jina.per_second(0);
    assert_eq!(wait(read(url).await), Some(Duration::from_secs(1)));
    jina.quota(0);
    assert_fault!(read(url).await, Blocked, "no balance");
}
