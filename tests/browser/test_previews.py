"""Mermaid, SVG and HTML in an answer, and every way out of their frame."""

import select
import socket

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import Tab
from tests.support.waiting import PATIENCE, eventually

pytestmark = pytest.mark.browser

DIAGRAM = "flowchart LR\n  A[Ask] --> B{区域?} --> C[Chart]"
DRAWING = '<svg viewBox="0 0 200 100"><title>A dot</title><circle cx="50" cy="50" r="40"/></svg>'
PAGE = "<style>h1 { margin: 0; height: 300px }</style><h1>Sales</h1><input aria-label=Name>"

# Each would reach AWAY, a socket of the test's own, if nothing held it back.
WAYS_OUT = """
<meta http-equiv="refresh" content="0; url=AWAY"><base href="AWAY">
<link rel="preconnect" href="AWAY"><link rel="prefetch" href="AWAY">
<link rel="stylesheet" href="AWAY"><link rel="preload" as="image" href="AWAY">
<style>
  @import "AWAY"; @font-face { font-family: Far; src: url(AWAY) }
  body { font-family: Far; background: url(AWAY) }
</style>
<img src="AWAY" srcset="AWAY 2x" onerror="document.body.remove()">
<video src="AWAY" poster="AWAY" height="9"></video><object data="AWAY" height="9"></object>
<iframe src="AWAY"></iframe><iframe srcdoc="<link rel=preconnect href=AWAY>"></iframe>
<svg height="9"><use href="AWAY#a"/><image href="AWAY"/></svg>
<form action="AWAY"><button formaction="AWAY">Go by form</button></form>
<a href="AWAY" ping="AWAY">Go here</a> <a href="AWAY" target="_top">Go on top</a>
<a href="AWAY" target="_blank">Go in a popup</a> <a href="/healthz">Go to the app</a>
<a href="data:text/plain,x" download>Go and download</a>
<script src="AWAY"></script>
<script type="speculationrules">{"prefetch": [{"urls": ["AWAY"]}]}</script>
<script>
  const peer = new RTCPeerConnection({iceServers: [{urls: "stun:127.0.0.1:PORT"}]});
  peer.createDataChannel("out"); peer.setLocalDescription(); fetch("AWAY"); for (;;);
</script>
"""
SVG_WAYS_OUT = """<svg viewBox="0 0 9 9" onload="for(;;);">
<style>@import "AWAY";</style><script>fetch("AWAY")</script><image href="AWAY"/>
<a href="AWAY"><rect width="9" height="9"/></a>
<foreignObject width="9" height="9"><div xmlns="http://www.w3.org/1999/xhtml">
<link rel="preconnect" href="AWAY"/><iframe src="AWAY"/></div></foreignObject></svg>"""
MERMAID_WAYS_OUT = """%%{init: {"securityLevel": "loose", "themeCSS": "@import 'AWAY';"}}%%
flowchart LR
  A["<img src='AWAY'>"] --> B@{ img: "AWAY" }
  click A "AWAY"
"""
# What the sandbox and the policies refuse by themselves, if a script did run in the frame.
TRY_FROM_INSIDE = """async (away) => {
  const ways = {
    page: () => parent.document.title,
    cookies: () => document.cookie,
    storage: () => localStorage.length,
    app: () => fetch("/api/me", {mode: "no-cors"}),
    network: () => fetch(away, {mode: "no-cors"}),
    popup: () => open(away).closed,
    top: () => (top.location = away),
  };
  parent.postMessage({height: 1, isEscape: true, fault: "syntax"}, "*");
  const script = "<script>window.hasRun = true</scr" + "ipt>";
  document.body.append(document.createRange().createContextualFragment(script));
  const opened = window.hasRun ? ["script"] : [];
  for (const [name, go] of Object.entries(ways)) {
    try { await go(); opened.push(name); } catch {}
  }
  return opened;
}"""


def fenced(language, source):
    return f"```{language}\n{source}\n```\n\n"


def frame_in(block):
    expect(block.locator("iframe")).to_be_visible()
    return block.locator("iframe").element_handle().content_frame()


def height_of(block):
    return block.locator("iframe").bounding_box()["height"]


def test_whole_blocks_are_previewed_and_switch_to_their_source(tab, provider):
    loaded = []
    tab.page.on("request", lambda request: loaded.append(request.url))
    call = tab.answering(provider, "Here").say(f"\n\n```mermaid\n{DIAGRAM}\n")
    diagram, drawing, page = (tab.page.locator(".code").nth(number) for number in range(3))
    expect(diagram.locator("pre")).to_contain_text("Chart")
    expect(diagram.get_by_role("button")).to_have_text(["Copy"])
    assert not any("preview" in url or "mermaid" in url for url in loaded)

    call.say("```\n\n" + fenced("svg", DRAWING) + fenced("html", PAGE))

    expect(frame_in(diagram).locator("img")).to_be_visible()
    expect(frame_in(drawing).get_by_alt_text("A dot")).to_be_visible()
    expect(diagram.locator("pre")).to_be_hidden()
    eventually(lambda: height_of(drawing) == 100 + 2 * 16)
    expect(page.locator("iframe")).to_have_count(0)

    page.get_by_role("button", name="Preview").dblclick()
    drawing.get_by_role("button", name="Source").click()

    expect(frame_in(page).get_by_role("heading")).to_have_text("Sales")
    eventually(lambda: 300 < height_of(page) < 400)
    expect(page.locator(".preview-note")).to_have_count(0)
    expect(page.locator("iframe")).to_have_css("color-scheme", "light")
    expect(drawing.locator("pre")).to_be_visible()
    expect(drawing.locator("iframe")).to_be_hidden()

    call.finish()
    expect(tab.button).to_have_text("Send")
    expect(page.frame_locator("iframe").get_by_role("heading")).to_have_text("Sales")
    drawing.get_by_role("button", name="Preview").click()
    expect(drawing.frame_locator("iframe").get_by_alt_text("A dot")).to_be_visible()
    eventually(lambda: height_of(drawing) == 100 + 2 * 16)

    tab.page.reload()
    in_light = frame_in(diagram)
    tab.page.emulate_media(color_scheme="dark")
    eventually(lambda: tab.page.evaluate("0") or in_light.is_detached())
    expect(frame_in(diagram).locator("img")).to_be_visible()


