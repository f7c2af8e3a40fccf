//! Traces and metrics, as a real OTLP receiver takes them.

use std::collections::BTreeSet;

use opentelemetry_proto::tonic::{
    collector::{metrics::v1::ExportMetricsServiceRequest, trace::v1::ExportTraceServiceRequest},
    common::v1::{KeyValue, any_value::Value},
    trace::v1::Span,
};
use prost::Message;
use rowcall_testkit::{
    ADMIN_KEY, Certificates, Cluster, Collector, Project, Provider, Reply, Server, eventually, free_port,
};
use serde_json::json;

use crate::{RUN, project};

/// With the service that sent it.
struct Seen(String, Span);

fn text(attributes: &[KeyValue], key: &str) -> String {
    match attributes.iter().find(|it| it.key == key).and_then(|it| it.value.clone()?.value) {
        Some(Value::StringValue(text)) => text,
        Some(Value::IntValue(number)) => number.to_string(),
        _ => String::new(),
    }
}

fn spans(collector: &Collector) -> Vec<Seen> {
    let requests =
        collector.accepted("traces").into_iter().map(|body| ExportTraceServiceRequest::decode(&*body).unwrap());
    let of_service = |group: opentelemetry_proto::tonic::trace::v1::ResourceSpans| {
        let service = text(&group.resource.unwrap().attributes, "service.name");
        group.scope_spans.into_iter().flat_map(|scope| scope.spans).map(move |span| Seen(service.clone(), span))
    };
    requests.flat_map(|request| request.resource_spans).flat_map(of_service).collect()
}

fn named<'a>(all: &'a [Seen], name: &str) -> Vec<&'a Seen> {
    all.iter().filter(|it| it.1.name == name).collect()
}

/// From the root down, each as `SERVICE: NAME`.
fn path(all: &[Seen], leaf: &Seen) -> Vec<String> {
    let parent = |it: &&Seen| {
        all.iter().find(|other| other.1.span_id == it.1.parent_span_id && other.1.trace_id == it.1.trace_id)
    };
    let up: Vec<_> = std::iter::successors(Some(leaf), parent).collect();
    up.iter().rev().map(|Seen(service, span)| format!("{service}: {}", span.name)).collect()
}

