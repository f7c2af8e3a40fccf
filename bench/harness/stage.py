"""The servers of one measurement. They live in one folder, listen on loopback, and end with it."""

import json
import os
import pwd
import signal
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .dataset import BenchError

Command = Sequence[str | Path]

START_SECONDS = 60


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


class Stage(ExitStack):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder
        self.servers: dict[str, subprocess.Popen[bytes]] = {}
        # The caller's own settings could point an embedded run at a real server.
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("ROWCALL_")}
        self.environment["NO_PROXY"] = "127.0.0.1"
        # A worker that is killed leaves its copies of datasets there.
        self.environment["TMPDIR"] = str(folder)

    def spawn(
        self, name: str, command: Command, stop: signal.Signals = signal.SIGKILL, user: str | None = None
    ) -> subprocess.Popen[bytes]:
        with self.log(name).open("wb") as log:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=self.environment,
                user=user,
            )
        self.callback(process.wait)
        self.callback(process.send_signal, stop)
        return process

    def serve(
        self,
        name: str,
        command: Command,
        ready: Callable[[], bool] = lambda: True,
        stop: signal.Signals = signal.SIGKILL,
        user: str | None = None,
    ) -> None:
        self.servers[name] = self.spawn(name, command, stop, user)
        deadline = time.monotonic() + START_SECONDS
        while not ready():
            if self.servers[name].poll() is not None or time.monotonic() > deadline:
                raise self.failure(f"{name} did not start")
            time.sleep(0.02)

    def log(self, name: str) -> Path:
        return self.folder / f"{name}.log"

    def failure(self, what: str) -> BenchError:
        tails = (f"--- {log.stem}\n{log.read_text(errors='replace')[-1500:]}" for log in self.folder.glob("*.log"))
        return BenchError("\n".join([what, *tails]))

    def check_servers(self) -> None:
        if gone := [name for name, server in self.servers.items() if server.poll() is not None]:
            raise self.failure(f"{' and '.join(gone)} ended in mid-run")

    def start_stand_in(self, binary: Path, latency_ms: int, flags: Command = ()) -> str:
        """Returns its base URL."""
        printed = self.log("stand-in").read_text
        self.serve("stand-in", [binary, f"--latency-ms={latency_ms}", *flags], lambda: printed().endswith("/v1\n"))
        return printed().strip()

    def start_redis(self) -> int:
        """Returns its port."""
        port = free_port()
        durability = ["--appendonly", "yes", "--appendfsync", "everysec", "--save", ""]
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), *durability]
        # SIGKILL would orphan the child that rewrites the append-only file.
        self.serve("redis", command, lambda: is_listening(port), stop=signal.SIGTERM)
        return port

    def start_postgres(self, programs: Path = Path()) -> str:
        """Returns its URL. By default, its programs are those on PATH."""
        data = self.folder / "postgres"
        data.mkdir()
        # Postgres refuses to run as root.
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            os.chown(data, pwd.getpwnam(user).pw_uid, -1)
        flags = ["--username=rowcall", "--auth=trust", "--encoding=UTF8", "--locale=C"]
        if self.spawn("initdb", [programs / "initdb", *flags, data], user=user).wait() != 0:
            raise self.failure("initdb failed")
        port = free_port()
        url = f"postgres://rowcall@127.0.0.1:{port}/postgres"
        self.serve(
            "postgres",
            [programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", str(port), "-k", ""],
            lambda: subprocess.run(["pg_isready", "--quiet", "--dbname", url], check=False).returncode == 0,
            stop=signal.SIGQUIT,
            user=user,
        )
        return url


@contextmanager
def new_stage(parent: Path) -> Iterator[Stage]:
    with tempfile.TemporaryDirectory(prefix="rowcall-bench-", dir=parent) as name, Stage(Path(name)) as stage:
        # Postgres may run as another user.
        stage.folder.chmod(0o711)
        yield stage


def fetch(url: str) -> bytes:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
        return bytes(response.read())


def calls_answered(provider: str) -> int:
    return int(fetch(f"{provider}/count"))


def counters(provider: str) -> dict[str, int]:
    return {name: int(count) for name, count in json.loads(fetch(f"{provider}/counters")).items()}
