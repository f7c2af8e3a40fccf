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
    branches: bool = False
    """Whether a row goes through workflow.yaml, or a peer's code for the same."""

    @property
    def shape(self) -> str:
        return "workflow" if self.branches else "prompt"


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


def write_config(stage: Stage, setup: Setup) -> Command:
    config = stage.folder / "bench.toml"
    concurrency = f"concurrency = {setup.in_flight}\n" if setup.in_flight else ""
    config.write_text(
        f'[providers.bench]\nkind = "openai"\nbase_url = "{setup.provider}"\n\n'
        f'[models.bench]\nprovider = "bench"\nname = "stand-in"\n{concurrency}'
        + (tools_config(setup.tool) if setup.tool else "")
    )
    return ["--config", config]


def rowcall_run(stage: Stage, setup: Setup, flags: Command) -> Client:
    prompt = ["--model", "bench", "--prompt", setup.prompt, *(["--tools", setup.tool] if setup.tool else [])]
    job: Command = [BENCH / "workflow.yaml"] if setup.branches else [*prompt]
    run: Command = [setup.rowcall, "run", *job, "--data-dir", stage.folder / "data", *flags]
    return lambda source, output: [*run, "--input", source, "--output", output]


def embedded(stage: Stage, setup: Setup) -> Client:
    return rowcall_run(stage, setup, write_config(stage, setup))


def cluster(stage: Stage, setup: Setup) -> Client:
    stage.environment["ROWCALL_TOKEN"] = secrets.token_hex(24)
    shared: Command = [*write_config(stage, setup), "--redis", f"redis://127.0.0.1:{stage.start_redis()}"]
    database = stage.start_postgres()
    port = free_port()
    address = f"127.0.0.1:{port}"
    coordinator: Command = [setup.rowcall, "coordinator", *shared, "--listen", address, "--database", database]
    stage.serve("coordinator", [*coordinator, "--file-store", stage.folder / "files"], lambda: is_listening(port))
    for number in range(1, setup.workers + 1):
        name = f"worker {number}" if setup.workers > 1 else "worker"
        stage.serve(name, [setup.rowcall, "worker", *shared, "--coordinator", f"http://{address}"])
    return rowcall_run(stage, setup, ["--server", f"http://{address}"])


def bullmq(stage: Stage, setup: Setup) -> Client:
    port = str(stage.start_redis())
    arguments = [port, setup.provider, str(setup.in_flight), peer_tools(setup), setup.shape, INSTRUCTION]
    stage.serve("worker", ["node", BENCH / "bullmq/worker.js", *arguments])
    return lambda source, output: ["node", BENCH / "bullmq/client.js", port, INSTRUCTION, source, output]


def aiohttp(_stage: Stage, setup: Setup) -> Client:
    script: Command = [sys.executable, BENCH / "aiohttp_script.py", setup.provider, str(setup.in_flight), INSTRUCTION]
    return lambda source, output: [*script, peer_tools(setup), setup.shape, source, output]


CONTENDERS = {contender.__name__: contender for contender in (embedded, cluster, bullmq, aiohttp)}
ROWCALL = ("embedded", "cluster")
