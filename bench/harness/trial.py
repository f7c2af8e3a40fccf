"""One contender on a stage of its own: started, warmed up, and then timed on checked work."""

import os
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from .contenders import CONTENDERS, DURABLE, GRPC_CLIENT, Setup
from .dataset import check_answers, write_reviews
from .measure import Measurement, measure
from .stage import Command, Stage, calls_answered
from .work import PROMPT, Work


class Trial:
    def __init__(self, stage: Stage, flags: Namespace, contender: str) -> None:
        self.stage, self.flags, self.contender = stage, flags, contender
        self.folder = stage.folder
        self.rowcall: Path = flags.binary
        self.program: Command = GRPC_CLIENT if contender == "grpc" else [self.rowcall]
        self.start_up_seconds = 0.0

    def start(
        self,
        work: Work = PROMPT,
        latency_ms: int = 0,
        in_flight: int = 100,
        workers: int | None = None,
        vectors: str = "",
        warms_up: bool = True,
    ) -> None:
        """`vectors` is the configuration of an embedding model."""
        self.work = work
        self.provider = self.stage.start_stand_in(self.flags.stand_in, latency_ms, work.stand_in_flags())
        setup = Setup(self.rowcall, workers or self.flags.workers, self.provider, in_flight, work.tool, work.prompt)
        setup = replace(setup, workflow=work.workflow, config=vectors, pgvector=bool(vectors))
        self.client = CONTENDERS[self.contender](self.stage, setup)
        if warms_up:
            self.warm_up(0)
        if self.contender in DURABLE:
            # Their scripts are client and worker in one, and the other contenders' workers start off the clock.
            self.start_up_seconds = self.warm_up(-1).seconds

    def warm_up(self, number: int) -> Measurement:
        """Without the work's flags, or its documents would be uploaded and indexed before the clock starts."""
        write_reviews(self.folder / "warm-up.csv", range(number, number + 1))
        return self.time(self.client(self.folder / "warm-up.csv", self.folder / "warm-up-output.csv"))

    def time(self, command: Command) -> Measurement:
        return measure(self.stage, command)

    def write_input(self, rows: int, first: int = 1) -> Path:
        source = self.folder / f"from-{first}.csv"
        self.work.write_input(source, range(first, first + rows))
        return source

    def run(self, source: Path, bought_rows: int) -> Measurement:
        """Raises unless every answer is right, and the model was called for just that many rows."""
        work, output = self.work, self.folder / "output.csv"
        answers_before, calls_before = calls_answered(self.provider), work.model_calls(self.provider)
        has_answered = (lambda: calls_answered(self.provider) > answers_before) if work.reads_dataset else None
        # Or the first commit that is timed would wait for the input to reach the disk.
        os.sync()
        measurement = measure(self.stage, [*self.client(source, output), *work.flags(source)], has_answered)
        check_answers(source, output, work.is_right)
        if (calls := work.model_calls(self.provider) - calls_before) != bought_rows * (work.nodes + work.rounds):
            raise self.stage.failure(f"{self.contender} made {calls:,} calls for {bought_rows:,} rows")
        return replace(measurement, seconds=measurement.seconds - self.start_up_seconds)

    def run_new(self, rows: int, first: int = 1) -> Measurement:
        return self.run(self.write_input(rows, first), rows)
