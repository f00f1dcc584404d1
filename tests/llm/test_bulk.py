"""Long prompts and replies are worked on once, off the event loop and in pieces."""

import asyncio
import json
import threading
import tracemalloc
from concurrent.futures import CancelledError

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.llm import bulk, window
from agents.llm.attempts import CallRequests
from agents.llm.client import stream_chat
from agents.llm.dialect import IMAGES
from agents.llm.endpoint import Endpoint
from tests.support.waiting import PATIENCE

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)
QUESTION = {"role": "user", "content": "Why?"}
PROMPTS = {
    "images": [QUESTION | {IMAGES: ["data:image/png;base64," + "A" * 2**20] * 3}],
    "text": [QUESTION | {"content": '"你\n🙂' * 2**18}],
    "turns": [*[QUESTION, {"role": "assistant", "content": "Because."}] * 1000, QUESTION],
}


@given(VALUES)
def test_the_pieces_make_what_json_would(value):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bulk, "PIECE_WEIGHT", 3)

        assert bulk.as_json(value) == json.dumps(value, ensure_ascii=False).encode()


@pytest.mark.parametrize("context_tokens", [None, 10**7])
@pytest.mark.parametrize("name", PROMPTS)
async def test_a_long_prompt_is_measured_once_and_written_once_in_pieces_off_the_loop(
    scripted, monkeypatch, name, context_tokens
):
    pieces, encode = [], bulk._encode

    def watched(value):
        text = encode(value)
        pieces.append((threading.current_thread(), len(text)))
        return text

    monkeypatch.setattr(bulk, "_encode", watched)
    scripted.answer_with(lambda call: call.say("Hi").finish())
    endpoint = Endpoint(scripted.url, context_tokens=context_tokens)

    requests = await CallRequests(endpoint, PROMPTS[name], {"model": "scripted"}, 0).fitted()
    body = await requests.begin()
    async with stream_chat(endpoint, body) as events:
        await anext(events)

    [call], (threads, sizes) = scripted.calls, zip(*pieces, strict=True)
    assert call.body == body
    assert "Transfer-Encoding" not in call.headers
    assert threading.current_thread() not in threads
    assert max(sizes) < 2 * bulk.PIECE_WEIGHT
    assert sum(sizes) <= 2 * int(call.headers["Content-Length"])


def test_measuring_a_prompt_makes_no_copy_of_it():
    prompt = [QUESTION | {"content": "x" * 2**23}]
    tracemalloc.start()

    tokens = window.estimate_tokens(prompt)

    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert tokens == pytest.approx(2**21, abs=5)
    assert peak < 2**20


@pytest.mark.parametrize(
    "work", [lambda: bulk.as_json(PROMPTS["text"]), lambda: bulk.parse_json("[{}]")]
)
async def test_a_cancel_waits_for_no_thread_and_ends_its_work(work):
    has_begun, may_go_on, was_ended = (threading.Event() for _ in range(3))

    def held():
        has_begun.set()
        may_go_on.wait(PATIENCE)
        with pytest.raises(CancelledError):
            work()
        was_ended.set()

    working = asyncio.create_task(bulk.work_on(PROMPTS["text"], held))
    assert await asyncio.to_thread(has_begun.wait, PATIENCE)
    working.cancel()
    await asyncio.wait([working])
    may_go_on.set()

    assert await asyncio.to_thread(was_ended.wait, PATIENCE)


async def test_a_short_prompt_waits_for_no_thread():
    assert await bulk.work_on([QUESTION], threading.current_thread) is threading.current_thread()


async def test_a_cancel_while_a_long_prompt_is_being_sent_closes_the_socket():
    arrivals, size = asyncio.Queue(), 2**25
    body = {"messages": [QUESTION | {"content": "x" * size}]}

    def accept(*ends):
        arrivals.put_nowait(ends)

    async def ask(port):
        with scope:
            async with stream_chat(Endpoint(f"http://127.0.0.1:{port}/v1"), body):
                pytest.fail("Nothing was answered.")

    async with await asyncio.start_server(accept, "127.0.0.1", 0) as server:
        scope = anyio.CancelScope()
        asking = asyncio.create_task(ask(server.sockets[0].getsockname()[1]))
        reader, writer = await arrivals.get()
        await reader.readexactly(1000)

        scope.cancel()
        await asking

        assert len(await reader.read()) < size  # Which returns only once the socket has closed.
        writer.close()


async def test_a_long_name_in_a_schema_is_work_for_a_thread():
    schema = {"n" * (2 * bulk.PIECE_WEIGHT): {}}

    assert await bulk.work_on(schema, threading.current_thread) != threading.current_thread()
    assert max(map(len, bulk.json_pieces(schema))) <= bulk.PIECE_WEIGHT
