"""Times one client from start to exit, and meters it and the servers on its stage.

Memory is the kernel's high-water mark of resident memory, read every 50 ms; the figure that `wait4` gives would
include this process's own. Postgres is many processes that share memory, so it is the peak sum of their PSS.
So are the children that any other process starts, such as document parsers, and Python.
"""

import os
import re
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from .stage import Command, Stage

SAMPLE_SECONDS = 0.05
# Reading PSS walks page tables, which takes time from what is measured.
SAMPLES_PER_PSS = 10
DEADLINE_SECONDS = 1800
PROVIDERS = ("stand-in", "embedder")


@dataclass(frozen=True)
class Measurement:
    seconds: float
    cpu_seconds: dict[str, float]
    peak_bytes: dict[str, int]
    first_answer_seconds: float | None = None

    @property
    def own_cpu_seconds(self) -> float:
        return sum(seconds for name, seconds in self.cpu_seconds.items() if name not in PROVIDERS)

    @property
    def own_bytes(self) -> int:
        """Without Postgres, whose memory is mostly a cache of a set size."""
        return sum(peak for name, peak in self.peak_bytes.items() if name not in (*PROVIDERS, "postgres"))


Results = dict[tuple[str, int], list[Measurement]]
"""Each repeat, by contender and number of rows."""


def median_run(repeats: list[Measurement]) -> Measurement:
    """By time; of two in the middle, the slower."""
    return sorted(repeats, key=lambda measurement: measurement.seconds)[len(repeats) // 2]


def family(pid: int) -> list[int]:
    return [pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))]


def cpu_seconds(pid: int) -> float:
    """Of a process and its descendants, living or ended."""
    total = 0.0
    for member in family(pid):
        with suppress(psutil.NoSuchProcess):
            times = psutil.Process(member).cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


def memory_bytes(pid: int, file: str, field: str) -> int:
    """Zero for a process that has ended."""
    with suppress(FileNotFoundError, ProcessLookupError):
        if found := re.search(rf"^{field}:\s+(\d+) kB", Path(f"/proc/{pid}/{file}").read_text(), re.MULTILINE):
            return int(found[1]) * 1024
    return 0


def shared_bytes(pids: Iterable[int]) -> int:
    return sum(memory_bytes(pid, "smaps_rollup", "Pss") for pid in pids)


def children_of(stage: Stage, client: int) -> set[int]:
    """What the client and the servers have started, but for the stores' own processes."""
    stores = (pid for name in ("postgres", "redis") if name in stage.servers for pid in family(stage.servers[name].pid))
    return set(family(os.getpid())) - {os.getpid(), client, *stores, *(it.pid for it in stage.servers.values())}


def measure(stage: Stage, command: Command, has_answered: Callable[[], bool] | None = None) -> Measurement:
    """With `has_answered`, it also times the first answer."""
    cpu_before = {name: cpu_seconds(server.pid) for name, server in stage.servers.items()}
    started = time.perf_counter()
    client = stage.spawn("client", command)
    processes = {"client": client, **stage.servers}
    peaks = dict.fromkeys(processes, 0)
    first_answer: float | None = None
    ended = threading.Event()

    def watch() -> None:
        nonlocal first_answer
        samples = 0
        # Sooner at first, or a short command would show no memory.
        while not ended.wait(min(SAMPLE_SECONDS, 0.002 * (samples + 1))):
            overdue = time.perf_counter() - started > DEADLINE_SECONDS
            if overdue or any(server.poll() is not None for server in stage.servers.values()):
                client.kill()
                return
            for name, process in processes.items():
                if name != "postgres":
                    peaks[name] = max(peaks[name], memory_bytes(process.pid, "status", "VmHWM"))
                elif samples % SAMPLES_PER_PSS == 0:
                    peaks[name] = max(peaks[name], shared_bytes(family(process.pid)))
            if has_answered and first_answer is None and has_answered():
                first_answer = time.perf_counter() - started
            if samples % SAMPLES_PER_PSS == 0 and (children := shared_bytes(children_of(stage, client.pid))):
                peaks["children"] = max(peaks.get("children", 0), children)
            samples += 1

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        # Leaves the client unreaped, so that its CPU time can still be read.
        os.waitid(os.P_PID, client.pid, os.WEXITED | os.WNOWAIT)
        seconds = time.perf_counter() - started
    finally:
        ended.set()
        watcher.join()
    stage.check_servers()
    cpu = {name: cpu_seconds(process.pid) - cpu_before.get(name, 0) for name, process in processes.items()}
    if client.wait() != 0:
        raise stage.failure(f"the client ended with status {client.returncode} after {seconds:.0f} s")
    return Measurement(seconds, cpu, peaks, (first_answer or seconds) if has_answered else None)
