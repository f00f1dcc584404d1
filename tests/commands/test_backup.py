import json
import shutil
import zipfile
from pathlib import Path

import pytest
from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connection

from agents.backups.restoring import restore_backup
from agents.errors import Problem
from agents.management.commands.restore import refuse_unless_empty
from agents.models import Document, Install, McpServer, Provider, Run, Token
from agents.runner import workers
from agents.wording import Wording
from agents.workspace import recording
from tests.support.client import Api, Site
from tests.support.projects import ProjectOf, move
from tests.support.server import manage
from tests.support.waiting import eventually
from tests.support.workspace import answer_changing, change_files, content_of, workspace_of

RELEASED = Path(__file__).with_name("released")


def succeeds(*arguments, **variables):
    result = manage(*map(str, arguments), **variables)
    assert result.returncode == 0, result.stderr
    return result.stdout


def contents(backup):
    with zipfile.ZipFile(backup) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def test_a_backup_made_while_serving_restores_whole(
    start_server, alice, sam, chat, provider, equip, result_of, unused, tmp_path, cleanup
):
    equip("assistant", "search_knowledge", "echo")
    alice.user.groups.create(name="Editors")
    died = Wording("{name} died.", name="box")
    McpServer.objects.create(id="box", command="x", listed_tools=[{"name": "a"}], last_error=died)
    me = alice.api.ok("PATCH", "/api/me", json={"instructions": "简短", "enterWhileLive": "queue"})
    prompt = alice.api.ok("POST", "/api/prompts", json={"name": "Review", "text": "Review:"})
    own = {"name": "Poet", "starters": ["A sonnet"], "people": ["sam"], "groups": ["Editors"]}
    own = alice.api.ok("POST", "/api/my/agents", json=own)
    alice.api.put("/api/my/pinned-agents/assistant")
    models = f"/api/providers/{Provider.objects.get().pk}/models"
    big = {"name": "big", "isOffered": True, "groups": ["Editors"], "cachedInputPrice": "0.003625"}
    big, staff_token = sam.api.ok("PATCH", models, json=big), Token.objects.issue(sam.user)
    opened = sam.api.ok("PUT", "/api/member-tools", json={"name": "wait", "groups": ["Editors"]})
    files = {"file": ("leave.txt", "年假 is long".encode())}
    sam.site.post("/manage/agents/assistant/documents/upload", files=files)
    eventually(Document.objects.filter(state="ready").exists)
    result_of(("echo", {"text": "é\u2028😀"}))
    made = {"a/large.bin": bytes(range(256)) * 9000, "empty": b""}
    answer_changing(alice.api, provider, chat, made)
    project = ProjectOf(alice.api)
    project.add("brief.bin", b"\0Brief")
    project.share("Editors", "edit", "groups")
    described = alice.api.ok("GET", project.path)
    move(alice.api, chat, project.id)
    alice.api.ok("PUT", f"/api/conversations/{chat}/groups/Editors", json={"role": "watch"})
    made["brief.bin"] = b"\0Brief"
    token, messages = Token.objects.issue(alice.user), alice.api.messages(chat)
    live = alice.api.say(alice.api.new_conversation())
    provider.next_call()
    change_files(live, {"so-far.txt": b"So far"})
    busy = Run.objects.get(pk=live).conversation_id
    recording.reserve(busy, [content_of(b"Still being written")])

    backup, cookies = tmp_path / "a.zip", alice.site.cookies
    assert "2 users, 2 conversations" in succeeds("backup", backup)
    assert alice.api.stop(live)["aborted"]
    succeeds("restore", backup, **unused)

    succeeds("backup", tmp_path / "b.zip", **unused)
    assert contents(tmp_path / "b.zip") == contents(backup)
    assert backup.stat().st_mode & 0o077 == 0
    server = start_server(**unused)
    api = cleanup.enter_context(Api(server.url, token))
    assert [api.ok("GET", f"/api/{each}") for each in ("me", "prompts")] == [
        me,
        {"prompts": [prompt]},
    ]
    assert cleanup.enter_context(Site(server.url, cookies=cookies)).get("/").is_success
    assert (api.messages(chat), api.run(live)["error"]["code"]) == (messages, "worker_lost")
    assert [workspace_of(api, pk) for pk in (chat, busy)] == [made, {"so-far.txt": b"So far"}]
    assert api.ok("GET", "/api/my/agents")["agents"] == [own]
    assert api.ok("GET", "/api/my/pinned-agents") == {"agentIds": ["assistant"]}
    assert api.ok("GET", project.path) == described
    assert api.ok("GET", f"/api/conversations/{chat}")["groups"][0]["group"] == "Editors"
    assert "年假 is long" in result_of(("search_knowledge", {"query": "年假"}), api=api)
    assert big in cleanup.enter_context(Api(server.url, staff_token)).ok("GET", models)["models"]
    with Api(server.url, staff_token) as staff:
        assert staff.ok("GET", "/api/member-tools") == opened
    assert provider.calls[-1].headers["Authorization"] == "Bearer sk-very-secret"
    assert "in use" in manage("restore", str(backup), **unused).stderr


