"""An image that a call made reaches a model that can see, in a prompt that its server accepts."""

import json
import re
from base64 import b64decode
from io import BytesIO

import pytest
from PIL import Image

from agents.llm.images import NOT_SHOWN
from agents.loop.saving import MAX_IMAGES
from agents.models import Provider, Step
from tests.loop.wires.conftest import refuse
from tests.support.pictures import plain
from tests.support.workspace import content_of, hand_over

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
