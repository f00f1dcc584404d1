import pytest
from django.contrib.auth.models import Group


def test_staff_create_an_agent_that_everyone_can_use(sam, alice, provider):
    body = {"id": "poet", "name": "Poet", "onStop": "keep", "provider": "Scripted", "model": "m2"}

    response = sam.api.post("/api/agents", json=body)

    expected = {"id": "poet", "name": "Poet", "computeStatus": "idle", "onStop": "keep"}
    assert response.status_code == 201
    assert response.json().items() >= expected.items()
    assert response.json() in alice.api.get("/api/agents").json()["agents"]
    alice.api.say(alice.api.new_conversation("poet"))
    assert provider.next_call().body["model"] == "m2"


def test_an_agent_is_given_tools_delegates_and_limits(sam):
    fields = {"tools": ["wait"], "delegates": ["assistant", "poet"], "limits": {"maxDepth": 2}}

    agent = sam.api.ok("POST", "/api/agents", json={"id": "poet", "name": "Poet", **fields})

    assert agent.items() >= (fields | {"limits": {"maxDepth": 2, "maxRounds": 20}}).items()


@pytest.mark.parametrize(
    ("fields", "status", "words"),
    [
        ({"id": "assistant"}, 409, "already exists"),
        ({"id": "a b"}, 422, "id:"),
        ({"id": "a\n"}, 422, "id:"),
        ({"name": " "}, 422, "name:"),
        ({"name": "a\0"}, 422, "NUL"),
        ({"onStop": "maybe"}, 422, "onStop:"),
        ({"provider": "nowhere"}, 422, "provider:"),
        ({"tools": ["teleport"]}, 422, "tools: teleport"),
        ({"approvals": ["wait"]}, 422, "approvals: wait"),
        ({"delegates": ["nobody"]}, 422, "delegates: nobody"),
        ({"limits": {"maxRounds": 0}}, 422, "limits.maxRounds"),
        ({"limits": {"maxCost": -1}}, 422, "limits.maxCost"),
    ],
)
def test_a_bad_agent_is_refused_by_name(sam, fields, status, words):
    response = sam.api.post("/api/agents", json={"id": "poet", "name": "Poet", **fields})

    assert response.status_code == status
    assert words in response.json()["message"]


def test_a_change_leaves_the_rest_as_it_was(sam, bob, equip, provider):
    equip(
        "poet", "wait", "echo", approvals=["wait"], instructions="Rhyme.", max_tokens=9, max_depth=1
    )
    Group.objects.create(name="Poets")
    before = sam.api.ok("GET", "/api/agents/poet")
    changes = {"tools": ["echo"], "groups": ["Poets"], "topP": 0.5, "delegates": ["poet"]}
    limits = {"maxTokens": None, "maxRounds": None, "maxCost": "0.5"}

    after = sam.api.ok("PATCH", "/api/agents/poet", json=changes | {"limits": limits})

    limits = {"maxCost": "0.5", "maxRounds": 20, "maxDepth": 1}
    assert after == before | changes | {"approvals": [], "isRestricted": True, "limits": limits}
    assert after["instructions"] == "Rhyme."
    assert "poet" not in bob.api.statuses()


def test_only_a_change_of_groups_opens_an_agent_whose_groups_are_gone(sam, bob, equip):
    equip("assistant", delegates=[equip("poet", is_restricted=True)])

    sam.api.ok("PATCH", "/api/agents/poet", json={"name": "Bard"})
    assert "poet" not in bob.api.get("/api/agents").text

    sam.api.ok("PATCH", "/api/agents/poet", json={"groups": []})
    assert "poet" in bob.api.statuses()


@pytest.mark.parametrize("field", [{"temperature": 3}, {"name": ""}, {"group": ["Poets"]}])
def test_a_bad_change_is_refused_whole(sam, field):
    response = sam.api.patch("/api/agents/assistant", json={"model": "new", **field})

    assert response.json()["message"].startswith(f"{next(iter(field))}:")
    assert sam.api.ok("GET", "/api/agents/assistant")["model"] == ""


def test_an_agent_is_deleted_unless_a_chat_holds_its_work(sam, equip, chat):
    equip("poet")

    assert sam.api.delete("/api/agents/poet").status_code == 204
    assert sam.api.refusal("DELETE", "/api/agents/assistant") == "agent_in_use"
    assert list(sam.api.statuses()) == ["assistant"]


def test_a_document_is_uploaded_reindexed_and_deleted(sam, provider):
    path, file = "/api/agents/assistant/documents", {"file": ("a.txt", b"Otters hold hands.")}

    def is_ready(listing):
        return [(d["state"], d["passageCount"]) for d in listing["documents"]] == [("ready", 1)]

    document = sam.api.ok("POST", f"{path}/upload", files=file)["id"]
    sam.api.until_ok(path, is_ready)
    assert sam.api.ok("POST", f"/api/documents/{document}/reindex")["state"] == "waiting"
    sam.api.until_ok(path, is_ready)

    assert sam.api.delete(f"/api/documents/{document}").status_code == 204
    assert sam.api.ok("GET", path) == {"documents": []}
