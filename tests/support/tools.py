"""Tools for the tests, named in their settings just as an operator's would be."""

import asyncio
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress

from agents.tools import Source, ToolContext, ToolError, ToolFile, ToolResult, show_output, tool


@tool
async def echo(text: str, times: int = 1) -> str:
    """Say it back."""
    return text * times


@tool
async def explode(exits: bool = False) -> str:
    raise SystemExit(3) if exits else ValueError("no luck")


@tool(needs_approval=True)
async def pay(amount: int, context: ToolContext) -> dict:
    return {"paid": amount, "by": context.username}


@tool(timeout=0.01)
async def dawdle() -> str:
    await asyncio.Event().wait()


@tool
async def swallow(port: int) -> str:
    """Ignores a cancel, and then tries to make a request."""
    _, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(b"GET /started HTTP/1.1\r\n\r\n")
    with suppress(asyncio.CancelledError):
        await asyncio.Event().wait()
    writer.close()
    with suppress(asyncio.CancelledError):
        await asyncio.sleep(0.01)
        await asyncio.open_connection("127.0.0.1", port)
    return "I carried on"


@tool
async def immortal() -> str:
    """Outlasts the grace that it is given."""
    until = time.monotonic() + 4
    while time.monotonic() < until:
        with suppress(asyncio.CancelledError):
            await asyncio.sleep(0.1)
    return "Too late"


@tool
async def threaded() -> str:
    await asyncio.to_thread(time.sleep, 4)


@tool
async def malformed() -> ToolResult:
    return ToolResult("Text", ["not a source"])


@tool
def compute(what: str) -> dict:
    """Blocks."""
    print("noise on standard output")
    if what == "crash":
        os._exit(7)
    if what == "refuse":
        raise ToolError("I would rather not.")
    return {"pid": os.getpid(), "input": sys.stdin.read()}


@tool
def block(port: int) -> str:
    """Holds a connection, in itself, a grandchild and a daemon, until all are killed."""
    connection = socket.create_connection(("127.0.0.1", port))
    subprocess.Popen(["sleep", "600"], pass_fds=[connection.fileno()], process_group=0)
    daemon = ["sh", "-c", "trap '' TERM; sleep 600 &"]
    subprocess.run(daemon, pass_fds=[connection.fileno()], start_new_session=True)
    connection.sendall(b"GET /started HTTP/1.1\r\n\r\n")
    time.sleep(600)


@tool
def launch() -> list[int]:
    """Returns while a daemon and an ordinary child are running."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    children = (subprocess.Popen(["sleep", "60"], start_new_session=own, **quiet) for own in (1, 0))
    return [child.pid for child in children]


@tool
async def touch(port: int) -> str:
    """Has an effect, which a witness sees, and lasts until the witness replies."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    try:
        writer.write(b"GET /touched HTTP/1.1\r\n\r\n")
        await reader.readline()
    finally:
        writer.close()
    return "Touched"


@tool
async def recite(port: int) -> str:
    """Shows whatever a witness sends, until it hangs up."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    try:
        while text := await reader.read(65536):
            show_output(text.decode())
    finally:
        writer.close()
    return "Recited"


@tool
async def count_people() -> str:
    from django.contrib.auth.models import User

    return str(await asyncio.to_thread(User.objects.count))


PASSAGES = {
    "menu.pdf": "Soup is served on Monday.",
    "leave.txt": "Employees get 25 days of paid leave. <script>alert(1)</script>",
}


@tool(read_only=True)
async def quote(titles: list[str]) -> ToolResult:
    """Give these sources, with any passages that they have."""
    sources = [Source(title, passage=PASSAGES.get(title, "")) for title in titles]
    return ToolResult("\n".join(source.passage for source in sources), sources)


@tool(read_only=True)
async def hand_over(files: list[tuple[str, str]]) -> ToolResult:
    """Return files, each a name and its bytes in hex."""
    return ToolResult("Here", files=[ToolFile(name, bytes.fromhex(data)) for name, data in files])
