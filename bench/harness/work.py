"""What each row of a scenario asks for, how the stand-in plays it, and what a right answer is."""

import csv
import io
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import Path

from . import manuals
from .contenders import BENCH, CLOCK, DATASET_TOOLS
from .dataset import INSTRUCTION, answer_to, is_answered, reviews, write_reviews, write_rows
from .stage import Command, calls_answered, counters

# The stand-in counts the turns that call tools only under a limit. This one is never met.
NO_LIMIT = "--in-flight=1000000"


@dataclass(frozen=True)
class Work:
    prompt: str = INSTRUCTION + "{{review}}"
    tool: str | None = None
    rounds: int = 0
    """How often a row calls the tool."""
    arguments: Mapping[str, str] = field(default_factory=dict)
    """`{prompt}` in one stands for the row's prompt."""
    write_input: Callable[[Path, range], None] = write_reviews
    flags: Callable[[Path], Command] = lambda _source: []
    """More of the command, for that input."""
    is_right: Callable[[list[str], list[str]], bool] = is_answered
    workflow: str | None = None
    nodes: int = 1
    """How many of the workflow's nodes call the model for a row."""

    @property
    def reads_dataset(self) -> bool:
        """Only Rowcall can. The row's answer is then the tool's result."""
        return self.tool in DATASET_TOOLS

    def stand_in_flags(self) -> Command:
        if not self.tool:
            return []
        play = [f"--tool={self.tool}", f"--tool-rounds={self.rounds}", f"--tool-arguments={json.dumps(self.arguments)}"]
        return [*play, NO_LIMIT, *(["--answer-last-result"] * self.reads_dataset)]

    def model_calls(self, provider: str) -> int:
        return counters(provider)["accepted"] if self.tool else calls_answered(provider)


def is_branched(row: list[str], result: list[str]) -> bool:
    """Whether the row went through workflow.yaml."""
    answer = answer_to(INSTRUCTION + row[1])
    for verb in ("Thank" if answer < "8" else "Apologise", "Shorten", "Translate", "Check"):
        answer = answer_to(f"{verb}: {answer} {row[1]}")
    return result == [*row, answer, "ok"]


def is_chained(calls: int, row: list[str], result: list[str]) -> bool:
    answer = ""
    for _ in range(calls):
        answer = answer_to(f"Improve {answer}: {row[1]}")
    return result == [*row, answer, "ok"]


def workflow_of(nodes: Mapping[str, object], edges: list[str], output: str = "{{input}}", **keys: object) -> str:
    ends = {
        "start": {"type": "start", "input": {"form": {"review": "string"}}},
        "end": {"type": "end", "output": output},
    }
    return json.dumps({"nodes": {**ends, **nodes}, "edges": edges, **keys})


def improve(earlier: str) -> dict[str, str]:
    return {"type": "llm", "model": "bench", "prompt": f"Improve {earlier}: " + "{{start.review}}"}


def chain(length: int) -> Work:
    """Each node asks about the answer before it."""
    nodes = {f"n{number}": improve("{{input}}" if number else "") for number in range(length)}
    edges = [f"{source} -> {target}" for source, target in pairwise(["start", *nodes, "end"])]
    return Work(workflow=workflow_of(nodes, edges), nodes=length, is_right=partial(is_chained, length))


def loop(rounds: int) -> Work:
    """Each round asks about the answer before it, which a line of JavaScript has kept."""
    nodes = {
        "again": {"type": "loop", "max_iterations": rounds},
        "ask": improve("{{state.last}}"),
        "keep": {"type": "set_state", "set": {"last": "ask.result.trim()"}},
    }
    edges = ["start -> again", "again.body -> ask", "ask -> keep", "keep -> again.next", "again.max_reached -> end"]
    workflow = workflow_of(nodes, edges, "{{state.last}}", state={"last": {"type": "string"}})
    return Work(workflow=workflow, nodes=rounds, is_right=partial(is_chained, rounds))


def large_cells(size: int) -> Work:
    return Work(write_input=lambda path, ids: write_rows(path, reviews(ids, size)))


def many_columns(count: int) -> Work:
    def widen(row: list[str]) -> list[str]:
        return [*row, *(f"{row[0]} in {column}" for column in range(count - len(row)))]

    return Work(write_input=lambda path, ids: write_rows(path, map(widen, reviews(ids))))


def whole_table(rows: int) -> Work:
    """Every row's prompt holds the whole table."""
    table = io.StringIO()
    csv.writer(table, lineterminator="\n").writerows(reviews(range(1, rows + 1)))
    text = table.getvalue().removesuffix("\n")
    return Work(
        prompt="{{dataset}} Rank row {{id}}.",
        flags=lambda _source: ["--budget", str(2 * rows)],
        is_right=lambda row, result: result == [*row, answer_to(f"{text} Rank row {row[0]}."), "ok"],
    )


PROMPT = Work()
AGENT = Work(tool=CLOCK, rounds=3, arguments={"timezone": "Asia/Seoul"})
WORKFLOW = Work(workflow=(BENCH / "workflow.yaml").read_text(), nodes=5, is_right=is_branched)
DOCUMENTS = Work(
    prompt="{{review}}",
    tool="search_documents",
    rounds=1,
    arguments={"query": "{prompt}"},
    write_input=manuals.write_questions,
    flags=lambda source: ["--reference", f"manuals={manuals.beside(source)}"],
    is_right=manuals.is_found,
)
# It looks the row up in the DataFrame, and works out the answer that the stand-in would give.
CHECKSUM = f"""\
import zlib
review = dataset.loc[dataset.id == {{prompt}}, "review"].item()
print("%08x" % zlib.crc32(({INSTRUCTION!r} + review).encode()), end="")
"""
PYTHON = Work(prompt="{{id}}", tool="run_python", rounds=1, arguments={"code": CHECKSUM})
