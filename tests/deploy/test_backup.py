"""A backup in the middle of a run, restored into a new cluster, by the manual's own commands."""

import shlex
import signal

from chart import Pods, render
from client import Client
from manual import shell_blocks
from processes import Processes, fetch, run

ROWS = 100
READS_FILE = ["--tool=read_file_by_key", "--tool-rounds=1", '--tool-arguments={"key": "{prompt}"}']
CONFIG = '[providers.lab]\nkind = "openai"\nbase_url = "{}"\n[models.m]\nprovider = "lab"\nname = "m"\nconcurrency = 4'


def install(pods, provider):
    pods.install(render(config=CONFIG.format(provider), worker={"replicas": 1}))
    pods.start_all("postgres", "redis", "coordinator", "worker")
    return pods.url(pods.pods["coordinator"][0], 7070)


def follow(commands, pods, folder):
    """The manual's two functions run a command with a container's variables."""
    functions = ""
    for component in ("postgres", "coordinator"):
        variables = shlex.join(f"{name}={value}" for name, value in pods.environment(pods.pods[component][0]).items())
        functions += f'in_{component}() {{ env -i {variables} "$@"; }}\n'
    run("bash", "-euo", "pipefail", "-c", functions + commands, cwd=folder)


def test_a_run_goes_on_from_a_backup():
    (back_up,) = shell_blocks("operations.md", "Back up")
    restore_files, restore_database = shell_blocks("operations.md", "Restore")
    with Processes() as outside:
        folder = outside.folder
        provider = outside.start_provider(*READS_FILE, "--answer-last-result", "--latency-ms=40")
        (folder / "notes").mkdir()
        for n in range(ROWS):
            (folder / f"notes/{n:03}.txt").write_text(f"비밀 번호 {n * 7919}.")

        def answers():
            return int(fetch(f"{provider}/count")[1])

        with Pods() as old:
            client = Client(folder, install(old, provider), token := old.secrets["rowcall"]["token"])
            job = client("run", "-i", "notes", "-m", "m", "-p", "{{file}}", "--tools=read_file_by_key", "--detach")
            old.wait_for("some answers", lambda: answers() >= 20)
            # However slow the backup is, the run is under way throughout, with calls in flight.
            outside.running["provider"].send_signal(signal.SIGSTOP)
            recorded = old.wait_for("a recorded row", lambda: client("status", job["run"])["succeeded"])
            follow(back_up, old, folder)
            outside.running["provider"].send_signal(signal.SIGCONT)

        with Pods() as new:
            client = Client(folder, install(new, provider), token)
            follow(restore_files, new, folder)
            assert [new.stop(name) for name in ("worker-0", "coordinator-0", "redis-0")] == [0, 0, 0]
            follow(restore_database, new, folder)
            before = answers()
            new.start_all("redis", "coordinator", "worker")
            ended = client("watch", job["run"])
            client("export", job["run"], "-o", "out.csv")

        assert 0 < answers() - before <= ROWS - recorded
        assert (ended["succeeded"], ended["credits"], ended["held"]) == (ROWS, 2 * ROWS, 0)
        rows = [(row[0], f"비밀 번호 {n * 7919}." in row[2], row[3]) for n, row in enumerate(client.output())]
        assert rows == [(f"{n:03}.txt", True, "ok") for n in range(ROWS)]
