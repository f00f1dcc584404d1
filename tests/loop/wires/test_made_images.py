"""An image that a call made reaches a model that can see, in a prompt that its server accepts."""

import json
import re
from base64 import b64decode
from io import BytesIO

import pytest
from PIL import Image

from agents.llm.images import NOT_SHOWN
from agents.loop.saving import MAX_IMAGES
from agents.models import Blob, Provider, Step
from tests.loop.wires.conftest import refuse
from tests.support.pictures import plain
from tests.support.workspace import content_of, hand_over, shell

WIDE = plain(2000)


@pytest.fixture(autouse=True)
def tools(equip):
    equip("assistant", "hand_over")


def widths(call):
    pictures = re.findall(r"iVBOR[\w+/=]+", json.dumps(call.body))
    return [Image.open(BytesIO(b64decode(picture))).width for picture in pictures]


def test_it_is_scaled_and_sent_for_the_rest_of_its_turn(alice, chat, provider, wire):
    Provider.objects.update(can_see_images=True)
    run = alice.api.say(chat)
    provider.next_call().use(hand_over(("chart", WIDE), ("not.png", b"Tea")), hand_over())
    (second := provider.next_call()).use(hand_over())
    (third := provider.next_call()).say("Done").finish()
    alice.api.ended(run)
    alice.api.say(chat)

    assert [widths(call) for call in (second, third, provider.next_call())] == [[1568], [1568], []]
    assert third.history[: len(second.history)] == second.history
    [images] = Step.objects.exclude(images=[]).values_list("images", flat=True)
    assert images == [{"path": "chart", **content_of(WIDE)._asdict()}]


def test_one_that_was_replaced_before_a_stop_is_not_missed(
    alice, chat, provider, equip, sandbox_server
):
    equip("assistant", "hand_over", "run_code")
    Provider.objects.update(can_see_images=True)
    run = alice.api.say(chat)
    provider.next_call().use(hand_over(("a.png", plain(1)), ("b.png", plain(2))))
    provider.next_call().use(shell("mv b.png a.png"))
    provider.next_call()
    alice.api.stop(run, json={"partial": "keep"})
    Blob.objects.filter(digest=content_of(plain(1)).digest).delete()  # As the sweep will.

    again = alice.api.act(run, "continue")
    (call := provider.next_call()).say("Done").finish()

    assert (set(widths(call)), alice.api.ended(again)["steps"][-1]["note"]) == ({2}, "")


def test_a_model_that_refuses_it_or_cannot_see_is_told_its_name(alice, chat, provider, result_of):
    Provider.objects.update(can_see_images=True)
    run = alice.api.say(chat)
    provider.next_call().use(hand_over(("a.png", plain(1))))
    refuse(provider.next_call(), "Could not process image")
    (without := provider.next_call()).say("Done").finish()

    assert alice.api.ended(run)["state"] == "done"
    assert without.results[0].startswith(NOT_SHOWN.format(name="a.png"))

    Provider.objects.update(can_see_images=False)
    result = result_of(hand_over(*((f"{n}.png", plain(2)) for n in range(MAX_IMAGES + 1))))

    assert (result.count("You are not shown"), widths(provider.calls[-1])) == (MAX_IMAGES, [])
    assert result_of.run["steps"][-1]["note"] == ""
