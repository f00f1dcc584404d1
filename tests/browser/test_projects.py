import pytest
from playwright.sync_api import expect

from tests.browser.test_accessibility import AXE, FILE, REFUSED, findings_on
from tests.support.projects import ProjectOf

pytestmark = pytest.mark.browser


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def from_menu(page, name, thing="project"):
    press(page, f"More for this {thing}")
    press(page, name)


def test_a_project_is_made_filled_chatted_in_and_deleted(tab, provider):
    page = tab.page
    page.context.add_init_script(path=AXE)
    listing = tab.another("/projects").page
    page.locator("#sidebar").get_by_role("link", name="New project").click()
    page.get_by_label("Name").fill("Q3")
    page.get_by_role("button", name="Create project").dblclick()
    expect(listing.locator(".project-cards li")).to_have_count(1)

    press(page, "Edit the instructions")
    box = page.get_by_role("textbox", name="Instructions")
    box.fill("Use euros.")
    page.keyboard.press("Escape")
    press(page, "Edit the instructions")
    expect(box).to_have_value("Use euros.")
    assert list(findings_on(page)) == []
    press(page, "Save")
    expect(page.locator("#project-instructions")).to_contain_text("Use euros.")
    page.get_by_label("Add files").set_input_files([FILE, REFUSED[0]])
    expect(page.locator("#uploads")).to_contain_text("Not added.")
    page.locator("#uploads").get_by_role("button", name="Dismiss").click()
    expect(page.locator("#project-files")).to_contain_text("notes.txt")
    from_menu(page, "Rename")
    press(page, "Cancel")
    from_menu(page, "Rename")
    page.get_by_role("textbox", name="Name", exact=True).fill("Q3 report")
    press(page, "Save")
    expect(listing.locator(".project-cards")).to_contain_text("Q3 report")
    expect(page).to_have_title("Q3 report · stopproject")

    overview = tab.another().page
    press(page, "Start chat")
    expect(page.get_by_role("link", name="In project Q3 report")).to_be_visible()
    call = tab.answering(provider)
    call.finish()
    assert all(words in str(call.body) for words in ("Use euros.", "notes.txt"))
    expect(overview.locator("#project-chats li")).to_have_count(1)
    from_menu(page, "Move to project", "chat")
    page.get_by_role("combobox", name="Project").select_option(label="No project")
    assert list(findings_on(page)) == []
    press(page, "Move")
    expect(overview.locator("#project-chats li")).to_have_count(0)
    expect(page.locator("#project-crumb")).to_be_hidden()

    press(overview, "Share")
    assert list(findings_on(overview)) == []
    overview.keyboard.press("Escape")
    overview.once("dialog", lambda dialog: dialog.accept())
    press(overview, "Remove notes.txt")
    expect(overview.locator("#project-files li")).to_have_count(0)
    from_menu(overview, "Delete project")
    press(overview, "Delete")
    expect(overview.get_by_text("No projects yet. Make one")).to_be_visible()
    expect(listing.locator(".project-cards")).to_have_count(0)


def test_a_teammates_page_follows_their_role_and_edits(tab, open_tab, server, alice, bob):
    project, page = ProjectOf(alice.api), tab.page
    page.goto(f"/projects/{project.id}")
    press(page, "Share")
    page.get_by_label("Username or group").fill("BOB")
    press(page, "Add")
    expect(page.locator("#project-people")).to_contain_text("bob")
    his = open_tab(server.url, "bob").page
    his.goto(page.url)
    expect(his.get_by_text("Your chats stay private until you share them.")).to_be_visible()
    expect(his.get_by_text("Add files")).to_be_hidden()

    project.share("bob", "edit")
    expect(his.get_by_text("Add files")).to_be_visible()
    press(his, "Edit the instructions")
    his.get_by_role("textbox", name="Instructions").fill("Use pounds.")
    alice.api.ok("PATCH", project.path, json={"instructions": "Use yen."})
    press(his, "Save")
    expect(his.get_by_role("alert")).to_contain_text("changed while you were editing")
    press(his, "Save")
    expect(page.locator("#project-instructions")).to_contain_text("Use pounds.")

    press(page, "Remove bob")
    expect(his.get_by_text("Your chats are still yours.")).to_be_visible()
    project.share("bob")
    his.reload()
    from_menu(his, "Leave project")
    press(his, "Leave")
    expect(page.locator("#project-people")).not_to_contain_text("bob")
    press(page, "Close")
    expect(page.locator("#project-share")).to_be_hidden()
