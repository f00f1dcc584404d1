"""The editor's trial: a real chat with unsaved settings, which is in no list."""

from agents.models import Agent, AuditEntry, Conversation
from tests.own.test_making import FORM, NOTES, ids_at


def trial(person, query="", **fields):
    response = person.site.post(f"/trials{query}", data=FORM | fields)
    assert response.is_success, response.text
    return response.json()["url"].rpartition("/")[2]


def test_a_trial_answers_as_the_form_says_and_saves_nothing(alice, provider, make):
    pk = make(instructions="Saved.")
    alice.api.ok("POST", f"/api/agents/{pk}/documents/upload", files=NOTES)
    alice.api.until_ok(
        f"/api/agents/{pk}/documents", lambda d: d["documents"][0]["state"] == "ready"
    )
    chat = trial(alice, f"?agent={pk}", instructions="First.")
    assert trial(alice, f"?agent={pk}", instructions="Second.", tools="search_knowledge") == chat

    run = alice.site.say(chat, "Open the gate")
    provider.next_call().use(("search_knowledge", {"query": "garden gate password"}))
    call = provider.next_call()

    assert call.body["messages"][0]["content"].startswith("Second.")
    assert "marzipan" in call.results[0]
    assert Agent.objects.get(pk=pk).instructions == "Saved."
    assert f"/trials/{chat}" in alice.site.get(f"/my/agents/{pk}").text
    alice.api.stop(run)
    call.wait_for_hang_up()
    assert "A trial in the editor" in alice.site.get("/usage").text


def test_a_trial_is_in_no_list_and_starting_again_stops_it(alice, provider):
    chat = trial(alice, name="")
    alice.site.say(chat, "Quince")
    call = provider.next_call()

    assert (
        ids_at(alice.api, "/api/agents") == ids_at(alice.api, "/v1/models", "data") == ["assistant"]
    )
    for path in ("/", "/agents", "/chats", "/chats?q=Quince", "/api/conversations", "/api/export"):
        assert chat not in (text := alice.site.get(path).text)
        assert "trial--" not in text
    assert trial(alice, afresh="on") != chat
    call.wait_for_hang_up()


def test_the_next_new_agent_does_not_get_the_trial_of_one_that_was_saved(sam):
    for path, query in [("/my/new-agent", ""), ("/manage/new-agent", "?team")]:
        chat = trial(sam, query, id="poet")
        assert chat in sam.site.get(path).text

        assert sam.site.post(path, data=FORM | {"id": "poet"}).status_code == 302

        assert chat not in sam.site.get(path).text


def test_a_trial_keeps_the_rules_of_its_kind(alice, bob, sam, team):
    refusal = alice.site.post("/trials", data=FORM | {"tools": "pay"}).json()
    assert "Mend this in the editor first. Tools:" in refusal["message"]

    team.user_set.add(bob.user)
    chat = trial(sam, "?team", id="assistant", tools="pay", groups=team.pk)

    tried = Conversation.objects.get(pk=chat).agent
    assert (tried.tools, tried.is_usable_by(sam.user), tried.is_usable_by(bob.user)) == (
        ["pay"],
        True,
        False,
    )
    assert (
        "frame-ancestors 'self'"
        in sam.site.get(f"/trials/{chat}").headers["Content-Security-Policy"]
    )
    assert sam.api.ok("GET", f"/api/conversations/{chat}")["id"] == chat
    assert "Poet" not in sam.site.get("/manage/agents").text
    assert not AuditEntry.objects.all()


def test_staff_who_retire_an_agent_end_its_trial_too(alice, sam, provider, make):
    pk = make()
    chat = trial(alice, f"?agent={pk}")
    run = alice.api.say(chat)
    call = provider.next_call()

    sam.api.ok("PATCH", f"/api/agents/{pk}", json={"isRetired": True})

    call.wait_for_hang_up()
    alice.api.ended(run)
    send = f"/api/conversations/{chat}/messages"
    assert alice.api.refusal("POST", send, json={"text": "Hi"}) == "agent_not_allowed"
    sam.api.ok("PATCH", f"/api/agents/{pk}", json={"isRetired": False})
    assert alice.api.post(send, json={"text": "Hi"}).is_success
