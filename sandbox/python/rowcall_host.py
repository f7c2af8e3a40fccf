"""The host: loads pandas and the dataset once, then forks a process for each call. It never sees code or output.

Its stdin is the control socket, its stdout the dataset's file, and its current folder its own to remove.
"""

import contextlib
import gc
import mimetypes
import os
import select
import shutil
import signal
import socket
import struct
from collections.abc import Iterator
from pathlib import Path

import rowcall_call

CONTROL = 0
DATASET = 1
LIMITS = struct.Struct("!QQ")
BLOCK_BYTES = 1 << 20


def main(load: str) -> None:
    folder = Path.cwd()
    # The `life` socket of each call that has not been reaped, by process id.
    calls: dict[int, int] = {}
    # After any other error the folder stays, for Rowcall to read the traceback in it.
    with contextlib.suppress(EOFError, ConnectionError):
        serve(Path("filter").read_bytes(), prepare(load), calls)
    for process in calls:
        os.kill(process, signal.SIGKILL)
    for process in calls:
        os.waitpid(process, 0)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def prepare(load: str) -> dict[str, object]:
    """Returns the variables that code starts with."""
    if load == "nothing":
        return {}
    # These can be seen but not opened, which would fail the import of openpyxl.
    mimetypes.knownfiles.clear()
    gc.disable()
    import rowcall_dataset

    variables = rowcall_dataset.variables(dataset_lines() if load == "dataset" else iter([b"[]"]))
    # A collection in a call would otherwise copy every page that holds an object.
    gc.collect()
    gc.freeze()
    gc.enable()
    return variables


def dataset_lines() -> Iterator[bytes]:
    # By offset, because an earlier host shares the file's position.
    offset, rest = 0, b""
    while block := os.pread(DATASET, BLOCK_BYTES, offset):
        if select.select([CONTROL], [], [], 0)[0]:
            raise EOFError
        offset += len(block)
        *lines, rest = (rest + block).split(b"\n")
        yield from lines
    if rest:
        yield rest


def serve(call_filter: bytes, variables: dict[str, object], calls: dict[int, int]) -> None:
    control = socket.socket(fileno=CONTROL)
    deaths, wake = os.pipe2(os.O_NONBLOCK)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    killed: set[int] = set()
    host = os.getpid()
    os.write(CONTROL, b"\0")
    while True:
        poll = select.poll()
        for descriptor in (CONTROL, deaths, *(life for process, life in calls.items() if process not in killed)):
            poll.register(descriptor, select.POLLIN)
        ready = {descriptor for descriptor, _ in poll.poll()}
        for process, life in calls.items():
            if life in ready:
                os.kill(process, signal.SIGKILL)
                killed.add(process)
        if deaths in ready:
            os.read(deaths, 4096)
            while calls and (ended := os.waitpid(-1, os.WNOHANG))[0]:
                killed.discard(ended[0])
                tell(calls[ended[0]], ended[1])
                os.close(calls.pop(ended[0]))
        if CONTROL in ready:
            limits, descriptors, _, _ = socket.recv_fds(control, LIMITS.size, 4)
            if not limits:
                raise EOFError
            request = rowcall_call.Request(*LIMITS.unpack(limits), *descriptors)
            if not (process := os.fork()):
                rowcall_call.main(request, host, call_filter, variables)
            calls[process] = request.life
            tell(request.life, process)
            for descriptor in (request.talk, request.folder, request.ruleset):
                os.close(descriptor)


def tell(life: int, number: int) -> None:
    # Nobody listens to a call that was dropped.
    with contextlib.suppress(ConnectionError):
        os.write(life, struct.pack("!i", number))
