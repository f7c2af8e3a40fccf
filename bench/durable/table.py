"""What the DBOS and LangGraph scripts share: their arguments, the model call, and the table in and out.

Usage: SCRIPT POSTGRES_URL PROVIDER_URL IN_FLIGHT INSTRUCTION INPUT OUTPUT
"""

import asyncio
import csv
import functools
import gc
import os
import sys
from collections.abc import Awaitable, Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import aiohttp
import orjson

Rows = list[list[str]]

DATABASE, PROVIDER, IN_FLIGHT, INSTRUCTION, SOURCE, TARGET = sys.argv[1:]
# One Python process is the bound long before Postgres is.
PROCESSES = len(os.sched_getaffinity(0))
TASKS = max(1, int(IN_FLIGHT) // PROCESSES)


@functools.cache
def session() -> aiohttp.ClientSession:
    connector, headers = aiohttp.TCPConnector(limit=0), {"content-type": "application/json"}
    return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar(), headers=headers)


async def ask(prompt: str) -> str:
    body = {"model": "stand-in", "max_completion_tokens": 1000, "messages": [{"role": "user", "content": prompt}]}
    async with session().post(f"{PROVIDER}/chat/completions", data=orjson.dumps(body)) as response:
        response.raise_for_status()
        return str(orjson.loads(await response.read())["choices"][0]["message"]["content"])


async def answer_each(rows: Rows, answer: Callable[[str, str], Awaitable[str]]) -> Rows:
    """`answer` takes a row's id and its review."""
    waiting = iter(rows)

    async def take_rows() -> None:
        for row in waiting:
            row += [await answer(*row), "ok"]

    # The default threshold makes the collector walk the calls in flight again and again.
    gc.freeze()
    gc.set_threshold(50_000)
    async with session():
        await asyncio.gather(*(take_rows() for _ in range(TASKS)))
    return rows


def answer_table(answer_share: Callable[[Rows], Rows]) -> None:
    """Gives a process for each core an equal share of the rows."""
    with Path(SOURCE).open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    size = -(-len(rows) // PROCESSES)
    with ProcessPoolExecutor(PROCESSES) as pool, Path(TARGET).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*header, "output", "output_status"])
        for share in pool.map(answer_share, (rows[first : first + size] for first in range(0, len(rows), size))):
            writer.writerows(share)
