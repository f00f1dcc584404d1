"""The forms of people, links and tokens: each acts once, and loses nothing to an error."""

import pytest
from django.contrib.auth.models import Group, User
from playwright.sync_api import expect

from agents.models import AuditEntry, Invite, Provider, Token
from agents.people import invites
from tests.browser.test_controls import press
from tests.browser.test_first_run import fill_account
from tests.people.conftest import NEW_PASSWORD
from tests.support.client import PASSWORD
from tests.support.migrated import migrated

pytestmark = pytest.mark.browser


def press_twice(tab, name):
    """Presses again while the first post is on its way, and asserts that only one is made."""
    posts = []
    tab.page.on("request", lambda request: request.method == "POST" and posts.append(request))
    button = tab.page.get_by_role("button", name=name, exact=True)
    button.evaluate(
        """(button) => button.form.addEventListener(
            "submit", () => setTimeout(() => button.form.requestSubmit()), { once: true })"""
    )
    with tab.page.expect_navigation():
        button.click()
    assert len(posts) == 1


def shown_secret(tab):
    return tab.page.locator(".secret code").inner_text()


@pytest.fixture
def admin(open_tab, server, root):
    return open_tab(server.url, "root", permissions=["clipboard-read", "clipboard-write"])


def test_the_first_run_page_keeps_its_secrets_through_an_error(
    open_tab, start_server, scripted, tmp_path
):
    server = start_server(STOPPROJECT_DATA_DIR=migrated(tmp_path))
    tab = open_tab(server.url)
    page = tab.page
    page.goto(server.wait_for_log(r"/setup/\w+")[0])
    fill_account(page, "ada lovelace")
    page.get_by_label("An address and key").check()
    page.get_by_label("Address", exact=True).fill(scripted.url)
    page.get_by_label("API key").fill("sk-typed-once")

    with page.expect_response("**/setup/*") as refusal:
        press(tab, "Start chatting")

    expect(page.get_by_text("Enter a valid username")).to_be_visible()
    expect(page.get_by_label("Username")).to_be_focused()
    for html in (refusal.value.text(), page.content()):
        assert (PASSWORD in html, "sk-typed-once" in html) == (False, False)
    page.get_by_label("Username").fill("ada")
    press_twice(tab, "Start chatting")
    assert tab.answering(scripted).headers["authorization"] == "Bearer sk-typed-once"
    expect(open_tab(server.url, "ada").draft).to_be_visible()


def test_a_providers_key_and_headers_outlast_an_error_and_a_lost_connection(admin, scripted):
    page = admin.page
    page.goto("/manage/new-provider")
    page.get_by_label("Address").fill("not an address")
    page.get_by_label("API key").fill("sk-typed-once")
    page.get_by_label("Extra headers").fill("X-Team: blue")

    for fault, words in [
        (lambda route: route.abort(), "could not be reached"),
        (lambda route: route.fulfill(status=502), "HTTP 502"),
        (lambda route: route.continue_(), "Nothing was saved"),
    ]:
        page.route("**/new-provider", fault, times=1)
        press(admin, "Save")
        expect(page.get_by_role("main").get_by_role("alert")).to_contain_text(words)

    page.get_by_label("Address").fill(scripted.url)
    press_twice(admin, "Save")
    expect(page.get_by_text("has been saved")).to_be_visible()
    endpoint = Provider.objects.get().endpoint()
    assert (endpoint.api_key, dict(endpoint.headers)) == ("sk-typed-once", {"X-Team": "blue"})


def test_an_invite_is_made_once_copied_accepted_and_another_revoked(admin, root, open_tab, server):
    invites.make(root.user, note="Spare")
    admin.page.goto("/people/invites")
    press(admin, "Revoke Spare")
    expect(admin.page.get_by_text("No invites are open.")).to_be_visible()

    press_twice(admin, "Make a link")
    press(admin, "Copy")
    expect(admin.announcer).to_have_text("Copied.")
    link = admin.page.evaluate("navigator.clipboard.readText()")
    admin.page.reload()
    expect(admin.page.get_by_text("That link has already been made")).to_be_visible()
    assert Invite.objects.count() == 1

    nina = open_tab(server.url)
    nina.page.goto(link)
    fill_account(nina.page, "root")
    press(nina, "Join")
    expect(nina.page.get_by_text("that username already exists")).to_be_visible()
    nina.page.get_by_label("Username").fill("nina")
    press_twice(nina, "Join")
    expect(nina.draft).to_be_visible()
    assert User.objects.get(username="nina").check_password(PASSWORD)


def test_a_token_is_made_once(tab, alice):
    tab.page.goto("/tokens")
    tab.page.get_by_label("Name").fill("Laptop")

    press_twice(tab, "Make token")
    token = shown_secret(tab)
    tab.page.reload()

    expect(tab.page.get_by_text("That token has already been made")).to_be_visible()
    assert (Token.objects.count(), Token.objects.user_for(token)) == (1, alice.user)


def test_an_admin_groups_resets_and_deactivates_a_person(admin, bob, open_tab, server):
    page = admin.page
    page.goto("/people/groups")
    page.get_by_label("Name").fill("Legal")
    press_twice(admin, "Add group")
    page.goto(f"/people/{bob.user.pk}")
    page.get_by_label("Legal").check()
    press(admin, "Save")
    expect(page.get_by_role("listitem").filter(has_text="bob")).to_contain_text("Legal")

    page.goto(f"/people/{bob.user.pk}")
    for button, is_active in [("Deactivate", False), ("Reactivate", True)]:
        press_twice(admin, button)
        assert User.objects.get(username="bob").is_active is is_active
    press(admin, "Make a reset link")
    his = open_tab(server.url)
    his.page.goto(shown_secret(admin))
    page.reload()
    assert AuditEntry.objects.filter(action=AuditEntry.Action.MAKE_RESET_LINK).count() == 1
    his.page.get_by_label("New password").fill(NEW_PASSWORD)
    his.page.get_by_label("Confirm password").fill("a slip")
    press(his, "Set password")
    expect(his.page.get_by_text("didn’t match")).to_be_visible()
    his.page.get_by_label("Confirm password").fill(NEW_PASSWORD)
    press_twice(his, "Set password")
    expect(his.draft).to_be_visible()
    assert User.objects.get(username="bob").check_password(NEW_PASSWORD)

    page.goto("/people/groups")
    press(admin, "Delete Legal")
    press(admin, "Cancel")
    expect(page.get_by_text("Delete Legal?")).to_be_hidden()
    press(admin, "Delete Legal")
    press(admin, "Delete")
    expect(page.get_by_text("The group has been deleted.")).to_be_visible()
    assert not Group.objects.exists()
