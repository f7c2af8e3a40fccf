"""The figures as Markdown."""

import json
import platform
import re
import subprocess
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path

import psutil

from .contenders import BENCH
from .limits import Limit, Outcome
from .measure import Measurement

MEGABYTE = 1_000_000


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows]) + "\n"


def by_process(values: Mapping[str, float], style: str) -> str:
    return ", ".join(f"{name} {value:{style}}" for name, value in values.items())


def results_row(contender: str, rows: int, repeats: list[Measurement]) -> list[str]:
    """Every figure but the range is from the run with the median time; of two in the middle, the slower."""
    ranked = sorted(repeats, key=lambda measurement: measurement.seconds)
    median = ranked[len(ranked) // 2]
    speed = f"{rows / median.seconds:,.0f}"
    if len(ranked) > 1:
        speed += f" ({rows / ranked[-1].seconds:,.0f} to {rows / ranked[0].seconds:,.0f})"
    megabytes = {name: peak / MEGABYTE for name, peak in median.peak_bytes.items() if name != "stand-in"}
    total = sum(peak for name, peak in megabytes.items() if name != "postgres")
    cpu = by_process(median.cpu_seconds, ".1f")
    seconds = f"{median.seconds:.1f}"
    if median.first_answer_seconds is not None:
        seconds += f", first answer at {median.first_answer_seconds:.1f}"
    return [contender, f"{rows:,}", speed, seconds, cpu, f"{total:,.0f}", by_process(megabytes, ".0f")]


def results(measured: Mapping[tuple[str, int], list[Measurement]]) -> str:
    header = ["Contender", "Rows", "Rows/s", "Seconds", "CPU seconds", "Peak MB without Postgres", "Peak MB by process"]
    return table(header, (results_row(contender, rows, repeats) for (contender, rows), repeats in measured.items()))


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
    versions = {
        **({"Rowcall": version_of(rowcall)} if rowcall else {}),
        "Redis": version_of("redis-server"),
        "Postgres": version_of("postgres"),
        "Node.js": version_of("node"),
        **{name: packages[name] for name in ("bullmq", "undici")},
        "Python": platform.python_version(),
        **{name: version(name) for name in ("aiohttp", "uvloop")},
    }
    return (
        f"{cores} cores of {model[1] if model else platform.machine()}, {memory:.0f} GiB, Linux {platform.release()}.\n"
        f"{', '.join(f'{name} {number}' for name, number in versions.items())}.\n"
    )
