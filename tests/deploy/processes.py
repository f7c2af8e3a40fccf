"""Programs on loopback, which keep their data in one folder and end with it."""

import itertools
import os
import random
import signal
import socket
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import ExitStack, suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARIES = Path(os.environ.get("ROWCALL_TEST_BINARIES") or ROOT / "target/debug").resolve()
PATIENCE_SECONDS = 90
# Below those that the kernel gives to clients, since a server may start long after it got its port.
PORTS = itertools.count(random.randrange(12_000, 30_000))


def run(*command, **options):
    """Its standard output. It must end well."""
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS, **options)
    assert done.returncode == 0, f"{command} ended with {done.returncode}:\n{done.stdout}\n{done.stderr}"
    return done.stdout


def free_port():
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := next(PORTS))):
            return port


def fetch(request, context=None):
    """The status and the text of the reply. The status is 0 if there is none."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context))
    try:
        with opener.open(request, timeout=PATIENCE_SECONDS) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as refusal:
        return refusal.code, refusal.read().decode()
    except OSError as error:
        return 0, str(error)


class Processes(ExitStack):
    def __init__(self):
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="rowcall-")))
        # Postgres may run as another user.
        self.folder.chmod(0o711)
        self.running = {}

    def spawn(self, name, command, stop=signal.SIGKILL, **options):
        with self.log(name).open("ab") as log:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **options)
        self.running[name] = process
        self.callback(process.wait)
        self.callback(process.send_signal, stop)
        return process

    def stop(self, name):
        """As a container is stopped. Gives the exit status."""
        process = self.running.pop(name)
        process.terminate()
        return process.wait(PATIENCE_SECONDS)

    def log(self, name):
        return self.folder / f"{name}.log"

    def wait_for(self, what, look):
        """The first true value of `look`."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (found := look()):
            ended = [name for name, process in self.running.items() if process.poll() is not None]
            if ended or time.monotonic() > deadline:
                logs = "".join(f"\n--- {name}\n{self.log(name).read_text()[-1000:]}" for name in self.running)
                raise AssertionError(f"waited in vain for {what}; ended: {ended}{logs}")
            time.sleep(0.05)
        return found

    def start_provider(self, *flags):
        """Gives the base URL of a stand-in for OpenAI."""
        self.spawn("provider", [BINARIES / "stand-in", *flags])
        self.wait_for("the provider", lambda: self.log("provider").read_text().endswith("/v1\n"))
        return self.log("provider").read_text().strip()
