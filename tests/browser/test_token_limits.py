"""A token's limits and pause, and a group's allowance, as an owner and staff use them."""

from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from agents.models import GroupAllowance, Token
from tests.browser.test_accessibility import AXE, findings_on
from tests.browser.test_accounts import press_twice, shown_secret
from tests.browser.test_controls import press
from tests.support.client import Api
from tests.support.program import Program
from tests.support.waiting import PATIENCE

pytestmark = pytest.mark.browser


def test_a_token_is_limited_and_paused_and_a_group_gets_an_allowance(
    tab, open_tab, server, alice, sam, provider, cleanup
):
    page = tab.page
    page.context.add_init_script(path=AXE)
    page.goto("/tokens")
    page.get_by_label("Name").fill("Coder")
    page.get_by_text("Limit what it may spend").click()
    page.get_by_label("Tokens a day").fill("50000")
    page.get_by_role("checkbox", name="Assistant").check()
    page.get_by_label("Expires on").fill("2001-01-01")
    press(tab, "Make token")
    expect(page.get_by_text("within the next ten years")).to_be_visible()
    page.get_by_label("Expires on").fill("")
    assert list(findings_on(page)) == []
    press_twice(tab, "Make token")
    coder = cleanup.enter_context(Api(server.url, shown_secret(tab)))
    row = page.locator(".token-row")
    expect(row).to_contain_text("50,000 tokens a day")

    coder.say(coder.new_conversation())
    call = provider.next_call()
    press_twice(tab, "Pause Coder")
    assert call.hung_up.wait(PATIENCE)
    page.reload()
    press_twice(tab, "Resume Coder")
    assert coder.get("/api/me").is_success

    staff = open_tab(server.url, "sam")
    staff.page.goto("/console")
    staff.page.get_by_role("link", name="Pause or limit a token").click()
    staff.page.get_by_role("link", name="Limits of Coder").click()
    staff.page.get_by_label("Cost a month").fill("20")
    press_twice(staff, "Save")
    press_twice(staff, "Pause Coder")
    assert (Token.objects.get().monthly_cost, Token.objects.get().daily_tokens) == (20, 50_000)
    page.reload()
    expect(row).to_contain_text("Paused by sam")
    expect(row.get_by_role("button", name="Resume")).to_have_count(0)
    page.get_by_role("link", name="Limits of Coder").click()
    expect(page.get_by_label("Expires on")).to_be_disabled()

    alice.user.groups.create(name="Legal")
    staff.page.goto("/manage/allowances")
    staff.page.get_by_role("link", name="Each group").click()
    staff.page.get_by_role("link", name="Edit Legal").click()
    staff.page.get_by_label("Tokens a month").fill("900000")
    press_twice(staff, "Save")
    page.goto("/usage")
    expect(page.get_by_text("900,000 tokens a month that the group “Legal” shares")).to_be_visible()
    staff.page.get_by_role("link", name="Edit Legal").click()
    press(staff, "Remove")
    expect(staff.page.get_by_text("No limit", exact=True)).to_be_visible()
    assert not GroupAllowance.objects.exists()


def test_a_token_that_expires_says_so_and_is_refused_until_it_is_given_longer(
    open_tab, server, alice, provider, cleanup
):
    program, tomorrow = Program(server, provider, cleanup, alice), timezone.now() + timedelta(1)
    Token.objects.update(expires_at=tomorrow)
    tab = open_tab(server.url, "alice", at="/tokens")
    row = tab.page.locator(".token-row")
    expect(row).to_contain_text("Expires ")
    expect(row).not_to_contain_text("Expired")
    program.step()

    Token.objects.update(expires_at="2020-03-04T12:00Z")

    refused = program.post()
    assert (refused.status_code, refused.headers["X-Should-Retry"]) == (401, "false")
    assert refused.json()["error"]["code"] == "token_expired"
    assert refused.json()["error"]["message"] == "The token “laptop” has expired."
    assert len(provider.calls) == 1
    tab.page.reload()
    expect(row.locator(".badge")).to_have_text("Expired")
    expect(row).to_contain_text("Expired March 4, 2020")

    tab.page.get_by_role("link", name="Limits of laptop").click()
    tab.page.get_by_label("Expires on").fill(f"{tomorrow + timedelta(1):%Y-%m-%d}")
    press(tab, "Save")
    expect(row).to_contain_text("Expires ")
    program.step()


def test_a_group_uses_up_its_allowance_and_staff_see_that_and_raise_it(
    tab, open_tab, alice, bob, sam, server, provider
):
    legal = alice.user.groups.create(name="Legal")
    legal.user_set.add(bob.user)
    GroupAllowance.objects.create(group=legal, monthly_tokens=5000)
    staff = open_tab(server.url, "sam", at="/manage/allowances/groups")
    row = staff.page.get_by_role("listitem").filter(has_text="Legal")
    expect(row).to_contain_text("5,000 tokens a month")
    expect(row).not_to_contain_text("Used up")
    run = bob.api.say(bob.api.new_conversation())
    provider.next_call().say("At length").finish(usage=(4000, 1000))
    bob.api.ended(run)

    tab.send("And my contract?")

    expect(tab.notice).to_have_text(
        "Your group has used up the allowance of 5,000 tokens a month that the group “Legal” "
        "shares. It starts afresh on the 1st, UTC."
    )
    expect(tab.draft).to_have_value("And my contract?")
    expect(tab.page.locator(".turn")).to_have_count(0)
    assert len(provider.calls) == 1
    staff.page.reload()
    expect(row).to_contain_text("Used up")
    staff.page.get_by_role("link", name="Edit Legal").click()
    expect(staff.page.get_by_label("5,000 used of")).to_have_js_property("position", 1)

    staff.page.get_by_role("spinbutton", name="Tokens a month").fill("90000")
    press(staff, "Save")
    expect(row).to_contain_text("90,000 tokens a month")
    expect(row).not_to_contain_text("Used up")
    tab.draft.press("Enter")
    assert provider.next_call().messages[-1] == ("user", "And my contract?")
    expect(tab.notice).to_be_hidden()