@pytest.mark.slow
def test_a_released_sqlite_folder_moves_here_under_another_secret(
    start_server, scripted, empty, tmp_path, cleanup
):
    """`released/` is a data folder that the first release wrote."""
    old = {"STOPPROJECT_DATA_DIR": tmp_path / "old", "DATABASE_URL": ""}
    shutil.unpack_archive(RELEASED / "data-folder.zip", tmp_path / "old")
    expected = json.loads((RELEASED / "expected.json").read_text())
    empty["STOPPROJECT_SECRET_KEY"] = "another secret"

    succeeds("backup", tmp_path / "a.zip", **old)
    succeeds("restore", tmp_path / "a.zip", **empty)

    probe = (
        "print(Provider.objects.get().api_key, Document.objects.get().file.read(),"
        "User.objects.create_user('new').pk)"
    )
    assert succeeds("shell", "-v0", "-c", probe, **empty) == "sk-released b'Ten days of leave' 2\n"
    # The old folder is on SQLite either way, so the run on PostgreSQL need not open it again.
    for install in [empty] if settings.USES_POSTGRESQL else [old, empty]:
        api = cleanup.enter_context(Api(start_server(**install).url, expected["token"]))
        assert [list(m) for m in api.messages(expected["chat"])] == expected["messages"]


@pytest.mark.slow
def test_a_damaged_backup_leaves_the_install_empty(alice, unused, tmp_path):
    succeeds("backup", good := tmp_path / "good.zip")
    with zipfile.ZipFile(bad := tmp_path / "bad.zip", "w") as zipped:
        for name, data in (contents(good) | {"uploads/../outside": b"x"}).items():
            zipped.writestr(name, data)

    assert "is damaged" in manage("restore", str(bad), **unused).stderr

    assert not (tmp_path / "new" / "outside").exists()
    # The failure has left no table, so this is also a restore into a new install.
    succeeds("restore", good, **unused)
    assert "already holds data" in manage("restore", str(good), **unused).stderr


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format": 2}, "newer release"),
        ({"migrations": [["agents", "9999_later"]]}, "newer release"),
        ({"product": "other"}, "no backup of stopproject"),
        (None, "no backup of stopproject"),
    ],
)
def test_a_file_that_cannot_be_restored_says_why(db, tmp_path, change, words):
    manifest = {"product": "stopproject", "format": 1, "migrations": [], "rows": {}}
    (path := tmp_path / "a.zip").write_text("Not a ZIP file")
    if change:
        with zipfile.ZipFile(path, "w") as zipped:
            zipped.writestr("manifest.json", json.dumps(manifest | change))

    with pytest.raises(Problem, match=words):
        restore_backup(path, keeps_own_secret=False)


def test_a_backup_replaces_no_other_file_and_names_a_bad_place(transactional_db, tmp_path):
    with zipfile.ZipFile(notes := tmp_path / "notes.docx", "w") as zipped:
        zipped.writestr("word/document.xml", "Mine")

    with pytest.raises(CommandError, match="not replaced"):
        call_command("backup", notes)
    with pytest.raises(CommandError, match="No such file"):
        call_command("backup", tmp_path / "missing" / "a.zip")


def test_a_backup_is_refused_under_another_secret_than_the_servers(transactional_db, tmp_path):
    Install.objects.create(secret_digest="of another secret")

    with pytest.raises(CommandError, match="another secret"):
        call_command("backup", tmp_path / "a.zip")

    assert list(tmp_path.iterdir()) == []


def test_another_programs_database_is_not_restored_into(db, monkeypatch):
    monkeypatch.setattr(workers, "on_this_folder", list)
    workers.with_lease().delete()
    refuse_unless_empty()
    with connection.cursor() as cursor:
        cursor.execute("CREATE TABLE shop_order (id integer)")

    with pytest.raises(CommandError, match="already holds data"):
        refuse_unless_empty()
