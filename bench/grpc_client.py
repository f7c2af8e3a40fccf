"""What a user's own program would do through the API, under the flags that the `rowcall` command has for it.

With several inputs and outputs, it runs them all at once. It reads ROWCALL_SERVER and ROWCALL_TOKEN.
"""

import argparse
import csv
import itertools
import os
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from rowcall.v1 import rowcall_pb2 as api
from rowcall.v1 import rowcall_pb2_grpc as services

MESSAGE_BYTES = 1 << 20
Part = api.UploadDatasetRequest


class Connection:
    def __init__(self, settings: Mapping[str, str]) -> None:
        address = settings["ROWCALL_SERVER"].removeprefix("http://")
        self.channel = grpc.insecure_channel(address, options=[("grpc.max_receive_message_length", -1)])
        self.key = (("authorization", f"Bearer {settings['ROWCALL_TOKEN']}"),)
        self.datasets = services.DatasetServiceStub(self.channel)
        self.runs = services.RunServiceStub(self.channel)

    def upload(self, header: Part.Header, parts: Iterable[Part]) -> api.Dataset:
        whole = itertools.chain([Part(header=header)], parts, [Part(end=Part.End())])
        return self.datasets.UploadDataset(whole, metadata=self.key)

    def upload_file(self, path: Path) -> api.Dataset:
        with path.open("rb") as file:
            parts = (Part(data=data) for data in iter(lambda: file.read(MESSAGE_BYTES), b""))
            return self.upload(Part.Header(name=path.name, file=api.TableFile()), parts)

    def run(self, flags: argparse.Namespace, source: Path, output: Path) -> None:
        request = api.SubmitRunRequest(dataset_id=self.upload_file(source).id)
        if flags.workflow:
            request.workflow.source = flags.workflow.read_text()
        else:
            request.spec.model, request.spec.prompt = flags.model, flags.prompt
            request.spec.tools.names.extend(flags.tools)
        if flags.budget:
            request.budget_microcredits = flags.budget * 1_000_000
        run = self.runs.SubmitRun(request, metadata=self.key).run.id
        for _ in self.runs.WatchRun(api.WatchRunRequest(run_id=run), metadata=self.key):
            pass
        with output.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            for message in self.runs.ExportRun(api.ExportRunRequest(run_id=run), metadata=self.key):
                writer.writerows([message.columns] if message.columns else [])
                writer.writerows(row.cells for row in message.rows)

    def export(self, run: str, output: Path) -> None:
        request = api.DownloadRunRequest(run_id=run, format=output.suffix.removeprefix("."))
        with output.open("wb") as file:
            file.writelines(message.data for message in self.runs.DownloadRun(request, metadata=self.key))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    add = commands.add_parser("run").add_argument
    add("workflow", nargs="?", type=Path)
    add("--model")
    add("--prompt")
    add("--tools", action="append", default=[])
    add("--budget", type=int)
    add("--input", type=Path, nargs="+")
    add("--output", type=Path, nargs="+")
    add = commands.add_parser("dataset").add_argument
    add("action", choices=["upload"])
    add("file", type=Path)
    add = commands.add_parser("export").add_argument
    add("run")
    add("--output", type=Path)
    flags, connection = parser.parse_args(), Connection(os.environ)
    if flags.command == "dataset":
        connection.upload_file(flags.file)
    elif flags.command == "export":
        connection.export(flags.run, flags.output)
    else:
        with ThreadPoolExecutor(len(flags.input)) as pool:
            list(pool.map(connection.run, itertools.repeat(flags), flags.input, flags.output))


if __name__ == "__main__":
    main()
