"""Chainlit's page, which speaks Socket.IO over a WebSocket."""

import asyncio
import json
from uuid import uuid4

from websockets.asyncio.client import connect

from benchmarks.clients.chat import Chat

PING, PONG, CONNECT, EVENT = "2", "3", "40", "42"


class ChainlitChat(Chat):
    async def _open(self) -> None:
        address = f"ws://127.0.0.1:{self.subject.port}/ws/socket.io/?EIO=4&transport=websocket"
        self._socket = await self._exit.enter_async_context(
            # Compressing each token would only cost it more.
            connect(
                address,
                compression=None,
                proxy=None,
                ping_interval=None,
                open_timeout=None,
                close_timeout=0,
            )
        )
        await self._socket.recv()
        session = {"sessionId": str(uuid4()), "clientType": "webapp"}
        await self._socket.send(CONNECT + json.dumps(session))
        await self._socket.recv()
        await self._emit("connection_successful")
        while "clear_call_fn" not in str(await self._socket.recv()):
            pass
        self._listening = asyncio.create_task(self._listen())
        self._exit.callback(self._listening.cancel)

    async def _ask_and_read(self) -> None:
        question = {"id": str(uuid4()), "type": "user_message", "output": self.order.name}
        await self._emit("client_message", {"message": question | {"createdAt": ""}})
        await self._listening

    async def _listen(self) -> None:
        """From the start, since a socket that answers no ping is closed."""
        async for packet in self._socket:
            assert isinstance(packet, str)
            if packet == PING:
                await self._socket.send(PONG)
            elif packet.startswith(f'{EVENT}["stream_'):
                self._note(packet)
            elif packet.startswith(f'{EVENT}["task_end"'):
                return

    async def _request_stop(self) -> None:
        await self._emit("stop")

    async def _after_stop(self) -> None:
        """It sends no reply."""

    async def _emit(self, *event: object) -> None:
        await self._socket.send(EVENT + json.dumps(event))
