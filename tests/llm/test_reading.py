"""Each shape of stream, on a real socket and at any split of its bytes."""

import asyncio
import json
from codecs import BOM_UTF8
from itertools import pairwise
from types import SimpleNamespace

import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.errors import RunFailure
from agents.llm import client, watchdog
from agents.llm.endpoint import Endpoint, Timeouts
from agents.llm.events import Finish, Reasoning, Text, ToolCallPiece, Usage
from agents.llm.presets import PRESETS
from agents.llm.think_tags import ThinkTags
from tests.llm.conftest import played

USAGE = {"prompt_tokens": 3, "completion_tokens": 2}
CALL = {"function": {"name": "f", "arguments": '{"a": "é"}'}}


def delta(finish=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish}]}


HI, END, COUNT = delta(content="Hi 你🙂"), delta("stop"), {"choices": [], "usage": USAGE}
THINKING = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}]

# Each says "Hi 你🙂"; the second item is its reasoning.
SHAPES = {
    "openai": ([delta(role="assistant", content=""), HI, END, COUNT, "[DONE]"], ""),
    "azure": ([{"choices": []}, HI, {"choices": [{"content_filter_results": {}}]}, END, COUNT], ""),
    "mistral": (
        [
            delta(content=THINKING),
            delta("stop", content=[{"type": "text", "text": "Hi 你🙂"}]) | {"usage": USAGE},
        ],
        "Hm",
    ),
    "openrouter": ([": PROCESSING", delta(reasoning="Hm"), HI, END, END | {"usage": USAGE}], "Hm"),
    "deepseek": (
        [": keep-alive", delta(content=None, reasoning_content="Hm"), HI, END, COUNT],
        "Hm",
    ),
    "vllm": ([delta(reasoning="Hm", reasoning_content="Hm"), HI, END, COUNT, "[DONE]"], "Hm"),
    "groq": ([delta(reasoning="Hm"), HI, END | {"x_groq": {"usage": USAGE}}], "Hm"),
    "gemini": ([HI | {"usage": USAGE | {"completion_tokens": 1}}, END | {"usage": USAGE}], ""),
    "lmstudio": (
        [*(delta(content=t) for t in ["\n<th", "ink>Hm<", "/think", ">\n\n"]), HI, END, COUNT],
        "Hm",
    ),
    "split surrogates": (
        [*(f"data: {json.dumps(delta(content=t))}" for t in ["Hi 你\ud83d", "\ude42"]), END, COUNT],
        "",
    ),
}


def wire(items, line_end="\n"):
    def line(item):
        if isinstance(item, str):
            return item if ":" in item else f"data: {item}"
        return f"data: {json.dumps(item, ensure_ascii=False)}"

    return "".join(f"{line(item)}\n\n" for item in items).replace("\n", line_end).encode()


def summary(events):
    def of(kind):
        return [event for event in events if isinstance(event, kind)]

    text, reasoning = ("".join(event.text for event in of(kind)) for kind in (Text, Reasoning))
    return text, reasoning, of(Finish), of(Usage)[-1:]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("shape", SHAPES)
async def test_each_shape_gives_its_text_reasoning_and_usage(scripted, shape, line_end):
    items, reasoning = SHAPES[shape]

    events = await played(scripted, lambda call: call.raw(wire(items, line_end)).raw(b""))

    assert summary(events) == ("Hi 你🙂", reasoning, [Finish("stop")], [Usage(3, 2)])


async def events_from(pieces):
    async def body():
        for piece in pieces:
            yield piece

    class Unwatched:
        def feed(self, **_): ...

    response, reads = httpx2.Response(200), body()
    pacer = SimpleNamespace(read=lambda: anext(reads, b""), skip_to_end=lambda _: reads.aclose())
    pacer.is_on = False
    events = client._events(response, Endpoint(""), pacer, Unwatched(), True, None)
    return [event async for event in events]


def one_by_one(events):
    """The same however the text was joined."""
    return [
        part
        for event in events
        for part in (map(type(event), event.text) if hasattr(event, "text") else [event])
    ]


async def test_the_text_of_one_read_is_one_event_that_counts_its_pieces():
    said = [delta(reasoning="H"), delta(reasoning="m"), *(delta(content=t) for t in "abc"), END]

    events = await events_from([wire(said)])

    assert events == [Reasoning("Hm"), Text("abc"), Finish("stop")]
    assert [event.pieces for event in events[:2]] == [2, 3]


async def test_pings_and_whatever_follows_the_end_are_skipped():
    said = ["event: ping\ndata: 1", 'data: {"choices":\ndata: []}', HI, "[DONE]", "error: Late"]

    assert await events_from([wire(said)]) == [Text("Hi 你🙂")]


@settings(max_examples=200)
@given(st.sampled_from(list(SHAPES)), st.sampled_from(["\n", "\r\n", "\r"]), st.data())
def test_any_split_of_the_bytes_gives_the_same_events(shape, line_end, data):
    whole = BOM_UTF8 + wire([delta(tool_calls=[CALL]), *SHAPES[shape][0]], line_end)
    cuts = data.draw(st.sets(st.integers(1, len(whole) - 1)) | st.just(range(1, len(whole))))
    edges = [0, *sorted(cuts), len(whole)]

    events = asyncio.run(events_from(whole[a:b] for a, b in pairwise(edges)))

    assert summary(events) == ("Hi 你🙂", SHAPES[shape][1], [Finish("stop")], [Usage(3, 2)])
    assert one_by_one(events) == one_by_one(asyncio.run(events_from([whole])))
    assert events[0] == ToolCallPiece(None, "", "f", '{"a": "é"}')


