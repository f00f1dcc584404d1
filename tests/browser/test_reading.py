"""A model that is slow to read its prompt shows a bar, until it writes or is stopped."""

import pytest
from playwright.sync_api import expect

from tests.loop.test_reading import WORDS, report

pytestmark = pytest.mark.browser


def test_the_bar_moves_outlasts_a_reload_and_goes_with_a_stop_or_the_first_word(tab, provider):
    bar = tab.page.get_by_role("progressbar", name=f"scripted {WORDS}")
    tab.send()
    call = report(provider.next_call(), 220)
    expect(bar).to_have_js_property("position", 0.2)
    report(call, 420)
    expect(bar).to_have_js_property("position", 0.4)

    tab.page.reload()
    expect(bar).to_have_js_property("position", 0.4)
    report(call, 810)
    expect(bar).to_have_js_property("position", 0.8)

    tab.button.click()
    call.wait_for_hang_up()
    tab.expect_interrupted()
    expect(bar).to_have_count(0)

    tab.send("Try again")
    call = report(provider.next_call(), 500)
    expect(bar).to_have_js_property("position", 0.5)
    call.say("Once upon")
    expect(tab.answer).to_have_text("Once upon")
    expect(bar).to_have_count(0)
    expect(tab.button).to_have_text("Stop")
