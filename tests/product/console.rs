//! What the server does for the console: its files, gRPC-Web, and the calls that a page needs.

use prost::Message;
use rowcall_proto::v1::*;
use rowcall_testkit::{
    ADMIN_KEY, Provider, Reply, eventually, http,
    outside::{Response, Server},
};
use tonic::Code;

use crate::{
    BackEnd, RUN, answers, gated_echo,
    grpc::{Caller, numbered},
    one_round, project, row_of,
};

on_servers!(
    rows_come_from_anywhere_and_a_download_is_what_the_command_writes,
    the_fleet_and_the_running_nodes_are_shown,
    a_saved_custom_tool_is_named_like_any_other,
);

fn rows_come_from_anywhere_and_a_download_is_what_the_command_writes(back_end: BackEnd) {
    let provider = Provider::start(|call| match row_of(call) % 7 {
        0 => Reply::error(400, "bad", "no sevens"),
        _ => Reply::text(format!("=답 {}", row_of(call))),
    });
    let (project, mut servers) = back_end.project(&provider, 2_500, "");
    project.run(RUN).exits(1);
    let (caller, run_id) = (Caller::new(servers.api(), ADMIN_KEY), project.last_run());
    let list = |offset, limit, only_failed, max_cell_chars| {
        let request = ListRowsRequest { run_id: run_id.clone(), offset, limit, only_failed, max_cell_chars };
        let reply: ListRowsResponse = caller.ask("RunService/ListRows", request).unwrap();
        assert_eq!((reply.columns.len(), reply.input_columns), (4, 2));
        reply
            .rows
            .into_iter()
            .map(|it| (it.number, it.status(), it.row.unwrap().cells[..3].join("|")))
            .collect::<Vec<_>>()
    };
    let expected = |row: i64| match row % 7 {
        0 => (row, RowStatus::Failed, format!("{row}|row {row}|")),
        _ => (row, RowStatus::Ok, format!("{row}|row {row}|=답 {row}")),
    };
    assert_eq!(list(1_000, 200, false, 0), (1_001..=1_200).map(expected).collect::<Vec<_>>());
    assert_eq!(list(2_498, 0, false, 0), [expected(2_499), expected(2_500)]);
    assert_eq!(list(140, 1_000, true, 0), (141..=357).map(|nth| expected(nth * 7)).collect::<Vec<_>>());
    assert_eq!((list(357, 5, true, 0), list(i64::MAX, 5, false, 0)), (vec![], vec![]));
    assert_eq!(list(-3, 1, false, 2), [(1, RowStatus::Ok, "1|ro|=답".to_owned())]);

    let download = |format: &str| {
        let request = DownloadRunRequest { run_id: run_id.clone(), format: format.into(), exact: false };
        let parts = caller.all::<DownloadFileResponse>("RunService/DownloadRun", request)?;
        Ok::<_, tonic::Status>(parts.into_iter().flat_map(|part| part.data).collect::<Vec<_>>())
    };
    for format in ["csv", "tsv", "jsonl", "parquet"] {
        project.run(&format!("export {run_id} --output written.{format}"));
        assert!(
            download(format).unwrap() == std::fs::read(project.path(format!("written.{format}"))).unwrap(),
            "{format}"
        );
    }
    project.write("got.xlsx", download("xlsx").unwrap());
    assert_eq!(project.json("dataset upload got.xlsx")["rows"], 2_500);
    assert_eq!(download("../csv").unwrap_err().code(), Code::InvalidArgument);

    let described: RunDescription = caller.ask("RunService/DescribeRun", DescribeRunRequest { run_id }).unwrap();
    let last = described.samples.last().unwrap();
    assert_eq!((last.ended, last.failed, last.charged_microcredits), (2_500, 357, 2_143_000_000));
    assert_eq!(described.spec.unwrap().prompt, "{{text}}");
}

fn the_fleet_and_the_running_nodes_are_shown(back_end: BackEnd) {
    let (provider, gate) = gated_echo(0);
    let (project, mut servers) = back_end.project(&provider, 0, "concurrency = 9\nspaces = [\"default\"]");
    let nodes = "{s: {type: start, input: chat}, 묻기: {type: llm, model: m, prompt: hi}, e: {type: end}}";
    project.write("flow.yaml", format!("nodes: {nodes}\nedges: [s -> 묻기, 묻기 -> e]"));
    let run_id = project.json("run flow.yaml --message Q --detach")["run"].as_str().unwrap().to_owned();
    project.json("space create other");
    let key = project.json("key create --space other --role owner")["secret"].as_str().unwrap().to_owned();
    let [admin, other] = [ADMIN_KEY, &key].map(|key| Caller::new(servers.api(), key));
    let fleet = |caller: &Caller| caller.ask::<Fleet>("SpaceService/GetFleet", ()).unwrap();
    let limit = fleet::Limit { model: "m".into(), concurrency: 9, jobs: 1, reason: String::new() };
    eventually("the model's limit is shown", || fleet(&admin).limits == [limit.clone()]);
    assert_eq!(fleet(&admin).workers.iter().map(|worker| worker.jobs).sum::<i64>(), 1);
    assert_eq!((fleet(&other).workers, fleet(&other).limits), (vec![], vec![]));
    let caller: Key = other.ask("SpaceService/GetCaller", ()).unwrap();
    assert_eq!((caller.role(), &*caller.space), (Role::Owner, "other"));

    let run = |method| admin.ask::<Run>(method, GetRunRequest { run_id: run_id.clone() }).unwrap();
    assert_eq!(run("RunService/GetRun").running_nodes, ["묻기"]);
    gate.open();
    assert_eq!(run("RunService/WatchRun").running_nodes, [""; 0]);
}

