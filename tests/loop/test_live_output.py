"""What a tool shows while it runs."""

import asyncio
import random
import signal

import pytest

from agents.loop import live_output
from agents.loop.live_output import showing_output
from agents.models import Piece, Step
from agents.tools import show_output
from agents.tools.terminal import GAP, as_shown
from tests.support.waiting import eventually

WRITTEN_AND_SHOWN = [
    ("\x1b[1;31mRed\x1b[0m\x1b(B\n", "Red\n"),
    ("\x1b]8;;https://example.com\x1b\\Link\x1b]8;;\x07\n", "Link\n"),
    (" 1%\r 50%\r\x1b[K100%\r\x1b[K\n", "100%\n"),
    ("one\r\ntwo\r\r\n", "one\ntwo\n"),
    ("a\0\a\b\tb 区域 <b>\n", "a\tb 区域 <b>\n"),
    ("\rLong line\rShort\n\n", "Short\n\n"),
]


async def a_moment():
    for _ in range(4):
        await asyncio.sleep(0)


async def test_a_terminals_text_is_shown_alike_however_it_is_cut(monkeypatch):
    monkeypatch.setattr(live_output, "GATHER_SECONDS", 0)
    dice = random.Random(1)
    for _ in range(100):
        written, shown = map("".join, zip(*dice.choices(WRITTEN_AND_SHOWN, k=4), strict=True))
        assert as_shown(written) == shown
        step, seen = Step(), ""
        with showing_output(step, lambda: None):
            while written:
                cut = dice.randint(1, 9)
                show_output(written[:cut])
                written = written[cut:]
                await a_moment()
                assert step.output.startswith(seen)
                seen = step.output
            assert as_shown(seen) == shown


async def test_a_flood_keeps_its_start_and_its_end():
    step, growths = Step(), []
    with showing_output(step, lambda: growths.append(len(step.output))):
        for number in range(50_000):
            show_output(f"Line {number}\n")
        show_output("x" * 10_000_000 + "The end \ud800")

    head, tail = step.output.split(GAP)
    assert growths == [20_000 + len(GAP) + 2000]
    assert head == "".join(f"Line {number}\n" for number in range(3000))[:20_000]
    assert tail.endswith("xThe end \N{REPLACEMENT CHARACTER}")


async def test_a_restless_progress_bar_in_a_thread_is_one_line():
    def count():
        for number in range(30_000):
            show_output(f"\r{number} of 30000")

    step = Step()
    with showing_output(step, lambda: None):
        await asyncio.to_thread(count)

    assert as_shown(step.output) == "29999 of 30000"


async def test_what_is_shown_after_a_call_has_ended_is_dropped(monkeypatch):
    monkeypatch.setattr(live_output, "GATHER_SECONDS", 0)

    async def straggle():
        show_output("Late")
        await a_moment()

    step = Step()
    with showing_output(step, lambda: None):
        straggler = asyncio.create_task(straggle())
    await straggler

    assert step.output == ""


@pytest.mark.parametrize("partial", ["keep", "discard"])
def test_output_outlasts_a_stop_and_is_no_models_text(alice, chat, provider, recital, partial):
    run = alice.api.say(chat)
    with alice.api.events(run) as events:
        recital(provider.next_call()).sendall(b"Loading\n 1%\r 2%")
        before = alice.api.until(run, lambda run: run["steps"][-1]["output"])

        after = alice.api.stop(run, json={"partial": partial})["run"]

        assert [event.name for event in events] == ["run", "tool", "tool", "stopped"]
    assert before["steps"][-1]["output"] == after["steps"][-1]["output"] == "Loading\n 2%"
    assert (before["steps"][-1]["result"], before["usage"]) == ("", after["usage"])
    assert not Piece.objects.exists()
    alice.api.say(chat)
    assert "Loading" not in str(provider.next_call().messages)
    alice.api.abort()


def test_a_call_that_is_made_again_starts_afresh_and_keeps_both_ends(
    alice, chat, provider, recital
):
    first = alice.api.say(chat)
    recital(provider.next_call()).sendall(b"First try")
    alice.api.until(first, lambda run: run["steps"][-1]["output"])
    alice.api.stop(first)
    run = alice.api.act(first, "continue")
    step = alice.api.step_in(run, "awaiting_approval")
    alice.api.ok("POST", f"/api/runs/{run}/steps/{step['id']}/approve")

    with recital() as tool:
        tool.sendall(b"a" * 100_000 + b"z" * 1000)

    provider.next_call().say("Done").finish()
    output = alice.api.ended(run)["steps"][1]["output"]
    assert output.startswith("a" * 10_000 + GAP)
    assert output.endswith("a" + "z" * 1000)
    assert len(output) == 20_000 + len(GAP)
    assert alice.api.run(first)["steps"][1]["output"] == "First try"


def test_output_outlasts_its_worker(start_server, alice, chat, provider, recital):
    doomed = start_server()
    run = alice.api_at(doomed).say(chat)
    recital(provider.next_call()).sendall(b"1%\r2%")
    eventually(Piece.objects.filter(step__kind="tool").exists)

    doomed.end(signal.SIGKILL)

    step = alice.api.ended(run)["steps"][-1]
    assert (step["state"], step["output"]) == ("unconfirmed", "2%")
