"""The `wide` scenario's cases. Each takes a new trial and a size, and yields what it timed, under a label."""

import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from . import tables, work
from .contenders import BENCH
from .dataset import check_answers, read_rows, write_rows
from .measure import Measurement
from .stage import Command, free_port, is_listening
from .trial import Trial
from .work import Work

Timed = Iterator[tuple[str, Measurement]]

IDLE_SECONDS = 5
SMALL_ROWS = 10
COMMANDS_AT_ONCE = 20
CHUNKS_PER_DOCUMENT = 100
QUERIES = 100


def rows_of(what: Work, trial: Trial, rows: int) -> Timed:
    trial.start(what)
    yield "", trial.run_new(rows)


def shape_of(make: Callable[[int], Work], rows: int, trial: Trial, size: int) -> Timed:
    return rows_of(make(size), trial, rows)


def whole_table(trial: Trial, rows: int) -> Timed:
    return rows_of(work.whole_table(rows), trial, rows)


def start_up(trial: Trial, rows: int) -> Timed:
    trial.start(warms_up=False)
    yield "first run", trial.run_new(rows)
    yield "next run", trial.run_new(rows, first=rows + 1)


def file_format(extension: str, trial: Trial, rows: int) -> Timed:
    trial.start()
    file, output, copy = (trial.folder / name for name in (f"in.{extension}", f"out.{extension}", "copy.csv"))
    tables.write(file, range(1, rows + 1))
    yield "upload", trial.time([*trial.program, "dataset", "upload", file])
    trial.time(trial.client(file, copy))
    trial.time([trial.rowcall, "runs", "--json"])
    run = json.loads(trial.stage.log("client").read_text())["runs"][0]["run"]
    yield "export", trial.time([*trial.program, "export", run, "--output", output])
    write_rows(copy, tables.read(output))
    check_answers(file.with_suffix(".csv"), copy)


def small_runs(trial: Trial, runs: int) -> Timed:
    trial.start()
    sources = [trial.write_input(SMALL_ROWS, first=1 + run * SMALL_ROWS) for run in range(runs)]
    outputs = [source.with_suffix(".out.csv") for source in sources]
    command: Command
    if trial.contender == "grpc":
        command = [*trial.client(sources[0], outputs[0]), "--input", *sources, "--output", *outputs]
    else:
        (trial.folder / "runs").write_text("".join(f"{source.stem}\n" for source in sources))
        each = trial.client(trial.folder / "@RUN@.csv", trial.folder / "@RUN@.out.csv")
        command = ["xargs", "--arg-file=runs", f"--max-procs={COMMANDS_AT_ONCE}", "-I@RUN@", *each]
    yield "", trial.time(command)
    for source, output in zip(sources, outputs, strict=True):
        check_answers(source, output)


def reuse(trial: Trial, rows: int) -> Timed:
    trial.start()
    source, edited = trial.write_input(rows), trial.folder / "edited.csv"
    trial.run(source, rows)
    yield "no edit", trial.run(source, 0)
    write_rows(edited, ([number, "Edited. " * (number == "1") + review] for number, review in read_rows(source)))
    yield "one row edited", trial.run(edited, 1)


def full_store(trial: Trial, rows: int) -> Timed:
    """Times 1,000 new rows. The store is filled by real runs of the usual prompt, a million rows at most in each."""
    trial.start()
    for first in range(1, rows + 1, 1_000_000):
        source = trial.write_input(min(1_000_000, rows + 1 - first), first)
        # Without --fresh, each would first search all the earlier ones.
        trial.time([*trial.client(source, trial.folder / "output.csv"), "--fresh"])
        source.unlink()
    yield "a small run", trial.run_new(1000, first=rows + 1)
    yield "the next", trial.run_new(1000, first=rows + 1001)
    source, output = trial.write_input(1000), trial.folder / "output.csv"
    yield "with --fresh", trial.time([*trial.client(source, output), "--fresh"])
    check_answers(source, output)
    yield "list runs", trial.time([trial.rowcall, "runs"])