@pytest.mark.parametrize(
    ("written", "text", "reasoning"),
    [
        (" <think>a < b </thin</think>\n\nSo <think>", "So <think>", "a < b </thin"),
        ("<think>Never closed </th", "", "Never closed </th"),
        ("Use <think> tags", "Use <think> tags", ""),
        (" <thin", " <thin", ""),
    ],
)
@given(cuts=st.sets(st.integers(0, 45)))
def test_think_tags_are_found_wherever_the_text_is_split(written, text, reasoning, cuts):
    tags, edges = ThinkTags(), [0, *sorted(cuts), None]
    pieces = [written[a:b] for a, b in pairwise(edges)]

    events = [event for piece in pieces for event in tags.feed(piece)] + list(tags.flush())

    assert summary(events)[:2] == (text, reasoning)


@pytest.mark.parametrize(
    ("items", "code"),
    [
        ([delta("error") | {"error": {"code": 502, "message": "Upstream"}}], "provider_error"),
        ([delta("error"), "[DONE]"], "provider_error"),
        ([{"object": "error", "message": "Engine dead"}, "[DONE]"], "provider_error"),
        ([END | {"x_groq": {"error": "over capacity"}}, "[DONE]"], "provider_error"),
        (['event: error\ndata: {"message": "Model crashed"}'], "provider_error"),
        (['error: {"code": 500, "message": "Boom"}', "[DONE]"], "provider_error"),
        ([{"code": 500, "message": "Boom"}, "[DONE]"], "provider_error"),
        ([delta("function_call_filter: MALFORMED_FUNCTION_CALL"), "[DONE]"], "provider_error"),
        ([delta(tool_calls=[CALL | {"extra_content": float("nan")}]), END], "provider_error"),
        ([END, {"error": "Late"}, "[DONE]"], "provider_error"),
        ([delta("insufficient_system_resource"), "[DONE]"], "provider_error"),
        ([delta("content_filter"), "[DONE]"], "content_filtered"),
        (['data: {"choices": [{"del'], "provider_error"),
        ([], "provider_disconnected"),
    ],
)
async def test_an_error_inside_a_200_is_a_failure_after_its_text(scripted, items, code):
    events = []

    with pytest.raises(RunFailure) as failure:
        await played(scripted, lambda call: call.raw(wire([HI, *items])).raw(b""), events)

    assert (failure.value.code, events[0]) == (code, Text("Hi 你🙂"))


async def test_an_error_line_is_noticed_wherever_it_is_split():
    whole = wire([HI, 'error: {"message": "Boom"}', "[DONE]"])

    with pytest.raises(RunFailure, match="Boom"):
        await events_from(whole[at : at + 1] for at in range(len(whole)))


async def test_lm_studios_empty_stream_is_an_overflow(scripted):
    with pytest.raises(RunFailure, match="context window"):
        await played(scripted, lambda call: call.raw(b""), preset=PRESETS["lmstudio"])


async def test_a_server_that_cannot_stream_is_read_whole(scripted):
    whole = {"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]}

    assert await played(scripted, lambda c: c.reply(200, whole)) == [Text("Hi"), Finish("stop")]


@pytest.mark.parametrize("then", [lambda call: call.drop(), lambda call: None])
async def test_a_finished_answer_stands_however_its_stream_ends(scripted, monkeypatch, then):
    monkeypatch.setattr(watchdog, "AFTER_FINISH_SECONDS", 0.05)

    assert (await played(scripted, lambda c: then(c.raw(wire([HI, END])))))[-1] == Finish("stop")


@pytest.mark.parametrize(
    "script",
    [
        lambda call: call.raw(b"data: " + b"x" * 2**21),
        lambda call: call.raw(b": " + b"x" * 2**21),
        lambda call: call.raw(b"data: x\n" * 2**18),
        lambda call: call.write(b"HTTP/1.1 500 X\r\n\r\n" + b"x" * 2**21),
    ],
    ids=["line", "comment", "event", "error body"],
)
async def test_what_never_ends_is_not_read_for_ever(scripted, script):
    with pytest.raises(RunFailure) as failure:
        await played(scripted, script)

    assert failure.value.code == "provider_error"


@pytest.mark.parametrize(
    ("script", "timeouts", "words"),
    [
        (lambda call: None, Timeouts(first_token=0.2), "wrote nothing within 0.2 s"),
        (lambda call: call.raw(wire([": alive", delta()])), Timeouts(first_token=0.2), "nothing"),
        (lambda call: call.say("Hi"), Timeouts(silence=0.05), "fell silent for 0.05 s"),
    ],
)
async def test_each_wait_has_a_timeout_of_its_own(scripted, script, timeouts, words):
    with pytest.raises(RunFailure, match=words):
        await played(scripted, script, timeouts=timeouts)

    for call in scripted.connections:
        await asyncio.to_thread(call.wait_for_hang_up)
