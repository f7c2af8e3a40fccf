"""What the chart renders, and what it refuses."""

import json
import re
import subprocess

import pytest
import yaml
from chart import CHART, MONITORING, SHARED_FILES, render, workloads
from manual import section
from processes import ROOT, run


def pod(objects, role):
    return objects[f"Deployment/rowcall-{role}"]["spec"]["template"]


def variables(objects, role):
    return {it["name"]: it.get("value") or it["valueFrom"] for it in pod(objects, role)["spec"]["containers"][0]["env"]}


def test_lint_passes_with_every_option_on():
    options = "ingress.host=a.example,autoscaling.kind=keda," + ",".join(f"monitoring.{it}=true" for it in MONITORING)
    run("helm", "lint", "--strict", CHART, "--set", options)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("coordinator.replicas=2", "several coordinators need the same files"),
        ("coordinator.replicas=2,files.existingClaim=mine", "several coordinators need the same files"),
        ("worker.replica=3", "'replica' not allowed"),
        ("workers.replicas=3", "'workers' not allowed"),
        ("worker.slots=0", "/worker/slots"),
        ("service.port=70000", "/service/port"),
        ("files.s3=bucket/prefix", "/files/s3"),
        ("files.size=20", "/files/size"),
        ("postgres.urlSecret=postgres://me:word@host/db", "/postgres/urlSecret"),
        ("env.ROWCALL_TOKEN=word", "/env/ROWCALL_TOKEN"),
        ("autoscaling.kind=KEDA", "/autoscaling/kind"),
        ("autoscaling.minWorkers=30", "minWorkers is above"),
        ("config=./rowcall.toml", "config is not TOML"),
    ],
)
def test_wrong_values_are_refused(setting, cause):
    done = subprocess.run(["helm", "template", CHART, "--set", setting], capture_output=True, text=True)
    assert done.returncode != 0
    assert cause in done.stderr


def test_an_old_coordinator_stays_until_the_new_one_is_ready_if_they_can_share_files():
    def rollout(**files):
        return render(files=files)["Deployment/rowcall-coordinator"]["spec"]["strategy"]["rollingUpdate"]

    assert rollout() == {"maxSurge": 0, "maxUnavailable": 1}
    assert rollout(s3="s3://bucket") == rollout(**SHARED_FILES) == {"maxSurge": 1, "maxUnavailable": 0}


@pytest.mark.parametrize(
    ("config", "given", "seconds"),
    [
        ("", 0, 930),
        ("[models.a]\ntimeout_seconds = 60\n[models.b]\ntimeout_seconds = 1_800\n[models.c]", 0, 1830),
        ("[mcp.crm]\ntimeout_seconds = 1000.0", 0, 1030),
        ("[models.b]\ntimeout_seconds = 1800", 100, 100),
    ],
)
def test_the_grace_period_fits_the_longest_call(config, given, seconds):
    objects = render(config=config, worker={"graceSeconds": given})
    assert pod(objects, "worker")["spec"]["terminationGracePeriodSeconds"] == seconds


def test_the_configuration_arrives_as_written():
    config = "  # 모델 {{ .Values }} $(HOME) <&>\r\nretention_days = 30\n\n"
    assert render(config=config)["ConfigMap/rowcall-config"]["data"] == {"rowcall.toml": config}


def test_variables_replace_the_charts_own_and_numbers_stay_whole():
    objects = render(env={"ROWCALL_LOG_FORMAT": "text", "A": 2_000_000, "B": True}, worker={"env": {"B": False}})
    assert variables(objects, "worker").items() >= {"ROWCALL_LOG_FORMAT": "text", "A": "2000000", "B": "false"}.items()
    assert variables(objects, "coordinator")["B"] == "true"


def test_outside_servers_replace_the_bundled_ones_and_workers_get_only_redis():
    outside = {"postgres": {"urlSecret": "pg"}, "redis": {"urlSecret": "queue"}, "files": {"s3": "s3://bucket/files"}}
    objects = render(existingSecret="mine", **outside)
    assert [name for name in objects if re.search("postgres|redis|files|Secret", name)] == []

    def secrets(role):
        return {name: value["secretKeyRef"] for name, value in variables(objects, role).items() if type(value) is dict}

    assert secrets("worker") == {"ROWCALL_REDIS": {"name": "queue", "key": "url"}}
    assert secrets("coordinator") == secrets("worker") | {
        "ROWCALL_DATABASE": {"name": "pg", "key": "url"},
        "ROWCALL_TOKEN": {"name": "mine", "key": "token"},
    }
    assert variables(objects, "coordinator")["ROWCALL_FILE_STORE"] == "s3://bucket/files"


def test_network_policies_open_only_the_links_that_are_used():
    objects = render(networkPolicy={"metricsFrom": [], "workerEgress": [], "coordinatorEgress": []})

    def rules(component, direction, side):
        return {
            (peer.get("podSelector", {}).get("matchLabels", {}).get("app.kubernetes.io/component", "any"), it["port"])
            for rule in objects[f"NetworkPolicy/rowcall-{component}"]["spec"].get(direction) or []
            for peer in rule.get(side, [{}])
            for it in rule["ports"]
        }

    assert {it: rules(it, "ingress", "from") for it in ("coordinator", "worker", "postgres", "redis")} == {
        "coordinator": {("worker", 7070), ("any", 7070)},
        "worker": set(),
        "postgres": {("coordinator", 5432)},
        "redis": {("coordinator", 6379), ("worker", 6379)},
    }
    assert rules("coordinator", "egress", "to") == {("any", 53), ("postgres", 5432), ("redis", 6379)}
    assert rules("worker", "egress", "to") == {("any", 53), ("coordinator", 7070), ("redis", 6379)}
    assert [name for name in render(networkPolicy={"enabled": False}) if "NetworkPolicy" in name] == []


def test_the_chart_ships_the_alerts_and_the_dashboard():
    objects = render(monitoring=MONITORING | {"labels": {"release": "watch"}})
    rule, dashboard = objects["PrometheusRule/rowcall-monitoring"], objects["ConfigMap/rowcall-monitoring"]
    assert rule["spec"] == yaml.safe_load((ROOT / "deploy/alerts.yaml").read_text())
    assert rule["metadata"]["labels"]["release"] == "watch"
    assert json.loads(dashboard["data"]["rowcall.json"]) == json.loads((ROOT / "deploy/dashboard.json").read_text())
    assert dashboard["metadata"]["labels"]["grafana_dashboard"] == "1"


def test_the_manuals_values_for_production_leave_nothing_bundled():
    values = yaml.safe_load(re.search("```yaml(.*?)```", section("kubernetes.md", "For production"), re.DOTALL)[1])
    assert [it["metadata"]["name"] for it in workloads(render(**values))] == ["rowcall-coordinator", "rowcall-worker"]


def test_versions_agree():
    cargo = (ROOT / "Cargo.toml").read_text()
    version, rust = (re.search(rf'^{key} = "(.*)"', cargo, re.MULTILINE)[1] for key in ("version", "rust-version"))
    assert pod(render(), "worker")["spec"]["containers"][0]["image"] == f"rowcall:{version}"
    assert f"rowcall:{version}}}" in (ROOT / "deploy/compose.yaml").read_text()
    assert f"FROM rust:{rust}-" in (ROOT / "deploy/Dockerfile").read_text()
    tested = (ROOT / "requirements-dev.txt").read_text().splitlines()
    assert re.search("^pandas==.*", (ROOT / "deploy/requirements.txt").read_text(), re.MULTILINE)[0] in tested
