import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.contexts import Contexts
from tests.controls.recording import RECORDER, Recording
from tests.support.client import PASSWORD, Site
from tests.support.waiting import PATIENCE

# Reaches the loopback server, but like a teammate's address it is no secure context.
PLAIN_HTTP_HOST = "teammate.test"

expect.set_options(timeout=PATIENCE * 1000)

# Where each test leaves the forms and buttons that it used, for tests/controls/check.py.
CONTROLS_DIR = os.environ.get("TEST_CONTROLS_DIR")
RECORDING = pytest.StashKey[Recording]()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    if RECORDING not in item.stash:
        return (yield)
    with item.stash[RECORDING].watching_assertions():
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if recording := item.stash.get(RECORDING, None):
        recording.has_passed &= report.passed
        if report.when == "teardown":
            recording.save(CONTROLS_DIR)
    return report


@pytest.fixture(scope="package")
def browser():
    names = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        pytest.skip("Chromium is not on PATH")
    resolver = f"MAP {PLAIN_HTTP_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Playwright keeps an event loop on this thread, which Django takes for a mistake.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        yield playwright.chromium.launch(
            executable_path=program, args=[f"--host-resolver-rules={resolver}"]
        )


@pytest.fixture(scope="package")
def contexts(browser):
    def prepare(context):
        context.set_default_timeout(PATIENCE * 1000)
        if CONTROLS_DIR:
            context.add_init_script(path=RECORDER)

    return Contexts(browser, prepare)


class Tab:
    """The chat page, as a person finds things on it."""

    def __init__(self, page):
        self.page = page
        self.draft = page.get_by_role("textbox", name="Message")
        self.button = page.locator("#send-or-stop")
        self.abort = page.locator("#agent-list").get_by_role("button")
        self.agent = page.locator("#agent-assistant")
        self.answer = page.locator(".prose").last
        self.turns = page.locator("#turns")
        self.notice = page.get_by_role("alert")
        self.announcer = page.locator("#announcer")

    def send(self, text="Tell a story"):
        expect(self.button).to_have_text("Send")
        self.draft.fill(text)
        self.draft.press("Enter")

    def answering(self, provider, text="Once upon"):
        self.send()
        call = provider.next_call().say(text)
        expect(self.answer).to_have_text(text)
        return call

    def expect_interrupted(self):
        expect(self.turns).to_contain_text("Interrupted. Tell Assistant what to do instead.")
        expect(self.button).to_have_text("Send")
        expect(self.agent).to_have_attribute("data-compute-status", "idle")
        expect(self.notice).to_be_hidden()

    def from_menu(self, name):
        self.page.get_by_role("button", name="More for this chat").click()
        self.page.locator("#chat-menu").get_by_role("button", name=name, exact=True).click()

    def another(self, path=None):
        page = self.page.context.new_page()
        page.goto(path or self.page.url)
        return Tab(page)

    def sign_in(self, username, password=PASSWORD):
        self.page.get_by_label("Username").fill(username)
        self.page.get_by_label("Password").fill(password)
        self.page.get_by_role("button", name="Sign in").click()


def session_cookies(url, username):
    with Site(url.replace(PLAIN_HTTP_HOST, "127.0.0.1")) as site:
        cookies = site.sign_in(username).cookies.items()
    return [{"name": name, "value": value, "url": url} for name, value in cookies]


@pytest.fixture
def open_tab(contexts, cleanup, request):
    """Opens a browser of its own. A script error or a breach of the CSP fails the test."""
    faults = []
    recording = CONTROLS_DIR and request.node.stash.setdefault(RECORDING, Recording())

    def hear(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)
        if recording:
            recording.hear(message.text)

    listeners = [("weberror", lambda error: faults.append(error.error)), ("console", hear)]

    def open_tab(url, username=None, at="/", **options):
        tab = Tab(cleanup.enter_context(contexts.page_at(url, listeners, **options)))
        if username:  # The sign-in page would add a fifth to every test's time.
            tab.page.context.add_cookies(session_cookies(url, username))
        tab.page.goto(at)
        if username and at == "/":
            expect(tab.draft).to_be_focused()
            tab.page.wait_for_load_state()
        return tab

    yield open_tab
    assert faults == []


@pytest.fixture
def tab(open_tab, server, alice, provider):
    return open_tab(server.url, "alice")
