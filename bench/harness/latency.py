"""The `latency` scenario: one row on an idle cluster, from SubmitRun to its result, on an open connection."""

import json
import time
from argparse import Namespace
from contextlib import closing
from http.client import HTTPConnection
from statistics import median, quantiles
from urllib.parse import urlsplit

from grpc_client import Connection, Part
from rowcall.v1 import rowcall_pb2 as api

from . import report
from .contenders import start_server
from .dataset import INSTRUCTION, answer_to, reviews
from .stage import new_stage
from .trial import Trial

# With none, a result could be there before the client asks, and so would not have to be announced.
LATENCY_MS = 20
ROWS = 300
MOST_SECONDS = 15
PAUSE_SECONDS = 0.01


def provider_seconds(provider: str) -> float:
    """The median of direct calls, since the stand-in's timer runs up to a millisecond over."""
    url, times = urlsplit(provider), []
    body = json.dumps({"model": "stand-in", "messages": [{"role": "user", "content": INSTRUCTION}]}).encode()
    with closing(HTTPConnection(url.netloc)) as connection:
        for _ in range(25):
            started = time.perf_counter()
            connection.request("POST", f"{url.path}/chat/completions", body, {"content-type": "application/json"})
            json.load(connection.getresponse())["choices"]
            times.append(time.perf_counter() - started)
    return median(times)


def time_rows(trial: Trial, ids: range) -> list[float]:
    """In milliseconds, less the provider's time. Each row is a dataset, uploaded before its clock starts."""
    server, times = Connection(trial.stage.environment), []
    spec = api.PromptSpec(model="bench", prompt=trial.work.prompt)
    provider, deadline = provider_seconds(trial.provider), time.monotonic() + MOST_SECONDS
    header, *rows = reviews(ids)
    with server.channel:
        for row in rows:
            dataset = server.upload(Part.Header(columns=header), [Part(rows=api.Rows(rows=[api.Row(cells=row)]))])
            time.sleep(PAUSE_SECONDS)
            started = time.perf_counter()
            run = server.runs.SubmitRun(api.SubmitRunRequest(spec=spec, dataset_id=dataset.id), metadata=server.key).run
            stream = server.runs.StreamResults(api.StreamResultsRequest(run_id=run.id), metadata=server.key)
            result = next(stream).results[0]
            times.append((time.perf_counter() - started - provider) * 1000)
            if list(stream) or list(result.answers) != [answer_to(INSTRUCTION + row[1])]:
                raise trial.stage.failure(f"the row {row} came out as {result}")
            if time.monotonic() > deadline:
                break
    return times


def run(flags: Namespace) -> dict[str, float]:
    """Returns the median, by the coordinator that the client uses."""
    rows = flags.rows[0] if flags.rows else ROWS
    with new_stage(flags.folder) as stage:
        trial = Trial(stage, flags, "cluster")
        trial.start(latency_ms=LATENCY_MS)
        times = {"leader": time_rows(trial, range(1, rows + 1))}
        start_server(stage, "follower", [trial.rowcall, "coordinator"])
        times["follower"] = time_rows(trial, range(rows + 1, 2 * rows + 1))
    table = [
        [name, str(len(each)), f"{median(each):.1f}", f"{quantiles(each, n=100, method='inclusive')[98]:.1f}"]
        for name, each in times.items()
    ]
    print(f"### latency: one row at a time, less the provider's {LATENCY_MS} ms\n")
    print(report.table(["Coordinator", "Rows", "Median ms", "p99 ms"], table), flush=True)
    return {name: median(each) for name, each in times.items()}
