import pytest
from playwright.sync_api import expect

from tests.loop.test_sources import LEAVE, QUOTE

pytestmark = pytest.mark.browser


def test_a_citation_becomes_a_link_to_its_passage(tab, provider, equip):
    equip("assistant", "quote")
    text = "You get 25 days [leave.txt], not [nowhere.txt]."
    tab.send()
    provider.next_call().use(QUOTE)
    call = provider.next_call().say(text)
    expect(tab.answer).to_have_text(text)

    call.finish()

    for again in (tab.page.reload, bool):
        expect(tab.answer.get_by_role("link")).to_have_text(["[leave.txt]"])
        expect(tab.answer).to_have_text(text)
        again()
    sources = tab.page.get_by_role("list", name="Sources").get_by_role("link")
    expect(sources).to_have_text(["leave.txt"])
    expect(tab.answer.get_by_role("link")).to_have_attribute(
        "href", sources.evaluate("a => a.href")
    )
    with tab.page.context.expect_page() as opened:
        sources.click()
    expect(opened.value.get_by_role("heading", level=1)).to_have_text("leave.txt")
    expect(opened.value.get_by_role("blockquote")).to_have_text(LEAVE)
    opened.value.get_by_role("link", name="Go to the chat").click()
    expect(opened.value.locator(".question")).to_be_in_viewport()
