"""The floor: the same routes in bare asyncio, with no sign-in, no database and no framework."""

import argparse
import asyncio
import json
from contextlib import closing, suppress
from functools import partial
from uuid import uuid4

from benchmarks.wire import STREAM_HEAD, Connection, chunk, json_reply

upstreams: dict[str, Connection] = {}


async def serve(provider: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(Connection(reader, writer)) as client, suppress(EOFError, ConnectionError):
        while True:
            path, body = await client.read()
            if path.endswith("/messages"):
                await relay(provider, json.loads(body)["text"], writer)
            elif path.endswith("/stop"):
                upstreams[path.split("/")[3]].close()
                writer.write(json_reply({"aborted": True}))
            else:
                writer.write(json_reply({"id": "none"}))


async def relay(provider: int, text: str, writer: asyncio.StreamWriter) -> None:
    def send(name: str, data: object) -> None:
        writer.write(chunk(f"event: {name}\ndata: {json.dumps(data)}\n\n".encode()))

    run_id, ending = str(uuid4()), "stopped"
    upstream = upstreams[run_id] = await Connection.open(provider)
    writer.write(STREAM_HEAD)
    send("run", {"id": run_id})
    upstream.post("/v1/chat/completions", {"messages": [{"role": "user", "content": text}]})
    with closing(upstream), suppress(ValueError, asyncio.IncompleteReadError):
        await upstream.read_head()
        async for event in upstream.read_chunks():
            if event.startswith(b"data: [DONE]"):
                ending = "done"
            elif token := json.loads(event[6:])["choices"][0]["delta"].get("content"):
                send("delta", {"text": token})
    del upstreams[run_id]
    send(ending, {})
    writer.write(chunk(b""))


async def main(provider: int, port: int) -> None:
    server = await asyncio.start_server(partial(serve, provider), "127.0.0.1", port, backlog=1024)
    await server.serve_forever()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--provider", type=int, required=True, help="The provider's port.")
    parser.add_argument("--port", type=int, required=True)
    asyncio.run(main(**vars(parser.parse_args())))
