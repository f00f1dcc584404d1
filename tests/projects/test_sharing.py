"""Who has a project, what that shows them, and what is left when they lose it."""

import pytest
from django.contrib.auth.models import Group, User

from agents.chats import uploads
from agents.chats.deleting import hide_person
from agents.errors import Refusal
from agents.models import Attachment, Project
from agents.projects import sharing
from tests.support.projects import ProjectOf, project_of
from tests.support.workspace import workspace_of


def has_project(call):
    found = {word in str(call.body) for word in ("euros", "Otters")}
    assert len(found) == 1
    return found.pop()


def test_a_group_gets_the_instructions_and_files_and_nobodys_chats(alice, bob, project, chat, ask):
    file = project.add("notes.txt", b"Otters")
    group = bob.user.groups.create(name="Sales/EU")
    assert project.share("sales/eu", kind="groups")["groups"] == [
        {"group": "Sales/EU", "role": "use"}
    ]
    bobs = project.new_chat(bob.api)

    assert has_project(ask(bob.api, bobs))
    for person, own in [(alice, chat), (bob, bobs)]:
        listed = person.api.ok("GET", f"/api/conversations?projectId={project.id}")
        assert [each["id"] for each in listed["conversations"]] == [own]
    assert bob.api.ok("GET", project.path)["role"] == "use"
    project.share("BOB", "edit")
    assert bob.api.ok("GET", project.path)["role"] == "edit"

    assert bob.api.delete(f"{project.path}/members/bob").status_code == 204
    group.user_set.clear()
    assert (project_of(bob.api, bobs), workspace_of(bob.api, bobs)) == (None, {})
    assert not has_project(ask(bob.api, bobs))
    assert bob.api.get(f"/api/attachments/{file}").status_code == 404
    project.share("bob")
    assert project_of(bob.api, bobs) == project.id


def test_sharing_a_chat_does_not_share_its_project(alice, tess, sam, project, chat, ask):
    project.add("notes.txt", b"Otters")
    alice.api.ok("PUT", f"/api/conversations/{chat}/members/tess", json={"role": "take_part"})

    assert has_project(ask(alice.api, chat))
    assert not has_project(ask(tess.api, chat))
    assert project_of(tess.api, chat) is None
    for person in (tess, sam):
        assert workspace_of(person.api, chat) == {}
        assert person.site.get(f"/chats/{chat}/files/preview?path=notes.txt").status_code == 404
        assert project.id not in person.api.get(f"/api/conversations/{chat}/export").text
        assert "Q3 report" not in person.site.get(f"/chats/{chat}").text
    assert "does not share its project" in alice.site.get(f"/chats/{chat}").text
    assert "Otters" in alice.site.get(f"/chats/{chat}/files/preview?path=notes.txt").text


def test_an_answer_ends_when_its_sender_loses_the_project(alice, bob, project, provider, equip):
    equip("assistant", "read_file")
    project.add("notes.txt", b"Otters")
    project.share("bob")
    run = bob.api.say(project.new_chat(bob.api))
    call = provider.next_call()

    alice.api.delete(f"{project.path}/members/bob")
    call.use(("read_file", {"path": "notes.txt"}))

    ended = bob.api.ended(run)
    assert (ended["error"]["code"], "Otters" in str(ended)) == ("project_lost", False)
    bob.api.act(run, "retry")
    assert not has_project(provider.next_call())


def test_whom_a_project_cannot_be_shared_with(alice, bob, walt, project, monkeypatch):
    User.objects.create(username="gone", is_active=False)
    for name, status in [("members/alice", 422), ("members/gone", 422), ("groups/none", 404)]:
        assert alice.api.put(f"{project.path}/{name}", json={"role": "use"}).status_code == status
    assert alice.api.refusal("DELETE", f"{project.path}/members/bob") == "member_not_found"

    monkeypatch.setattr(sharing, "MAX_MEMBERS", 1)
    for role in ("use", "edit"):
        sharing.share(alice.user, project.id, bob.user, role)
    for role, words in [("use", "can be shared with 1"), ("own", "use or edit")]:
        with pytest.raises(Refusal, match=words):
            sharing.share(alice.user, project.id, walt.user, role)


def test_a_deleted_owners_projects_pass_to_an_editor_or_go(alice, bob, tess, walt, root):
    walt.user.groups.add(Group.objects.create(name="Editors"))
    to_tess, to_walt, unwanted = (ProjectOf(alice.api) for _ in range(3))
    for each in (to_tess, to_walt, unwanted):
        each.share("bob")
        each.add("a.bin", b"\0")
    for each in (to_tess, to_walt):
        each.share("Editors", "edit", "groups")
    to_tess.share("tess", "edit")
    chat, bobs = unwanted.new_chat(bob.api), ProjectOf(bob.api)
    bobs.share("alice")

    hide_person(alice.user, root.user)

    owners = {str(pk): name for pk, name in Project.objects.values_list("pk", "owner__username")}
    assert owners == {to_tess.id: "tess", to_walt.id: "walt", bobs.id: "bob"}
    assert tess.api.ok("GET", to_tess.path)["members"] == [{"user": "bob", "role": "use"}]
    assert (bob.api.ok("GET", bobs.path)["members"], project_of(bob.api, chat)) == ([], None)
    assert Attachment.objects.exclude(pk__in=uploads.forgotten()).count() == 2
