import json
import signal

import pytest
from playwright.sync_api import expect

from agents.models import Conversation
from tests.browser.conftest import PLAIN_HTTP_HOST, Tab

pytestmark = pytest.mark.browser


def test_a_reload_and_a_second_tab_join_with_nothing_lost_or_doubled(tab, provider):
    call = tab.answering(provider, "One")
    call.think("Hm").say("\n\nTwo\n")
    tab.page.reload()
    call.say("\nThree")
    second = tab.another()
    call.think("m").say(" four")

    for each in (tab, second):
        expect(each.answer).to_have_text("One Two Three four", use_inner_text=True)
        expect(each.page.locator(".reasoning p")).to_have_text("Hmm")
        expect(each.page.locator(".reasoning p")).to_be_hidden()
    second.button.click()
    tab.expect_interrupted()
    second.send("From the second tab")
    expect(tab.page.locator(".turn").last).to_contain_text("From the second tab")
    expect(tab.button).to_have_text("Stop")


def test_what_happens_while_a_pages_scripts_load_is_shown(tab, alice, chat, provider):
    page, held = tab.page.context.new_page(), []
    page.route("**/js/chat*.js", lambda route: held.append(route), times=1)
    with page.expect_websocket() as opened:
        page.goto(f"/chats/{chat}", wait_until="commit")

    def is_of_the_end(frame):
        ended = Conversation.objects.filter(runs__state="done")
        return ended.filter(version=json.loads(frame)["version"]).exists()

    with opened.value.expect_event("framereceived", is_of_the_end):
        alice.api.say(chat, "Tell a story")
        provider.next_call().say("Once upon").finish()
    held[0].continue_()

    expect(Tab(page).answer).to_have_text("Once upon")


def test_a_hidden_tab_gives_up_its_stream_and_catches_up_when_shown(tab, provider):
    def set_hidden(hidden):
        tab.page.evaluate(
            """(value) => {
                Object.defineProperty(document, "hidden", { value, configurable: true });
                document.dispatchEvent(new Event("visibilitychange"));
            }""",
            hidden,
        )

    call = tab.answering(provider)
    with tab.page.expect_event("requestfailed", lambda request: "/send" in request.url):
        set_hidden(True)
    call.say(" a time")

    set_hidden(False)

    expect(tab.answer).to_have_text("Once upon a time")


def test_scrolling_follows_the_answer_unless_the_reader_has_scrolled_up(tab, provider):
    call = tab.answering(provider)
    scroller = tab.page.locator("#scroller")
    call.say("\n\nLine" * 60, "\n\nMiddle")
    expect(tab.page.get_by_text("Middle")).to_be_in_viewport()

    scroller.hover()
    tab.page.mouse.wheel(0, -10_000)
    expect(tab.page.locator(".question")).to_be_in_viewport()
    call.say("\n\nLine" * 20, "\n\nEnd")
    expect(tab.answer).to_contain_text("End")
    expect(tab.page.locator(".question")).to_be_in_viewport()

    tab.page.get_by_role("button", name="Jump to the latest").click()
    expect(tab.page.get_by_text("End", exact=True)).to_be_in_viewport()


def test_on_a_plain_http_address_code_can_be_copied_and_no_image_loads(
    open_tab, start_server, alice, provider
):
    server = start_server("--host", "0.0.0.0")
    tab = open_tab(f"http://{PLAIN_HTTP_HOST}:{server.port}", "alice")
    tab.send()
    provider.next_call().say(
        f"![x]({provider.url}/x.png)\n\n```python\nif a < b: pass\n```"
    ).finish()
    expect(tab.announcer).to_have_text("The answer is complete.")

    tab.page.locator(".copy-code").click()
    tab.draft.press("Control+V")

    expect(tab.draft).to_have_value("if a < b: pass\n")
    expect(tab.page.locator(".hljs-keyword").first).to_have_text("if")
    assert len(provider.connections) == 1


