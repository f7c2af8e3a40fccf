"""The `sizing` scenario: what a row costs each part of a cluster, in CPU time, bytes and memory.

Run as a module, it is a provider whose answers are long, which the stand-in's are not.
"""

import asyncio
import json
import re
import subprocess
import sys
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

import uvloop
from aiohttp import web

from . import report
from .contenders import Setup, cluster
from .dataset import INSTRUCTION, answer_to, check_answers, write_reviews
from .measure import measure
from .stage import Stage, free_port, is_listening, new_stage
from .work import AGENT, PROMPT, WORKFLOW, Work

LONG_INSTRUCTION = INSTRUCTION * 54
ANSWER_REPEATS = 125


def has_long_answer(row: list[str], result: list[str]) -> bool:
    return result == [*row, answer_to(LONG_INSTRUCTION + row[1]) * ANSWER_REPEATS, "ok"]


LONG = Work(prompt=LONG_INSTRUCTION + "{{review}}", is_right=has_long_answer)


@dataclass(frozen=True)
class Case:
    work: Work
    rows: int
    # These two allow a little over a billion calls a day.
    latency_ms: int = 200
    in_flight: int = 2_500


CASES = {
    "Short": Case(PROMPT, 200_000),
    "Long": Case(LONG, 100_000),
    "Slow": Case(PROMPT, 100_000, latency_ms=2_000, in_flight=10_000),
    "Workflow": Case(WORKFLOW, 40_000),
    "Agent": Case(AGENT, 40_000),
}
PARTS = {"coordinator": "coordinator", "worker": "worker", "postgres": "Postgres", "redis": "Redis"}


def ask(*command: str) -> str:
    return subprocess.check_output(command, text=True)


def byte_counts(database: str, redis: str) -> dict[str, int]:
    query = "SELECT pg_database_size(current_database()), pg_current_wal_lsn() - '0/0'"
    stored, logged = ask("psql", "--no-psqlrc", "-At", "-c", query, database).split("|")
    traffic = re.findall(r"total_net_(?:in|out)put_bytes:(\d+)", ask("redis-cli", "-u", redis, "info", "stats"))
    return {"kept in Postgres": int(stored), "of WAL": int(logged), "to and from Redis": sum(map(int, traffic))}


def start_provider(stage: Stage, stand_in: Path, case: Case) -> str:
    if case.work is not LONG:
        return stage.start_stand_in(stand_in, case.latency_ms, case.work.stand_in_flags())
    port = free_port()
    stage.serve(
        "stand-in", [sys.executable, "-m", __name__, str(port), str(case.latency_ms)], lambda: is_listening(port)
    )
    return f"http://127.0.0.1:{port}/v1"


def only_run(stage: Stage, rowcall: Path) -> str:
    return str(
        json.loads(subprocess.check_output([rowcall, "runs", "--json"], env=stage.environment))["runs"][0]["run"]
    )


def run_case(stage: Stage, rowcall: Path, stand_in: Path, case: Case, rows: int) -> dict[str, float]:
    work, provider = case.work, start_provider(stage, stand_in, case)
    client = cluster(stage, Setup(rowcall, 1, provider, case.in_flight, work.tool, work.prompt, work.workflow))
    database, redis = stage.environment["ROWCALL_DATABASE"], stage.environment["ROWCALL_REDIS"]
    # As it is deployed.
    ask("redis-cli", "-u", redis, "config", "set", "appendonly", "no")
    source, output = stage.folder / "input.csv", stage.folder / "output.csv"
    write_reviews(source, range(1, rows + 1))
    before = byte_counts(database, redis)
    measured = measure(stage, client(source, output))
    after = byte_counts(database, redis)
    check_answers(source, output, work.is_right)
    deletion = measure(stage, [rowcall, "delete", only_run(stage, rowcall)])
    return {
        "Rows": rows,
        "Rows a second": rows / measured.seconds,
        "Rows deleted a second": rows / deletion.seconds,
        **{f"CPU µs a row, {name}": measured.cpu_seconds[part] * 1e6 / rows for part, name in PARTS.items()},
        **{f"Bytes a row {name}": (after[name] - before[name]) / rows for name in after},
        **{f"Peak MB, {name}": measured.peak_bytes[part] / report.MEGABYTE for part, name in PARTS.items()},
    }


def run(flags: Namespace) -> None:
    columns = []
    for name, case in CASES.items():
        print(f"sizing: {name}", file=sys.stderr, flush=True)
        with new_stage(flags.folder) as stage:
            columns.append(
                run_case(stage, flags.binary, flags.stand_in, case, flags.rows[0] if flags.rows else case.rows)
            )
    lines = ([figure, *(f"{column[figure]:,.0f}" for column in columns)] for figure in columns[0])
    print("### sizing: one coordinator, one worker, one run each\n")
    print(report.table(["", *CASES], lines), flush=True)


def serve_long_answers(port: int, latency_ms: int) -> None:
    async def complete(request: web.Request) -> web.Response:
        prompt = (await request.json())["messages"][-1]["content"]
        await asyncio.sleep(latency_ms / 1000)
        message = {"role": "assistant", "content": answer_to(prompt) * ANSWER_REPEATS}
        usage = {"prompt_tokens": 550, "completion_tokens": 250}
        return web.json_response({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage})

    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    web.run_app(app, host="127.0.0.1", port=port, backlog=4096, access_log=None, loop=uvloop.new_event_loop())


if __name__ == "__main__":
    serve_long_answers(*map(int, sys.argv[1:]))
