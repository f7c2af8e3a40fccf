"""The `rowcall` command, as a user of a cluster gives it."""

import csv
import json

from processes import BINARIES, run

# With these, the provider has each row's prompt run as Python, and answers with what that prints.
RUNS_PYTHON = ["--tool=run_python", "--tool-rounds=1", '--tool-arguments={"code": "{prompt}"}', "--answer-last-result"]


class Client:
    def __init__(self, folder, server, token):
        self.folder, self.variables = folder, {"ROWCALL_SERVER": server, "ROWCALL_TOKEN": token}

    def __call__(self, *args):
        return json.loads(run(BINARIES / "rowcall", "--json", *args, env=self.variables, cwd=self.folder))

    def output(self):
        with (self.folder / "out.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))[1:]

    def check_python_job(self, model, rows=6):
        """Each row is an agent that runs Python on the dataset, which its worker gets from a coordinator."""
        numbers = range(1, rows + 1)
        (self.folder / "in.csv").write_text("n\n" + "".join(f"{n}\n" for n in numbers))
        prompt = "print(dataset.n.sum() * {{n}}, end='')"
        self("run", "-i", "in.csv", "-m", model, "-p", prompt, "--tools=run_python", "-o", "out.csv")
        assert self.output() == [[str(n), str(sum(numbers) * n), "ok"] for n in numbers]
