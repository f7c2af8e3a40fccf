"""Times Rowcall and its peers from a CSV in to a CSV out, and checks every answer.

Tables go to standard output, and progress to standard error.
"""

import argparse
import itertools
import resource
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from . import limits, report, tables, turns
from .contenders import BENCH, CONTENDERS, ROWCALL, Setup
from .dataset import BenchError, check_answers, write_reviews
from .measure import Measurement, measure
from .stage import Stage, calls_answered
from .work import AGENT, DOCUMENTS, PROMPT, PYTHON, WORKFLOW, Work

TARGET = BENCH.parent / "target"


@dataclass(frozen=True)
class Scenario:
    rows: tuple[int, ...]
    latency_ms: int = 0
    in_flight: int = 100
    repeats: int = 1
    contenders: tuple[str, ...] = tuple(CONTENDERS)
    work: Work = PROMPT


SCENARIOS = {
    "throughput": Scenario(rows=(200_000,), repeats=3),
    "slow": Scenario(rows=(20_000,), latency_ms=1000, in_flight=2000),
    "memory": Scenario(rows=(100_000, 1_000_000), contenders=ROWCALL),
    "agents": Scenario(rows=(30_000,), repeats=3, work=AGENT),
    "workflows": Scenario(rows=(100_000,), repeats=3, work=WORKFLOW),
    "documents": Scenario(rows=(10_000,), contenders=ROWCALL, work=DOCUMENTS),
    "python": Scenario(rows=(5_000,), contenders=ROWCALL, work=PYTHON),
}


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
    scenarios = [*SCENARIOS, "tables", "limits", "turns"]
    add("--scenarios", nargs="+", choices=scenarios, default=scenarios, help="default: all")
    add("--contenders", nargs="+", choices=CONTENDERS, help="default: all that the scenario has")
    add("--rows", nargs="+", type=positive, help="in place of each scenario's own")
    add("--repeats", type=positive, help="in place of each scenario's own")
    add("--in-flight", type=positive, help="in place of each scenario's own")
    add("--workers", type=positive, default=1, help="worker processes in Rowcall's cluster (default: 1)")
    add("--binary", type=absolute, help="a rowcall binary to use in place of building one")
    add("--stand-in", type=absolute, help="a stand-in binary to use in place of building one")
    # /tmp is often in memory, where fsync costs nothing.
    add("--folder", type=absolute, default="/var/tmp", help="where to keep temporary data (default: /var/tmp)")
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


@contextmanager
def new_stage(flags: argparse.Namespace) -> Iterator[Stage]:
    with tempfile.TemporaryDirectory(prefix="rowcall-bench-", dir=flags.folder) as name, Stage(Path(name)) as stage:
        # Postgres may run as another user.
        stage.folder.chmod(0o711)
        yield stage


def run_once(flags: argparse.Namespace, scenario: Scenario, contender: str, source: Path, rows: int) -> Measurement:
    work = scenario.work
    with new_stage(flags) as stage:
        provider = stage.start_stand_in(flags.stand_in, scenario.latency_ms, work.stand_in_flags())
        setup = Setup(flags.binary, flags.workers, provider, scenario.in_flight, work.tool, work.prompt, work.branches)
        client = CONTENDERS[contender](stage, setup)
        warm_up, output = stage.folder / "warm-up.csv", stage.folder / "output.csv"
        write_reviews(warm_up, range(1))
        # With no reference, or the documents would be uploaded and indexed before the clock starts.
        measure(stage, client(warm_up, stage.folder / "warm-up-output.csv"))
        answers_before, calls_before = calls_answered(provider), work.model_calls(provider)
        has_answered = (lambda: calls_answered(provider) > answers_before) if work.reads_dataset else None
        measurement = measure(stage, [*client(source, output), *work.references(source)], has_answered)
        check_answers(source, output, work.is_right)
        if (calls := work.model_calls(provider) - calls_before) != rows * (1 + work.rounds + work.branches):
            raise stage.failure(f"{contender} made {calls:,} calls for {rows:,} rows")
        return measurement


