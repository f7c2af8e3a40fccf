"""What Rowcall sets out to reach, beside what this run measured. A goal whose figures were not measured is left out."""

# ruff: noqa: RUF001

import operator
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from . import report
from .measure import Measurement, Results, median_run

MEBIBYTE = 2**20


@dataclass(frozen=True)
class Figures:
    races: Mapping[str, Results]
    latency_ms: Mapping[str, float]

    def runs(self, race: str, contender: str) -> list[tuple[int, Measurement]]:
        """The median run of each number of rows, from the fewest."""
        return sorted((rows, median_run(runs)) for (name, rows), runs in self.races[race].items() if name == contender)

    def speed(self, race: str, contender: str) -> float:
        rows, run = self.runs(race, contender)[-1]
        return rows / run.seconds

    def server_mebibytes(self, race: str, size: int, names: tuple[str, ...]) -> float:
        peaks = self.runs(race, "cluster")[size][1].peak_bytes
        return sum(peak for name, peak in peaks.items() if name.startswith(names)) / MEBIBYTE


@dataclass(frozen=True)
class Goal:
    work: str
    figure: Callable[[Figures], float]
    style: str
    must: float | None
    aim: float | None
    is_met: Callable[[float, float], bool] = operator.le


def ahead(work: str, race: str, contender: str, peer: str, must: float, aim: float) -> Goal:
    return Goal(work, lambda it: it.speed(race, contender) / it.speed(race, peer), "{:.2f}×", must, aim, operator.ge)


def slow(work: str, contender: str) -> Goal:
    return Goal(work, lambda it: it.runs("slow", contender)[-1][1].seconds, "{:.1f} s", 11, None)


def crowd_memory(figures: Figures) -> float:
    return figures.server_mebibytes("crowd", -1, ("worker",))


def memory(figures: Figures, size: int = 1) -> float:
    return figures.server_mebibytes("memory", size, ("coordinator", "worker", "redis"))


GOALS = [
    ahead("Prompts on a cluster, against BullMQ", "throughput", "cluster", "bullmq", 2, 3),
    ahead("Prompts embedded, against aiohttp", "throughput", "embedded", "aiohttp", 2, 3),
    ahead("Agents on a cluster, against BullMQ", "agents", "cluster", "bullmq", 2, 3),
    ahead("Five-node workflows on a cluster, against DBOS", "workflows", "cluster", "dbos", 10, 20),
    ahead("The same, against LangGraph", "workflows", "cluster", "langgraph", 10, 20),
    slow("20,000 calls of 1 s, 2,000 in flight, on a cluster", "cluster"),
    slow("The same, embedded", "embedded"),
    Goal("A worker's memory with 10,000 in flight", crowd_memory, "{:.0f} MiB", None, 300),
    Goal("One row on an idle cluster, median", lambda it: it.latency_ms["leader"], "{:.1f} ms", 10, 5),
    Goal("The same, on a coordinator that does not lead", lambda it: it.latency_ms["follower"], "{:.1f} ms", 10, 5),
    Goal("Memory of coordinator, worker and Redis at 1,000,000 rows", memory, "{:.0f} MiB", 200, 100),
    Goal("The same, against that at 100,000", lambda it: memory(it) / memory(it, 0), "{:.2f}×", 1.3, None),
]


def table(figures: Figures) -> str:
    rows = []
    for goal in GOALS:
        with suppress(LookupError):
            figure = goal.figure(figures)
            verdicts = (
                f"{goal.style.format(bound).replace('.00', '')}: {'met' if goal.is_met(figure, bound) else 'missed'}"
                if bound
                else ""
                for bound in (goal.must, goal.aim)
            )
            rows.append([goal.work, goal.style.format(figure), *verdicts])
    return report.table(["Work", "Measured", "Must reach", "Aim"], rows) if rows else ""