fn a_saved_custom_tool_is_named_like_any_other(back_end: BackEnd) {
    let service = Server::start(|request| Response::text(200, request.header("x-key").unwrap()));
    let provider = one_round(|_| Reply::tool_call("stock", serde_json::json!({})));
    let mut project = project(&provider, 1, "");
    project.write("rowcall.toml", format!("allow_addresses = [\"127.0.0.1\"]\n{}", project.read("rowcall.toml")));
    let mut servers = back_end.start(&mut project);
    let caller = Caller::new(servers.api(), ADMIN_KEY);
    let headers = vec![custom_tool::Header { name: "X-Key".into(), value: "in stock".into() }];
    let tool = CustomTool {
        name: "stock".into(),
        description: "Stock.".into(),
        url: service.url(),
        headers,
        ..Default::default()
    };
    let save = |tool| caller.ask::<CustomTool>("WorkflowService/SaveCustomTool", tool).map_err(|status| status.code());
    assert_eq!(save(CustomTool { name: "get_current_time".into(), ..tool.clone() }), Err(Code::InvalidArgument));
    assert_eq!(save(CustomTool { url: "file:///x".into(), ..tool.clone() }), Err(Code::InvalidArgument));
    assert_eq!(save(tool.clone()), Ok(tool));
    assert!(project.run("tools").exits(0).stdout.contains("stock"));
    project.write_job("tools: [stock]");
    project.run(RUN).exits(0);
    assert_eq!(answers(&project), ["in stock"]);

    caller.ask::<()>("WorkflowService/DeleteCustomTool", DeleteCustomToolRequest { name: "stock".into() }).unwrap();
    project.run(RUN).exits(2).says("there is no tool `stock`");
}

#[test]
fn the_page_comes_under_a_strict_policy_and_an_upload_is_one_web_request() {
    let provider = Provider::echo();
    let (_project, mut servers) = BackEnd::Serve.project(&provider, 0, "");
    let port = servers.api().port;
    let [first, second] = [(); 2].map(|()| http::get(port, "/"));
    let nonce = |reply: &http::Reply| reply.head.split("'nonce-").nth(1).unwrap()[..32].to_owned();
    assert!(first.head.contains("content-security-policy: default-src 'none'; script-src 'self';"));
    let (own, other) = (nonce(&first), nonce(&second));
    assert!(own != other && first.text().contains(&own));
    assert_eq!(["/..%2FCargo.toml", "/assets/..%2F..%2Flib.rs"].map(|path| http::get(port, path).status), [404; 2]);

    let frame = |message: Vec<u8>| [&[0], &(message.len() as u32).to_be_bytes()[..], &message].concat();
    let headers = ["content-type: application/grpc-web+proto", &format!("authorization: Bearer {ADMIN_KEY}")];
    let body: Vec<u8> = numbered(3).into_iter().flat_map(frame).collect();
    let reply = http::request(port, "POST /rowcall.v1.DatasetService/UploadDataset", &headers, &body).unwrap().bytes();
    let size = u32::from_be_bytes(reply[1..5].try_into().unwrap()) as usize;
    assert_eq!(Dataset::decode(&reply[5..][..size]).unwrap().row_count, 3);
}

#[test]
fn a_draft_keeps_an_upload_only_while_its_node_names_the_same_file() {
    let provider = Provider::echo();
    let (_project, mut servers) = BackEnd::Serve.project(&provider, 0, "");
    let caller = Caller::new(servers.api(), ADMIN_KEY);
    let upload = vec![Reference { port: "D".into(), dataset_id: caller.upload(numbered(1)).unwrap().id }];
    let save = |revision, settings: &str, files| {
        let source = format!("nodes: {{D: {{type: dataset, {settings}}}}}");
        let request = SaveWorkflowRequest { name: "w".into(), source, files, revision };
        caller.ask::<Workflow>("WorkflowService/SaveWorkflow", request).unwrap();
        let request = GetWorkflowRequest { name: "w".into(), version: 0 };
        caller.ask::<Workflow>("WorkflowService/GetWorkflow", request).unwrap().files
    };
    assert_eq!(save(0, "file: a.csv", upload.clone()), upload);
    assert_eq!(save(1, "file: a.csv, description: Moved.", vec![]), upload);
    assert_eq!(save(2, "file: b.csv", vec![]), []);
}
