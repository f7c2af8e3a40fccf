"""Runs containers' commands as processes, with no container engine.

Only addresses and paths are changed: a port becomes a free one on loopback, a volume becomes a folder, and a path on no
volume becomes one that cannot be written. The Dockerfile gives Rowcall's entry point and variables. What the images of
Postgres and Redis would do is done here, with this machine's programs.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import psutil
from processes import BINARIES, ROOT, Processes, fetch, free_port, run

LAST_STAGE = (ROOT / "deploy/Dockerfile").read_text().rpartition("\nFROM ")[2]
IMAGE_VARIABLES = dict(re.findall(r"^ENV (\w+)=(.*)", LAST_STAGE, re.MULTILINE))
ENTRYPOINT, CMD = (json.loads(re.search(rf"^{key} (.*)", LAST_STAGE, re.MULTILINE)[1]) for key in ("ENTRYPOINT", "CMD"))
# This Python has pandas, as the image's has.
PATH = os.pathsep.join([str(BINARIES), str(Path(sys.executable).parent), os.environ["PATH"]])
# Postgres refuses to run as root.
POSTGRES_USER = "nobody" if os.geteuid() == 0 else None


@dataclass
class Container:
    name: str
    image: str
    args: list
    variables: dict
    mounts: dict
    """A volume's name, or a file or folder of this machine, for each path."""
    ports: list
    spec: dict = field(default_factory=dict)

    @property
    def is_rowcall(self):
        return self.image.startswith("rowcall:")


class Engine(Processes):
    def __init__(self):
        super().__init__()
        self.ports = defaultdict(free_port)
        self.routes = {}
        """The container and the port behind each HOST:PORT."""
        # Not even root can make anything below a file.
        (self.folder / "read-only").touch()

    def url(self, container, port):
        return f"http://127.0.0.1:{self.ports[container.name, port]}"

    def volume(self, name):
        if not (place := self.folder / name).exists():
            place.mkdir()
        return place

    def local(self, text, container=None):
        """An argument or a variable's value, as it is on this machine."""
        if text.startswith("/"):
            for path, volume in container.mounts.items():
                if Path(text).is_relative_to(path):
                    return str(self.volume(volume) / Path(text).relative_to(path))
            return f"{self.folder}/read-only{text}"

        def address(found):
            host, port = found[1], int(found[2])
            if host == "0.0.0.0" or (host == "127.0.0.1" and port in container.ports):
                return f"127.0.0.1:{self.ports[container.name, port]}"
            # What is left on loopback is the test's own provider.
            return found[0] if host == "127.0.0.1" else f"127.0.0.1:{self.ports[self.routes[found[0]]]}"

        return re.sub(r"([\w.-]+):(\d{4,5})\b", address, text)

    def environment(self, container):
        variables = (IMAGE_VARIABLES if container.is_rowcall else {}) | container.variables
        variables = {name: self.local(value, container) for name, value in variables.items()} | {"PATH": PATH}
        if "PGDATA" in variables:
            variables |= {"PGHOST": variables["PGDATA"], "PGPORT": str(self.ports[container.name, 5432])}
        return variables

    def start(self, container):
        args = [self.local(arg, container) for arg in container.args]
        options = {"env": self.environment(container), "cwd": self.folder}
        if container.is_rowcall:
            # The entry point passes no SIGKILL on, so its child is killed by itself.
            process = self.spawn(container.name, [*ENTRYPOINT, *(args or CMD)], **options)
            self.callback(kill_children, process)
        elif "redis" in container.image:
            port = str(self.ports[container.name, 6379])
            self.spawn(container.name, [*args, "--bind", "127.0.0.1", "--port", port], **options)
        else:
            self.start_postgres(container.name, options["env"])

    def start_postgres(self, name, variables):
        data, user, password = Path(variables["PGDATA"]), variables["POSTGRES_USER"], self.folder / "password"
        data.mkdir(exist_ok=True)
        if POSTGRES_USER:
            shutil.chown(data, POSTGRES_USER)
        password.write_text(variables["POSTGRES_PASSWORD"])
        options = {"env": variables, "cwd": data, "user": POSTGRES_USER}
        login = [f"--username={user}", f"--pwfile={password}", "--auth-host=scram-sha-256", "--auth-local=trust"]
        run("initdb", "--no-sync", "--encoding=UTF8", *login, **options)
        run("postgres", "--single", "-F", "postgres", input=f"CREATE DATABASE {user}", **options)
        self.spawn(name, ["postgres", "-F", "-h", "127.0.0.1", "-k", data], stop=signal.SIGQUIT, **options)

    def succeeds(self, container, command):
        command = [self.local(arg, container) for arg in command]
        return subprocess.run(command, env=self.environment(container), capture_output=True).returncode == 0

    def answers(self, container, port, path):
        return fetch(self.url(container, port) + path)[0] == 200


def kill_children(process):
    if process.poll() is None:
        for child in psutil.Process(process.pid).children():
            child.kill()
