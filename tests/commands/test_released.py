"""`released/second/` holds what the second release stored, and what its API then replied."""

import json
import re
import shutil

import pytest

from tests.commands.test_backup import RELEASED, succeeds
from tests.support.client import Api, Site

SECOND = RELEASED / "second"
EXPECTED = json.loads((SECOND / "expected.json").read_text())
# A receipt is not stored, but worked out from the steps whenever it is read.
DERIVED = {"receipt"}
SECRETS = (
    "p = Provider.objects.get(); print(p.api_key, McpServer.objects.get().address().secrets,"
    "Document.objects.get().file.read().decode(), Invite.objects.get().groups.get(),"
    "'shared:', McpServer.objects.get().is_shared)"
)


def within(today, then):
    """Returns today's reply without the fields that it has gained since."""
    if isinstance(today, dict) and isinstance(then, dict):
        return {k: then[k] if k in DERIVED else within(today[k], then[k]) for k in then}
    if isinstance(today, list) and isinstance(then, list) and len(today) == len(then):
        return list(map(within, today, then))
    return today


def chat_called(title):
    replies = EXPECTED["replies"]["sam"].values()
    return next(reply for reply in replies if reply.get("title") == title)


@pytest.mark.slow
@pytest.mark.parametrize(
    "source", [pytest.param("data-folder.zip", marks=pytest.mark.sqlite), "backup.zip"]
)
def test_an_install_opens_whole_and_carries_on(source, empty, start_server, scripted, cleanup):
    if source == "backup.zip":
        succeeds("restore", SECOND / source, **empty)
    else:
        empty |= {"DATABASE_URL": "", "REDIS_URL": ""}
        shutil.unpack_archive(SECOND / source, empty["STOPPROJECT_DATA_DIR"])
    server = start_server(**empty)
    assert ("Preparing the database" in server.log) == (source != "backup.zip")  # Restore migrates.
    apis = {n: cleanup.enter_context(Api(server.url, t)) for n, t in EXPECTED["tokens"].items()}
    alice, sam, shared = apis["alice"], apis["sam"], chat_called("Shared")

    for name, replies in EXPECTED["replies"].items():
        # Backwards, so that the audit log is read before reading the chats adds to it.
        for path, reply in reversed(replies.items()):
            assert within(apis[name].ok("GET", path), reply) == reply, (name, path)
    assert sam.ok("GET", "/api/member-tools") == {"tools": []}
    analyst = sam.ok("GET", "/api/agents/analyst")
    assert (analyst["isRetired"], analyst["tools"][0]) == (True, "run_code")
    assert "analyst" not in str(sam.ok("GET", "/api/agents/coordinator"))
    files = [f"/api/attachments/{each['id']}" for each in shared["messages"][0]["attachments"]]
    assert apis["walt"].get(files[0]).text == "Budget: 1250 €"
    assert apis["walt"].get(files[1]).content.startswith(b"\x89PNG")
    assert ("payroll" in alice.statuses(), "payroll" in apis["bob"].statuses()) == (True, False)
    assert succeeds("shell", "-v0", "-c", SECRETS, **empty) == (
        "sk-second {'API_TOKEN': 'mcp-secret', 'GREETING': 'héllo'} "
        "Ten days of leave. 年假 is long. Finance shared: True\n"
    )
    site = cleanup.enter_context(Site(server.url)).sign_in("alice")
    for title, words in {"Shared": "It is.", "Versions": "It is warm.", "Tools": "Seven"}.items():
        assert words in site.get(f"/chats/{chat_called(title)['id']}").text
    found = alice.until_ok("/api/conversations?q=war", lambda page: page["conversations"])
    assert [chat["title"] for chat in found["conversations"]] == ["Versions"]

    [provider] = sam.ok("GET", "/api/providers")["providers"]
    moved = {"baseUrl": scripted.url, "apiKey": None, "headers": None}
    sam.ok("PATCH", f"/api/providers/{provider['id']}", json=moved)
    alice.act(chat_called("Held")["queue"][0]["runId"], "continue")
    asked = scripted.next_call().messages
    assert (asked[0], asked[-1]) == (("user", "Tell a story"), ("user", "And a poem"))
    alice.say(chat_called("Tools")["id"])
    scripted.next_call().use(("search_knowledge", {"query": "年假"}))
    assert "Ten days of leave" in scripted.next_call().results[0]


def test_an_export_is_imported_whole(alice, equip):
    equip("payroll"), equip("clerk")
    released = (SECOND / "export.json").read_bytes()

    outcome = alice.api.ok("POST", "/api/import/upload", files={"file": ("a.json", released)})

    then, today = json.loads(released), alice.api.ok("GET", "/api/export")
    shared, *_, held = then["conversations"]
    # An import leaves out a queued message, and attributes nothing to this install's other people.
    held["turns"].pop()
    held["turns"][0]["runs"][0]["stop"]["by"] = None
    shared["turns"][1]["author"] = "tess (imported)"
    then, today = (without_ids(each["conversations"]) for each in (then, today))
    assert (outcome["imported"], outcome["leftOut"]) == (
        4,
        [{"kind": "queued_messages", "count": 1}],
    )
    assert within(today, then) == then


def without_ids(value, numbers=None):
    """An import makes new ids, so each becomes a number that keeps what refers to what."""
    numbers = {} if numbers is None else numbers
    if isinstance(value, dict):
        return {k: without_ids(v, numbers) for k, v in value.items() if k != "origin"}
    if isinstance(value, list):
        return [without_ids(item, numbers) for item in value]
    if isinstance(value, str) and re.fullmatch(r"[0-9a-f-]{36}", value):
        return numbers.setdefault(value, len(numbers))
    return value
