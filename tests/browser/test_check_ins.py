"""The card with which a run asks whether to go on."""

import pytest
from playwright.sync_api import expect

from agents.models import Agent
from tests.browser.test_accessibility import AXE, findings_on
from tests.loop.test_check_ins import SAME, is_last, spend

pytestmark = pytest.mark.browser


def test_a_person_goes_on_wraps_up_and_stops_from_the_card(tab, provider, equip):
    equip("assistant", "echo", "wait", max_tokens=10_000)
    card = tab.page.get_by_role("group", name="Go on, wrap up or stop")
    tab.send()
    for _ in range(3):
        provider.next_call().use(SAME)
    expect(card).to_contain_text("Assistant has made the same call of “echo” three times")
    tab.page.reload()
    tab.page.evaluate(AXE.read_text())
    assert not list(findings_on(tab.page))
    card.get_by_role("button", name="Go on").dblclick()
    expect(card).to_be_hidden()

    spend(provider.next_call(), 9000, ("wait", {"seconds": 3600}))
    expect(card).to_contain_text("Going on raises it to 20,000.")
    card.get_by_role("button", name="Wrap up").dblclick()
    last = provider.next_call()
    assert is_last(last)
    expect(card).to_be_hidden()
    last.say("In short").finish()
    expect(tab.answer).to_have_text("In short")
    expect(tab.notice).to_be_hidden()

    Agent.objects.update(has_firm_limits=True)
    tab.send("Again")
    spend(provider.next_call(), 9000, ("wait", {"seconds": 3600}))
    expect(card.get_by_role("button")).to_have_text(["Stop", "Wrap up"])
    card.get_by_role("button", name="Stop").click()
    expect(card).to_be_hidden()
    expect(tab.button).to_have_text("Send")
