"""What the audit log says of reading and deleting chats, and of changes to people."""

from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from django.contrib.auth.models import Group, Permission, User
from django.core.files.base import ContentFile
from django.db.models import F

from agents.chats.staff_access import READING_LASTS
from agents.models import Attachment, AuditEntry, ClientText, Conversation, Invite, Member, Token
from tests.support.client import PASSWORD
from tests.support.pictures import data_url

STORY = "“Tell a story” (alice)"
WAYS_TO_READ = [
    "/chats/{chat}",
    "/chats/{chat}/changes",
    "/chats/{chat}/earlier/{run}",
    "/runs/{run}/stream",
    "/api/conversations/{chat}",
    "/api/conversations/{chat}/export",
    "/api/runs/{run}",
    "/api/runs/{run}/events",
    "/api/attachments/{file}",
    "/api/conversations/{chat}/images/{image}",
    "/admin/agents/conversation/{chat}/change/",
    "/admin/agents/run/{run}/change/",
]


def logged():
    """Returns the entries since the last call, oldest first."""
    entries = list(AuditEntry.objects.order_by("pk").values_list("by", "action", "target"))
    AuditEntry.objects.all().delete()
    return entries


def done_by(name):
    entries = logged()
    assert {by for by, _, _ in entries} == {name}
    return [(action, target) for _, action, target in entries]


@pytest.fixture
def paths(alice, chat, answering):
    run, call = answering
    call.finish()
    alice.api.ended(run)
    file = Attachment.objects.create(conversation_id=chat, size=1, file=ContentFile(b"a", "a"))
    image = ClientText.objects.create(conversation_id=chat, digest="a" * 32, text=data_url(1))
    return [way.format(chat=chat, run=run, file=file.pk, image=image) for way in WAYS_TO_READ]


def test_each_way_for_staff_to_read_a_chat_is_logged(sam, answering, paths):
    for path in paths:
        assert sam.site.get(path).status_code == 200
        assert logged() == [("sam", "read_chat", STORY)], path

    assert not sam.api.stop(answering[0])["aborted"]
    assert logged() == [("sam", "read_chat", STORY)]


def test_a_reading_is_one_entry_for_each_reader_until_a_while_has_passed(sam, root, chat, paths):
    with ThreadPoolExecutor(len(paths)) as pool:
        list(pool.map(sam.site.get, paths))
    root.site.get(paths[0])
    AuditEntry.objects.update(at=F("at") - READING_LASTS)
    sam.site.get(paths[0])

    entries = sam.api.ok("GET", "/api/audit")["entries"]
    assert [e["by"] for e in entries] == ["sam", "root", "sam"]
    assert {e["conversationId"] for e in entries} == {chat}
    assert f"Read a chat: {STORY}" in sam.site.get("/console/audit").text


def test_the_owner_a_member_and_a_refused_outsider_are_not_logged(alice, sam, bob, chat, paths):
    User.objects.filter(username="alice").update(is_staff=True)
    Member.objects.create(conversation_id=chat, user=sam.user, role="watch")

    for path in paths:
        assert [p.site.get(path).is_success for p in (alice, sam, bob)] == [True, True, False]

    assert logged() == []


def test_searching_all_messages_is_logged(sam, answering):
    for words in ("story", "story", ""):
        sam.site.get("/admin/agents/conversation/", params={"q": words})

    assert logged() == [("sam", "search_chats", "story")]


def delete_selected(site, path, *pks):
    site.submit(path, action="delete_selected", _selected_action=list(map(str, pks)), post="yes")


def test_deleting_somebody_elses_chat_is_logged_singly_and_in_bulk(sam, alice, assistant):
    one, two, own = (
        Conversation.objects.create(owner=person.user, agent=assistant, title=title)
        for person, title in [(alice, "One"), (alice, "Two"), (sam, "Own")]
    )

    sam.site.submit(f"/admin/agents/conversation/{one.pk}/delete/", post="yes")
    delete_selected(sam.site, "/admin/agents/conversation/", two.pk, own.pk)

    assert not Conversation.objects.exists()
    assert done_by("sam") == [("delete_chat", "“One” (alice)"), ("delete_chat", "“Two” (alice)")]


CHANGES = [
    ("add_person", "dan"),
    ("grant_staff", "dan"),
    ("make_group", "Team"),
    ("change_details", "dan"),
    ("revoke_staff", "dan"),
    ("add_to_group", "dan (Team)"),
    ("make_reset_link", "dan"),
    ("deactivate", "dan"),
    ("reactivate", "dan"),
    ("delete_group", "Team"),
]


