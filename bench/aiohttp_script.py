"""The peer that stores nothing: a fixed number of tasks take rows in turn, and answers go out in input order.

Usage: aiohttp_script.py PROVIDER_URL IN_FLIGHT INSTRUCTION TOOLS prompt|workflow INPUT OUTPUT
"""

import asyncio
import csv
import gc
import sys
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import aiohttp
import orjson
import uvloop
import yarl


def current_time(arguments: str) -> str:
    now = datetime.now(ZoneInfo(orjson.loads(arguments)["timezone"]))
    return orjson.dumps({"time": now, "weekday": now.strftime("%A")}).decode()


async def answer_all(
    provider: str,
    in_flight: int,
    instruction: str,
    tools: list[object],
    is_workflow: bool,
    rows: Iterator[list[str]],
    write: Callable[[list[str]], object],
) -> None:
    url = yarl.URL(f"{provider}/chat/completions")
    header = next(rows)
    review = header.index("review")
    write([*header, "output_response", "output_response_status"])
    numbered = enumerate(rows)
    finished: dict[int, list[str]] = {}
    written = 0
    fields = {"model": "stand-in", "max_completion_tokens": 1000, **({"tools": tools} if tools else {})}

    async def ask(session: aiohttp.ClientSession, prompt: str) -> str:
        messages = [{"role": "user", "content": prompt}]
        while True:
            async with session.post(url, data=orjson.dumps({**fields, "messages": messages})) as response:
                response.raise_for_status()
                message = orjson.loads(await response.read())["choices"][0]["message"]
            if not message.get("tool_calls"):
                return str(message["content"])
            messages.append(message)
            for call in message["tool_calls"]:
                result = current_time(call["function"]["arguments"])
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})

    async def take_rows(session: aiohttp.ClientSession) -> None:
        nonlocal written
        for number, row in numbered:
            answer = await ask(session, instruction + row[review])
            if is_workflow:
                for verb in ("Thank" if answer < "8" else "Apologise", "Shorten", "Translate", "Check"):
                    answer = await ask(session, f"{verb}: {answer} {row[review]}")
            finished[number] = [*row, answer, "ok"]
            while written in finished:
                write(finished.pop(written))
                written += 1

    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        cookie_jar=aiohttp.DummyCookieJar(),
        headers={"content-type": "application/json"},
        timeout=aiohttp.ClientTimeout(total=None),
    ) as session:
        await asyncio.gather(*(take_rows(session) for _ in range(in_flight)))


def main() -> None:
    provider, in_flight, instruction, tools, shape, source, target = sys.argv[1:]
    # The default threshold makes the collector walk the calls in flight again and again.
    gc.freeze()
    gc.set_threshold(50_000)
    with (
        Path(source).open(encoding="utf-8", newline="") as rows,
        Path(target).open("w", encoding="utf-8", newline="") as output,
    ):
        write = csv.writer(output).writerow
        work = instruction, orjson.loads(tools), shape == "workflow"
        uvloop.run(answer_all(provider, int(in_flight), *work, csv.reader(rows), write))


if __name__ == "__main__":
    main()
