"""Members make, change and share agents, by the API and on the pages."""

from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.auth.models import Group, User
from django.db import connection

from agents.models import Agent, AuditEntry, Document, OpenTool
from agents.transfer.rows import Importer
from tests.support.offers import offer, withdraw

FORM = {"name": "Poet", "max_rounds": 5, "max_depth": 1}
NOTES = {"file": ("notes.txt", b"The password of the garden gate is marzipan.")}


def ids_at(api, path, key="agents"):
    return [each["id"] for each in api.ok("GET", path)[key]]


def test_a_new_agent_is_its_makers_alone(alice, bob, sam, root, provider):
    body = {"id": "assistant", "name": "Poet", "instructions": "Rhyme.", "starters": ["A sonnet"]}
    response = alice.api.post("/api/my/agents", json=body)
    pk = response.json()["id"]

    assert (response.status_code, response.json()["owner"]) == (201, "alice")
    assert pk not in {"assistant", bob.api.ok("POST", "/api/my/agents", json=body)["id"]}
    assert ids_at(alice.api, "/api/agents") == ["assistant", pk]
    assert alice.api.ok("GET", f"/api/my/agents/{pk}")["starters"] == ["A sonnet"]
    assert ids_at(alice.api, "/api/my/agents") == [pk]
    for other in (bob, sam):
        assert pk not in ids_at(other.api, "/api/agents") + ids_at(other.api, "/v1/models", "data")
        assert other.api.post("/api/conversations", json={"agentId": pk}).status_code == 404
    for path in (
        "/manage/agents",
        "/manage/new-agent",
        "/admin/agents/agent/",
        "/admin/agents/agent/add/",
        "/admin/agents/run/",
    ):
        assert "Poet" not in root.site.get(path).text
    alice.api.say(alice.api.new_conversation(pk))
    assert provider.next_call().body["messages"][0]["content"].startswith("Rhyme.")


def test_it_is_nobodys_default(alice, make, equip):
    pk = make()
    Agent.objects.filter(pk="assistant").delete()
    equip("later")

    assert 'name="new_agent" value="later"' in alice.site.get("/").text
    assert Importer.of(alice.user).fallback_agent_id == "later"
    assert Importer.of(alice.user, pk).fallback_agent_id == pk


def test_what_is_not_open_to_the_maker_is_refused(alice, bob, provider, equip):
    secret = Group.objects.create(name="Secret")
    offer("large", secret)
    equip("banker").groups.add(secret)
    bobs = bob.api.ok("POST", "/api/my/agents", json={"name": "Diary"})["id"]
    cases = [
        ({"model": "large"}, "model_not_allowed"),
        ({"model": "Scripted/large"}, "model_not_allowed"),
        ({"provider": "Elsewhere"}, "model_not_allowed"),
        ({"tools": ["pay"]}, "tool_not_allowed"),
        ({"delegates": ["banker"]}, "invalid_request"),
        ({"delegates": [bobs]}, "invalid_request"),
        ({"limits": {"maxDepth": 5}}, "invalid_request"),
        ({"limits": {"maxRounds": 41}}, "invalid_request"),
        ({"starters": list("abcde")}, "invalid_request"),
        ({"people": ["nobody"]}, "user_not_found"),
        ({"people": ["alice"]}, "invalid_request"),
    ]

    for settings, code in cases:
        assert alice.api.refusal("POST", "/api/my/agents", json={"name": "A", **settings}) == code

    assert ids_at(alice.api, "/api/my/agents") == []


def test_a_model_is_named_in_any_way_and_a_withdrawn_one_blocks_no_edit(alice, provider, make):
    offer("small")
    path = f"/api/my/agents/{make()}"

    def model_after(**changes):
        return alice.api.ok("PATCH", path, json=changes)["model"]

    assert model_after(model="scripted") == "scripted"
    assert model_after(provider="Scripted", model="small") == "small"
    assert model_after(model="") == ""
    assert model_after(model="Scripted/small") == "small"
    withdraw("small")
    assert model_after(name="Bard") == "small"
    assert "no longer offered" in alice.site.get(path.removeprefix("/api")).text


def test_staff_limit_how_many_a_person_has(alice, sam, make):
    sam.api.ok("PATCH", "/api/member-agents/limits", json={"maxAgents": 1, "maxRounds": 3})
    first = f"/api/my/agents/{make()}"

    assert alice.api.refusal("POST", "/api/my/agents", json={"name": "B"}) == "too_many"
    assert (
        "as many agents as you may"
        in alice.site.submit("/my/new-agent", **FORM | {"max_rounds": 1}).text
    )
    assert alice.api.ok("PATCH", first, json={"isRetired": True})["limits"]["maxRounds"] == 3
    make()
    assert alice.api.refusal("PATCH", first, json={"isRetired": False}) == "too_many"
    assert AuditEntry.objects.get().target == "max_agents 1, max_rounds 3, max_depth 4"
    sam.site.submit("/manage/member-agents", max_agents=0, max_rounds=3, max_depth=1)
    assert "turned off" in alice.site.get("/my/agents").text
    assert alice.site.post("/trials", data=FORM | {"max_rounds": 1}).status_code == 409
    assert alice.api.ok("GET", "/api/member-agents/limits")["maxDepth"] == 1


