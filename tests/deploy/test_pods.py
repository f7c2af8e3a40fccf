"""Real processes, from the chart's arguments, variables and configuration, and what Prometheus sees of them."""

import json
import re
import socket

import pytest
import yaml
from chart import MONITORING, SHARED_FILES, Pods, port_number, render
from client import RUNS_PYTHON, Client
from processes import ROOT, fetch
from prometheus import Prometheus

CONFIG = """
[providers.lab]
kind = "openai"
base_url = "{}"
api_key_env = "LAB_KEY"

[models.small]
provider = "lab"
name = "stand-in"

[providers.down]
kind = "openai"
base_url = "http://127.0.0.1:{}/v1"

[models.down]
provider = "down"
name = "down"
concurrency = 4
"""
ALERTS = yaml.safe_load((ROOT / "deploy/alerts.yaml").read_text())["groups"][0]["rules"]
PANELS = json.loads((ROOT / "deploy/dashboard.json").read_text())["panels"]
TARGETS = [target for panel in PANELS for target in panel["targets"]]


def demand(pods):
    """What KEDA would read."""
    scaler = pods.objects["ScaledObject/rowcall-worker"]["spec"]["triggers"][0]["metadata"]
    status, text = fetch(pods.local(scaler["url"]))
    assert status == 200, text
    return json.loads(text)[scaler["valueLocation"]] / int(scaler["targetValue"])


def monitored(pods):
    """The URLs that the ServiceMonitor leads to."""
    monitor = pods.objects["ServiceMonitor/rowcall-monitoring"]["spec"]
    return [
        pods.url(container, port_number(container, port["targetPort"]))
        for it in pods.objects.values()
        if it["kind"] == "Service" and monitor["selector"]["matchLabels"].items() <= it["metadata"]["labels"].items()
        for port in it["spec"]["ports"]
        if port["name"] == monitor["endpoints"][0]["port"]
        for container in pods.pods[it["spec"]["selector"]["app.kubernetes.io/component"]]
    ]


@pytest.fixture(scope="module")
def pods():
    """Two coordinators that began together on an empty database, and a worker."""
    with Pods() as pods, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        objects = render(
            config=CONFIG.format(pods.start_provider(*RUNS_PYTHON), deaf.getsockname()[1]),
            coordinator={"replicas": 2},
            worker={"envSecrets": ["keys"]},
            files=SHARED_FILES,
            autoscaling={"kind": "keda"},
            monitoring=MONITORING,
        )
        pods.install(objects, {"keys": {"LAB_KEY": "key"}})
        pods.prometheus = Prometheus(pods, monitored(pods))
        pods.start_all("postgres", "redis", "coordinator")
        pods.wait_for("demand for a first worker, which says what tools there are", lambda: demand(pods) == 1)
        pods.start_all("worker")
        second = pods.url(pods.pods["coordinator"][1], 7070)
        pods.client = Client(pods.folder, second, pods.secrets["rowcall"]["token"])
        yield pods


@pytest.fixture(scope="module")
def prometheus(pods):
    """It sees a job that has ended, and one whose calls are failing."""
    pods.wait_for("every target", lambda: len(pods.prometheus.series("up == 1")) == 3)
    pods.client.check_python_job("small")
    run = pods.client("run", "-m", "down", "-p", "Hello", "--detach")["run"]
    for sign in ("rowcall_model_jobs", 'gen_ai_client_operation_duration_seconds_count{error_type="unavailable"}'):
        pods.wait_for(sign, lambda it=sign: pods.prometheus.series(it))
    pods.client("cancel", run)
    return pods.prometheus


def test_workers_scale_to_zero_and_back(pods):
    pods.wait_for("no demand", lambda: demand(pods) == 0)
    assert pods.stop("worker-0") == 0
    job = ["run", "-m", "small", "-p", "print(6 * 7, end='')", "--tools=run_python"]
    run = pods.client(*job, "--detach")["run"]
    pods.wait_for("demand", lambda: demand(pods) == 1)
    pods.start_all("worker")
    pods.client("watch", run)
    pods.client("export", run, "-o", "out.csv")
    assert pods.client.output() == [["42", "ok"]]


def test_logs_are_json_and_hold_no_secret(pods):
    for name in ("coordinator-0", "coordinator-1", "worker-0"):
        log = pods.log(name).read_text()
        assert [json.loads(line) for line in log.splitlines()]
        assert [key for key, secret in pods.secrets["rowcall"].items() if secret in log] == []


def test_the_dashboard_and_the_alerts_name_only_metrics_and_labels_that_exist(pods, prometheus):
    queries = [it["expr"] for it in [*TARGETS, *ALERTS]]
    selectors = set()
    for query in queries:
        labels = re.findall(r"by \((.*?)\)", query)
        labels = {*re.findall(r"\w+", " ".join(labels)), *re.findall(r"(\w+)(?:=~?|!~)\"", query)}
        for metric in set(re.findall(r"\b(?:rowcall|gen_ai)_\w+", query)) - labels:
            # No tool has failed, so none has `error_type`.
            expected = labels - {"error_type"} if "tool" in metric else labels
            selectors.add(metric + "{" + ",".join(f'{label}!=""' for label in sorted(expected)) + "}")
    selectors.add('rowcall_rows_total{status="failed"}')
    selectors.add('rowcall_run_pauses_total{cause="budget"}')
    selectors.add('rowcall_api_duration_seconds_count{code="OK"}')
    for selector in selectors:
        pods.wait_for(selector, lambda it=selector: prometheus.series(f"last_over_time({it}[10m])"))


def test_every_query_of_the_dashboard_gives_series(pods, prometheus):
    for target in TARGETS:
        query = target["expr"].replace("$namespace", "batch").replace("$__rate_interval", "5m")
        pods.wait_for(query, lambda it=query: prometheus.series(f"last_over_time(({it})[5m:1s])"))