def test_changes_on_the_people_pages_are_logged(root):
    site = root.site
    site.submit("/people", username="dan", password1=PASSWORD, password2=PASSWORD, is_staff="on")
    site.submit("/people/groups", name="Team")
    page, team = f"/people/{User.objects.get(username='dan').pk}", Group.objects.get().pk
    for _ in range(2):
        site.submit(page, email="dan@example.com", groups=team)
    for verb in ("reset-link", "deactivate", "reactivate"):
        site.post(f"{page}/{verb}")
    site.post(f"/people/groups/{team}/delete")

    assert done_by("root") == CHANGES


def test_changes_through_the_api_are_logged_alike(root):
    ok, dan = root.api.ok, "/api/people/dan"
    ok("POST", "/api/people", json={"username": "dan", "password": PASSWORD, "isStaff": True})
    team = ok("POST", "/api/groups", json={"name": "Team"})["id"]
    ok("PATCH", dan, json={"email": "dan@example.com", "isStaff": False, "groups": ["Team"]})
    ok("POST", f"{dan}/reset-link")
    for is_active in (False, True):
        ok("PATCH", dan, json={"isActive": is_active})
    ok("DELETE", f"/api/groups/{team}")

    assert done_by("root") == CHANGES


def test_invites_and_password_links_are_logged_without_their_notes_or_secrets(root, visitor):
    body = {"note": "For admins alone", "isStaff": True}
    made = [root.api.ok("POST", "/api/invites", json=body) for _ in range(3)]
    used, first, second = (f"#{invite['id'][:8]} (staff)" for invite in made)
    root.api.ok("DELETE", f"/api/invites/{made[1]['id']}")
    root.site.post(f"/people/invites/{made[2]['id']}/revoke")
    account = {"secret": made[0]["secret"], "username": "dan", "password": PASSWORD}
    visitor.post("/api/join", json=account)
    link = urlsplit(root.api.ok("POST", "/api/people/dan/reset-link")["url"])
    visitor.submit(f"{link.path}?{link.query}", new_password1=PASSWORD, new_password2=PASSWORD)

    assert not Invite.objects.open().exists()
    assert logged() == [
        *(("root", "make_invite", name) for name in (used, first, second)),
        *(("root", "revoke_invite", name) for name in (first, second)),
        ("dan", "join", used),
        ("root", "make_reset_link", "dan"),
        ("dan", "use_reset_link", "dan"),
    ]


def test_changes_in_djangos_admin_are_logged(root):
    site, permission = root.site, Permission.objects.first().pk
    passwords = {"password1": PASSWORD, "password2": PASSWORD, "usable_password": "true"}
    site.submit("/admin/auth/group/add/", name="Teem")
    team = Group.objects.get().pk
    site.submit(f"/admin/auth/group/{team}/change/", name="Team", permissions=permission)
    site.submit("/admin/auth/user/add/", username="don", **passwords)
    dan = User.objects.get(username="don")
    page = f"/admin/auth/user/{dan.pk}"
    kept = {"username": "dan", "date_joined_0": "2026-01-01", "date_joined_1": "00:00"}
    rights = {"is_superuser": "on", "groups": team, "user_permissions": permission}
    site.submit(f"{page}/change/", is_active="on", **kept, **rights)
    site.submit(f"{page}/change/", **kept)
    site.submit(f"{page}/password/", **passwords)
    Token.objects.issue(dan, "Laptop")
    delete_selected(site, "/admin/agents/token/", Token.objects.get().pk)
    delete_selected(site, "/admin/auth/group/", team)
    site.submit(f"{page}/delete/", post="yes")

    assert done_by("root") == [
        ("make_group", "Teem"),
        ("rename_group", "Teem → Team"),
        ("change_permissions", "Team"),
        ("add_person", "don"),
        ("rename_person", "don → dan"),
        ("grant_admin", "dan"),
        ("add_to_group", "dan (Team)"),
        ("change_permissions", "dan"),
        ("deactivate", "dan"),
        ("revoke_admin", "dan"),
        ("remove_from_group", "dan (Team)"),
        ("change_permissions", "dan"),
        ("set_password", "dan"),
        ("revoke_token", "“Laptop” (dan)"),
        ("delete_group", "Team"),
        ("delete_person", "dan"),
    ]
