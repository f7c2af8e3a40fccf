"""Runs a prompt over a CSV file through Rowcall's gRPC API, and writes the output as CSV.

pip install grpcio grpcio-tools
mkdir stubs
python -m grpc_tools.protoc -I proto --python_out=stubs --grpc_python_out=stubs rowcall/v1/rowcall.proto
ROWCALL_TOKEN=KEY PYTHONPATH=stubs python examples/python/client.py 127.0.0.1:7070 in.csv MODEL 'Sum up: {{text}}'
"""

import csv
import itertools
import os
import sys
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

import grpc
from rowcall.v1 import rowcall_pb2 as api
from rowcall.v1 import rowcall_pb2_grpc as services

Metadata = tuple[tuple[str, str], ...]
ROWS_PER_MESSAGE = 200


def upload_parts(path: Path) -> Iterator[api.UploadDatasetRequest]:
    part = api.UploadDatasetRequest
    with path.open(encoding="utf-8-sig", newline="") as file:
        records = csv.reader(file)
        yield part(header=part.Header(name=path.name, columns=next(records)))
        while batch := list(itertools.islice(records, ROWS_PER_MESSAGE)):
            yield part(rows=api.Rows(rows=[api.Row(cells=cells) for cells in batch]))
    yield part(end=part.End())


def results(runs: services.RunServiceStub, run_id: str, key: Metadata) -> Iterator[api.RowResult]:
    """Each result as it is recorded. After a broken connection it goes on from its cursor."""
    cursor = 0
    while True:
        request = api.StreamResultsRequest(run_id=run_id, cursor=cursor)
        try:
            for message in runs.StreamResults(request, metadata=key):
                yield from message.results
                cursor = message.results[-1].cursor
            return
        except grpc.RpcError as error:
            if error.code() != grpc.StatusCode.UNAVAILABLE:
                raise
            time.sleep(1)


def main(address: str, path: str, model: str, prompt: str) -> int:
    key = (("authorization", f"Bearer {os.environ['ROWCALL_TOKEN']}"),)
    with grpc.insecure_channel(address, options=[("grpc.max_receive_message_length", -1)]) as channel:
        dataset = services.DatasetServiceStub(channel).UploadDataset(upload_parts(Path(path)), metadata=key)
        runs = services.RunServiceStub(channel)
        spec = api.PromptSpec(model=model, prompt=prompt)
        request = api.SubmitRunRequest(spec=spec, dataset_id=dataset.id, idempotency_key=str(uuid.uuid4()))
        run_id = runs.SubmitRun(request, metadata=key).run.id

        for result in results(runs, run_id, key):
            print(f"row {result.row}: {api.RowStatus.Name(result.status)} {result.reason}", file=sys.stderr)

        output = csv.writer(sys.stdout)
        for message in runs.ExportRun(api.ExportRunRequest(run_id=run_id), metadata=key):
            if message.columns:
                output.writerow(message.columns)
            output.writerows(row.cells for row in message.rows)

        run = runs.GetRun(api.GetRunRequest(run_id=run_id), metadata=key)
        print(f"{api.RunState.Name(run.state)} {run.reason}", file=sys.stderr)
        return 0 if run.state == api.RUN_STATE_FINISHED and not run.failed else 1


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    sys.exit(main(*sys.argv[1:]))
