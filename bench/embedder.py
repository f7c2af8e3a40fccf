"""A stand-in for OpenAI's embeddings. Texts that end on the same code, such as QX123, get the same vector.

Usage: embedder.py PORT
"""

import re
import sys

import numpy as np
import orjson
from aiohttp import web

DIMENSIONS = 384
# Real embeddings vary in far fewer directions than they have numbers, and an index relies on that.
DIRECTIONS = 16
BASIS = np.random.default_rng(0).standard_normal((DIRECTIONS, DIMENSIONS), dtype=np.float32)


def vector_of(text: str) -> object:
    code = int(re.findall(r"QX(\d+)", text)[-1])
    return np.random.default_rng(code).standard_normal(DIRECTIONS, dtype=np.float32) @ BASIS


async def embed(request: web.Request) -> web.Response:
    texts = orjson.loads(await request.read())["input"]
    data = [{"index": index, "embedding": vector_of(text)} for index, text in enumerate(texts)]
    body = orjson.dumps({"data": data}, option=orjson.OPT_SERIALIZE_NUMPY)
    return web.Response(body=body, content_type="application/json")


if __name__ == "__main__":
    app = web.Application()
    app.router.add_post("/v1/embeddings", embed)
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), access_log=None)
