"""Runs a Python node's code inside the sandbox, and prints what it leaves as one last line: JSON, or an error."""

import ast
import contextlib
import io
import json
import math
import traceback
from typing import Any

import pandas as pd

FILE = "<node>"


def plain(value: Any) -> Any:
    """A value that JSON can hold."""
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("records")
    elif isinstance(value, pd.Series):
        value = value.to_dict()
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        return [plain(item) for item in value]
    if value is None or value is pd.NA or value is pd.NaT or (isinstance(value, float) and not math.isfinite(value)):
        return None
    return value if isinstance(value, str | int | float) else str(value)


def evaluate(code: str, names: dict[str, Any]) -> Any:
    """The variable `result`, or else the value of the last expression."""
    tree = ast.parse(code, FILE)
    last = tree.body[-1] if tree.body else None
    if isinstance(last, ast.Expr):
        tree.body.pop()
    exec(compile(tree, FILE, "exec"), names)
    value = eval(compile(ast.Expression(last.value), FILE, "eval"), names) if isinstance(last, ast.Expr) else None
    return names.get("result", value)


def frame(table: Any) -> dict[str, Any]:
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"`dataset` must stay a DataFrame, and is a {type(table).__name__}")
    if any(name is not None for name in table.index.names):
        table = table.reset_index()
    rows = [plain(row) for row in table.itertuples(index=False, name=None)]
    return {"columns": [str(name) for name in table.columns], "rows": rows}


def run_node(task: str, sandbox: dict[str, Any]) -> None:
    given = json.loads(task)
    before = sandbox["dataset"]
    names = {**given["globals"], "pd": pd, "np": sandbox["np"], "dataset": before.copy()}
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            result = plain(evaluate(given["code"], names))
        left = None if before.equals(names["dataset"]) else frame(names["dataset"])
    except Exception as error:
        lines = [place.lineno for place in traceback.extract_tb(error.__traceback__) if place.filename == FILE]
        where = f"line {lines[-1]} of its code: " if lines else ""
        print(f"\n{where}{type(error).__name__}: {' '.join(str(error).split())}")
        return
    print("\n" + json.dumps({"result": result, "frame": left}, ensure_ascii=False))
