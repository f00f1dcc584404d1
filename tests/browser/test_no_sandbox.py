import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_staff_are_told_the_command_that_mends_it_and_members_nothing(
    open_tab, start_server, sam, alice, equip, provider, tmp_path
):
    server = start_server(STOPPROJECT_SANDBOX=tmp_path / "<b>/bin/python")
    command = server.wait_for_log("run_code is not offered.* To mend it, run: (.*)")[1]
    page = open_tab(server.url, "sam", permissions=["clipboard-read", "clipboard-write"]).page
    notice = page.get_by_role("status").filter(has_text="Agents cannot run code.")
    page.goto("/manage/agents")
    expect(notice).to_have_count(0)  # No agent has asked for it.

    equip("assistant", "run_code")
    for path in ["/console", "/manage/agents", "/manage/agents/assistant"]:
        page.goto(path)
        expect(notice.locator("code")).to_have_text(command)
    notice.get_by_role("button", name="Copy").dblclick()
    expect(notice.get_by_role("button")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == command

    api = alice.api_at(server)
    chat = api.new_conversation()
    run = api.say(chat)
    call = provider.next_call()
    assert "run_code" not in str(call.body.get("tools"))
    call.say("Done").finish()
    api.ended(run)
    assert "sandbox" not in alice.site_at(server).get(f"/chats/{chat}").text.lower()
