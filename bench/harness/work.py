"""What each row of a scenario asks for, how the stand-in plays it, and what a right answer is."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from . import manuals
from .contenders import CLOCK, DATASET_TOOLS
from .dataset import INSTRUCTION, is_answered, is_branched, write_reviews
from .stage import Command, calls_answered, counters

# The stand-in counts the turns that call tools only under a limit. This one is never met.
NO_LIMIT = "--in-flight=1000000"


@dataclass(frozen=True)
class Work:
    prompt: str = INSTRUCTION + "{{review}}"
    tool: str | None = None
    rounds: int = 0
    """How often a row calls the tool."""
    arguments: Mapping[str, str] = field(default_factory=dict)
    """`{prompt}` in one stands for the row's prompt."""
    write_input: Callable[[Path, range], None] = write_reviews
    references: Callable[[Path], Command] = lambda _source: []
    is_right: Callable[[list[str], list[str]], bool] = is_answered
    branches: bool = False
    """Whether a row goes through workflow.yaml."""

    @property
    def reads_dataset(self) -> bool:
        """Only Rowcall can. The row's answer is then the tool's result."""
        return self.tool in DATASET_TOOLS

    def stand_in_flags(self) -> Command:
        if not self.tool:
            return []
        play = [f"--tool={self.tool}", f"--tool-rounds={self.rounds}", f"--tool-arguments={json.dumps(self.arguments)}"]
        return [*play, NO_LIMIT, *(["--answer-last-result"] * self.reads_dataset)]

    def model_calls(self, provider: str) -> int:
        return counters(provider)["accepted"] if self.tool else calls_answered(provider)


PROMPT = Work()
AGENT = Work(tool=CLOCK, rounds=3, arguments={"timezone": "Asia/Seoul"})
WORKFLOW = Work(branches=True, is_right=is_branched)
DOCUMENTS = Work(
    prompt="{{review}}",
    tool="search_documents",
    rounds=1,
    arguments={"query": "{prompt}"},
    write_input=manuals.write_questions,
    references=lambda source: ["--reference", f"manuals={manuals.beside(source)}"],
    is_right=manuals.is_found,
)
# It looks the row up in the DataFrame, and works out the answer that the stand-in would give.
CHECKSUM = f"""\
import zlib
review = dataset.loc[dataset.id == {{prompt}}, "review"].item()
print("%08x" % zlib.crc32(({INSTRUCTION!r} + review).encode()), end="")
"""
PYTHON = Work(prompt="{{id}}", tool="run_python", rounds=1, arguments={"code": CHECKSUM})
