import asyncio
import io
import threading
import zlib
from functools import partial

import pypdf
import pytest
from pypdf.generic import NameObject, StreamObject

from agents.documents.bounds import ATTACHMENTS, Bounds, run_reader
from agents.documents.readers import read_file
from agents.errors import Refusal
from agents.tools import child
from tests.documents import misbehaving
from tests.support.pdfs import make_pdf


def read_apart(file, name, bounds):
    return run_reader(partial(read_file, name=name), file, bounds)


async def test_a_csv_of_20_mb_is_read_whole():
    text = "Zoë,Leeds,12.50,paid\n" * 10**6

    reading = await read_apart(io.BytesIO(text.encode()), "big.csv", ATTACHMENTS)

    assert (reading.text == text, reading.notes) == (True, [])


async def test_a_refusal_crosses_from_the_child_ready_to_be_translated():
    with pytest.raises(Refusal) as refused:
        await read_apart(b"%PDF-1.7 cut", "a.pdf", ATTACHMENTS)

    assert (refused.value.code, refused.value.message.values) == ("unreadable", {"kind": "PDF"})


@pytest.mark.parametrize("reader", [misbehaving.crash, misbehaving.swell])
async def test_a_reader_that_crashes_or_swells_ends_as_a_reason(reader):
    with pytest.raises(Refusal, match="damaged, or needs more than 1,024 MiB"):
        await run_reader(reader, b"x", ATTACHMENTS)


async def test_a_pdf_that_unpacks_to_more_than_the_memory_is_refused():
    writer, bomb = pypdf.PdfWriter(clone_from=io.BytesIO(make_pdf("x"))), StreamObject()
    bomb.set_data(zlib.compress(b"BT /F 9 Tf (x) Tj ET" + b" " * 2**27, 1))
    bomb[NameObject("/Filter")] = NameObject("/FlateDecode")
    writer.pages[0].replace_contents(bomb)
    writer.write(file := io.BytesIO())

    with pytest.raises(Refusal, match="more than 128 MiB"):
        await read_apart(file, "a.pdf", Bounds(at_once=1, seconds=60, memory_bytes=2**27))


@pytest.fixture
async def begun():
    """A port for hanging readers, and a queue of the connections that they make to it."""
    connections, writers = asyncio.Queue(), []

    def accept(reader, writer):
        connections.put_nowait(reader)
        writers.append(writer)

    async with await asyncio.start_server(accept, "127.0.0.1") as server:
        yield b"%d" % server.sockets[0].getsockname()[1], connections
        for writer in writers:
            writer.close()


async def test_a_reader_that_never_ends_runs_out_of_time(begun):
    with pytest.raises(Refusal, match="took too long"):
        await run_reader(misbehaving.hang, begun[0], Bounds(at_once=1, seconds=0.5))


async def test_a_file_waits_its_turn_unloaded_and_a_cancel_kills_the_reader_before_it(begun):
    port, connections = begun
    bounds, waiting = Bounds(at_once=1, seconds=60), io.BytesIO(b"Next")
    first = asyncio.create_task(run_reader(misbehaving.hang, port, bounds))
    life = await connections.get()
    second = asyncio.create_task(read_apart(waiting, "a.txt", bounds))

    assert (await read_apart(b"Other", "a.txt", ATTACHMENTS)).text == "Other"
    assert waiting.tell() == 0
    first.cancel()

    assert await life.read() == b""
    assert (await second).text == "Next"


async def test_a_stop_does_not_wait_for_a_long_reply_to_be_unpickled(monkeypatch):
    loop, begun, release = asyncio.get_running_loop(), asyncio.Event(), threading.Event()
    monkeypatch.setattr(
        child, "_unpickled", lambda _: (loop.call_soon_threadsafe(begun.set), release.wait())
    )
    reading = asyncio.create_task(read_apart(b"Tea\n" * 100_000, "a.txt", ATTACHMENTS))
    await begun.wait()

    reading.cancel()
    await asyncio.wait([reading])

    release.set()
    assert reading.cancelled()
