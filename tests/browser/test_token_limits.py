"""A token's limits and pause, and a group's allowance, as an owner and staff use them."""

import pytest
from playwright.sync_api import expect

from agents.models import GroupAllowance, Token
from tests.browser.test_accessibility import AXE, findings_on
from tests.browser.test_accounts import press_twice, shown_secret
from tests.browser.test_controls import press
from tests.support.client import Api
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