fn export_to(collector: &Collector, project: &mut Project) {
    project.set_env("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.http_url());
}

#[test]
fn a_rows_trace_runs_from_the_command_through_the_queue_to_each_call_and_holds_no_data() {
    let provider = Provider::start(|call| match (call.prompt.as_str(), call.rounds) {
        ("private question 2", _) => Reply::error(400, "bad", "cannot take: private question 2"),
        (_, 0) => Reply::tool_call("get_current_time", json!({"timezone": "private argument"})),
        _ => Reply::text("private answer").usage(120, 20, 7),
    });
    let (collector, mut project) = (Collector::start(), project(&provider, 0, ""));
    project.write("in.csv", "text\nprivate question 1\nprivate question 2\n");
    project.write_job("tools: [get_current_time]");
    project.edit("rowcall.toml", "kind =", "api_key_env = \"LAB_KEY\"\nkind =");
    project.set_env("LAB_KEY", "private-key");
    project.set_env("ROWCALL_LOG_FORMAT", "json");
    export_to(&collector, &mut project);
    let cluster = Cluster::start(&mut project, 1);
    project.run(RUN).exits(1);
    let run = project.last_run();
    let processes = [&cluster.workers[0], &cluster.coordinators[0].process];
    for process in processes {
        process.terminate();
        assert_eq!(process.wait(), 0);
    }

    let all = spans(&collector);
    let (chats, tools) = (named(&all, "chat stand-in"), named(&all, "execute_tool get_current_time"));
    assert_eq!((chats.len(), tools.len()), (3, 1));
    for call in chats.iter().chain(&tools) {
        let expected = [
            "rowcall: rowcall run",
            "rowcall-coordinator: rowcall.v1.RunService/SubmitRun",
            "rowcall-coordinator: invoke_agent",
            "rowcall-coordinator: send job",
            "rowcall-worker: process job",
            &format!("rowcall-worker: {}", call.1.name),
        ];
        assert_eq!(path(&all, call), expected);
    }
    let values = |spans: &[&Seen], keys: &[&str]| -> BTreeSet<String> {
        let of = |it: &&Seen| keys.iter().map(|key| text(&it.1.attributes, key)).collect::<Vec<_>>().join(" ");
        spans.iter().map(of).collect()
    };
    let usage = ["gen_ai.provider.name", "gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens", "error.type"];
    assert!(values(&chats, &usage).is_superset(&["lab 120 7 ".into(), "lab   rejected".into()].into()));
    let rows = values(&named(&all, "invoke_agent"), &["rowcall.run", "rowcall.row", "rowcall.row.status"]);
    assert_eq!(rows, [format!("{run} 1 ok"), format!("{run} 2 failed")].into());

    let requests =
        collector.accepted("metrics").into_iter().map(|it| ExportMetricsServiceRequest::decode(&*it).unwrap());
    let scopes = requests.flat_map(|request| request.resource_metrics).flat_map(|group| group.scope_metrics);
    let metrics: BTreeSet<_> = scopes.flat_map(|scope| scope.metrics).map(|metric| metric.name).collect();
    for name in
        ["gen_ai.client.operation.duration", "gen_ai.client.token.usage", "rowcall.tool.duration", "rowcall.rows"]
    {
        assert!(metrics.contains(name), "{name} is not in {metrics:?}");
    }

    let logs = processes.map(|process| process.stderr()).concat();
    for line in logs.lines() {
        let entry: serde_json::Value = serde_json::from_str(line).unwrap();
        assert!(["timestamp", "level", "message"].iter().all(|key| entry[key].is_string()), "{line}");
    }
    let sent =
        [collector.accepted("traces").concat(), collector.accepted("metrics").concat(), logs.into_bytes()].concat();
    let sent = String::from_utf8_lossy(&sent);
    assert!(!sent.contains("private") && !sent.contains(ADMIN_KEY));
}

#[test]
fn only_a_hundred_rows_of_a_large_run_are_traced_and_none_of_one_that_is_not_sampled() {
    let (collector, provider) = (Collector::start(), Provider::echo());
    let mut project = project(&provider, 2_000, "");
    export_to(&collector, &mut project);
    project.run(RUN).exits(0);
    let all = spans(&collector);
    let rows: BTreeSet<i64> =
        named(&all, "row").iter().map(|it| text(&it.1.attributes, "rowcall.row").parse().unwrap()).collect();
    assert_eq!((rows, named(&all, "chat stand-in").len()), ((1..2_000).step_by(20).collect(), 100));

    project.set_env("TRACEPARENT", "00-0af7651916cd43dd8448eb211c803190-b7ad6b7169203331-00");
    project.run(&format!("{RUN} --fresh")).exits(0);
    assert_eq!((spans(&collector).len(), provider.count()), (all.len(), 4_000));
}

#[test]
fn a_nested_runs_rows_are_in_the_trace_of_the_row_that_started_it() {
    let (collector, provider) = (Collector::start(), Provider::echo());
    let mut project = project(&provider, 2, "");
    project.write("flow.yaml", crate::nested::FAN_OUT);
    export_to(&collector, &mut project);
    project.run("run flow.yaml --message Q").exits(0);
    let all = spans(&collector);
    let path = path(&all, named(&all, "chat stand-in")[0]).join(", ").replace("rowcall: ", "");
    assert_eq!(
        path,
        "rowcall run, rowcall.v1.RunService/SubmitRun, row, send job, process job, execute_tool agent_prompt, \
        rowcall.internal.WorkService/Perform, row, send job, process job, chat stand-in"
    );
}

#[test]
fn the_standard_variables_choose_grpc_and_name_the_service() {
    let (collector, provider) = (Collector::start(), Provider::echo());
    let mut project = project(&provider, 1, "");
    project.set_env("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.grpc_url());
    project.set_env("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc");
    project.set_env("OTEL_SERVICE_NAME", "nightly-labels");
    project.run(RUN).exits(0);
    eventually("the viewer shows the trace", || collector.screen().contains("nightly-labels"));
}

#[test]
fn grpc_over_tls_trusts_the_systems_authorities() {
    let (provider, certificates, port) = (Provider::echo(), Certificates::generate(), free_port());
    let (mut project, other) = (project(&provider, 1, ""), project(&provider, 0, ""));
    // It is no receiver, but it counts the calls that get through to it.
    let tls = format!("--tls-cert {} --tls-key {}", certificates.certificate().display(), certificates.key().display());
    let server = Server::start(&other, &format!("serve {tls} --metrics-listen 127.0.0.1:{port}"));
    project.set_env("OTEL_EXPORTER_OTLP_ENDPOINT", &format!("https://localhost:{}", server.port));
    project.set_env("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc");
    project.set_env("SSL_CERT_FILE", certificates.ca().to_str().unwrap());
    project.run(RUN).exits(0);
    assert!(crate::probes::metric(port, "rowcall_api_duration_seconds_count") >= Some(2.0));
}

#[test]
fn a_receiver_that_is_away_costs_no_row() {
    let provider = Provider::echo();
    let mut project = project(&provider, 50, "");
    project.set_env("OTEL_EXPORTER_OTLP_ENDPOINT", &format!("http://127.0.0.1:{}", free_port()));
    project.run(RUN).exits(0);
    project.assert_echoes("out.csv", 50);
}
