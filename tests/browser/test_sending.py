"""The page's own send, whose reply brings all that the page needs."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_a_run_and_its_title_need_one_request(open_tab, start_server, alice, provider):
    tab = open_tab(start_server(STOPPROJECT_TITLES="model").url, "alice")
    # On a slow machine the page must not tire of waiting for the reply, but must go on rendering.
    tab.page.evaluate(
        """() => {
            const later = setTimeout;
            window.setTimeout = (then, ...rest) => then.name === "work" && later(then, ...rest);
        }"""
    )
    requests = []
    tab.page.on("request", lambda request: requests.append(request.url.rpartition("/")[2]))
    # A reply that the page drops after its last event counts as failed, so either end will do.
    ended = []
    for end in ("requestfinished", "requestfailed"):
        tab.page.on(end, lambda request: "/send" in request.url and ended.append(request))
    answer, title = tab.answering(provider), provider.next_call()

    answer.finish()
    title.say("Tales").finish()
    while not ended:
        tab.page.evaluate("new Promise(requestAnimationFrame)")

    expect(tab.page.get_by_role("button", name="Regenerate")).to_be_visible()
    expect(tab.page.locator("#title")).to_have_text("Tales")
    expect(tab.page.locator("#recent-chats ul")).to_have_text("Tales")
    expect(tab.page.get_by_text("Your chats will be listed here.")).to_be_hidden()
    assert requests == ["send"]


def test_a_reply_that_is_cut_off_is_followed_by_a_stream(tab, provider):
    tab.page.evaluate(
        """() => document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
            ctx.fetch = async (...request) => {
                const response = await fetch(...request);
                const start = (line) => (window.cut = () => line.error(new TypeError("lost")));
                const body = response.body.pipeThrough(new TransformStream({ start }));
                return new Response(body, response);
            };
        }, { once: true })"""
    )
    call = tab.answering(provider)

    with tab.page.expect_request("**/stream?source"):
        tab.page.evaluate("cut()")
    call.say(" a time")

    expect(tab.answer).to_have_text("Once upon a time")
    call.finish()
    expect(tab.announcer).to_have_text("The answer is complete.")
    expect(tab.notice).to_be_hidden()
