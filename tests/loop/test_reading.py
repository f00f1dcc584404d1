"""A model that is slow to read its prompt says how far it has got."""

import time
from contextlib import suppress

import pytest

from agents.llm.prompt_progress import percent_read_in
from agents.models import Provider

WORDS = "is reading what it was sent"


def progress(processed, time_ms=9000):
    return {"total": 1000, "cache": 0, "processed": processed, "time_ms": time_ms}


def report(call, processed):
    delta = {"role": "assistant", "content": None}
    return call.chunk({"choices": [{"delta": delta}], "prompt_progress": progress(processed)})


def until_read(api, run, percent):
    api.until(run, lambda now: now["steps"][0]["readingPercent"] == percent)


@pytest.mark.parametrize(
    ("reported", "percent"),
    [
        (progress(32), 0),
        (progress(999), 95),
        (progress(1000), 100),
        (progress(500, time_ms=300), None),
        (progress(-1), None),
        (progress("half"), None),
        (progress(0) | {"total": 0}, None),
        ("soon", None),
    ],
)
def test_only_a_slow_reading_has_a_percentage(reported, percent):
    assert percent_read_in(reported) == percent


def test_the_page_shows_the_reading_until_the_first_word(alice, chat, provider):
    run = alice.api.say(chat)
    call = report(provider.next_call(), 420)
    until_read(alice.api, run, 40)
    page = alice.site.get(f"/chats/{chat}").text
    assert WORDS in page
    assert '<progress value="40"' in page

    call.say("Hello")

    until_read(alice.api, run, None)
    assert WORDS not in alice.site.get(f"/chats/{chat}").text
    call.finish()
    assert alice.api.ended(run)["state"] == "done"


def test_a_stop_while_it_reads_hangs_up_and_leaves_no_bar(alice, chat, provider):
    run = alice.api.say(chat)
    call = report(provider.next_call(), 32)
    until_read(alice.api, run, 0)

    stopped = alice.api.stop(run)["run"]

    call.wait_for_hang_up()
    assert (stopped["state"], stopped["steps"][0]["readingPercent"]) == ("stopped", None)
    assert WORDS not in alice.site.get(f"/chats/{chat}").text


@pytest.mark.parametrize(("pace", "state"), [(100, "done"), (0, "failed")])
def test_a_reading_outlasts_the_wait_for_a_first_token_only_if_it_moves_on(
    alice, chat, provider, pace, state
):
    Provider.objects.update(first_token_timeout=2, max_retries=0)
    run = alice.api.say(chat)
    call = provider.next_call()

    with suppress(OSError):
        for number in range(10):
            report(call, number * pace)
            time.sleep(0.3)
        if pace:
            call.say("Hello").finish()

    assert alice.api.ended(run)["state"] == state