def test_the_form_sent_twice_makes_one_agent_and_a_bad_one_keeps_its_text(alice):
    typed = FORM | {"key": "k", "starters": "One\r\n\r\n Two ", "instructions": "Rhyme."}
    refused = alice.site.submit("/my/new-agent", **typed | {"offered_model": "A/b"}).text
    first, second = (alice.site.submit("/my/new-agent", **typed) for _ in range(2))

    assert "Rhyme.</textarea>" in refused
    assert first.headers["Location"] == second.headers["Location"]
    assert alice.user.own_agents.get().starters == ["One", "Two"]
    alice.site.submit(first.headers["Location"], **typed | {"name": "Bard"})
    assert "Bard" in alice.site.get("/my/agents").text


def test_it_is_shared_with_people_and_groups_and_taken_back(alice, bob, tess, make, equip, team):
    equip("banker").groups.add(team)
    pk = make(delegates=["banker"])
    tess.user.groups.create(name="Readers")

    for name in ("BOB", "readers"):
        rows = alice.site.post(f"/my/agents/{pk}/share", data={"name": name}).text

    assert "For them it works without Banker." in rows
    assert pk in {*ids_at(bob.api, "/api/agents")} & {*ids_at(tess.api, "/api/agents")}
    assert "By alice" in bob.site.get("/my/agents").text
    assert bob.api.patch(f"/api/my/agents/{pk}", json={"name": "Mine"}).status_code == 404
    alice.site.post(f"/my/agents/{pk}/unshare", data={"share": "group:Readers"})
    assert bob.api.post(f"/api/agents/{pk}/leave").status_code == 204
    assert ids_at(bob.api, "/api/agents") == ids_at(tess.api, "/api/agents") == ["assistant"]
    assert Agent.objects.get(pk=pk).is_restricted


def test_staff_read_and_retire_it_but_do_not_change_it(alice, sam, make):
    pk = make(instructions="Rhyme.")
    path, own = f"/api/agents/{pk}", f"/api/my/agents/{pk}"

    assert ids_at(sam.api, "/api/member-agents?q=ALI") == [pk]
    assert "By alice" in sam.site.get("/manage/member-agents").text
    assert "Rhyme." in sam.site.get(f"/manage/agents/{pk}", follow_redirects=True).text
    assert sam.api.refusal("PATCH", path, json={"groups": []}) == "maker_only"
    assert sam.api.refusal("DELETE", path) == "maker_only"
    assert sam.api.post(f"{path}/documents/upload", files=NOTES).status_code == 404
    assert sam.api.patch("/api/agents/assistant", json={"delegates": [pk]}).status_code == 422
    assert sam.api.abort(pk, json={"scope": "all"})["aborted"] is False

    sam.api.ok("PATCH", path, json={"isRetired": True})

    assert alice.api.refusal("PATCH", own, json={"isRetired": False}) == "staff_only"
    assert (
        "only they can" in alice.site.post(f"/my/agents/{pk}/restore", follow_redirects=True).text
    )
    assert alice.site.post(f"/trials?agent={pk}", data=FORM).status_code == 403
    assert ids_at(sam.api, "/api/agents?retired=true") == []
    log = AuditEntry.objects.filter(target="Poet (alice)").values_list("action", flat=True)
    assert list(log) == ["retire_agent", "read_agent"]
    assert not sam.api.ok("PATCH", path, json={"isRetired": False})["isRetired"]
    alice.api.ok("PATCH", own, json={"isRetired": True})
    assert sam.api.refusal("PATCH", path, json={"isRetired": False}) == "agent_retired"


def test_the_audit_log_says_that_staff_have_listed_its_documents(alice, sam, make):
    path = f"/api/agents/{make()}/documents"

    for person in (alice, sam, sam):
        person.api.ok("GET", path)

    assert list(AuditEntry.objects.values_list("by", "action")) == [("sam", "read_agent")]


@pytest.mark.usefixtures("provider")
def test_only_its_maker_gives_it_documents_and_pays_for_them(alice, bob, make):
    pk = make(people=["bob"])
    path = f"/api/agents/{pk}/documents"

    document = alice.api.ok("POST", f"{path}/upload", files=NOTES)["id"]

    assert Document.objects.get().payer == alice.user
    assert ids_at(alice.api, path, "documents") == [document]
    assert bob.api.get(path).status_code == 403
    assert bob.api.post(f"{path}/upload", files=NOTES).status_code == 403
    assert bob.api.delete(f"/api/documents/{document}").status_code == 403
    Document.objects.bulk_create(Document(agent_id=pk, state="failed") for _ in range(99))
    assert alice.api.refusal("POST", f"{path}/upload", files=NOTES) == "too_many"
    assert alice.api.delete(f"/api/documents/{document}").status_code == 204


def test_only_a_new_install_gets_the_first_tools_and_starters(assistant):
    migration = import_module("agents.migrations.0024_first_tools_and_starters")

    def furnished():
        migration.furnish(apps, connection.schema_editor())
        return len(Agent.objects.get().starters), OpenTool.objects.count()

    Agent.objects.update(starters=[])
    OpenTool.objects.all().delete()
    somebody = User.objects.create(username="somebody")
    assert furnished() == (0, 0)
    somebody.delete()
    assert furnished() == (4, 7)
