import pytest
from playwright.sync_api import expect

from agents.models import Provider
from agents.web.step_names import readable
from tests.support.provider import task

pytestmark = pytest.mark.browser


def test_the_receipt_covers_the_whole_turn_and_fits_a_small_phone(tab, provider, equip, witness):
    Provider.objects.update(input_price=1000, output_price=1000)
    equip("writer", "touch")
    equip("assistant", "echo", "wait", "immortal", delegates=["writer"])
    tab.page.set_viewport_size({"width": 320, "height": 900})
    receipt = tab.page.locator(".receipt")
    tab.answering(provider).use(*[("echo", {"text": "a"})] * 2)
    provider.next_call().use(("wait", {"seconds": 3600}), task("writer", "Write"), ("immortal", {}))
    provider.next_call().use(("touch", {"port": witness.port}))
    witness.next_call()
    effects = [
        "Already done: Echo (2 calls).",
        "May be partly done: Touch.",
        "May still be running: Immortal. It was still running 2 s after the cancel.",
    ]

    tab.button.click()
    expect(receipt.locator("> p")).to_have_text(["Stopped waiting, Writer and Touch.", *effects])
    tab.page.get_by_role("button", name="Continue").click()
    expect(tab.page.get_by_role("button", name="Approve")).to_have_count(2)
    tab.button.click()

    expect(receipt.locator("> p")).to_have_text(["Stopped waiting and Writer.", *effects])
    expect(receipt.locator("summary")).to_have_text("Receipt: 54 tokens, costing 0.0540")
    receipt.locator("summary").click()
    expect(receipt.get_by_role("row", name="Echo")).to_have_text(["Echo Done"] * 2)
    assert receipt.evaluate("box => box.scrollWidth <= box.clientWidth")


def test_tools_have_readable_names():
    names = ["git__git_commit", "files__writeFile", "send_email", "_"]

    assert [*map(readable, names)] == ["Git: commit", "Files: write file", "Send email", "_"]
