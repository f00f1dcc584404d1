"""What a person or the server does while a page's scripts are loading is not lost."""

import re
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.support.program import Program
from tests.support.toolbox import make_box

pytestmark = pytest.mark.browser


@contextmanager
def before_script(name, page, path):
    """The page has been rendered, and this script runs only after the block."""
    held = []
    page.route(f"**/js/{name}*.js", lambda route: held.append(route), times=1)
    with page.expect_request(f"**/js/{name}*.js"):
        page.goto(path, wait_until="commit")
    page.locator("#announcer").wait_for(state="attached")
    yield
    held[0].continue_()
    page.wait_for_load_state()


@pytest.fixture
def page(open_tab, server, root, provider):
    return open_tab(server.url, "root", at="about:blank").page


def test_lists_catch_up_with_the_server(page, server, provider, cleanup, root):
    program = Program(server, provider, cleanup, root)
    with before_script("app", page, "/settings/programs"):
        run = program.step()
    expect(page.locator("#loops")).to_contain_text("Between calls")

    with before_script("app", page, "/console"):
        root.api.stop(run)
    expect(page.locator("#loops")).to_contain_text("Blocked")

    with before_script("app", page, "/chats"):
        root.api.say(root.api.new_conversation(), "Tell a story")
    expect(page.locator("#all-chats")).to_contain_text("Tell a story")


def test_a_search_for_agents_is_made(page, equip):
    equip("poet")
    with before_script("directory", page, "/agents"):
        page.get_by_role("searchbox", name="Search agents").fill("poet")

    expect(page.locator("#directory")).not_to_contain_text("Assistant")
    expect(page.locator("#directory")).to_contain_text("Poet")


def test_a_kind_of_server_brings_its_address(page):
    with before_script("presets", page, "/manage/new-provider"):
        page.get_by_label("Kind of server").select_option("Ollama")

    expect(page.locator("#id_base_url")).to_have_value(re.compile(":11434"))


def test_an_agents_editor_knows_an_early_edit_and_search(page):
    make_box()
    name, unsaved = page.locator("#id_name"), page.get_by_text("Not saved yet")
    with before_script("agent-editor", page, "/manage/agents/assistant"):
        name.fill("Helper")
        page.get_by_label("Find a tool").fill("box write")

    expect(unsaved).to_be_visible()
    expect(page.locator("[data-tool]:visible")).to_have_count(1)
    name.fill("Assistant")
    expect(unsaved).to_be_hidden()
