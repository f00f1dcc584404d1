"""Codex CLI, unchanged, with a model that never stops asking for another command."""

import json
import os

import pytest
from playwright.sync_api import expect

from agents.models import Conversation
from tests.clients.desk import Desk
from tests.support.waiting import eventually

pytestmark = [pytest.mark.browser, pytest.mark.real_clients]

SCHEMA = {"type": "object", "properties": {"progress": {"type": "string"}}}
# The third time, it waits at a named pipe, so that the Stop finds the loop between two calls.
COMMAND = "echo again >> notes.txt; [ $(wc -l < notes.txt) != 3 ] || cat pipe"


def go_on_for_ever(call):
    call.say('{"progress": "some"}')
    call.use(("exec_command", {"cmd": COMMAND, "login": False, "yield_time_ms": 30_000}))


def test_a_stop_in_the_console_ends_a_coding_agents_loop(
    open_tab, server, provider, alice, sam, tmp_path, cleanup
):
    desk = Desk(tmp_path, server, alice.user, cleanup)
    notes, pipe = desk.folder / "notes.txt", desk.folder / "pipe"
    notes.write_text("")
    os.mkfifo(pipe)
    (desk.folder / "schema.json").write_text(json.dumps(SCHEMA))
    page = open_tab(server.url, "sam").page
    page.goto("/console")
    provider.answer_with(go_on_for_ever)

    codex = desk.codex("--output-schema=schema.json", "Keep notes")
    eventually(lambda: notes.read_text() == "again\n" * 3)
    row = page.get_by_role("row").filter(has_text="Laptop")
    row.get_by_role("button", name="Stop").click()
    expect(row.get_by_role("button", name="Lift")).to_be_visible()
    pipe.write_text("done")

    status, printed = codex.ended()
    assert status == 1
    assert '{"progress": "some"}' in printed
    assert "sam, who is staff, stopped this conversation" in printed
    assert (desk.relay.request_count, len(provider.calls)) == (4, 3)
    assert notes.read_text() == "again\n" * 3
    assert provider.calls[-1].body["response_format"]["json_schema"]["schema"] == SCHEMA
    assert Conversation.objects.count() == 1
