"""One answer on the page, through restarts of its only server."""

import signal

import pytest
from django.db import transaction
from playwright.sync_api import expect

from agents.models import Run
from tests.browser.test_accessibility import AXE, FINDINGS

pytestmark = [pytest.mark.browser, pytest.mark.sqlite]

# Notes each text that the turn's answer shows, and whether it was ever marked as ended.
WATCH = """() => {
  window.seen = [];
  const look = () => {
    const parts = [...document.querySelectorAll(".answer .prose")];
    const text = parts.map((each) => each.textContent.trim()).join(" ").trim();
    const shown = document.querySelector(".outcome, .badge.is-stopped") ? "ENDED" : text;
    if (seen.at(-1) !== shown) seen.push(shown);
    requestAnimationFrame(look);
  };
  look();
}"""


@pytest.fixture(autouse=True)
def no_other_worker(shared_server, transactional_db):
    """The shared server would take the answer over. On SQLite it has no lease to lose meanwhile."""
    with transaction.atomic():  # So that it is not frozen while it holds the write lock.
        shared_server.process.send_signal(signal.SIGSTOP)
    yield
    shared_server.process.send_signal(signal.SIGCONT)


def test_an_answer_goes_on_through_restarts_until_a_stop_that_no_server_heard(
    open_tab, start_server, alice, equip, provider
):
    equip("assistant", "pay")
    server = start_server(STOPPROJECT_DRAIN=0)
    tab = open_tab(server.url, "alice")
    page, waiting = tab.page, tab.page.get_by_text("Waiting for the server…")

    def come_back():
        return start_server("--port", str(server.port), STOPPROJECT_DRAIN=0)

    tab.send()
    provider.next_call().think("Hm").say("Paying.").use(("pay", {"amount": 5}))
    approve = page.get_by_role("button", name="Approve")
    expect(approve).to_be_visible()
    page.evaluate(WATCH)
    server.end()
    expect(waiting).to_be_visible()
    server = come_back()
    expect(waiting).to_be_hidden()
    approve.dblclick()
    provider.next_call().say("Once upon a ti")
    expect(tab.answer).to_have_text("Once upon a ti")
    page.locator(".step > summary").click()
    page.get_by_text("Reasoning").click()

    server.end()
    expect(waiting).to_have_css("opacity", "1")
    page.evaluate(AXE.read_text())
    assert page.evaluate(FINDINGS, {}) == []
    server = come_back()
    call = provider.next_call().say("Once upon a time")
    expect(tab.answer).to_have_text("Once upon a time")
    expect(waiting).to_be_hidden()
    expect(page.locator(".step[open], .reasoning[open]")).to_have_count(2)
    shown = page.evaluate("seen")
    assert shown == ["Paying.", "Paying. Once upon a ti", "Paying. Once upon a time"]

    server.end()
    call.wait_for_hang_up()
    tab.button.dblclick()
    expect(tab.notice).to_contain_text("Your Stop is kept")
    address = page.url
    page.goto("about:blank")
    server = come_back()
    page.goto(address)
    tab.expect_interrupted()
    expect(tab.answer).to_have_text("Once upon a time")
    assert len(provider.calls) == 3
    assert not Run.objects.live().exists()


def test_work_that_was_unfolded_before_a_restart_folds_once_it_is_past(
    open_tab, start_server, alice, equip, provider, witness
):
    equip("assistant", "touch")
    server = start_server(STOPPROJECT_DRAIN=0)
    tab = open_tab(server.url, "alice")
    unfolded = tab.turns.locator(".step[open]")
    tab.send()
    provider.next_call().use(("touch", {"port": witness.port}))
    witness.next_call()
    expect(unfolded).to_have_count(1)

    server.end()
    start_server("--port", str(server.port), STOPPROJECT_DRAIN=0)
    expect(tab.turns.locator(".approval")).to_contain_text("Approving repeats it.")
    expect(tab.turns.get_by_text("Approving repeats it.")).to_have_count(1)
    tab.page.get_by_role("button", name="Deny").click()
    provider.next_call().say("Then not").finish()
    expect(tab.answer).to_have_text("Then not")
    expect(unfolded).to_have_count(0)
