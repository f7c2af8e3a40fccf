use rowcall_services::definitions;
use rowcall_testkit::outside::{Jina, Naver, Tavily};

use super::*;

#[test]
fn without_variables_only_the_clock_and_documents_are_set_up() {
    let reasons: Vec<_> =
        definitions().iter().map(|tool| (tool.name, set_up(tool.name, &Settings::default(), &[]).err())).collect();
    let unset = |name: &str| Some(format!("the variable {name} is not set"));
    let naver = "neither the variables NCP_APIGW_API_KEY_ID and NCP_APIGW_API_KEY nor NAVER_CLIENT_ID and \
                 NAVER_CLIENT_SECRET are set";
    let expected = [
        ("get_current_time", None),
        ("tavily_search_api", unset("TAVILY_API_KEY")),
        ("naver_search_api", Some(naver.to_owned())),
        ("jina_api_web_crawler", unset("JINA_API_KEY")),
        ("generate_image", unset("OPENAI_API_KEY")),
        ("save_document_tool", None),
        ("monday_list_boards", unset("MONDAY_API_TOKEN")),
        ("monday_read_board", unset("MONDAY_API_TOKEN")),
        ("monday_create_item", unset("MONDAY_API_TOKEN")),
        ("monday_update_item", unset("MONDAY_API_TOKEN")),
    ];
    assert_eq!(reasons, expected);
}

#[test]
fn every_required_argument_is_described() {
    for tool in definitions() {
        for name in tool.parameters["required"].as_array().into_iter().flatten() {
            assert!(tool.parameters["properties"][name.as_str().unwrap()]["type"].is_string(), "{}: {name}", tool.name);
        }
    }
}

#[test]
fn a_bad_variable_is_named_and_not_quoted() {
    let refusal = |name, env: Vec<_>| set_up(name, &Settings::default(), &env).err().unwrap();
    let key = |value| with("TAVILY_API_KEY", value, Vec::new());
    assert_eq!(refusal("tavily_search_api", key(" ")), "the variable TAVILY_API_KEY is not set");
    assert_eq!(
        refusal("tavily_search_api", key("a\nb")),
        "the variable TAVILY_API_KEY holds characters that no key has"
    );
    assert!(
        refusal("tavily_search_api", with("TAVILY_BASE_URL", "tavily", key("k"))).contains("TAVILY_BASE_URL is not")
    );
    assert_eq!(
        refusal("naver_search_api", with("NAVER_CLIENT_ID", "id", Vec::new())),
        "the variable NAVER_CLIENT_SECRET is not set"
    );
}

#[tokio::test]
async fn settings_come_before_the_usual_variables() {
    let (usual, chosen) = (Tavily::start(), Tavily::start());
    let settings =
        Settings { base_url: Some(chosen.url() + "/"), api_key_env: Some("MINE".into()), ..Settings::default() };
    let env = with("MINE", Tavily::KEY, with("TAVILY_API_KEY", "wrong", usual.env()));
    call(&set_up("tavily_search_api", &settings, &env).unwrap(), json!({"query": "q"})).await.unwrap();
    assert_eq!((usual.count(), chosen.count()), (0, 1));
}

#[tokio::test]
async fn naver_prefers_the_hub_unless_told_otherwise() {
    let (hub, center) = (Naver::hub(), Naver::developer_center());
    let env = [hub.env(), center.env()].concat();
    call(&built_in("naver_search_api", &env), json!({"query": "q"})).await.unwrap();
    let settings = Settings { hub: Some(false), base_url: Some(center.url()), ..Settings::default() };
    call(&set_up("naver_search_api", &settings, &env).unwrap(), json!({"query": "q"})).await.unwrap();
    assert_eq!((hub.count(), center.count()), (1, 1));
}

#[tokio::test]
async fn a_configured_jina_needs_no_key() {
    let jina = Jina::start();
    jina.page("https://example.com/", "", "text");
    let settings = Settings { is_configured: true, base_url: Some(jina.url()), ..Settings::default() };
    let tool = set_up("jina_api_web_crawler", &settings, &[]).unwrap();
    assert_eq!(call(&tool, json!({"url": "https://example.com/"})).await.unwrap().text, "text");
    assert_eq!(jina.requests()[0].header("authorization"), None);
}

#[tokio::test]
async fn the_clock_uses_the_asked_zone_or_else_the_configured_one() {
    let zoned =
        |zone: &str| set_up("get_current_time", &Settings { timezone: Some(zone.into()), ..Settings::default() }, &[]);
    let clock = zoned("Asia/Seoul").unwrap();
    assert_eq!(parsed(call(&clock, json!({})).await)["utc_offset"], "+09:00");
    assert_eq!(parsed(call(&clock, json!({"timezone": "Asia/Kolkata"})).await)["utc_offset"], "+05:30");
    assert_fault!(call(&clock, json!({"timezone": "Seoul"})).await, Tell, "`Seoul` is not an IANA time zone");
    assert!(zoned("Mars/Olympus").is_err());
    assert!(parsed(call(&built_in("get_current_time", &[]), json!({})).await)["date"].is_string());
}
