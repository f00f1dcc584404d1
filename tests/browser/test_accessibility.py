"""axe-core on every page, use by keyboard alone, and reduced motion."""

from pathlib import Path

import pytest
from django.contrib.auth.models import User
from playwright.sync_api import expect

from agents.models import Allowance, Conversation, Document, Import, Member, Provider
from agents.people import resets, tokens
from agents.transfer.outcome import Outcome
from agents.web.first_run import first_run_path
from tests.chats.test_search import edit, turn
from tests.support.client import PASSWORD
from tests.support.provider import task
from tests.support.routes import ROUTES, SIGN_IN
from tests.test_access import a_source_in, agents_of, projects_of, some_connectors

pytestmark = pytest.mark.browser

AXE = Path(__file__).with_name("axe") / "axe.min.js"
# Milder rules are switched off beforehand, which saves time.
FINDINGS = """async (options) => {
  const mild = axe._audit.rules.filter(({ impact }) => ["minor", "moderate"].includes(impact));
  const rules = Object.fromEntries(mild.map(({ id }) => [id, { enabled: false }]));
  // The sidebar is the same on every page, so it is checked beside a chat alone.
  const exclude = document.getElementById("turns") ? [] : ["#sidebar"];
  const settings = { preload: false, resultTypes: ["violations"], rules, ...options };
  const { violations } = await axe.run({ exclude }, settings);
  return violations.flatMap(({ id, nodes }) => nodes.map(({ target }) => `${id} at ${target}`));
}"""
# Only colours differ in the dark.
RULES = {"light": {}, "dark": {"runOnly": ["color-contrast", "link-in-text-block"]}}
SEEN_IN_USE = {"GET /", "GET /agents/{agent}", "GET /chats/{chat}"}
# So that a new page is checked without being named here.
PAGES = [
    route.removeprefix("GET ")
    for route, outcomes in ROUTES.items()
    if route.startswith("GET ") and outcomes[0] == SIGN_IN and route not in SEEN_IN_USE
]
OTHER_PAGES = [
    "/manage/providers/{provider}/model?name=scripted",
    "/chats?q=plan",
    "/password/forgot",
    "/join?secret=used",
    "/nowhere",
]
FOREVER = ("wait", {"seconds": 3600})
ANSWER = """# Plan

A [link](https://example.org), `code` and **bold**.

| Step | Who |
|---|---|
| One | Me |

```python
def greet(name: str) -> None:  # A comment that is long enough to make its block scroll sideways.
    print(f"Hello, {name}", 1)
```
"""
FILE = {"name": "notes.txt", "mimeType": "", "buffer": b"Notes"}
GUESSED = {"name": "names.csv", "mimeType": "", "buffer": "Müller;Köln".encode("cp1252")}
REFUSED = [{"name": name, "mimeType": "", "buffer": b""} for name in ("a.txt", "b.txt")]
SOURCES = [
    {"title": "leave.txt", "url": "", "passage": "25 days", "is_used": True},
    {"title": "A page", "url": "https://a.test/", "passage": "25 days", "is_used": True},
]


def an_earlier_version(owner):
    """Stores an answer with sources that an edit has left behind, and returns its address."""
    chat = Conversation.objects.create(owner=owner, agent_id="assistant", title="Leave")
    run = turn(chat, "You get 25 days [leave.txt].")
    run.steps.update(sources=SOURCES)
    edit(run, "Something else", "Plums")
    return f"/chats/{chat.pk}?message={run.question_id}&q=days"


