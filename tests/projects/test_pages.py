from uuid import uuid4

from agents.models import Conversation, Project
from tests.support.projects import project_of


def test_a_refused_project_keeps_what_was_typed(alice):
    refused = alice.site.submit("/projects/new", name="<b>", instructions="x" * 20_001)
    made = alice.site.submit("/projects/new", name="<b>", instructions="a\r\n" * 10_000)

    assert "the limit is 20,000" in refused.text
    assert "x" * 20_001 in refused.text
    assert Project.objects.get().instructions == "a\n" * 10_000
    for path in ("/projects", made.headers["Location"]):
        page = alice.site.get(path).text
        assert ("&lt;b&gt;" in page, "<b>" in page) == (True, False)


def test_a_form_that_is_posted_twice_makes_one_project(alice):
    form = {"csrfmiddlewaretoken": alice.site.cookies["csrftoken"], "name": "Q3"}

    assert [alice.site.post("/projects/new", data=form).status_code for _ in range(2)] == [302, 302]
    assert Project.objects.count() == 1


def test_a_chat_that_is_started_on_the_page_is_in_the_project(alice, bob, project, provider):
    address = alice.site.get(f"/projects/{project.id}/chat?agent=assistant").headers["Location"]
    new = {"new_agent": "assistant", "new_project": project.id}

    assert "In project Q3 report" in alice.site.get(address).text
    alice.site.say(chat := str(uuid4()), **new)

    assert project_of(alice.api, chat) == project.id
    assert bob.site.get(address).status_code == 404
    assert bob.site.post(f"/chats/{uuid4()}/send", data={"text": "Hi", **new}).status_code == 404
    assert Conversation.objects.count() == 1


def test_its_chats_come_in_pages(alice, project):
    Conversation.objects.bulk_create(
        Conversation(owner=alice.user, agent_id="assistant", project_id=project.id)
        for _ in range(51)
    )
    path = f"/projects/{project.id}"

    pages = [alice.site.get(f"{path}?{query}").text for query in ("", "page=2", "archived")]

    assert [page.count('id="listed-') for page in pages] == [50, 1, 0]
    assert alice.site.get(f"{path}?page=999999").status_code == 400


def test_instructions_that_were_changed_meanwhile_are_not_replaced_unseen(alice, project):
    def save(text, **fields):
        form = {"instructions": text, **fields}
        return alice.site.post(f"/projects/{project.id}/instructions", data=form).status_code

    began_from = {"instead_of": "Amounts are in euros."}

    assert [save(text, **began_from) for text in ("One", "One", "Two")] == [204, 204, 409]
    assert Project.objects.get().instructions == "One"
    assert save("Two") == 204


def test_the_buttons_share_move_remove_leave_and_delete(alice, bob, project):
    path, chat, site = f"/projects/{project.id}", alice.api.new_conversation(), alice.site
    file = project.add("a.bin", b"\0")
    bob.user.groups.create(name="bob")

    for name in ("Bob", "group:bob"):
        site.post(f"{path}/share", data={"name": name, "role": "use"})
    site.post(f"{path}/unshare", data={"member": "group:bob"})
    site.post(f"{path}/rename", data={"name": "Q4"})
    site.post(f"{path}/files/{file}/remove")
    site.post(f"/chats/{chat}/move", data={"project": project.id})

    now = alice.api.ok("GET", project.path)
    assert [now[key] for key in ("name", "groups", "files")] == ["Q4", [], []]
    assert f'value="{project.id}" selected' in site.get(f"/chats/{chat}/projects").text
    assert ">Q4</a>" in site.get(f"/chats/{chat}/project").text
    assert bob.site.post(f"{path}/leave").headers["HX-Redirect"] == "/projects"
    assert bob.site.get(path).status_code == 404
    assert site.post(f"{path}/delete").headers["HX-Redirect"] == "/projects"
    assert not Project.objects.exists()
