"""Times Rowcall and its peers from a CSV in to a CSV out, and checks every answer.

Tables go to standard output, and progress to standard error.
"""

import argparse
import itertools
import resource
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from . import cases, chart, goals, latency, limits, races, report, sizing, turns, wide
from .contenders import BENCH, CONTENDERS, TARGET
from .dataset import BenchError
from .stage import new_stage

GOAL_SCENARIOS = [*races.RACES, "latency"]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def fleet(text: str) -> str:
    return text if text == "embedded" else str(positive(text))


def absolute(text: str) -> Path:
    return Path(text).resolve()


def parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    add = parser.add_argument
    usual = " ".join(GOAL_SCENARIOS)
    add("--scenarios", nargs="+", choices=[*GOAL_SCENARIOS, *OTHERS], default=GOAL_SCENARIOS, help=f"default: {usual}")
    add("--chart", type=absolute, metavar="FILE", help="write the speeds there, as SVG")
    add("--contenders", nargs="+", choices=CONTENDERS, help="default: all that the scenario has")
    add("--rows", nargs="+", type=positive, help="in place of each scenario's own")
    add("--repeats", type=positive, help="in place of each scenario's own")
    add("--in-flight", type=positive, help="in place of each scenario's own")
    add("--workers", type=positive, default=1, help="worker processes in Rowcall's cluster (default: 1)")
    add("--binary", type=absolute, help="a rowcall binary to use in place of building one")
    add("--stand-in", type=absolute, help="a stand-in binary to use in place of building one")
    # /tmp is often in memory, where fsync costs nothing.
    add("--folder", type=absolute, default="/var/tmp", help="where to keep temporary data (default: /var/tmp)")
    add = parser.add_argument_group("the wide scenario", "It ignores --rows, --repeats and --in-flight.").add_argument
    quick = [name for name in cases.CASES if name not in cases.SLOW]
    add("--cases", nargs="+", choices=cases.CASES, default=quick, help=f"default: all but {' and '.join(cases.SLOW)}")
    add("--sizes", nargs="+", type=positive, help="default: each case's usual size, and ten times that")
    add = parser.add_argument_group(
        "the limits scenario", "It ignores --contenders, --in-flight and --workers."
    ).add_argument
    add("--limits", nargs="+", choices=limits.LIMITS, default=list(limits.LIMITS), help="default: all")
    add(
        "--fleets",
        nargs="+",
        type=fleet,
        default=limits.FLEETS,
        help="`embedded`, or a cluster's number of workers (default: embedded 1 5)",
    )
    return parser.parse_args()


def build(package: str, binary: str) -> Path:
    command = ["cargo", "build", "--release", "--locked", f"--target-dir={TARGET}", "-p", package, "--bin", binary]
    subprocess.run(command, cwd=BENCH.parent, check=True)
    return TARGET / "release" / binary


def run_limits(flags: argparse.Namespace) -> None:
    table = []
    for name, workers in itertools.product(flags.limits, flags.fleets):
        for rows, _ in itertools.product(flags.rows or [limits.LIMITS[name].rows], range(flags.repeats or 1)):
            limit = replace(limits.LIMITS[name], rows=rows)
            print(f"limits: {name}, workers: {workers}:", end=" ", file=sys.stderr, flush=True)
            with new_stage(flags.folder) as stage:
                outcome = limits.run_limit(stage, flags.binary, flags.stand_in, limit, workers)
            print(f"{outcome.used:.0%} used, {outcome.refused:.0%} refused, {outcome.rows_lost} lost", file=sys.stderr)
            table.append(report.limits_row(name, limit, workers, outcome))
    print(f"### limits: replies after {limits.LATENCY_MS} ms ± {limits.JITTER_PERCENT}%, no limit configured\n")
    print(report.limits(table), flush=True)


def run_turns(flags: argparse.Namespace) -> None:
    table = []
    for in_flight, _ in itertools.product(turns.IN_FLIGHT, range(flags.repeats or 1)):
        with new_stage(flags.folder) as stage:
            seconds = turns.time_small_run(stage, flags.binary, flags.stand_in, in_flight)
        table.append([str(in_flight or "not set"), f"{seconds:.2f}"])
    print(f"### turns: {turns.SMALL_ROWS} rows behind {turns.LARGE_ROWS:,}, replies after {turns.LATENCY_MS} ms\n")
    print(report.table(["Concurrency", "Seconds"], table), flush=True)


OTHERS = {"limits": run_limits, "turns": run_turns, "wide": wide.run, "sizing": sizing.run}


def main() -> None:
    flags = parse_flags()
    flags.binary = flags.binary or build("rowcall", "rowcall")
    flags.stand_in = flags.stand_in or build("rowcall-testkit", "stand-in")
    # Every call in flight is a socket in two processes, which inherit this limit.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    # Ending by an exception stops the servers.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(report.machine(flags.binary), flush=True)
    figures = goals.Figures(
        {name: races.run(flags, name) for name in flags.scenarios if name in races.RACES},
        latency.run(flags) if "latency" in flags.scenarios else {},
    )
    if table := goals.table(figures):
        caveat = ", at other sizes than they are set for" if flags.rows or flags.in_flight else ""
        print(f"### goals{caveat}\n\n{table}", flush=True)
    if flags.chart:
        flags.chart.write_text(chart.draw(figures))
    for name in flags.scenarios:
        if name in OTHERS:
            OTHERS[name](flags)


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