@pytest.fixture
def tour(open_tab, server, root, tess, provider, equip):
    """Puts a page into each state in turn. It goes by no wording, so any language will do."""
    equip("writer", "wait")
    equip("assistant", "wait", "pay", delegates=["writer"])
    Allowance.objects.create(daily_tokens=100_000)
    Document.objects.create(agent_id="assistant", name="a.pdf", file="a", state="failed")
    Document.objects.create(
        agent_id="assistant", name="b.pdf", file="b", state="ready", notes=["Page 2 is a scan."]
    )
    outcome = Outcome(imported=1, skipped_count=1, problems=["The file is cut short."])
    Import.objects.create(
        user=root.user, name="a.zip", size=9, state="done", outcome=outcome.to_json()
    )

    def tour(**options):
        tab = open_tab(server.url, **options)
        page = tab.page
        page.context.add_init_script(path=AXE)
        page.reload()
        yield "signing in", page
        page.locator("[name=username]").fill("root")
        page.locator("[name=password]").fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page.locator("#draft")).to_be_focused()
        page.wait_for_load_state()
        page.locator("#picker").set_input_files([GUESSED, *REFUSED])
        expect(page.locator("#attached .remarks p")).to_have_count(3)
        yield "a new chat with a file's note and two refusals", page
        page.locator("#dismiss-refused").click()

        tab.draft = page.locator("#draft")
        tab.draft.fill("Make a plan")
        tab.draft.press("Enter")
        provider.next_call().think("Hmm").say(ANSWER).use(task("writer", "Write"))
        provider.next_call().use(FOREVER)
        expect(page.locator(".step .step[data-state=running]")).to_be_visible()
        tab.draft.fill("And then?")
        page.locator("#meanwhile [value=queue]").click()
        expect(page.locator("#queue li")).to_be_visible()
        tab.draft.fill("Or rather")
        yield "a tool tree and a queue", page

        console = tab.another("/console").page
        expect(console.locator("#live-runs")).to_be_visible()
        yield "the console with a live run", console
        console.close()

        page.locator(".skip").last.click()
        provider.next_call().say("Written").finish()
        provider.next_call().use(("pay", {"amount": 5}))
        expect(page.locator(".approval")).to_be_visible()
        yield "an approval", page

        tab.button.click()
        page.locator(".receipt summary").click()
        yield "a stop and its receipt", page

        chat = Conversation.objects.get()
        Member.objects.create(conversation=chat, user=tess.user, role="watch")
        page.reload()
        for popover in ["share", "rename", "delete", "chat-menu", "reword", "account-menu"]:
            if popover == "account-menu" and page.locator(".drawer-toggle").is_visible():
                page.locator(".drawer-toggle").click()
            if popover in {"rename", "delete"}:
                page.locator("[popovertarget=chat-menu]").click()
            opener = "[data-edit]" if popover == "reword" else f"[popovertarget={popover}]"
            page.locator(opener).first.click()
            yield popover, page
            page.keyboard.press("Escape")

        ids = {"agent": "assistant", "provider": Provider.objects.get().pk}
        ids["prompt"] = root.user.saved_prompts.create(name="Review", text="Review this").pk
        ids |= a_source_in(chat.pk) | some_connectors() | agents_of(root.user, tess.user)
        ids |= projects_of(root.user, edit=tess.user)
        ids["group_id"] = tess.user.groups.create(name="Editors").pk
        ids["page_token"] = tokens.make(root.user, "Coder", {"daily_tokens": 1000})[0].pk
        for path in [*PAGES, *OTHER_PAGES]:
            page.goto(path.format(**ids, person=tess.user.pk))
            yield path, page

        page.goto(an_earlier_version(root.user))
        for shown in (".prose mark", ".citation", ".as-read", "#carry-on"):
            expect(page.locator(shown)).to_be_visible()
        yield "a found answer with sources, in another version", page
        Import.objects.create(user=root.user, name="b.zip", size=9, received=4)
        page.goto("/transfer")
        expect(page.locator("#import-status progress")).to_be_visible()
        yield "an import under way", page

        page.goto("/people/invites")
        page.locator("main .primary").click()
        invite = page.locator(".secret code").inner_text()
        yield "a new invite", page
        page.goto(invite)
        yield "joining", page
        page.goto(f"/password/reset?secret={resets.secret_for(tess.user)}")
        yield "setting a password", page
        User.objects.update(is_superuser=False)
        page.goto(first_run_path())
        yield "the first run", page

    return tour


def findings_on(page):
    for scheme, rules in RULES.items():
        page.emulate_media(color_scheme=scheme)
        yield from (f"{scheme}: {finding}" for finding in page.evaluate(FINDINGS, rules))


def test_no_page_has_a_serious_finding(tour):
    found = {state: list(findings_on(page)) for state, page in tour()}

    assert {state: findings for state, findings in found.items() if findings} == {}


def reach(tab, name, key="Shift+Tab"):
    """Presses the key until the named button has the focus, and then presses Enter."""
    button = tab.page.get_by_role("button", name=name, exact=True)
    expect(button).to_be_visible()
    for _ in range(30):
        if button.evaluate("button => button === document.activeElement"):
            return tab.page.keyboard.press("Enter")
        tab.page.keyboard.press(key)
    pytest.fail(f"{key} never reached {name}")


def test_a_chat_is_worked_by_keyboard_alone_and_keeps_the_focus(tab, provider, equip):
    equip("assistant", "wait", "pay")
    page, keyboard, turn = tab.page, tab.page.keyboard, tab.page.locator(".turn")
    with page.expect_file_chooser() as chooser:
        reach(tab, "Attach files")
    chooser.value.set_files(FILE)
    reach(tab, "Remove notes.txt")
    expect(tab.draft).to_be_focused()

    tab.answering(provider).use(FOREVER)
    reach(tab, "Skip Waiting")
    expect(turn).to_be_focused()
    provider.next_call().use(("pay", {"amount": 5}))
    reach(tab, "Approve", "Tab")
    expect(turn).to_be_focused()
    provider.next_call().finish()

    reach(tab, "Regenerate", "Tab")
    provider.next_call().say("Again").finish()
    expect(tab.announcer).to_have_text("The answer is complete.")
    reach(tab, "Earlier version", "Tab")
    expect(page.get_by_role("button", name="Later version")).to_be_focused()

    reach(tab, "More for this chat")
    reach(tab, "Rename", "Tab")
    expect(page.get_by_role("textbox", name="Title")).to_be_focused()
    keyboard.press("Shift+Tab")
    expect(page.get_by_role("button", name="Save")).to_be_focused()
    keyboard.press("Escape")
    expect(page.get_by_role("button", name="More for this chat")).to_be_focused()

    call = tab.answering(provider, "More")
    keyboard.type("Later")
    reach(tab, "Queue", "Tab")
    reach(tab, "Remove")
    expect(tab.draft).to_be_focused()
    keyboard.type("Shorter")
    reach(tab, "Steer", "Tab")
    call.wait_for_hang_up()
    expect(tab.draft).to_be_focused()


def test_nothing_moves_for_one_who_asks_for_reduced_motion(tab, provider):
    tab.page.emulate_media(reduced_motion="no-preference")
    tab.answering(provider)
    assert tab.page.evaluate("document.getAnimations().length") > 0

    tab.page.emulate_media(reduced_motion="reduce")

    assert tab.page.evaluate("document.getAnimations().length") == 0
