"""The figures as Markdown."""

import json
import platform
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path

import psutil

from .contenders import BENCH
from .limits import Limit, Outcome
from .measure import Measurement, Results, median_run

MEGABYTE = 1_000_000


def line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |\n"


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "".join(map(line, [header, ["---"] * len(header), *rows]))


def by_process(values: Mapping[str, float], style: str) -> str:
    """Numbered workers are summed."""
    sums: dict[str, float] = defaultdict(float)
    for name, value in values.items():
        sums[re.sub(r" \d+$", "s", name)] += value
    return ", ".join(f"{name} {value:{style}}" for name, value in sums.items())


def results_row(contender: str, rows: int, repeats: list[Measurement], nodes: int) -> list[str]:
    """Every figure but the range is from the median run."""
    median, speeds = median_run(repeats), [rows * nodes / it.seconds for it in repeats]
    speed = f"{rows * nodes / median.seconds:,.0f}"
    if len(repeats) > 1:
        speed += f" ({min(speeds):,.0f} to {max(speeds):,.0f})"
    megabytes = {name: peak / MEGABYTE for name, peak in median.peak_bytes.items() if name != "stand-in"}
    cpu, total = by_process(median.cpu_seconds, ".1f"), f"{median.own_bytes / MEGABYTE:,.0f}"
    return [contender, f"{rows:,}", speed, f"{median.seconds:.1f}", cpu, total, by_process(megabytes, ".0f")]


def results(measured: Results, nodes: int) -> str:
    speed = "Nodes/s" if nodes > 1 else "Rows/s"
    header = ["Contender", "Rows", speed, "Seconds", "CPU seconds", "Peak MB without Postgres", "Peak MB by process"]
    return table(header, (results_row(*key, repeats, nodes) for key, repeats in measured.items()))


def limits_row(name: str, limit: Limit, fleet: str, outcome: Outcome) -> list[str]:
    counts = (f"{count:,}" for count in (limit.rows, outcome.rows_lost))
    shares = (f"{share:.1%}" for share in (outcome.used, outcome.refused))
    return [name, limit.setting(), fleet, *counts, *shares, f"{outcome.peak_in_flight:,}", f"{outcome.seconds:.1f}"]


def limits(rows: Iterable[list[str]]) -> str:
    header = ["Limit", "Size", "Workers", "Rows", "Rows lost", "Limit used", "Calls refused", "Peak in flight"]
    return table([*header, "Seconds"], rows)


def version_of(program: str | Path) -> str:
    printed = subprocess.run([program, "--version"], capture_output=True, text=True, check=True).stdout
    found = re.search(r"\d+(\.\d+)+", printed)
    return found[0] if found else printed.strip()


def machine(rowcall: Path | None) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    cores = len(psutil.Process().cpu_affinity())
    memory = psutil.virtual_memory().total / 2**30
    packages = json.loads((BENCH / "bullmq/package.json").read_text())["dependencies"]
    pinned = dict(line.split("==") for line in (BENCH / "durable/requirements.txt").read_text().split())
    versions = {
        **({"Rowcall": version_of(rowcall)} if rowcall else {}),
        "Redis": version_of("redis-server"),
        "Postgres": version_of("postgres"),
        "Node.js": version_of("node"),
        **{name: packages[name] for name in ("bullmq", "undici")},
        "Python": platform.python_version(),
        **{name: version(name) for name in ("aiohttp", "uvloop", "grpcio")},
        **{name: pinned[name] for name in ("dbos", "langgraph", "langgraph-checkpoint-postgres")},
    }
    return (
        f"{cores} cores of {model[1] if model else platform.machine()}, {memory:.0f} GiB, Linux {platform.release()}.\n"
        f"{', '.join(f'{name} {number}' for name, number in versions.items())}.\n"
    )
