//! The default tools in a run: which are bound, their limits, and who may use them.

use rowcall_testkit::{
    Provider, Reply, Server,
    outside::{Images, Jina, Monday, Naver, Tavily},
};
use serde_json::json;

use crate::{BackEnd, RUN, answers, configure, one_round, project, report};

fn searches() -> Provider {
    one_round(|call| Reply::tool_call("tavily_search_api", json!({"query": call.prompt})))
}

#[test]
fn the_news_example_saves_a_document() {
    let provider = Provider::start(|call| match call.rounds {
        0 => Reply::tool_calls(&[("get_current_time", "")]),
        1 => Reply::tool_call("naver_search_api", json!({"query": "삼성전자", "category": "news", "sort": "date"})),
        2 => Reply::tool_call(
            "save_document_tool",
            json!({"title": "../삼성전자 뉴스", "content": call.tool_results[1].text}),
        ),
        _ => Reply::text("문서로 저장했습니다."),
    });
    let (naver, mut project) = (Naver::hub(), project(&provider, 0, ""));
    project.env.extend(naver.env());
    project.write("news.yaml", include_str!("../../examples/news.yaml"));
    let end = project.run("run news.yaml --model m --json").exits(0).says("[Tool Calling: naver_search_api]").json();
    assert_eq!((&end["output"], &end["credits"]), (&json!("문서로 저장했습니다."), &json!(5)));
    project.json(&format!("export {} --files saved", project.last_run()));
    let saved: Vec<_> = std::fs::read_dir(project.path("saved")).unwrap().map(|file| file.unwrap().path()).collect();
    assert!(saved.len() == 1 && saved[0].to_string_lossy().ends_with("삼성전자 뉴스.md"), "{saved:?}");
    assert!(std::fs::read_to_string(&saved[0]).unwrap().contains("news 1"));
}

#[test]
fn true_binds_what_is_set_up_and_keeps_writes_from_rows() {
    let (provider, monday, tavily) = (Provider::echo(), Monday::start(), Tavily::start());
    let mut project = project(&provider, 1, "[tools.run_python]\nenabled = false");
    project.env.extend(monday.env().into_iter().chain(tavily.env()));
    let reads = "get_current_time, tavily_search_api, save_document_tool, monday_list_boards, monday_read_board";
    let canvas =
        "get_node_info, get_node_info_detail, create_node_tool, update_node_tool, create_edge_tool, run_node_tool";
    project
        .run("run --model m --prompt Hi --tools")
        .exits(0)
        .says(&format!("Tools: {reads}, monday_create_item, monday_update_item, {canvas}, get_node_result_tool\n"));
    project.write_job("tools: true");
    let of_datasets = "inspect_dataset, search_documents, search_in_document, read_document_pages, read_file_by_key, inspect_excel_formulas";
    project.run(RUN).exits(0);
    assert_eq!(
        provider.calls()[1].tools.join(", "),
        format!("{reads}, get_node_info, get_node_info_detail, get_node_result_tool, {of_datasets}")
    );
    project.write_job("tools: [true, monday_update_item]");
    project.run(RUN).exits(0).says("monday_read_board, monday_update_item, get_node_info");
}

#[test]
fn private_data_serves_only_the_spaces_that_are_named() {
    let (provider, monday) = (one_round(|_| Reply::tool_calls(&[("monday_list_boards", "")])), Monday::start());
    let mut project = project(&provider, 1, "");
    project.env.extend(monday.env());
    project.write_job("tools: [monday_list_boards]");
    let mut server = Server::start(&project, "serve");
    server.adopt(&mut project);
    project.json("space create shop");
    project.json("credits grant 9 --space shop");
    project.run(&format!("{RUN} --space shop")).exits(2).says("there is no tool `monday_list_boards`");
    assert!(!project.json("tools --space shop").to_string().contains("monday"));
    configure(&project, "[tools.monday]\nspaces = [\"shop\"]");
    server.restart(&project);
    project.run(RUN).exits(2);
    project.run(&format!("{RUN} --space shop")).exits(0);
    assert!(answers(&project)[0].contains(Monday::BOARD));
}

#[test]
fn an_image_and_a_page_reach_a_cluster_and_its_user() {
    let (images, jina) = (Images::start(), Jina::start());
    jina.page("https://example.com/a", "A page", "Its text.");
    let provider = one_round(|_| {
        Reply::tool_calls(&[
            ("generate_image", r#"{"prompt": "a cat", "title": "cat"}"#),
            ("jina_api_web_crawler", r#"{"url": "https://example.com/a"}"#),
        ])
    });
    let mut project = project(&provider, 2, "");
    project.env.extend(images.env().into_iter().chain(jina.env()));
    project.write_job("tools: [generate_image, jina_api_web_crawler]");
    let _servers = BackEnd::Cluster.start(&mut project);
    assert_eq!(project.run(RUN).exits(0).json()["credits"], 8);
    assert!(answers(&project)[1].contains("Its text."));
    assert_eq!(std::fs::read(project.path("out.files/2-cat.png")).unwrap(), Images::png());
}

#[test]
fn a_tools_rate_limit_costs_no_row_and_no_second_model_call() {
    let (provider, tavily) = (searches(), Tavily::start());
    tavily.per_second(40);
    let mut project = project(&provider, 120, "");
    project.env.extend(tavily.env());
    project.write_job("tools: [tavily_search_api]");
    assert_eq!(project.run(RUN).exits(0).json()["credits"], 360);
    assert!(tavily.throttled() > 0 && answers(&project).iter().all(|answer| !answer.contains("Error")));

    let refused = tavily.throttled();
    configure(&project, "[tools.tavily_search_api]\nrequests_per_minute = 1200");
    std::thread::sleep(std::time::Duration::from_secs(1));
    project.run(&format!("{RUN} --sample 60")).exits(0);
    assert_eq!(tavily.throttled(), refused);
}

#[test]
fn a_spent_quota_pauses_the_run_and_fails_no_row() {
    let (provider, tavily) = (searches(), Tavily::start());
    tavily.quota(5);
    let mut project = project(&provider, 30, "");
    project.env.extend(tavily.env());
    project.write_job("tools: [tavily_search_api]");
    assert_eq!(project.run(RUN).exits(3).says("the tool `tavily_search_api` cannot be used").json()["failed"], 0);
    tavily.quota(1_000);
    assert_eq!(project.run(RUN).exits(0).json()["credits"], 90);
    assert_eq!(provider.count(), 60);
}

#[test]
fn a_read_that_takes_too_long_is_an_error_for_the_model() {
    let gate = rowcall_testkit::Gate::new();
    let tavily = Tavily::start();
    tavily.reply_once(rowcall_testkit::outside::Response::text(200, "").when(&gate));
    let provider = Provider::start(|call| match call.rounds {
        0 => Reply::tool_call("tavily_search_api", json!({"query": "a"})),
        _ => report(call),
    });
    let mut project = project(&provider, 1, "[tools.tavily_search_api]\ntimeout_seconds = 1");
    project.env.extend(tavily.env());
    project.write_job("tools: [tavily_search_api]");
    project.run(RUN).exits(0);
    assert_eq!(answers(&project), ["Error: the call passed its deadline of 1 s (timeout_seconds)"]);
}
