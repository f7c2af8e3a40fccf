"""The `limits` scenario: how much of a provider's limit Rowcall uses when its configuration names none."""

import subprocess
import time
from dataclasses import dataclass, replace
from pathlib import Path

from .contenders import Setup, cluster, embedded
from .dataset import count_answers, write_reviews
from .stage import Command, Stage, counters

LATENCY_MS = 200
# Calls that all take the same time would move in waves, as no real provider's do.
JITTER_PERCENT = 25
BURST_SECONDS = 1
TIMEOUT_SECONDS = 150


@dataclass(frozen=True)
class Limit:
    flag: str
    """The stand-in's."""
    amount: int
    rows: int
    """About 25 seconds' worth."""
    announced: bool = False

    @property
    def is_rate(self) -> bool:
        return self.flag in ("requests", "tokens")

    def setting(self) -> str:
        return f"{self.amount}/s" if self.is_rate else str(self.amount)

    def flags(self) -> list[str]:
        timing = [f"--jitter-percent={JITTER_PERCENT}", f"--burst-ms={BURST_SECONDS * 1000}"]
        return [f"--{self.flag}={self.setting()}", *timing, *(["--announce", "--retry-after"] * self.announced)]

    def most_calls(self, seconds: float, tokens_per_call: float) -> float:
        """What a perfect client would get answered in this time."""
        if not self.is_rate:
            return self.amount * seconds * 1000 / LATENCY_MS
        return self.amount * (seconds + BURST_SECONDS) / (tokens_per_call if self.flag == "tokens" else 1)


REQUESTS = Limit("requests", 200, rows=5_000)
# A row takes about 60 tokens, and the 1,000 of output that Rowcall asks for by default.
TOKENS = Limit("tokens", 127_000, rows=3_000)
LIMITS = {
    "requests": REQUESTS,
    "requests-announced": replace(REQUESTS, announced=True),
    "tokens": TOKENS,
    "tokens-announced": replace(TOKENS, announced=True),
    "in-flight": Limit("in-flight", 50, rows=6_000),
    "queue": Limit("slots", 12, rows=1_500),
}
FLEETS = ("embedded", "1", "5")


@dataclass(frozen=True)
class Outcome:
    seconds: float
    rows_lost: int
    used: float
    refused: float
    peak_in_flight: int


def run_client(stage: Stage, command: Command) -> float:
    """Returns its seconds. A run that fails rows, pauses or times out is a result here, and no error."""
    started = time.perf_counter()
    client = stage.spawn("client", [*command, "--timeout", f"{TIMEOUT_SECONDS}s"])
    try:
        status = client.wait(2 * TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        raise stage.failure("the client outlived its --timeout") from None
    seconds = time.perf_counter() - started
    if status not in (0, 1, 3):
        raise stage.failure(f"the client ended with status {status}")
    stage.check_servers()
    return seconds


def run_limit(stage: Stage, rowcall: Path, stand_in: Path, limit: Limit, fleet: str) -> Outcome:
    provider = stage.start_stand_in(stand_in, LATENCY_MS, limit.flags())
    contender, workers = (embedded, 0) if fleet == "embedded" else (cluster, int(fleet))
    client = contender(stage, Setup(rowcall, workers, provider, in_flight=None))
    warm_up, source, output = (stage.folder / f"{name}.csv" for name in ("warm-up", "reviews", "output"))
    write_reviews(warm_up, range(1))
    write_reviews(source, range(1, limit.rows + 1))
    run_client(stage, client(warm_up, stage.folder / "warm-up-output.csv"))
    before = counters(provider)
    seconds = run_client(stage, client(source, output))
    after = counters(provider)

    accepted, refused, tokens = (after[name] - before[name] for name in ("accepted", "refused", "tokens_accepted"))
    if not accepted:
        raise stage.failure("the stand-in accepted no call")
    answered = count_answers(source, output if output.exists() else output.with_suffix(".partial.csv"))
    return Outcome(
        seconds,
        rows_lost=limit.rows - answered,
        used=answered / limit.most_calls(seconds, tokens / accepted),
        refused=refused / (accepted + refused),
        peak_in_flight=after["peak_in_flight"],
    )
