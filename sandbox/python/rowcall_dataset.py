"""Turns the dataset's lines into a DataFrame. A column becomes numeric only if no cell loses anything by it."""

import json
import os
import re
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
import pandas as pd

INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")
# An exponent needs its sign: 12E3 is more often a product's code than a number.
FRACTION = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+|(\.[0-9]+)?[eE][+-][0-9]+)")
# A float holds every integer up to here, and every decimal of up to so many digits.
EXACT_INTEGER = 2**53
EXACT_DIGITS = 15
# Python refuses to read a longer integer, which would take quadratic time.
MAX_INTEGER_DIGITS = 4300


def variables(lines: Iterator[bytes]) -> dict[str, object]:
    dataset = frame(lines)
    set_printing()
    warm_up()
    # Python's own generator does this by itself.
    os.register_at_fork(after_in_child=np.random.seed)
    return {"dataset": dataset, "pd": pd, "np": np}


def frame(lines: Iterator[bytes]) -> Any:
    decode = json.JSONDecoder(parse_int=integer, parse_float=fraction).decode
    names = decode(next(lines, b"[]").decode())
    cells: list[Any] = []
    rows = 0
    for line in lines:
        row = decode(line.decode())
        cells += row if len(row) == len(names) else (row + [None] * len(names))[: len(names)]
        rows += 1
    columns = {place: column(cells[place :: len(names)]) for place in range(len(names))}
    dataset = pd.DataFrame(columns, index=pd.RangeIndex(rows))
    dataset.columns = names
    return dataset


def integer(text: str) -> int | Decimal:
    return int(text) if len(text) <= MAX_INTEGER_DIGITS else Decimal(text)


def fraction(text: str) -> float | Decimal | str:
    """A float, if that prints as the same number."""
    number = float(text)
    if len(text) <= EXACT_DIGITS and "e" not in text and "E" not in text:
        return number
    try:
        return number if Decimal(repr(number)) == Decimal(text) else Decimal(text)
    except InvalidOperation:
        return text


def column(cells: list[Any]) -> Any:
    if (numbers := numeric(cells)) is not None:
        return numbers
    kinds = set(map(type, cells))
    if kinds == {bool, type(None)}:
        return pd.Series(cells, dtype="boolean")
    # Left to itself, pandas would round large integers that stand beside fractions or gaps.
    return pd.Series(cells, dtype=None if kinds == {bool} or kinds - {type(None)} == {str} else object)


def numeric(cells: list[Any]) -> Any:
    numbers: list[Any] = []
    for cell in cells:
        if cell is None or cell == "":
            numbers.append(None)
            continue
        number = cell
        if type(cell) is str:
            number = int(cell) if INTEGER.fullmatch(cell) else fraction(cell) if FRACTION.fullmatch(cell) else cell
        if type(number) not in (int, float):
            return None
        numbers.append(number)
    kinds = set(map(type, numbers))
    largest = max((abs(number) for number in numbers if type(number) is int), default=0)
    if float in kinds:
        return pd.Series(numbers, dtype="float64") if largest <= EXACT_INTEGER else None
    if int in kinds and largest < 2**63:
        return pd.Series(numbers, dtype="int64" if kinds == {int} else "Int64")
    return None


def set_printing() -> None:
    display = pd.options.display
    display.max_columns = display.max_colwidth = None
    display.expand_frame_repr = False
    display.max_rows, display.min_rows = 200, 20
    display.max_seq_items = display.max_info_columns = 1000
    # By default 1234567890.5 prints as 1.234568e+09.
    display.float_format = "{:.15g}".format
    if not np.__version__.startswith("1."):
        # 3, and not np.int64(3).
        np.set_printoptions(legacy="1.25")


def warm_up() -> None:
    """Has pandas import, once, what it would otherwise import in every call."""
    sample = pd.DataFrame({"text": ["a", "b"], "number": [1, 2.5]})
    str(sample.describe(include="all"))
    str(sample.groupby("text")["number"].sum())
    str(sample[sample["text"].str.contains("a")].value_counts())
    sample.to_csv()
    sample.to_json()
