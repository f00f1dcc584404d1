import pytest
from playwright.sync_api import expect

from agents.models import Message, Run

pytestmark = pytest.mark.browser


@pytest.mark.parametrize("how", ["click", "Enter", "Escape"])
def test_the_composers_stop_keeps_the_answer_and_the_draft(tab, provider, how):
    call = tab.answering(provider)
    tab.draft.fill("My draft")

    with tab.page.expect_request("**/api/runs/*/stop") as request:
        tab.button.click() if how == "click" else tab.draft.press(how)

    call.wait_for_hang_up()
    assert (request.value.headers["hx-request"], request.value.post_data) == ("true", None)
    tab.expect_interrupted()
    expect(tab.announcer).to_contain_text("Interrupted")
    tab.page.reload()
    expect(tab.answer).to_have_text("Once upon")
    expect(tab.page.locator(".answer .badge")).to_have_text("Stopped")
    expect(tab.draft).to_have_value("My draft")
    tab.draft.press("Enter")
    provider.next_call().say("Fine").finish()
    expect(tab.announcer).to_have_text("The answer is complete.")


def test_stop_is_rose_large_and_shows_its_focus(tab, provider):
    tab.answering(provider)

    tab.draft.press("Tab")

    expect(tab.button).to_be_focused()
    expect(tab.button).to_have_accessible_name("Stop")
    expect(tab.button).to_have_css("background-color", "rgb(225, 29, 72)")
    expect(tab.button).to_have_css("outline-style", "solid")
    assert min(tab.button.bounding_box()[side] for side in ("width", "height")) >= 44


def test_a_stopped_answer_can_be_discarded(tab, provider):
    tab.answering(provider)
    tab.draft.press("Escape")

    tab.page.get_by_role("button", name="Discard", exact=True).click()

    expect(tab.page.locator(".answer")).to_have_count(0)
    assert not Message.objects.filter(role="assistant").exists()


def test_the_agent_lists_stop_discards_and_leaves_other_people_alone(
    tab, open_tab, server, bob, provider
):
    bobs = open_tab(server.url, "bob")
    his_call = bobs.answering(provider, "For Bob")
    expect(tab.abort).to_have_count(0)
    call = tab.answering(provider)
    url = tab.page.url
    expect(tab.abort).to_have_accessible_name("Stop and discard Assistant’s partial answer")

    with tab.page.expect_request("**/api/agent/assistant/abort"):
        tab.abort.click()

    call.wait_for_hang_up()
    tab.expect_interrupted()
    expect(tab.abort).to_have_count(0)
    expect(tab.page.locator(".answer")).to_have_count(0)
    expect(tab.draft).to_be_focused()
    assert tab.page.url == url
    his_call.say(" still")
    expect(bobs.answer).to_have_text("For Bob still")
    assert bobs.page.goto(url).status == 404


@pytest.mark.parametrize(
    ("control", "fault", "words"),
    [
        ("abort", lambda r: r.abort(), "could not be reached"),
        ("abort", lambda r: r.fulfill(status=502), "HTTP 502"),
        ("button", lambda r: r.fulfill(status=500), "HTTP 500"),
    ],
)
def test_a_stop_that_fails_says_so_and_can_be_tried_again(tab, provider, control, fault, words):
    call = tab.answering(provider)
    tab.page.route("**/api/**", fault, times=1)

    getattr(tab, control).click()

    expect(tab.notice).to_contain_text("Could not stop.")
    expect(tab.notice).to_contain_text(words)
    getattr(tab, control).click()
    call.wait_for_hang_up()
    tab.expect_interrupted()


def test_a_stop_that_only_a_proxy_answers_is_sent_again_by_itself(tab, provider):
    call = tab.answering(provider)
    tab.page.route("**/api/**", lambda route: route.fulfill(status=502), times=2)

    tab.button.click()

    expect(tab.notice).to_contain_text("Your Stop is kept")
    tab.expect_interrupted()
    call.wait_for_hang_up()


@pytest.mark.parametrize("control", ["abort", "button"])
def test_a_stop_whose_post_is_stuck_goes_over_the_socket(tab, provider, control):
    call = tab.answering(provider)
    held = []
    tab.page.route("**/api/**", lambda route: held.append(route))

    getattr(tab, control).click()

    tab.expect_interrupted()
    call.wait_for_hang_up()
    held[0].abort()


def test_stop_before_the_send_has_returned_still_stops(tab, provider):
    held = []
    tab.page.route("**/send", lambda route: held.append(route))
    tab.send()

    tab.draft.press("Escape")
    expect(tab.announcer).to_have_text("Stopping…")
    held[0].continue_()

    tab.expect_interrupted()
    expect(tab.page.locator(".answer")).to_have_count(0)


def still_running(tab, call):
    call.say(" on")
    expect(tab.answer).to_contain_text("on")
    expect(tab.button).to_have_text("Stop")
    assert Run.objects.get().state == "running"