def sit_idle(trial: Trial) -> Timed:
    yield f"{IDLE_SECONDS} s idle", trial.time(["sleep", str(IDLE_SECONDS)])


def idle(trial: Trial, rows: int) -> Timed:
    trial.start()
    trial.run_new(rows)
    yield from sit_idle(trial)


def workers(trial: Trial, count: int) -> Timed:
    trial.start(workers=count)
    # The last of them have joined by then.
    trial.time(["sleep", "2"])
    yield from sit_idle(trial)
    yield "50,000 rows", trial.run_new(50_000)


def rag(trial: Trial, chunks: int) -> Timed:
    def chunk(number: int) -> str:
        return f"QX{number} " + "Rinse the filter in lukewarm water, and dry it in the shade. " * 5

    port = free_port()
    trial.stage.serve("embedder", [sys.executable, BENCH / "embedder.py", str(port)], lambda: is_listening(port))
    model = (
        f'\n[providers.embedder]\nkind = "openai"\nbase_url = "http://127.0.0.1:{port}/v1"\n'
        '\n[models.embedder]\nprovider = "embedder"\nname = "stand-in"\n'
    )
    search = {"search": {"type": "rag", "store": "manuals", "query": "{{start.review}}"}}
    workflow = work.workflow_of(search, ["start -> search", "search -> end"], "{{search.documents[0].text}}")
    finds = Work(workflow=workflow, nodes=0, is_right=lambda row, result: f"{row[1]} " in result[2])
    trial.start(finds, vectors=model, warms_up=False)
    folder, source = trial.folder / "manuals", trial.folder / "queries.csv"
    folder.mkdir()
    for first in range(0, chunks, CHUNKS_PER_DOCUMENT):
        (folder / f"{first}.txt").write_text("\n\n".join(map(chunk, range(first, first + CHUNKS_PER_DOCUMENT))))
    trial.time([trial.rowcall, "vector-store", "create", "manuals", "--model", "embedder"])
    yield "add", trial.time([trial.rowcall, "vector-store", "add", "manuals", folder])
    write_rows(source, [("id", "review"), *((row, f"QX{row * chunks // QUERIES}") for row in range(QUERIES))])
    yield f"{QUERIES} searches", trial.run(source, 0)


@dataclass(frozen=True)
class Case:
    run: Callable[[Trial, int], Timed]
    size: int
    """The usual one."""
    unit: str = "rows"
    contenders: tuple[str, ...] = ("embedded", "cluster", "grpc")


COMMAND = ("embedded", "cluster")
CASES = {
    "start-up": Case(start_up, 1),
    **{name: Case(partial(file_format, name), 10_000) for name in tables.FORMATS},
    "cells": Case(partial(rows_of, work.large_cells(100_000)), 100, "rows of 100 KB"),
    "columns": Case(partial(rows_of, work.many_columns(500)), 1_000, "rows of 500 columns"),
    "whole-table": Case(whole_table, 100, "rows, each with all rows in its prompt"),
    "small-runs": Case(small_runs, 100, f"runs of {SMALL_ROWS} rows", ("cluster", "grpc")),
    "reuse": Case(reuse, 10_000),
    "workers": Case(workers, 5, "workers", ("cluster",)),
    "nodes": Case(partial(shape_of, work.chain, 200), 20, "nodes, on 200 rows"),
    "loop": Case(partial(shape_of, work.loop, 10), 100, "rounds, on 10 rows"),
    "documents": Case(partial(rows_of, work.DOCUMENTS), 1_000, "rows and pages", COMMAND),
    "python": Case(partial(rows_of, work.PYTHON), 100),
    "idle": Case(idle, 1_000, "rows before", ("serve", "cluster")),
    "rag": Case(rag, 10_000, "chunks", COMMAND),
    "full-store": Case(full_store, 1_000_000, "rows stored", COMMAND),
}
# Each takes minutes to fill its store.
SLOW = ("rag", "full-store")
