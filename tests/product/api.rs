//! The gRPC API, as a stranger uses it.

use std::process::Command;

use prost::Message;
use rowcall_proto::v1::*;
use rowcall_testkit::{ADMIN_KEY, Ended, Process, Provider, eventually};
use tonic::Code;
use tonic_health::pb::{HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient};
use tonic_reflection::pb::v1::{
    ServerReflectionRequest, server_reflection_client::ServerReflectionClient,
    server_reflection_request::MessageRequest,
};
use tonic_types::StatusExt;

use crate::{
    BackEnd, gated_echo,
    grpc::{Caller, numbered, submission, upload_parts},
};

on_servers!(
    a_submit_that_is_sent_again_makes_one_run,
    a_result_stream_goes_on_from_its_cursor,
    a_refused_upload_leaves_nothing,
    lists_come_in_pages,
);

const SUBMIT: &str = "RunService/SubmitRun";

fn a_submit_that_is_sent_again_makes_one_run(back_end: BackEnd) {
    let provider = Provider::echo();
    let (project, mut servers) = back_end.project(&provider, 0, "");
    let caller = Caller::new(servers.api(), ADMIN_KEY);
    let dataset = caller.upload(numbered(100)).unwrap();
    // `fresh`, so that only the key can tell that it is the same request.
    let request = SubmitRunRequest { fresh: true, ..submission(&dataset.id, "once") };
    std::thread::scope(|scope| {
        scope.spawn(|| caller.ask::<SubmitRunResponse>(SUBMIT, request.clone()));
        servers.api().restart(&project);
    });
    let caller = Caller::new(servers.api(), ADMIN_KEY);
    let submit = || caller.ask::<SubmitRunResponse>(SUBMIT, request.clone()).unwrap();
    let run_id = submit().run.unwrap().id;
    let end: Run = caller.ask("RunService/WatchRun", WatchRunRequest { run_id: run_id.clone() }).unwrap();
    assert_eq!((end.state(), end.succeeded, end.charged_microcredits), (RunState::Finished, 100, 100_000_000));
    assert_eq!((submit().disposition(), submit().run.unwrap().id), (Disposition::Started, run_id));
    assert_eq!(project.json("runs")["runs"].as_array().unwrap().len(), 1);

    let other = caller.ask::<SubmitRunResponse>(SUBMIT, submission(&dataset.id, "once")).unwrap_err();
    assert_eq!(other.get_details_bad_request().unwrap().field_violations[0].field, "idempotency_key");
}

fn a_result_stream_goes_on_from_its_cursor(back_end: BackEnd) {
    let (provider, gate) = gated_echo(150);
    let (_project, mut servers) = back_end.project(&provider, 0, "");
    let caller = Caller::new(servers.api(), ADMIN_KEY);
    let dataset = caller.upload(numbered(1_000)).unwrap();
    let run_id = caller.ask::<SubmitRunResponse>(SUBMIT, submission(&dataset.id, "")).unwrap().run.unwrap().id;
    let request = |cursor| StreamResultsRequest { run_id: run_id.clone(), cursor };

    let mut stream = caller.open("RunService/StreamResults", vec![request(0).encode_to_vec()]).unwrap();
    let mut results = Vec::new();
    while results.len() < 100 {
        results.extend(StreamResultsResponse::decode(&caller.next(&mut stream).unwrap().unwrap()[..]).unwrap().results);
    }
    results.truncate(100);
    drop((stream, caller));
    gate.open();

    let caller = Caller::new(servers.api(), ADMIN_KEY);
    let rest: Vec<StreamResultsResponse> = caller.all("RunService/StreamResults", request(results[99].cursor)).unwrap();
    results.extend(rest.into_iter().flat_map(|message| message.results));
    results.sort_by_key(|result| result.row);
    let expected: Vec<_> = (1..=1_000).map(|row| (row, vec![format!("echo: row {row}")])).collect();
    assert_eq!(results.into_iter().map(|result| (result.row, result.answers)).collect::<Vec<_>>(), expected);
    assert_eq!(provider.count(), 1_000);

    let tail: Vec<ExportRunResponse> =
        caller.all("RunService/ExportRun", ExportRunRequest { run_id, after_row: 998 }).unwrap();
    let texts: Vec<_> = tail.iter().flat_map(|message| &message.rows).map(|row| &row.cells[0]).collect();
    assert_eq!(texts, ["row 999", "row 1000"]);
}

