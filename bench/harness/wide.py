"""The `wide` scenario: each case at its usual size and at ten times that, and how much its cost grew between them."""

import sys
from argparse import Namespace
from collections import defaultdict

from . import report
from .cases import CASES
from .dataset import BenchError
from .measure import Measurement
from .stage import new_stage
from .trial import Trial

# The kernel counts CPU time in these.
TICK_SECONDS = 0.01


def seconds_of(step: Measurement) -> str:
    first_answer = f" (first answer {step.first_answer_seconds:.1f})" if step.first_answer_seconds else ""
    return f"{step.seconds:.2f}{first_answer}"


def results_row(steps: list[Measurement]) -> list[str]:
    first, last = steps[0], steps[-1]
    return [
        " → ".join(map(seconds_of, steps)),
        " → ".join(f"{it.own_cpu_seconds:.2f}" for it in steps),
        f"{last.own_cpu_seconds / max(first.own_cpu_seconds, TICK_SECONDS):.1f}×",  # noqa: RUF001
        " → ".join(f"{it.own_bytes / report.MEGABYTE:,.0f}" for it in steps),
        report.by_process(last.cpu_seconds, ".2f"),
    ]


def run_case(flags: Namespace, name: str, contender: str) -> None:
    case = CASES[name]
    sizes = flags.sizes or [case.size, 10 * case.size]
    timed: dict[str, list[Measurement]] = defaultdict(list)
    for size in sizes:
        print(f"wide: {name}, {contender}, {size:,} {case.unit}", file=sys.stderr, flush=True)
        with new_stage(flags.folder) as stage:
            for label, measurement in case.run(Trial(stage, flags, contender), size):
                timed[f"{name}: {label}" if label else name].append(measurement)
    sized = f"{' → '.join(f'{size:,}' for size in sizes)} {case.unit}"
    for label, steps in timed.items():
        print(report.line([label, contender, sized, *results_row(steps)]), end="", flush=True)


def run(flags: Namespace) -> None:
    """A case that fails does not stop the others."""
    print("### wide: instant replies, 100 in flight, one run of each size\n")
    header = ["Case", "Through", "Size", "Seconds", "CPU seconds", "CPU growth", "Peak MB", "CPU seconds, largest size"]
    print(report.table(header, []), end="", flush=True)
    failed = []
    for name in flags.cases:
        for contender in (it for it in CASES[name].contenders if not flags.contenders or it in flags.contenders):
            try:
                run_case(flags, name, contender)
            except BenchError as error:
                print(f"error: {error}", file=sys.stderr)
                failed.append(f"{name} ({contender})")
    print()
    if failed:
        raise BenchError(f"these cases failed: {', '.join(failed)}")
