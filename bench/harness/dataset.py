"""The benchmark's input, and the check of an output against it."""

import csv
import random
import zlib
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


class BenchError(Exception):
    """A contender failed or answered wrongly, so its time means nothing."""


def write_reviews(path: Path, ids: range) -> None:
    """Writes reviews of about 200 bytes. No two are alike, so that no contender can reuse an answer."""
    choose = random.Random(ids.start)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "review"])
        for number in ids:
            review = f"Order {number}, {choose.choice(PRODUCTS)}."
            while len(review.encode()) < MIN_REVIEW_BYTES:
                review += " " + choose.choice(REMARKS).format(choose.randrange(2, 60))
            writer.writerow([number, review])


def answered_row(number: str, review: str) -> list[str]:
    return [number, review, f"{zlib.crc32((INSTRUCTION + review).encode()):08x}", "ok"]


def count_answers(source: Path, output: Path) -> int:
    """The rows that have the stand-in's answer, in their own place."""
    with source.open(encoding="utf-8", newline="") as asked, output.open(encoding="utf-8-sig", newline="") as answered:
        pairs = zip(csv.reader(asked), csv.reader(answered), strict=False)
        return sum(result == answered_row(*row) for row, result in pairs)


def check_answers(source: Path, output: Path) -> None:
    """Raises unless the output is the input, in order, with the stand-in's answer on every row."""
    with source.open(encoding="utf-8", newline="") as asked, output.open(encoding="utf-8-sig", newline="") as answered:
        rows, results = csv.reader(asked), csv.reader(answered)

        def expect(wanted: list[str] | None) -> None:
            if (found := next(results, None)) != wanted:
                raise BenchError(f"line {results.line_num} of the output should be {wanted}, but is {found}")

        expect([*next(rows), "output_response", "output_response_status"])
        for number, review in rows:
            expect(answered_row(number, review))
        expect(None)
