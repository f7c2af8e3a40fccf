"""Prints, as JSON, what other programs read in the file at the second argument. The first names the reader."""

# mypy: disable-error-code="import-untyped"

import json
import sys

import openpyxl
import pandas as pd
import pyarrow.parquet as pq


def with_openpyxl() -> object:
    rows = openpyxl.load_workbook(path).active.iter_rows()
    return [[cell.value and [cell.data_type, cell.value] for cell in row] for row in rows]


def with_pandas() -> object:
    as_text = {"dtype": str, "keep_default_na": False}
    frame = {
        "csv": lambda: pd.read_csv(path, **as_text),
        "tsv": lambda: pd.read_csv(path, sep="\t", **as_text),
        "xlsx": lambda: pd.read_excel(path, **as_text),
        "json": lambda: pd.read_json(path, dtype=False),
        "jsonl": lambda: pd.read_json(path, dtype=False, lines=True),
        "parquet": lambda: pd.read_parquet(path),
    }[path.rsplit(".", 1)[1]]()
    return [list(frame.columns), *frame.to_numpy().tolist()]


def with_pyarrow() -> object:
    table = pq.read_table(path)
    return {field.name: [str(field.type), table[field.name].to_pylist()] for field in table.schema}


def differences() -> object:
    """The columns whose type or values differ from those in the file at the third argument."""
    ours, theirs = pq.read_table(path), pq.read_table(others[0])
    return [name for name in theirs.column_names if not ours[name].equals(theirs[name])]


_, reader, path, *others = sys.argv
print(json.dumps(globals()[reader](), default=str))
