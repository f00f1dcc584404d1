"""A strict model on all three wires, which plays each turn's script and records each call.

It keeps no place in a script. The prompt shows how far a task has come, as it would a real model.
"""

import asyncio
import json
import re
import time
from contextlib import closing, suppress
from types import SimpleNamespace
from typing import Any, Protocol

from benchmarks.soak.turns import WORDS, ModelCall, Round, Turn
from benchmarks.wire import Connection
from tests.support.provider import Call
from tests.support.wires import messages, responses

STAND_INS = {"completions": Call, "responses": responses.StandIn, "messages": messages.StandIn}
_TASK = re.compile(r"turn-(\d+)[.ab]*")


class Stage(Protocol):
    """A turn that has been sent, with the signals between its model and its person."""

    turn: Turn
    reached: asyncio.Event
    released: asyncio.Event


class Provider:
    def __init__(self) -> None:
        self.stages: dict[int, Stage] = {}
        self.port = 0

    async def listen(self) -> asyncio.Server:
        server = await asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=1024)
        self.port = server.sockets[0].getsockname()[1]
        return server

    async def catch_up(self) -> None:
        """Returns once each connection that was made before now has its time."""
        with closing(await Connection.open(self.port)) as connection:
            connection.writer.write_eof()
            await connection.reader.read()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        opened_at = time.monotonic()
        with closing(writer), suppress(ConnectionError, asyncio.IncompleteReadError):
            stand_in = await _read_request(reader, writer)
            history = stand_in.history
            task, since = _task_in(history)
            stage = self.stages[int(re.split(r"[-.]", task)[1])]
            notes = sum(str(each["content"]).count(stage.turn.note) for each in since)
            call = ModelCall(task, stand_in.wire, opened_at, notes, stand_in.fault())
            stage.turn.calls.append(call)
            reply = _reply(stage.turn, call, stand_in.body, since)
            playing = asyncio.create_task(_play(stand_in, reply, stage, call))
            try:
                await reader.read()
            finally:
                call.closed_at = time.monotonic()
                playing.cancel()


async def _read_request(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> Any:
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().lower().strip().split("\r\n")
    headers = dict(line.split(": ", 1) for line in lines)
    body = json.loads(await reader.readexactly(int(headers["content-length"])))
    socket = SimpleNamespace(
        sendall=lambda data: None if writer.is_closing() else writer.write(data)
    )
    stand_in = STAND_INS[first.split()[1].rpartition("/")[2]](socket)
    stand_in.headers, stand_in.body = headers, body
    return stand_in


def _task_in(history: list[Any]) -> tuple[str, list[Any]]:
    """Returns the latest task, and the messages that follow it."""
    for place, message in reversed(list(enumerate(history))):
        if message["role"] == "user" and (match := _TASK.search(message["content"])):
            return match[0], history[place + 1 :]
    raise ValueError(f"The prompt has no task: {history}")


def _reply(turn: Turn, call: ModelCall, body: Any, since: list[Any]) -> Round:
    must_answer = not body.get("tools") or body.get("tool_choice") in ("none", {"type": "none"})
    was_redirected = call.notes and call.task != turn.name
    script, done = turn.scripts[call.task], sum(bool(each.get("tool_calls")) for each in since)
    return Round() if must_answer or was_redirected else script[min(done, len(script) - 1)]


async def _play(stand_in: Any, reply: Round, stage: Stage, call: ModelCall) -> None:
    """Asked to go on from an interrupted answer, it repeats that sentence from its start."""
    said = 2 if reply.hold == "stream" else 0
    stand_in.say(*WORDS[:said])
    if reply.hold:
        stage.reached.set()
        await stage.released.wait()
    for index, tool_call in enumerate(reply.calls):
        stand_in.begin_using(index, *tool_call)
    stand_in.say(*(() if reply.calls else WORDS[said:]))
    stand_in.finish("tool_calls" if reply.calls else "stop", (11, reply.tokens))
    call.answered_at = time.monotonic()