def test_a_providers_error_offers_retry(tab, provider):
    tab.send("Question")
    provider.next_call().reply(503, {"error": {"message": "Overloaded"}})
    expect(tab.turns).to_contain_text("Overloaded")

    tab.page.get_by_role("button", name="Retry").click()

    call = provider.next_call()
    call.say("Answer").finish()
    expect(tab.answer).to_have_text("Answer")
    expect(tab.page.locator(".question")).to_have_count(1)
    expect(tab.turns).not_to_contain_text("Overloaded")


def test_a_send_that_fails_keeps_the_draft(tab, provider):
    tab.page.route("**/send", lambda route: route.abort(), times=1)

    tab.send("Precious")

    expect(tab.notice).to_have_text("The server could not be reached.")
    expect(tab.draft).to_have_value("Precious")
    tab.button.click()
    assert provider.next_call().messages == [("user", "Precious")]


def test_a_draft_is_not_left_for_the_next_person(tab, bob):
    tab.draft.fill("Private")
    tab.page.context.clear_cookies()
    tab.page.goto("/")

    tab.sign_in("bob")

    tab.page.wait_for_url("/")
    expect(tab.draft).to_have_value("")


def test_an_oversized_message_is_refused_and_kept(tab):
    tab.send("x " * 100_001)

    expect(tab.notice).to_have_text("The message has 200,002 characters; the limit is 200,000.")
    assert len(tab.draft.input_value()) == 200_002


def test_a_chat_can_be_renamed_and_deleted(tab, provider):
    call = tab.answering(provider)
    second = tab.another()
    tab.from_menu("Rename")
    tab.page.get_by_label("Title").fill("<Plans> & more")
    tab.page.get_by_role("button", name="Save").click()
    expect(second.page.get_by_role("heading", level=1)).to_have_text("<Plans> & more")
    expect(second.page).to_have_title("<Plans> & more · stopproject")
    expect(tab.page.locator("#chat-list")).to_contain_text("<Plans> & more")

    tab.from_menu("Delete")
    tab.page.get_by_role("button", name="Delete", exact=True).click()

    call.wait_for_hang_up()
    expect(tab.page.locator("#chat-list")).to_contain_text("Your chats will be listed here.")
    expect(second.page.get_by_role("main").get_by_role("heading", level=2)).to_have_text(
        "This chat has been deleted, or is no longer shared with you."
    )


def test_the_page_reconnects_and_catches_up_after_a_restart(
    open_tab, start_server, alice, provider
):
    server = start_server()
    tab = open_tab(server.url, "alice")
    tab.answering(provider)

    server.end(signal.SIGKILL)
    expect(tab.page.get_by_text("Reconnecting…")).to_be_visible()
    start_server("--port", str(server.port))

    expect(tab.page.get_by_text("Reconnecting…")).to_be_hidden()
    provider.next_call().say(" a time.").finish()
    expect(tab.turns).to_contain_text("a time.")
    expect(tab.agent).to_have_attribute("data-compute-status", "idle")
    expect(tab.button).to_have_text("Send")


def test_on_a_phone_nothing_overflows_and_the_drawer_holds_the_agents(
    open_tab, server, alice, provider
):
    phone = {"viewport": {"width": 320, "height": 640}, "has_touch": True, "is_mobile": True}
    tab = open_tab(server.url, "alice", **phone)
    tab.draft.fill("x" * 200)
    tab.button.tap()
    call = provider.next_call().say("y" * 200, "\n\n```\n" + "z" * 200 + "\n```")
    expect(tab.answer).to_contain_text("zzz")

    assert tab.page.locator("#scroller").evaluate("(s) => s.scrollWidth") <= 320
    expect(tab.button).to_be_in_viewport(ratio=1)
    tab.page.get_by_role("button", name="Agents and chats").tap()
    tab.abort.tap()
    call.wait_for_hang_up()


def test_the_api_reference_renders_from_local_files(tab):
    tab.page.goto("/api/docs")

    tab.page.get_by_text("Abort Agent").click()

    expect(tab.page.get_by_text("Stops each live run")).to_be_visible()
