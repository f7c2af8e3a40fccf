"""The scenarios in which contenders take turns at the same table."""

import itertools
import sys
from argparse import Namespace
from collections import defaultdict
from dataclasses import dataclass, replace

from . import report
from .contenders import DURABLE, ROWCALL
from .measure import Results
from .stage import new_stage
from .trial import Trial
from .work import AGENT, PROMPT, WORKFLOW, Work

# DBOS and LangGraph get this share of a scenario's rows, or each of their runs would take minutes.
DURABLE_SHARE = 1 / 20


@dataclass(frozen=True)
class Race:
    rows: tuple[int, ...]
    latency_ms: int = 0
    in_flight: int = 100
    repeats: int = 1
    contenders: tuple[str, ...] = (*ROWCALL, "bullmq", "aiohttp")
    work: Work = PROMPT


RACES = {
    "throughput": Race(rows=(200_000,), repeats=3),
    "agents": Race(rows=(20_000,), repeats=3, work=AGENT),
    "workflows": Race(rows=(30_000,), repeats=3, contenders=(*ROWCALL, *DURABLE), work=WORKFLOW),
    "slow": Race(rows=(20_000,), latency_ms=1000, in_flight=2000),
    "crowd": Race(rows=(100_000,), latency_ms=1000, in_flight=10_000, contenders=("cluster",)),
    "memory": Race(rows=(100_000, 1_000_000), contenders=("cluster",)),
}


def run(flags: Namespace, name: str) -> Results:
    chosen = {key: value for key in ("rows", "repeats", "in_flight", "contenders") if (value := getattr(flags, key))}
    race = replace(RACES[name], **chosen)
    contenders = [it for it in race.contenders if it not in DURABLE or race.work is WORKFLOW]
    results: Results = defaultdict(list)
    # Contenders take turns, so that a drift in the machine's speed falls on all alike.
    for size, _, contender in itertools.product(race.rows, range(race.repeats), contenders):
        rows = max(1, int(size * DURABLE_SHARE)) if contender in DURABLE else size
        print(f"{name}: {contender}, {rows:,} rows:", end=" ", file=sys.stderr, flush=True)
        with new_stage(flags.folder) as stage:
            trial = Trial(stage, flags, contender)
            trial.start(race.work, race.latency_ms, race.in_flight)
            results[contender, rows].append(trial.run_new(rows))
        print(f"{results[contender, rows][-1].seconds:.1f} s", file=sys.stderr)
    runs = f"median of {race.repeats} runs" if race.repeats > 1 else "one run"
    print(f"### {name}: replies after {race.latency_ms:,} ms, {race.in_flight:,} in flight, {runs}\n")
    print(report.results(results, race.work.nodes), flush=True)
    return dict(results)