def test_a_double_click_neither_stops_what_it_sent_nor_sends_after_stopping(tab, provider):
    tab.draft.fill("First")
    tab.button.dblclick(delay=60)
    still_running(tab, provider.next_call())
    tab.draft.fill("Second")

    tab.page.mouse.down()
    tab.page.mouse.up()
    tab.expect_interrupted()
    tab.page.mouse.down(click_count=2)
    tab.page.mouse.up(click_count=2)

    expect(tab.draft).to_have_value("Second")


def test_a_click_on_stop_does_not_send_if_the_answer_ends_under_it(tab, provider):
    call = tab.answering(provider)
    tab.draft.fill("Not yet")
    tab.button.hover()

    tab.page.mouse.down()
    call.finish()
    expect(tab.button).to_have_text("Send")
    tab.page.mouse.up()

    expect(tab.draft).to_have_value("Not yet")


@pytest.mark.parametrize("focus", ["draft", "button"])
def test_a_held_enter_acts_once(tab, provider, focus):
    tab.draft.fill("First")
    getattr(tab, focus).focus()

    tab.page.keyboard.down("Enter")
    call = provider.next_call()
    for _ in range(3):
        tab.page.keyboard.down("Enter")

    still_running(tab, call)


def test_keys_that_end_a_composition_neither_send_nor_stop(tab, provider):
    def press_while_composing():
        for key in ("Enter", "Escape"):
            for sign in ({"isComposing": True}, {"keyCode": 229}):
                tab.draft.dispatch_event("keydown", {"key": key, **sign})

    tab.draft.fill("にほん")
    press_while_composing()
    expect(tab.draft).to_have_value("にほん")

    tab.draft.press("Enter")
    call = provider.next_call()
    press_while_composing()

    still_running(tab, call)


def test_escape_closes_an_open_menu_instead_of_stopping(tab, provider):
    call = tab.answering(provider, "Go")
    tab.from_menu("Rename")

    tab.page.keyboard.press("Escape")

    expect(tab.page.get_by_role("dialog")).to_be_hidden()
    still_running(tab, call)


def test_stop_works_with_seven_tabs_streaming(tab, provider):
    tabs, calls = [], []
    for number in range(7):
        tabs.append(tab.another("/"))
        calls.append(tabs[-1].answering(provider, f"Answer {number}"))
    for call in calls:
        call.say("\n\nSecond\nblock")
    for number, each in enumerate(tabs):
        expect(each.answer).to_have_text(f"Answer {number} Second block", use_inner_text=True)

    tabs[6].button.click()

    calls[6].wait_for_hang_up()
    expect(tabs[6].turns).to_contain_text("Interrupted")
    assert Run.objects.live().count() == 6


def test_closing_the_page_stops_a_run_unless_it_was_told_to_keep_running(
    open_tab, start_server, alice, provider
):
    kept = open_tab(start_server(STOPPROJECT_ABANDON_AFTER=0.5).url, "alice")
    kept_call = kept.answering(provider)
    with kept.page.expect_response("**/keep-running"):
        kept.page.get_by_label("Keep running if I leave").check()
    left = kept.another("/")
    call = left.answering(provider)
    url = left.page.url

    left.page.close()
    kept.page.goto("about:blank")

    call.wait_for_hang_up()
    kept.page.go_back()
    expect(kept.page.get_by_label("Keep running if I leave")).to_be_checked()
    kept_call.say(" a time")
    expect(kept.answer).to_have_text("Once upon a time")
    expect(kept.another(url).turns).to_contain_text("Stopped because nobody was connected")


@pytest.mark.parametrize("is_lost", [True, False], ids=["lost", "late"])
def test_stop_does_not_depend_on_the_sends_reply(tab, provider, is_lost):
    held = []
    tab.page.route("**/send", lambda route: held.append(route))
    tab.send()
    tab.draft.press("Escape")
    expect(tab.announcer).to_have_text("Stopping…")

    held[0].fetch()
    if is_lost:
        held[0].abort()

    tab.expect_interrupted()
    expect(tab.draft).to_have_value("")
    if not is_lost:
        held[0].abort()


def test_the_second_click_on_the_agent_lists_stop_does_not_select_the_row(tab, provider):
    tab.answering(provider)
    # Both clicks are made first, so that their times are a double click's on any machine.
    click = "(detail) => new MouseEvent('click', { bubbles: true, cancelable: true, detail })"
    clicks = tab.page.evaluate_handle(f"[1, 2].map({click})")

    tab.abort.evaluate("(button, [first]) => button.dispatchEvent(first)", clicks)
    tab.expect_interrupted()

    link = tab.agent.get_by_role("link")
    assert not link.evaluate("(link, [, second]) => link.dispatchEvent(second)", clicks)


def test_a_quick_second_enter_does_not_stop_what_the_first_sent(tab, provider):
    tab.draft.fill("First")

    tab.draft.evaluate(
        """(box) => [1, 2].map(() => new KeyboardEvent("keydown", { key: "Enter" }))
                          .forEach((press) => box.dispatchEvent(press))"""
    )

    still_running(tab, provider.next_call())