def run_scenario(flags: argparse.Namespace, name: str, scenario: Scenario) -> None:
    measured: dict[tuple[str, int], list[Measurement]] = {
        key: [] for key in itertools.product(scenario.contenders, scenario.rows)
    }
    for rows in scenario.rows:
        with tempfile.TemporaryDirectory(prefix="rowcall-bench-", dir=flags.folder) as folder:
            source = Path(folder) / "input.csv"
            scenario.work.write_input(source, range(1, rows + 1))
            # Contenders take turns, so that a drift in the machine's speed falls on all alike.
            for _, contender in itertools.product(range(scenario.repeats), scenario.contenders):
                print(f"{name}: {contender}, {rows:,} rows:", end=" ", file=sys.stderr, flush=True)
                measurement = run_once(flags, scenario, contender, source, rows)
                print(f"{measurement.seconds:.1f} s", file=sys.stderr)
                measured[contender, rows].append(measurement)
    runs = f"median of {scenario.repeats} runs" if scenario.repeats > 1 else "one run"
    print(f"### {name}: replies after {scenario.latency_ms:,} ms, {scenario.in_flight:,} in flight, {runs}\n")
    print(report.results(measured), flush=True)


def run_tables(flags: argparse.Namespace) -> None:
    measured: dict[tuple[str, int], list[Measurement]] = {}
    for rows in flags.rows or tables.ROWS:
        with tempfile.TemporaryDirectory(prefix="rowcall-bench-", dir=flags.folder) as folder:
            files = tables.write_all(Path(folder), rows)
            for file in files.values():
                with new_stage(flags) as stage:
                    tables.check_cells(stage, flags.binary, flags.stand_in, file, files["CSV"])
            for _, name in itertools.product(range(flags.repeats or tables.REPEATS), files):
                print(f"tables: {name}, {rows:,} rows:", end=" ", file=sys.stderr, flush=True)
                with new_stage(flags) as stage:
                    measurement = tables.time_upload(stage, flags.binary, files[name], rows)
                print(f"{measurement.seconds:.1f} s", file=sys.stderr)
                measured.setdefault((name, rows), []).append(measurement)
    print(f"### tables: `dataset upload`, embedded, median of {flags.repeats or tables.REPEATS}\n")
    print(report.results(measured), flush=True)


def run_limits(flags: argparse.Namespace) -> None:
    table = []
    for name, workers in itertools.product(flags.limits, flags.fleets):
        for rows, _ in itertools.product(flags.rows or [limits.LIMITS[name].rows], range(flags.repeats or 1)):
            limit = replace(limits.LIMITS[name], rows=rows)
            print(f"limits: {name}, workers: {workers}:", end=" ", file=sys.stderr, flush=True)
            with new_stage(flags) as stage:
                outcome = limits.run_limit(stage, flags.binary, flags.stand_in, limit, workers)
            print(f"{outcome.used:.0%} used, {outcome.refused:.0%} refused, {outcome.rows_lost} lost", file=sys.stderr)
            table.append(report.limits_row(name, limit, workers, outcome))
    print(f"### limits: replies after {limits.LATENCY_MS} ms ± {limits.JITTER_PERCENT}%, no limit configured\n")
    print(report.limits(table), flush=True)


def run_turns(flags: argparse.Namespace) -> None:
    table = []
    for in_flight, _ in itertools.product(turns.IN_FLIGHT, range(flags.repeats or 1)):
        with new_stage(flags) as stage:
            seconds = turns.time_small_run(stage, flags.binary, flags.stand_in, in_flight)
        table.append([str(in_flight or "not set"), f"{seconds:.2f}"])
    print(f"### turns: {turns.SMALL_ROWS} rows behind {turns.LARGE_ROWS:,}, replies after {turns.LATENCY_MS} ms\n")
    print(report.table(["Concurrency", "Seconds"], table), flush=True)


def main() -> None:
    flags = parse_flags()
    chosen = {key: value for key in ("rows", "repeats", "in_flight", "contenders") if (value := getattr(flags, key))}
    scenarios = {name: replace(SCENARIOS[name], **chosen) for name in flags.scenarios if name in SCENARIOS}
    runners = {"tables": run_tables, "limits": run_limits, "turns": run_turns}
    others = [run for name, run in runners.items() if name in flags.scenarios]
    for name, scenario in scenarios.items():
        if scenario.work.reads_dataset:
            scenarios[name] = replace(scenario, contenders=tuple(it for it in scenario.contenders if it in ROWCALL))
    if not flags.binary and (others or any(set(each.contenders) & set(ROWCALL) for each in scenarios.values())):
        flags.binary = build("rowcall", "rowcall")
    flags.stand_in = flags.stand_in or build("rowcall-testkit", "stand-in")
    # Every call in flight is a socket in two processes, which inherit this limit.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    # Ending by an exception stops the servers.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(report.machine(flags.binary), flush=True)
    for name, scenario in scenarios.items():
        run_scenario(flags, name, scenario)
    for run in others:
        run(flags)


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
