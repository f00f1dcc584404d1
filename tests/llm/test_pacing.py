"""What a turn takes from a real socket, and what may happen between turns."""

import asyncio
from contextlib import AsyncExitStack
from itertools import pairwise

import pytest

from agents.llm import pacing
from agents.llm.client import stream_chat
from agents.llm.endpoint import Endpoint
from agents.llm.events import Text
from agents.llm.pacing import BYTES_PER_TURN, CHUNKS_PER_TURN, TURNS_AT_ONCE, Pacer
from agents.loop.pulse import GATHER_SECONDS
from tests.llm.conftest import BODY


@pytest.fixture
async def stack():
    async with AsyncExitStack() as stack:
        yield stack


async def paced(stack, chunks):
    pacer = await stack.enter_async_context(Pacer(chunks))
    pacer.is_on = True
    return pacer


async def flood(chunk, given):
    while True:
        given.append(chunk)
        yield chunk


async def test_all_that_came_during_a_pause_is_one_event(scripted):
    scripted.answer_with(lambda call: call.say("Once"))

    async with stream_chat(Endpoint(scripted.url), BODY) as events:
        assert await anext(events) == Text("Once")
        for _ in range(3):
            scripted.calls[0].say(" a")
            await asyncio.sleep(0.01)  # The pause, in which the client reads this much by itself.
            scripted.calls[0].say(" b", " c")

            assert await anext(events) == Text(" a b c")


async def test_the_first_token_waits_for_no_pause(scripted, monkeypatch):
    monkeypatch.setattr(pacing, "pause_beside", lambda streams: 3600)
    role = {"choices": [{"delta": {"role": "assistant"}}]}
    scripted.answer_with(lambda call: call.chunk(role))

    async with stream_chat(Endpoint(scripted.url), BODY) as events:
        asyncio.get_running_loop().call_later(0.02, scripted.calls[0].say, "Once")

        assert await anext(events) == Text("Once")


def test_text_waits_for_a_pause_or_for_the_pulse_and_never_for_both():
    pauses = [pacing.pause_beside(streams) for streams in range(1, 1000)]

    assert pauses[0] == 0
    assert all(pause == 0 or GATHER_SECONDS < pause <= 0.1 for pause in pauses)


async def test_only_many_streams_give_way_to_a_hand_over_and_only_for_a_while(monkeypatch):
    pacing.give_way()
    assert [pacing.pause_now(streams) for streams in (1, 100)] == [0, pacing.GIVING_WAY_SECONDS]

    monkeypatch.setattr(pacing, "GIVES_WAY_FOR_SECONDS", 0)
    pacing.give_way()
    assert pacing.pause_now(100) == pacing.pause_beside(100)


async def test_a_backlog_waits_for_no_pause_and_comes_whole_over_several_turns(stack, monkeypatch):
    monkeypatch.setattr(pacing, "pause_beside", lambda streams: 3600)
    backlog = b"".join(letter * BYTES_PER_TURN for letter in (b"a", b"b")) + b"c"

    async def body():
        yield backlog

    pacer = await paced(stack, body())
    pieces = [await pacer.read() for _ in range(3)]

    assert [len(piece) for piece in pieces] == [BYTES_PER_TURN, BYTES_PER_TURN, 1]
    assert b"".join(pieces) == backlog


@pytest.mark.parametrize("is_on", [True, False])
@pytest.mark.parametrize("size", [1, 1000, 65_536])
async def test_a_flood_is_read_no_faster_than_it_is_handed_on(stack, size, is_on):
    given, taken = [], 0
    pacer = await paced(stack, flood(b"x" * size, given))
    pacer.is_on = is_on

    for turn in range(1, 20):
        taken += len(await pacer.read())

        assert len(given) <= turn * CHUNKS_PER_TURN
        assert len(given) * size - taken < BYTES_PER_TURN + size


async def test_only_a_few_of_the_streams_that_are_ready_are_read_between_looks_at_stop(stack):
    pacers = [await paced(stack, flood(b"x" * BYTES_PER_TURN, [])) for _ in range(50)]
    reads, counts = [asyncio.create_task(pacer.read()) for pacer in pacers], [0]

    while counts[-1] < len(reads):
        await asyncio.sleep(0)
        counts.append(sum(read.done() for read in reads))

    assert max(b - a for a, b in pairwise(counts)) <= TURNS_AT_ONCE


async def test_streams_that_are_stopped_in_the_queue_hold_up_no_other(stack):
    pacers = [await paced(stack, flood(b"x", [])) for _ in range(4 * TURNS_AT_ONCE)]
    reads = [asyncio.create_task(pacer.read()) for pacer in pacers]
    await asyncio.sleep(0)

    for read in reads[:-1]:
        read.cancel()

    assert await reads[-1]


async def test_an_error_comes_after_the_bytes_before_it(stack):
    async def body():
        yield b"a"
        raise ConnectionError

    pacer = await paced(stack, body())

    assert await pacer.read() == b"a"
    with pytest.raises(ConnectionError):
        await pacer.read()
