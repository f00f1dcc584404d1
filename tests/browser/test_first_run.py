import pytest
from playwright.sync_api import expect

from agents.local import catalog
from tests.support.client import PASSWORD
from tests.support.migrated import migrated

pytestmark = pytest.mark.browser


def fill_account(page, username):
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Confirm password").fill(PASSWORD)


def start_chatting(tab):
    tab.page.get_by_role("button", name="Start chatting").dblclick()
    expect(tab.draft).to_be_focused()
    tab.page.wait_for_load_state()


def test_from_the_printed_link_to_a_teammate_chatting(open_tab, start_server, scripted, tmp_path):
    server = start_server(STOPPROJECT_DATA_DIR=migrated(tmp_path))
    admin = open_tab(server.url).page
    admin.goto(server.wait_for_log(r"http\S+/setup/\w+")[0])
    expect(admin.get_by_label("A small model on this machine")).to_be_checked()
    fill_account(admin, "ada")
    admin.get_by_label("An address and key").check()
    admin.get_by_label("Address", exact=True).fill(scripted.url)
    admin.get_by_role("button", name="Start chatting").click()
    admin.get_by_role("button", name="ada").click()
    admin.get_by_role("link", name="Settings").click()
    admin.get_by_role("link", name="People").click()
    fill_account(admin, "grace")
    admin.get_by_role("button", name="Add person").click()
    expect(admin.get_by_text("grace can now sign in.")).to_be_visible()

    grace = open_tab(server.url, "grace")
    grace.answering(scripted).finish()
    grace.page.goto("/password")
    grace.page.get_by_label("Current password").fill(PASSWORD)
    grace.page.get_by_label("New password").fill("another long one")
    grace.page.get_by_label("Confirm password").fill("another long one")
    grace.page.get_by_role("button", name="Change password").click()
    expect(grace.page.get_by_text("Your password has been changed.")).to_be_visible()
    grace.page.get_by_role("button", name="grace").click()
    grace.page.get_by_role("button", name="Sign out").click()
    grace.sign_in("grace")
    expect(grace.page.get_by_text("Please enter a correct username")).to_be_visible()
    grace.sign_in("grace", "another long one")
    expect(grace.page.locator("#chat-list")).to_contain_text("Tell a story")


def test_the_download_shows_progress_and_can_be_cancelled_and_resumed(
    open_tab, start_server, hub, fake_llama, tmp_path
):
    hub.files[catalog.PREFERRED.gguf_file], hub.halfway = b"GGUF" + bytes(4_000_000), "stall"
    server = start_server(STOPPROJECT_DATA_DIR=migrated(tmp_path / "data"), HF_ENDPOINT=hub.url)
    page = open_tab(server.url).page
    page.goto(server.wait_for_log(r"/setup/\w+")[0])
    fill_account(page, "ada")
    page.get_by_role("button", name="Start chatting").click()
    expect(page.get_by_text("2 of 4 MB")).to_be_visible()

    page.locator("#local-model").get_by_role("button", name="Cancel").click()
    hub.halfway = None
    page.get_by_role("button", name="Resume").click()

    expect(page.get_by_text(f"{catalog.PREFERRED.name} is ready.")).to_be_visible()
    assert hub.ranges == [None, "bytes=2000001-"]


def test_a_model_is_picked_and_questions_wait_for_its_download(
    open_tab, start_server, hub, fake_llama, tmp_path
):
    hub.files["Qwen3-1.7B-Q8_0.gguf"], hub.halfway = b"GGUF" + bytes(4_000_000), "hold"
    server = start_server(STOPPROJECT_DATA_DIR=migrated(tmp_path / "data"), HF_ENDPOINT=hub.url)
    tab = open_tab(server.url)
    page, waiting = tab.page, tab.turns.get_by_text("It will answer as soon as it is ready.")
    page.goto(server.wait_for_log(r"/setup/\w+")[0])
    expect(page.get_by_role("radio", name=catalog.PREFERRED.name)).to_be_checked()
    fill_account(page, "ada")
    page.get_by_role("radio", name="Qwen3-1.7B").check()
    start_chatting(tab)
    expect(page.get_by_text("Downloading Qwen3-1.7B")).to_be_visible()
    tab.send()
    expect(waiting).to_be_visible()

    tab.button.click()
    expect(waiting).to_be_hidden()
    tab.send("Hello")
    expect(waiting).to_be_visible()
    page.reload()
    expect(waiting).to_be_visible()
    hub.released.set()

    expect(tab.answer).to_have_text("Hi")
    expect(waiting).to_be_hidden()
    assert hub.ranges == [None]


def test_a_servers_models_are_offered_and_nothing_typed_is_lost(
    open_tab, start_server, scripted, tmp_path
):
    scripted.models = ["small", "large"]
    server = start_server(STOPPROJECT_DATA_DIR=migrated(tmp_path))
    tab = open_tab(server.url)
    page = tab.page
    page.goto(server.wait_for_log(r"/setup/\w+")[0])
    fill_account(page, "ada")
    page.get_by_label("An address and key").check()
    page.get_by_label("Address", exact=True).fill(scripted.url)
    page.get_by_label("API key").fill("sk-typed")
    page.get_by_role("button", name="Start chatting").click()

    listed = page.get_by_label("Model", exact=True)
    expect(listed.get_by_role("option")).to_have_text(["Pick one…", "large", "small"])
    expect(listed).to_be_focused()
    listed.select_option("small")
    start_chatting(tab)

    call = tab.answering(scripted)
    assert (call.body["model"], call.headers["Authorization"]) == ("small", "Bearer sk-typed")