def test_what_cannot_be_drawn_shows_its_source_and_why(open_tab, server, alice, provider):
    tab = open_tab(server.url, "alice", viewport={"width": 900, "height": 2000})
    copies = "".join(
        f'<g id="g{level + 1}">' + f'<use href="#g{level}"/>' * 10 + "</g>" for level in range(9)
    )
    faults = {
        fenced("mermaid", "flowchart LR\n  A --> (("): "a mistake on line 2",
        fenced("svg", "<svg>\n<g>\n</svg>"): "a mistake on line 3",
        fenced("svg", "<p>No drawing</p>"): "a mistake in it",
        fenced("svg", f'<svg><rect id="g0"/>{copies}</svg>'): "too intricate",
        fenced("mermaid", "pie\n%%" + "x" * 50_000): "The limit is 50,000 characters",
    }

    tab.answering(provider, "Here").say("\n\n" + "".join(faults)).finish()

    expect(tab.page.locator(".preview-note")).to_contain_text(list(faults.values()))
    expect(tab.page.locator(".code pre:visible")).to_have_count(len(faults))
    expect(tab.page.locator("iframe, .switch-view:visible")).to_have_count(0)


def test_a_diagram_that_never_ends_holds_up_neither_stop_nor_another(tab, provider):
    endless = "postMessage({hasBegun: true}); for (;;);"
    tab.page.context.route(
        "**/preview/diagrams.js",
        lambda route: route.fulfill(body=endless, content_type="text/javascript"),
        times=1,
    )
    tab.page.clock.install()
    call = tab.answering(provider, "Here")
    with tab.page.expect_worker():
        call.say("\n\n" + fenced("mermaid", DIAGRAM) * 2)

    tab.button.click()

    call.wait_for_hang_up()
    note = tab.page.locator(".preview-note")
    eventually(lambda: tab.page.clock.fast_forward(15_000) or note.count())
    expect(note).to_have_text("This is too intricate to draw.")
    expect(tab.page.frame_locator("iframe").locator("img")).to_be_visible()


@pytest.fixture
def listeners(cleanup):
    """A TCP and a UDP socket. Even a connection that sends nothing is seen."""
    stream = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    datagrams = cleanup.enter_context(socket.socket(type=socket.SOCK_DGRAM))
    datagrams.bind(("127.0.0.1", 0))
    return stream, datagrams


def test_a_preview_has_no_way_out(browser, cleanup, server, alice, provider, listeners):
    # Not by open_tab, to which a breach of the policy is a failure.
    context = cleanup.enter_context(browser.new_context(base_url=server.url))
    context.set_default_timeout(PATIENCE * 1000)
    tab, strays = Tab(context.new_page()), []
    tab.page.goto("/")
    tab.sign_in("alice")
    expect(tab.draft).to_be_focused()
    tab.page.wait_for_load_state()
    tab.page.on("download", strays.append)
    context.on("page", strays.append)
    context.on("response", lambda reply: "healthz" in reply.url and strays.append(reply))
    stream, datagrams = listeners
    away = f"http://127.0.0.1:{stream.getsockname()[1]}/"
    blocks = {"mermaid": MERMAID_WAYS_OUT, "svg": SVG_WAYS_OUT, "html": WAYS_OUT}
    answer = "".join(fenced(*block) for block in blocks.items())
    answer = answer.replace("AWAY", away).replace("PORT", str(datagrams.getsockname()[1]))
    call = tab.answering(provider, "Here").say(f"\n\n{answer}")
    diagram, drawing, page = (tab.page.locator(".code").nth(number) for number in range(3))

    for picture in (diagram, drawing):
        picture.scroll_into_view_if_needed()
        frame_in(picture).locator("img").click()
    page.get_by_role("button", name="Preview").click()
    inside = frame_in(page)
    expect(inside.get_by_text("Go ")).to_have_count(6)
    for way_out in inside.get_by_text("Go ").all():
        way_out.click()

    expect(page.locator(".preview-note")).to_contain_text("runs no scripts")
    # A headless browser does not connect ahead of time, so no listener would hear of these.
    hints = "link, meta, base, iframe, object, script, [href], [src], [onerror]"
    expect(inside.locator(hints)).to_have_count(0)
    assert inside.evaluate(TRY_FROM_INSIDE, away) == []
    assert tab.page.workers[0].evaluate("fetch('/api/me').then(() => true, () => false)") is False
    with tab.page.expect_console_message(lambda message: "frame-src" in message.text):
        frame_in(drawing).evaluate("setTimeout(() => (location = '/healthz'))")
    expect(tab.button).to_have_text("Stop")
    assert height_of(page) > 100
    assert strays == []
    assert select.select(listeners, [], [], 0)[0] == []

    inside.get_by_text("Go here").click()
    tab.page.keyboard.press("Escape")

    call.wait_for_hang_up()
    tab.expect_interrupted()
    # The listener does hear this browser, once nothing holds it back.
    context.new_page().evaluate("(away) => void (new Image().src = away)", away)
    assert select.select(listeners, [], [], PATIENCE)[0] == [stream]
