"""An MCP server for tests, on the official SDK: over HTTP if PORT is set, and otherwise over stdio.

Over HTTP it wants KEY, if that is set, as a bearer token.
"""

import os
import sys
from pathlib import Path
from typing import Annotated

import anyio
import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, InputRequiredResult
from pydantic import Field
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send

server = MCPServer("notes", log_level="ERROR")


def echo(text: str) -> str:
    """Gives the text back."""
    return text


for name in ["echo", "notes.echo", "메아리", "e" * 100]:
    server.add_tool(echo, name=name)


@server.tool()
def append(path: str, line: str) -> str:
    """Appends a line to a file."""
    with Path(path).open("a", encoding="utf-8") as file:
        file.write(line + "\n")
    return "appended"


@server.tool()
def append_and_exit(path: str, line: str) -> str:
    """Appends a line to a file, and ends the server before it answers."""
    append(path, line)
    print("leaving on purpose", file=sys.stderr, flush=True)
    os._exit(3)


@server.tool()
async def append_and_hang(path: str, line: str) -> str:
    """Appends a line to a file and never answers. When it is cancelled it appends "cancelled"."""
    append(path, line)
    try:
        await anyio.sleep_forever()
    finally:
        append(path, "cancelled")
    return ""


@server.tool()
def fail(reason: str) -> str:
    """Gives an error result."""
    raise ToolError(reason)


@server.tool(structured_output=False)
def repeat(text: str, times: int) -> str:
    """Gives the text this many times, and writes it to standard error as well."""
    print(text * times, file=sys.stderr, flush=True)
    return text * times


@server.tool()
def about(context: Context) -> CallToolResult:
    """Gives the process id and the protocol's version, as structured content only."""
    return CallToolResult(content=[], structured_content={"pid": os.getpid(), "version": context.protocol_version})


@server.tool()
def route(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
    """Gives back an argument that must also come as an HTTP header."""
    return region


@server.tool()
def ask() -> InputRequiredResult:
    """Asks for another round, for ever."""
    return InputRequiredResult(request_state="again")


def serve_http(port: int, key: str | None) -> None:
    app = server.streamable_http_app()

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        given = dict(scope.get("headers", [])).get(b"authorization", b"").decode()
        is_refused = key and scope["type"] == "http" and given != f"Bearer {key}"
        await (PlainTextResponse(f"not a key: {given}", 401) if is_refused else app)(scope, receive, send)

    uvicorn.run(guarded, host="127.0.0.1", port=port, log_level="error")


if "PORT" in os.environ:
    serve_http(int(os.environ["PORT"]), os.environ.get("KEY"))
else:
    server.run()
