"""The contenders. Each starts its servers on a stage, and returns the command that turns an input into an output."""

import secrets
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .dataset import INSTRUCTION
from .stage import Command, Stage, free_port, is_listening

BENCH = Path(__file__).resolve().parents[1]

Client = Callable[[Path, Path], Command]


@dataclass(frozen=True)
class Setup:
    rowcall: Path
    workers: int
    provider: str
    in_flight: int | None
    """None leaves Rowcall to find it."""


def write_config(stage: Stage, setup: Setup) -> Command:
    config = stage.folder / "bench.toml"
    concurrency = f"concurrency = {setup.in_flight}\n" if setup.in_flight else ""
    config.write_text(
        f'[providers.bench]\nkind = "openai"\nbase_url = "{setup.provider}"\n\n'
        f'[models.bench]\nprovider = "bench"\nname = "stand-in"\n{concurrency}'
    )
    return ["--config", config]


def rowcall_run(stage: Stage, setup: Setup, flags: Command) -> Client:
    prompt = ["--model", "bench", "--prompt", INSTRUCTION + "{{review}}"]
    run: Command = [setup.rowcall, "run", *prompt, "--data-dir", stage.folder / "data", *flags]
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
    stage.serve("coordinator", coordinator, lambda: is_listening(port))
    for number in range(1, setup.workers + 1):
        name = f"worker {number}" if setup.workers > 1 else "worker"
        stage.serve(name, [setup.rowcall, "worker", *shared, "--coordinator", f"http://{address}"])
    return rowcall_run(stage, setup, ["--server", f"http://{address}"])


def bullmq(stage: Stage, setup: Setup) -> Client:
    port = str(stage.start_redis())
    stage.serve("worker", ["node", BENCH / "bullmq/worker.js", port, setup.provider, str(setup.in_flight)])
    return lambda source, output: ["node", BENCH / "bullmq/client.js", port, INSTRUCTION, source, output]


def aiohttp(_stage: Stage, setup: Setup) -> Client:
    script: Command = [sys.executable, BENCH / "aiohttp_script.py", setup.provider, str(setup.in_flight), INSTRUCTION]
    return lambda source, output: [*script, source, output]


CONTENDERS = {contender.__name__: contender for contender in (embedded, cluster, bullmq, aiohttp)}
ROWCALL = ("embedded", "cluster")
