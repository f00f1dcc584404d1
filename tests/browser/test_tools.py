import pytest
from playwright.sync_api import expect

from agents.models import Run
from tests.support.provider import task

pytestmark = pytest.mark.browser

FOREVER = ("wait", {"seconds": 3600})


@pytest.fixture(autouse=True)
def team(equip):
    equip("writer", "wait")
    equip("assistant", "echo", "wait", "pay", delegates=["writer"])


def step(tab, name):
    return tab.page.locator(".step").filter(
        has=tab.page.locator(f"> summary :text-is('{name.capitalize()}')")
    )


def escape_and_carry_on(tab, provider, receipt):
    tab.page.keyboard.press("Escape")

    tab.expect_interrupted()
    expect(tab.page.locator(".receipt")).to_contain_text(receipt)
    for call in provider.calls:
        call.wait_for_hang_up()
    made = len(provider.calls)
    tab.answering(provider, "Next answer")
    assert len(provider.calls) == made + 1


def test_escape_during_the_main_agent(tab, provider):
    tab.answering(provider).begin_using(0, "echo", '{"te')

    escape_and_carry_on(tab, provider, "Receipt: about")


def test_escape_during_a_nested_agent(tab, provider):
    tab.answering(provider).use(task("writer", "Write it"))
    provider.next_call().say("Half")
    expect(tab.page.locator("#agent-writer")).to_have_attribute(
        "data-compute-status", "waiting_llm"
    )
    expect(tab.agent).to_have_attribute("data-compute-status", "processing")
    expect(tab.abort).to_have_accessible_name("Stop and discard Writer’s partial answer")

    escape_and_carry_on(tab, provider, "Stopped Writer.")


def test_escape_during_a_tool(tab, provider):
    tab.answering(provider).use(FOREVER)
    expect(step(tab, "waiting")).to_have_attribute("data-state", "running")

    escape_and_carry_on(tab, provider, "Stopped waiting. Nothing was changed.")


def test_escape_just_after_a_tool_has_ended(tab, provider):
    tab.answering(provider).use(("echo", {"text": "Kept"}))
    provider.next_call()
    expect(step(tab, "echo")).to_have_attribute("data-state", "done")

    escape_and_carry_on(tab, provider, "Already done: Echo.")

    assert ("tool", "Kept") in provider.calls[-1].messages


def test_the_tree_is_unfolded_and_stays_as_the_reader_left_it(tab, provider):
    tab.answering(provider, "Before").use(task("writer", "Write it"))
    nested = provider.next_call()
    expect(step(tab, "Model call")).to_be_visible()
    step(tab, "Writer").locator("> summary").click()
    expect(step(tab, "Model call")).to_be_hidden()

    step(tab, "Writer").locator("> summary").click()
    expect(step(tab, "Model call")).to_be_visible()
    nested.say("<b>Prose</b>").finish()
    last = provider.next_call().say("After\n\nMore\ntext")

    expect(tab.page.locator(".prose:not(.step *)")).to_have_text(
        ["Before", "After More text"], use_inner_text=True
    )
    expect(tab.another().page.locator(".prose:not(.step *)")).to_have_text(
        ["Before", "After More text"], use_inner_text=True
    )
    last.finish()
    expect(tab.announcer).to_have_text("The answer is complete.")
    expect(step(tab, "Writer").locator("> div > dl dd")).to_have_text(
        ["writer", "Write it", "<b>Prose</b>"]
    )
    expect(step(tab, "Model call")).to_be_visible()


def test_a_nested_agents_text_is_watched_as_it_is_written(tab, provider):
    tab.answering(provider).use(task("writer", "Write it"))
    nested = provider.next_call().say("**Half")
    expect(tab.page.get_by_text("**Half")).to_be_visible()
    second = tab.another()

    nested.say("** and <b>whole</b>")

    for each in (tab, second):
        expect(each.page.locator(".written strong")).to_be_visible()
        expect(each.page.locator(".written")).to_have_text("Half and <b>whole</b>")
    nested.use(("wait", {"seconds": 0}))
    provider.next_call().say("More")
    for each in (tab, second):
        expect(each.page.locator(".written")).to_have_text(["Half and <b>whole</b>", "More"])
        expect(each.page.locator(".step-state")).to_have_text(
            ["Running", "Done", "Done", "Running"]
        )


@pytest.mark.parametrize(("button", "result"), [("Approve", '"paid":5'), ("Deny", "denied")])
def test_an_approval_waits_through_a_reload(tab, provider, button, result):
    tab.answering(provider).use(("pay", {"amount": 5}))
    expect(tab.announcer).to_have_text("Assistant asks to use “Pay”")

    tab.page.reload()
    expect(tab.page.get_by_role("group", name="Approval")).to_contain_text("amount5")
    tab.page.get_by_role("button", name=button).click()

    expect(tab.page.get_by_role("group", name="Approval")).to_have_count(0)
    assert result in provider.next_call().results[0]
    assert Run.objects.get().state == "running"


def test_staff_upload_documents_and_see_why_one_is_unreadable(open_tab, server, sam):
    page = open_tab(server.url, "sam").page
    page.goto("/manage/agents/assistant")
    files = {"notes.md": b"# Notes", "scan.pdf": b"%PDF", "tool.exe": b"MZ" + bytes(64)}

    page.get_by_label("Add files").set_input_files(
        [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
    )

    documents = page.get_by_role("region", name="Documents")
    for words in ["1 passage.", "Could not be read. It is damaged", "Not added. It"]:
        expect(documents).to_contain_text(words)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Remove notes.md").click()
    expect(documents).not_to_contain_text("notes.md")
