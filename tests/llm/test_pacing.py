import asyncio
from itertools import pairwise
from types import SimpleNamespace

import h11
import httpx2
from hypothesis import given
from hypothesis import strategies as st

from agents.llm.pacing import BYTES_PER_TURN, Pacer, as_one_chunk

EVENTS = st.lists(
    st.text("ab0\r\n ", max_size=30).map(lambda text: b"data: %a\r\n\r\n" % text),
    min_size=1,
    max_size=8,
)


def chunked(*pieces):
    return b"".join(b"%x\r\n%b\r\n" % (len(piece), piece) for piece in pieces)


def test_whole_chunks_become_one():
    assert as_one_chunk(chunked(b"a", b"bc")) == chunked(b"abc")


@given(EVENTS, st.sets(st.integers(0, 200), max_size=4))
def test_the_body_is_the_same_wherever_the_reads_fall(events, cuts):
    client, data = h11.Connection(h11.CLIENT), chunked(*events, b"")
    client.send(h11.Request(method="GET", target="/", headers=[("Host", "a")]))
    client.receive_data(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
    edges = [0, *sorted(cuts), 10**6]

    client.receive_data(b"".join(as_one_chunk(data[a:b]) for a, b in pairwise(edges)))

    body = b""
    while not isinstance(event := client.next_event(), h11.EndOfMessage):
        assert event is not h11.NEED_DATA
        body += getattr(event, "data", b"")
    assert body == b"".join(events)


def flowing_stream(on_read, data=b"data: a\n\n"):
    async def read(max_bytes, timeout):
        on_read()
        return data

    stream = SimpleNamespace(read=read)
    Pacer(httpx2.Response(200, extensions={"network_stream": stream})).is_on = True
    return stream


async def test_other_work_runs_between_the_reads_of_streams_that_are_ready_together():
    loop, happened = asyncio.get_running_loop(), []

    def on_read():
        happened.append("read")
        loop.call_soon(happened.append, "other work")

    await asyncio.gather(*(flowing_stream(on_read).read(100) for _ in range(20)))

    assert happened == ["read", "other work"] * 20


async def test_a_stream_that_is_stopped_in_the_queue_holds_up_no_other():
    read = []
    streams = [flowing_stream(lambda number=number: read.append(number)) for number in range(4)]
    tasks = [asyncio.create_task(stream.read(100)) for stream in streams]
    await asyncio.sleep(0)

    tasks[0].cancel()
    tasks[2].cancel()
    await asyncio.wait(tasks)

    assert read == [1, 3]


async def test_a_backlog_is_handed_on_whole_and_in_order_over_several_turns():
    reads, backlog = [], b"".join(letter * BYTES_PER_TURN for letter in (b"a", b"b")) + b"c"
    stream = flowing_stream(lambda: reads.append(1), backlog)

    pieces = [await stream.read(65_536) for _ in range(3)]

    assert [len(piece) for piece in pieces] == [BYTES_PER_TURN, BYTES_PER_TURN, 1]
    assert (b"".join(pieces), len(reads)) == (backlog, 1)
