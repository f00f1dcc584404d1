import pytest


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
