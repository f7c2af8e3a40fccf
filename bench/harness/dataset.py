"""The benchmark's input, and the check of an output against it."""

import csv
import random
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

INSTRUCTION = "Is this review positive or negative? "

PRODUCTS = ["kettle", "backpack", "desk lamp", "keyboard", "rain jacket", "café grinder", "무선 이어폰", "tent"]
REMARKS = [
    "It arrived {} days late, in a crushed box.",
    "After {} weeks it still looks new.",
    'The label says "heavy duty", yet it broke on day {}.',
    "Support answered within {} minutes.",
    "For ${}, I expected better stitching.",
    "I have given {} of them to friends 👍",
    "Setting it up took {} steps.\nNone was in the manual.",
    "배송은 {}일 걸렸지만 만족합니다.",
    "It is about {}% lighter than my old one.",
]
MIN_REVIEW_BYTES = 180
# A prompt's, and a workflow's.
OUTPUT_COLUMNS = ("output_response", "output")


class BenchError(Exception):
    """A contender failed or answered wrongly, so its time means nothing."""


def reviews(ids: range, least_bytes: int = MIN_REVIEW_BYTES) -> Iterator[list[str]]:
    """With the header. No two are alike, so that no contender can reuse an answer."""
    choose = random.Random(ids.start)
    yield ["id", "review"]
    for number in ids:
        parts = [f"Order {number}, {choose.choice(PRODUCTS)}."]
        size = len(parts[0].encode())
        while size < least_bytes:
            parts.append(" " + choose.choice(REMARKS).format(choose.randrange(2, 60)))
            size += len(parts[-1].encode())
        yield [str(number), "".join(parts)]


def write_reviews(path: Path, ids: range) -> None:
    """Of about 200 bytes."""
    write_rows(path, reviews(ids))


def write_rows(path: Path, rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def read_rows(source: Path) -> Iterator[list[str]]:
    """With the header."""
    with source.open(encoding="utf-8-sig", newline="") as file:
        yield from csv.reader(file)


def answer_to(prompt: str) -> str:
    return f"{zlib.crc32(prompt.encode()):08x}"


def is_answered(row: list[str], result: list[str]) -> bool:
    return result == [*row, answer_to(INSTRUCTION + row[1]), "ok"]


def count_answers(source: Path, output: Path) -> int:
    """The rows that have the stand-in's answer, in their own place."""
    return sum(map(is_answered, read_rows(source), read_rows(output)))


def check_answers(source: Path, output: Path, is_right: Callable[[list[str], list[str]], bool] = is_answered) -> None:
    """Raises unless the output is the input, in order, with the right answer on every row."""
    rows, results = read_rows(source), read_rows(output)
    columns = next(rows)
    if (header := next(results, None)) not in [[*columns, name, f"{name}_status"] for name in OUTPUT_COLUMNS]:
        raise BenchError(f"the output's header is {header}")
    for row in rows:
        if (result := next(results, None)) is None or not is_right(row, result):
            raise BenchError(f"the row {str(row)[:500]} came out as {str(result)[-1000:]}")
    if (extra := next(results, None)) is not None:
        raise BenchError(f"the output has a row too many: {extra}")