fn a_refused_upload_leaves_nothing(back_end: BackEnd) {
    let provider = Provider::echo();
    let (project, mut servers) = back_end.project(&provider, 0, "");
    let caller = Caller::new(servers.api(), ADMIN_KEY);
    // Enough good rows that some are stored before the fault comes.
    let with = |last: String| upload_parts((0..30).map(|_| "abandoned ".repeat(20_000)).chain([last]));
    let mut unended = with("last".into());
    unended.pop();
    let mut ragged = numbered(3);
    let two_cells = Rows { rows: vec![Row::of(vec!["a".into(), "b".into()])] };
    ragged[2] = UploadDatasetRequest { part: Some(upload_dataset_request::Part::Rows(two_cells)) }.encode_to_vec();
    for (parts, cause) in [
        (unended, "before its `end`"),
        (ragged, "row 2 has 2 cells"),
        (numbered(3)[1..].to_vec(), "starts with its header"),
        (with("x".repeat((16 << 20) + 1)), "row 31 is larger than the limit of 16 MiB"),
        (with("x".repeat(33 << 20)), "too large"),
    ] {
        let refusal = caller.upload(parts).unwrap_err();
        assert!(refusal.message().contains(cause), "{refusal}");
    }
    match &servers {
        crate::Servers::Cluster(cluster) => {
            let count = "SELECT (SELECT count(*) FROM datasets) + (SELECT count(*) FROM chunks)";
            assert_eq!(cluster.postgres.query(count).trim(), "0");
        }
        _ => assert!(!crate::data_folder::holds(&project, "abandoned")),
    }
}

fn lists_come_in_pages(back_end: BackEnd) {
    let provider = Provider::echo();
    let (project, mut servers) = back_end.project(&provider, 0, "");
    let caller = Caller::new(servers.api(), ADMIN_KEY);
    let ids: Vec<_> = (1..=5).map(|rows| caller.upload(numbered(rows)).unwrap().id).collect();
    assert_eq!(caller.upload(numbered(2)).unwrap().id, ids[1]);
    let (mut sizes, mut page_token) = (Vec::new(), String::new());
    for _ in 0..3 {
        let page: ListDatasetsResponse =
            caller.ask("DatasetService/ListDatasets", ListDatasetsRequest { page_size: 2, page_token }).unwrap();
        sizes.extend(page.datasets.iter().map(|dataset| dataset.row_count));
        page_token = page.next_page_token;
    }
    assert_eq!((sizes, page_token), (vec![5, 4, 3, 2, 1], String::new()));

    caller.ask::<SubmitRunResponse>(SUBMIT, submission(&ids[0], "")).unwrap();
    project.run(&format!("dataset delete {}", ids[0])).exits(2).says("a run uses this dataset");
    eventually("the run ends", || project.status()["state"] == "finished");
    project.json(&format!("delete {}", project.last_run()));
    project.json(&format!("dataset delete {}", ids[0]));
}

#[test]
fn health_and_reflection_need_no_key_and_errors_have_details() {
    let provider = Provider::echo();
    let (_project, mut servers) = BackEnd::Serve.project(&provider, 0, "");
    let caller = Caller::new(servers.api(), ADMIN_KEY);
    caller.runtime.block_on(async {
        let health = HealthClient::new(caller.channel.clone()).check(HealthCheckRequest::default()).await.unwrap();
        assert_eq!(health.get_ref().status(), ServingStatus::Serving);
        let list = ServerReflectionRequest {
            host: String::new(),
            message_request: Some(MessageRequest::ListServices(String::new())),
        };
        let replies = ServerReflectionClient::new(caller.channel.clone())
            .server_reflection_info(tokio_stream::iter([list]))
            .await;
        let services = format!("{:?}", replies.unwrap().into_inner().message().await.unwrap());
        assert!(services.contains("rowcall.v1.RunService"), "{services}");
    });
    let refusal = caller.ask::<SubmitRunResponse>(SUBMIT, submission("", "")).unwrap_err();
    assert_eq!(
        (refusal.code(), refusal.get_details_error_info().unwrap().domain.as_str()),
        (Code::InvalidArgument, "rowcall")
    );
    assert_eq!(refusal.get_details_bad_request().unwrap().field_violations[0].field, "prompt");
}

#[test]
fn the_python_example_works_from_generated_stubs() {
    let python = std::env::var("ROWCALL_TEST_PYTHON").expect("scripts/test sets ROWCALL_TEST_PYTHON");
    let root = env!("CARGO_MANIFEST_DIR");
    let provider = Provider::echo();
    let (project, mut servers) = BackEnd::Serve.project(&provider, 500, "");
    let run = |arguments: &[&str]| {
        let mut command = Command::new(&python);
        command.args(arguments).current_dir(project.path("")).env("PYTHONPATH", ".").env("ROWCALL_TOKEN", ADMIN_KEY);
        Ended::of(&Process::spawn(&mut command)).exits(0)
    };
    run(&[
        "-m",
        "grpc_tools.protoc",
        "-I",
        &format!("{root}/proto"),
        "--python_out=.",
        "--grpc_python_out=.",
        "rowcall/v1/rowcall.proto",
    ]);
    let address = format!("127.0.0.1:{}", servers.api().port);
    let ended = run(&[&format!("{root}/examples/python/client.py"), &address, "in.csv", "m", "{{text}}"])
        .says("row 500: ROW_STATUS_OK");
    project.write("out.csv", ended.stdout);
    project.assert_echoes("out.csv", 500);
}
