import json
import re

from agents.models import Conversation, Member, Run
from tests.transfer import samples

UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def upload(api, data, **fields):
    return api.ok("POST", "/api/import/upload", files={"file": ("export", data)}, data=fields)


def with_numbered_ids(export):
    """Each id becomes the order of its first mention."""
    numbers = {}
    text = json.dumps([chat | {"origin": ""} for chat in export["conversations"]])
    return json.loads(re.sub(UUID, lambda m: numbers.setdefault(m[0], str(len(numbers))), text))


def holds(whole, part):
    if isinstance(part, dict):
        keys = (key for key in part if key not in {"id", "parentId", "leafId", "attachmentIds"})
        return all(holds(whole[key], part[key]) for key in keys)
    if isinstance(part, list):
        return all(holds(*pair) for pair in zip(whole, part, strict=True))
    return whole == part


def test_format_1_always_imports_whole_and_can_be_carried_on(alice, provider, equip):
    equip("scout")
    reply = alice.api.ok("POST", "/api/import/upload", content=samples.FORMAT_1.read_bytes())
    assert (reply["source"], reply["imported"], reply["leftOut"]) == ("stopproject", 1, [])
    (chat,) = reply["conversationIds"]
    expected = samples.format_1()["conversations"][0]
    expected["origin"] = f"stopproject:{expected['id']}"
    expected["turns"][2]["author"] = "bob (imported)"
    assert holds(alice.api.ok("GET", "/api/export")["conversations"], [expected])
    assert "At about" in alice.site.get(f"/chats/{chat}").text

    markdown = alice.site.get(f"/api/conversations/{chat}/export?format=markdown")
    assert markdown.headers["Content-Disposition"].startswith("attachment; filename")
    assert markdown.text.startswith("# Tides 潮汐\n")
    assert "I will ask.\n\n- Tool: delegate (done)\n\nAt noon." in markdown.text
    assert "Attached: notes.txt, dot.gif" in markdown.text
    assert markdown.text.endswith("And low tide?\n\n## Assistant\n\nAt about\n\n*Stopped.*\n\n")

    run = alice.api.say(chat)
    provider.next_call().say("Yes").finish()
    assert alice.api.ended(run)["state"] == "done"


def test_a_real_chat_comes_back_whole_and_only_once(alice, chat, answering, provider, equip, load):
    run, _ = answering
    assert load(alice.api.get("/api/export").content).already_here  # Even while it is live.
    alice.api.stop(run)
    equip("assistant", "wait")
    run = alice.api.act(run, "continue")
    provider.next_call().think("Hmm").use(("wait", {"seconds": 0}))
    provider.next_call().say("```\nThe end").finish()
    alice.api.ended(run)
    failing = alice.api.say(chat, "More")
    provider.next_call().say("Half").drop()
    alice.api.ended(failing)
    assert alice.site.post(f"/runs/{failing}/retry").is_success
    retried = Run.objects.live().get().pk
    provider.next_call().say("Whole").finish()
    alice.api.ended(retried)
    assert "```\nThe end\n```\n" in alice.api.get("/api/export?format=markdown").text

    before, messages = alice.api.get(f"/api/conversations/{chat}/export"), alice.api.messages(chat)
    assert upload(alice.api, before.content)["alreadyHere"] == 1
    Conversation.objects.all().delete()
    (copy,) = upload(alice.api, before.content)["conversationIds"]
    assert alice.api.messages(copy) == messages
    assert with_numbered_ids(alice.api.ok("GET", "/api/export")) == with_numbered_ids(before.json())


def test_the_page_imports_a_zip_that_can_be_carried_on(alice, provider, equip):
    equip("scout")
    assert "Download Markdown" in alice.site.get("/transfer").text
    files = {"file": samples.zipped({"conversations.json": [samples.branching_chatgpt()]})}
    reply = alice.site.post("/transfer/upload", files=files, data={"agentId": "scout"})
    assert "Imported 1 chat." in reply.text
    assert "Tool calls (1)" in reply.text
    run = alice.api.say(Conversation.objects.get(agent="scout").pk)
    provider.next_call().say("Yes").finish()
    assert alice.api.ended(run)["state"] == "done"


def test_a_refused_import_changes_nothing(alice, equip):
    equip("secret", is_restricted=True)
    path, good = "/api/import/upload", samples.linear_chatgpt("Good")
    reply = alice.api.post(path, json=[{"title": "Broken", "mapping": 7}])
    assert (reply.status_code, reply.json()["error"]) == (422, "invalid_file")
    assert "Broken" in reply.json()["message"]
    form = {"files": {"file": json.dumps(good).encode()}, "data": {"agentId": "secret"}}
    assert alice.api.refusal("POST", path, **form) == "agent_not_found"
    assert alice.api.refusal("POST", path, files={"other": b"[]"}) == "invalid_request"
    assert not Conversation.objects.exists()


def test_a_member_exports_a_shared_chat_but_not_among_their_own(bob, chat):
    path = f"/api/conversations/{chat}/export"
    assert bob.api.get(path).status_code == 404
    Member.objects.create(conversation_id=chat, user=bob.user, role="watch")
    assert bob.api.ok("GET", path)["conversations"][0]["id"] == chat
    assert bob.api.ok("GET", "/api/export")["conversations"] == []
    assert bob.api.get(f"{path}?format=pdf").status_code == 422
