"""The Compose file as Compose reads it, and its commands and the image's own as real processes."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import replace

import pytest
from client import RUNS_PYTHON, Client
from containers import Container, Engine
from manual import shell_blocks
from processes import ROOT, free_port, run

PORTS = {"coordinator": [7070, 9464], "worker": [9464], "postgres": [5432], "redis": [6379]}
CLEAN = {"PATH": os.environ["PATH"]}


@pytest.fixture
def engine():
    with Engine() as engine:
        shutil.copytree(ROOT / "deploy", engine.folder / "deploy", ignore=shutil.ignore_patterns("*.env"))
        yield engine


def write_secrets(engine):
    """By the manual's own commands."""
    run("bash", "-ec", shell_blocks("containers.md", "Compose")[0], cwd=engine.folder, env=CLEAN)
    return engine.folder / "deploy/.env"


@pytest.mark.parametrize("variable", ["ROWCALL_TOKEN", "POSTGRES_PASSWORD", "REDIS_PASSWORD"])
def test_there_is_no_default_password(engine, variable):
    secrets = write_secrets(engine)
    secrets.write_text(re.sub(f"{variable}=.*", "", secrets.read_text()))
    done = subprocess.run(["docker-compose", "config"], cwd=secrets.parent, env=CLEAN, capture_output=True, text=True)
    assert done.returncode != 0
    assert f"{variable} is missing a value" in done.stderr


def read_services(folder):
    return json.loads(run("docker-compose", "config", "--format=json", cwd=folder, env=CLEAN))["services"]


def test_settings_need_no_edit_of_the_file(engine):
    secrets = write_secrets(engine)
    secrets.write_text(secrets.read_text() + "WORKERS=5\n")
    secrets.with_name("shared.env").write_text("OTEL_SERVICE_NAME=batch\n")
    services = read_services(secrets.parent)
    assert services["worker"]["scale"] == 5
    traced = [name for name, it in services.items() if "OTEL_SERVICE_NAME" in it.get("environment", {})]
    assert traced == ["coordinator", "worker"]


def test_the_services_run_a_job(engine):
    folder = write_secrets(engine).parent
    (folder / "keys.env").write_text(f"OPENAI_API_KEY=key\nOPENAI_BASE_URL={engine.start_provider(*RUNS_PYTHON)}\n")
    services = read_services(folder)
    published = [(name, it["host_ip"], it["target"]) for name in services for it in services[name].get("ports", [])]
    assert published == [("coordinator", "127.0.0.1", 7070)]
    assert [name for name in services if "OPENAI_API_KEY" in services[name].get("environment", {})] == ["worker"]

    engine.routes = {f"{name}:{ports[0]}": (f"{name}-0", ports[0]) for name, ports in PORTS.items()}
    started = {}
    for name in ("postgres", "redis", "coordinator", "worker"):
        service = services[name]
        assert service.get("depends_on", {}).keys() <= started.keys()
        for own in (f"{name}-{number}" for number in range(service.get("scale", 1))):
            mounts = {it["target"]: it.get("source", f"{own}-scratch") for it in service.get("volumes", [])}
            variables = service.get("environment", {})
            started[name] = Container(own, service["image"], service["command"] or [], variables, mounts, PORTS[name])
            engine.start(started[name])
        if check := service.get("healthcheck"):
            proxied = replace(started[name], variables=variables | {"http_proxy": f"http://127.0.0.1:{free_port()}"})
            engine.wait_for(name, lambda it=proxied, test=check["test"]: engine.succeeds(it, test[1:]))

    token = services["coordinator"]["environment"]["ROWCALL_TOKEN"]
    Client(engine.folder, engine.url(started["coordinator"], 7070), token).check_python_job("openai/stand-in")
    assert [engine.stop(name) for name in ("worker-0", "worker-1", "coordinator-0")] == [0, 0, 0]


def test_the_image_serves_by_itself(engine):
    provider = engine.start_provider(*RUNS_PYTHON)
    variables = {"ROWCALL_TOKEN": "token", "OPENAI_API_KEY": "key", "OPENAI_BASE_URL": provider}
    container = Container("image", "rowcall:any", [], variables, {"/data": "data", "/tmp": "tmp"}, [7070])
    engine.start(container)
    engine.wait_for("the console", lambda: engine.answers(container, 7070, "/"))
    Client(engine.folder, engine.url(container, 7070), "token").check_python_job("openai/stand-in")
    assert engine.stop("image") == 0
