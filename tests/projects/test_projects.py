"""Making, changing and deleting a project, and which chats and files it holds."""

import hashlib
from datetime import timedelta

from django.core.files.storage import default_storage
from django.utils import timezone

from agents.chats import uploads
from agents.models import Attachment, Blob, Project
from agents.projects import editing, files
from agents.workspace.quota import room_for, stored_for
from tests.support.projects import ProjectOf, move, project_of


def chats_in(api, project, **query):
    found = api.ok("GET", "/api/conversations", params={"projectId": project.id, **query})
    return [each["id"] for each in found["conversations"]]


def test_a_project_is_made_changed_listed_and_deleted_and_its_chats_stay(alice, project, chat):
    api = alice.api
    file = project.add("notes.txt", b"Otters")
    stored = Attachment.objects.get().file.name
    changed = api.ok("PATCH", project.path, json={"name": "  Q4 \n report "})

    assert (changed["name"], changed["instructions"]) == ("Q4 report", "Amounts are in euros.")
    assert (changed["role"], [each["id"] for each in changed["files"]]) == ("owner", [file])
    assert [each["id"] for each in api.ok("GET", "/api/projects")["projects"]] == [project.id]
    assert api.get(f"/api/attachments/{file}").content == b"Otters"

    assert api.delete(project.path).status_code == 204
    assert api.refusal("GET", project.path) == "project_not_found"
    assert project_of(api, chat) is None
    assert (Attachment.objects.count(), default_storage.exists(stored)) == (0, False)


def test_bad_input_is_refused_and_changes_nothing(alice, project):
    before = alice.api.ok("GET", project.path)
    for body, status in [
        ({"name": " "}, 422),
        ({"name": "x" * 101}, 413),
        ({"name": "a\0"}, 422),
        ({"name": "New", "instructions": "x" * 20_001}, 413),
        ({"name": "New", "owner": "bob"}, 422),
    ]:
        assert alice.api.post("/api/projects", json=body).status_code == status
        assert alice.api.patch(project.path, json=body).status_code == status

    assert (alice.api.ok("GET", project.path), Project.objects.count()) == (before, 1)
    assert alice.api.get("/api/projects?page=0").status_code == 422


def test_a_person_owns_only_so_many_and_they_come_in_pages(alice):
    many = (Project(owner=alice.user, name=str(n)) for n in range(editing.MAX_OWNED))
    Project.objects.bulk_create(many)

    pages = [alice.api.ok("GET", f"/api/projects?page={n}") for n in range(1, 5)]

    assert alice.api.refusal("POST", "/api/projects", json={"name": "More"}) == "too_many"
    assert [page["nextPage"] for page in pages] == [2, 3, 4, None]
    assert len({each["id"] for page in pages for each in page["projects"]}) == editing.MAX_OWNED


def test_a_chat_is_moved_only_by_its_owner_and_only_where_they_may_go(alice, bob, project):
    chat, other = alice.api.new_conversation(), project.new_chat()
    bobs = ProjectOf(bob.api)
    alice.api.ok("PUT", f"/api/conversations/{chat}/members/bob", json={"role": "take_part"})

    assert move(alice.api, chat, project.id).json()["projectId"] == project.id
    alice.api.ok("PATCH", f"/api/conversations/{chat}", json={"title": "Otters"})
    assert set(chats_in(alice.api, project)) == {chat, other}
    assert chats_in(alice.api, project, q="otters") == [chat]
    for closed in (bobs.id, "nonsense", ""):
        body = {"agentId": "assistant", "projectId": closed}
        assert alice.api.refusal("POST", "/api/conversations", json=body) == "project_not_found"
        assert move(alice.api, chat, closed).json()["error"] == "project_not_found"
    assert move(bob.api, chat, bobs.id).json()["error"] == "conversation_not_found"
    assert bob.api.get("/api/conversations", params={"projectId": project.id}).status_code == 404

    assert move(alice.api, chat, None).json()["projectId"] is None
    assert chats_in(alice.api, project) == [other]


def test_a_projects_file_is_no_unsent_upload(alice, project, chat, provider):
    file = project.add("notes.txt", b"Otters")
    Attachment.objects.update(created_at=timezone.now() - timedelta(days=9))
    send = {"text": "Look", "attachments": [file]}

    assert not uploads.forgotten().exists()
    assert alice.api.ok("GET", "/api/attachments") == {"attachments": []}
    assert alice.api.delete(f"/api/attachments/{file}").status_code == 404
    assert alice.api.post(f"/api/conversations/{chat}/messages", json=send).status_code == 404


def test_a_file_too_large_for_memory_is_stored_with_its_digest(project):
    project.add("large.bin", data := b"\0\1" * 2_000_000)

    assert Attachment.objects.get().digest == hashlib.sha256(data).hexdigest()


def test_a_file_replaces_its_namesake_even_in_a_full_project(alice, project):
    old = project.add("notes.txt", b"Old")
    others = (Attachment(project_id=project.id, name=n, size=1) for n in range(files.MAX_FILES - 1))
    Attachment.objects.bulk_create(others)

    assert project.upload("more.txt", b"More").json()["error"] == "too_many"
    assert project.upload("NOTES.txt", b"").status_code == 422
    assert alice.api.get(f"/api/attachments/{old}").content == b"Old"
    new = project.add("NOTES.txt", b"New")

    assert alice.api.get(f"/api/attachments/{old}").status_code == 404
    assert alice.api.delete(f"{project.path}/files/{new}").status_code == 204
    assert Attachment.objects.count() == files.MAX_FILES - 1


def test_files_count_towards_the_owners_quota_whoever_adds_them(alice, tess, project, chat):
    project.share("tess", "edit")
    project.api = tess.api
    project.add("a.txt", b"12345")
    assert (stored_for(alice.user.pk), stored_for(tess.user.pk)) == (5, 0)
    Blob.objects.create(conversation_id=chat, size=room_for(alice.user.pk) - 1, is_kept=True)

    assert project.upload("b.txt", b"12").json()["error"] == "too_large"
    project.add("a.txt", b"123456")
