"""The `turns` scenario: how long a small run takes behind a large one on the same model."""

import time
from pathlib import Path

from .contenders import Setup, cluster
from .dataset import check_answers, write_reviews
from .measure import measure
from .stage import Stage

LATENCY_MS = 200
SMALL_ROWS = 20
LARGE_ROWS = 1_000_000
IN_FLIGHT = (10, 100, None)
# The large run has found its speed by then.
HEAD_START_SECONDS = 8


def time_small_run(stage: Stage, rowcall: Path, stand_in: Path, in_flight: int | None) -> float:
    """From the command's start to its exit, on a cluster with one worker."""
    client = cluster(stage, Setup(rowcall, 1, stage.start_stand_in(stand_in, LATENCY_MS), in_flight))
    large, small, output = (stage.folder / f"{name}.csv" for name in ("large", "small", "output"))
    write_reviews(large, range(1, LARGE_ROWS + 1))
    write_reviews(small, range(LARGE_ROWS + 1, LARGE_ROWS + SMALL_ROWS + 1))
    measure(stage, [*client(large, output), "--detach"])
    time.sleep(HEAD_START_SECONDS)
    seconds = measure(stage, client(small, output)).seconds
    check_answers(small, output)
    return seconds
