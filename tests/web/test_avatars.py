import colorsys
import re
from pathlib import Path

import pytest
from django.contrib.staticfiles import finders
from django.template import Context, Template

from agents.models import Agent
from agents.web.avatars import COLOURS, initials


def drawn(**fields):
    return Template("{% load chat %}{% avatar agent %}").render(Context({"agent": Agent(**fields)}))


@pytest.mark.parametrize(
    "names",
    [
        {"Researcher": "RS", "Reviewer": "RV", "Recruiter": "RC"},
        {"Code reviewer": "CR", "code-writer": "CW", "CodeBot": "CB", "Coder": "CD"},
        {"Writer": "WR", "Writer 2": "W2", "Writer3": "W3", "Writer (12)": "12"},
        {"研究助手": "研助", "研究员": "研员", "写作助手": "写助", "翻译": "翻译", "猫": "猫"},
        {"🤖 Writer": "🤖W", "🤖 Editor": "🤖E", "👩🏽‍💻": "👩🏽‍💻", "🇫🇷🇩🇪": "🇫🇷🇩🇪"},
        {"E\u0301lodie": "ÉL", "Eau": "EA", "X": "X", "ßeta": "ßT", "???": "??", "": ""},
        {"हिंदी": "हिंदी", "\u0301a": "A"},
    ],
)
def test_similar_names_get_different_letters(names):
    assert {name: initials(name) for name in names} == names


def test_the_colour_outlasts_a_new_name_and_the_name_stays_text():
    def colour(**fields):
        return re.search(r"is-colour-(\d)", drawn(**fields))[1]

    assert colour(id="writer", name="Writer") == colour(id="writer", name="Poet")
    assert len({colour(id=f"agent-{n}", name="A") for n in range(100)}) == COLOURS
    assert ">&lt;&gt;<" in drawn(id="a", name="<>")


def test_every_colour_is_readable_in_light_and_dark_and_none_is_near_rose():
    def channels(colour):
        return [byte / 255 for byte in bytes.fromhex(colour)]

    def luminance(colour):
        linear = (
            c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels(colour)
        )
        return sum(c * weight for c, weight in zip(linear, (0.2126, 0.7152, 0.0722), strict=True))

    css = Path(finders.find("css/base.css")).read_text()
    rules = [re.findall(r"#(\w{6})", rule) for rule in re.findall(r"is-colour-\d \{.*", css)]

    assert len(rules) == COLOURS
    for light, dark, light_ink, dark_ink in rules:
        for pair in ((light, light_ink), (dark, dark_ink)):
            low, high = sorted(map(luminance, pair))
            assert (high + 0.05) / (low + 0.05) > 5.5
            assert all(30 < colorsys.rgb_to_hls(*channels(each))[0] * 360 < 290 for each in pair)
