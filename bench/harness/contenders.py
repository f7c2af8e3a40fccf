"""The contenders. Each starts its servers on a stage, and returns the command that turns an input into an output."""

import json
import secrets
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .dataset import INSTRUCTION
from .stage import Command, Stage, free_port, is_listening

BENCH = Path(__file__).resolve().parents[1]
TARGET = BENCH.parent / "target"
PEERS_PYTHON = TARGET / "tools/peers/bin/python"
# need_pgvector puts it there, or else adds the extension to the Postgres on PATH.
PGVECTOR_PROGRAMS = TARGET / "tools/off-path/pgvector/bin"
GRPC_CLIENT: Command = [sys.executable, BENCH / "grpc_client.py"]

Client = Callable[[Path, Path], Command]

CLOCK = "get_current_time"
DATASET_TOOLS = (
    "inspect_dataset",
    "search_documents",
    "search_in_document",
    "read_document_pages",
    "read_file_by_key",
    "inspect_excel_formulas",
    "run_python",
)


@dataclass(frozen=True)
class Setup:
    rowcall: Path
    workers: int
    provider: str
    in_flight: int | None
    """None leaves Rowcall to find it."""
    tool: str | None = None
    """The one tool that the model is offered. The peers have only the clock."""
    prompt: str = INSTRUCTION + "{{review}}"
    """Rowcall's."""
    workflow: str | None = None
    """The text of a workflow file, to run in place of the prompt. The peers have only workflow.yaml, as code."""
    config: str = ""
    """More of Rowcall's configuration."""
    pgvector: bool = False

    @property
    def shape(self) -> str:
        return "workflow" if self.workflow else "prompt"


def tools_config(tool: str) -> str:
    """Turns off the other tools that come with a dataset, so that every contender sends the same request."""
    sections = {name: f"enabled = {json.dumps(name == tool)}\n" for name in DATASET_TOOLS}
    sections["run_python"] += f"python = {json.dumps(sys.executable)}\n"
    return "".join(f"\n[tools.{name}]\n{keys}" for name, keys in sections.items())


def peer_tools(setup: Setup) -> str:
    """The request's `tools`, as JSON, in the words that Rowcall has for its clock."""
    about = "Gives the current date, time, weekday and UTC offset. Use it to learn what day today is."
    zone = "An IANA time zone, such as Asia/Seoul or UTC. Leave it out for the local one."
    parameters = {"type": "object", "properties": {"timezone": {"type": "string", "description": zone}}}
    clock = {"type": "function", "function": {"name": CLOCK, "description": about, "parameters": parameters}}
    return json.dumps([clock] if setup.tool else [])


def configure(stage: Stage, setup: Setup) -> None:
    """From now on, any `rowcall` command on the stage has this configuration and the stage's data folder."""
    config = stage.folder / "bench.toml"
    concurrency = f"concurrency = {setup.in_flight}\n" if setup.in_flight else ""
    config.write_text(
        f'[providers.bench]\nkind = "openai"\nbase_url = "{setup.provider}"\n\n'
        f'[models.bench]\nprovider = "bench"\nname = "stand-in"\n{concurrency}'
        + (tools_config(setup.tool) if setup.tool else "")
        + setup.config
    )
    stage.environment["ROWCALL_CONFIG"] = str(config)
    stage.environment["ROWCALL_DATA_DIR"] = str(stage.folder / "data")
    stage.environment["ROWCALL_TOKEN"] = secrets.token_hex(24)


def start_server(stage: Stage, name: str, command: Command) -> None:
    """From now on, clients on the stage use this one."""
    port = free_port()
    stage.serve(name, [*command, "--listen", f"127.0.0.1:{port}"], lambda: is_listening(port))
    stage.environment["ROWCALL_SERVER"] = f"http://127.0.0.1:{port}"


def run_command(stage: Stage, setup: Setup, program: Command) -> Client:
    job: Command = ["--model", "bench", "--prompt", setup.prompt, *(["--tools", setup.tool] if setup.tool else [])]
    if setup.workflow:
        (stage.folder / "workflow.yaml").write_text(setup.workflow)
        job = [stage.folder / "workflow.yaml"]
    return lambda source, output: [*program, "run", *job, "--input", source, "--output", output]


def embedded(stage: Stage, setup: Setup) -> Client:
    configure(stage, setup)
    return run_command(stage, setup, [setup.rowcall])


def serve(stage: Stage, setup: Setup) -> Client:
    client = embedded(stage, setup)
    start_server(stage, "serve", [setup.rowcall, "serve"])
    return client


def cluster(stage: Stage, setup: Setup) -> Client:
    client = embedded(stage, setup)
    programs = PGVECTOR_PROGRAMS if setup.pgvector and PGVECTOR_PROGRAMS.exists() else Path()
    stage.environment["ROWCALL_REDIS"] = f"redis://127.0.0.1:{stage.start_redis()}"
    stage.environment["ROWCALL_DATABASE"] = stage.start_postgres(programs)
    start_server(stage, "coordinator", [setup.rowcall, "coordinator"])
    for number in range(1, setup.workers + 1):
        name = f"worker {number}" if setup.workers > 1 else "worker"
        stage.serve(name, [setup.rowcall, "worker", "--coordinator", stage.environment["ROWCALL_SERVER"]])
    return client


def grpc(stage: Stage, setup: Setup) -> Client:
    cluster(stage, setup)
    return run_command(stage, setup, GRPC_CLIENT)


def bullmq(stage: Stage, setup: Setup) -> Client:
    port = str(stage.start_redis())
    arguments = [port, setup.provider, str(setup.in_flight), peer_tools(setup), setup.shape, INSTRUCTION]
    stage.serve("worker", ["node", BENCH / "bullmq/worker.js", *arguments])
    return lambda source, output: ["node", BENCH / "bullmq/client.js", port, INSTRUCTION, source, output]


def aiohttp(_stage: Stage, setup: Setup) -> Client:
    script: Command = [sys.executable, BENCH / "aiohttp_script.py", setup.provider, str(setup.in_flight), INSTRUCTION]
    return lambda source, output: [*script, peer_tools(setup), setup.shape, source, output]


def durable(stage: Stage, setup: Setup, script: str) -> Client:
    arguments = [stage.start_postgres(), setup.provider, str(setup.in_flight), INSTRUCTION]
    return lambda source, output: [PEERS_PYTHON, BENCH / "durable" / script, *arguments, source, output]


def dbos(stage: Stage, setup: Setup) -> Client:
    return durable(stage, setup, "dbos_script.py")


def langgraph(stage: Stage, setup: Setup) -> Client:
    return durable(stage, setup, "langgraph_script.py")


CONTENDERS = {it.__name__: it for it in (embedded, serve, cluster, grpc, bullmq, aiohttp, dbos, langgraph)}
ROWCALL = ("embedded", "cluster")
DURABLE = ("dbos", "langgraph")
