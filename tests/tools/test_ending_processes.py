"""A tool that ignores a cancel is killed. A witness sees its connection close, daemon and all."""

import asyncio
import json
import os
import shlex
import signal
from uuid import uuid4

import psutil
import pytest

from agents.models import McpServer
from agents.tools import ToolError, mcp_servers, mcp_session
from agents.tools.child import run_in_child
from agents.tools.leash import Leash
from agents.tools.mcp_address import McpAddress
from tests.support.waiting import eventually
from tests.tools.conftest import COMMAND

pytestmark = pytest.mark.slow

TICKET = ("box__take_ticket", {})


@pytest.fixture
def using(alice, provider, witness):
    """Starts a run in which the tool has connected. Gives the run, and the witness's side."""

    def using(tool, chat=None, api=None):
        api = api or alice.api
        run = api.say(chat or api.new_conversation())
        provider.next_call().use((tool, {"port": witness.port}))
        return run, witness.next_call()

    return using


async def call(servers, chat, name, **arguments):
    tools = await servers.tools_of(McpAddress("box", tuple(COMMAND), is_shared=False), chat)
    return (await next(t for t in tools if t.name == f"box__{name}").invoke(arguments, None)).text


def test_stop_kills_the_chats_own_process_and_no_other(
    stdio, alice, chat, provider, using, result_of
):
    assert [result_of(TICKET), result_of(TICKET)] == ["1", "2"]
    other, waiting = using("box__ask")
    run, resisting = using("box__resist", chat)

    line = alice.api.stop(run)["run"]["receipt"]["steps"][-1]

    resisting.wait_for_hang_up()
    assert (line["outcome"], line["acted"]) == ("ended", True)
    waiting.drop()
    last = provider.next_call()
    assert last.results == ["Answered"]
    last.say("Done").finish()
    assert alice.api.ended(other)["state"] == "done"
    assert result_of(TICKET) == "1"


@pytest.mark.parametrize("how", ["skip", "wrap-up"])
def test_so_do_skip_and_wrap_up(stdio, alice, provider, using, how):
    run, resisting = using("box__resist")
    step = alice.api.step_in(run, "running")["id"]

    alice.api.ok("POST", f"/api/runs/{run}/{f'steps/{step}/skip' if how == 'skip' else how}")

    resisting.wait_for_hang_up()
    provider.next_call().say("Done").finish()
    assert alice.api.ended(run)["steps"][1]["state"] == "skipped"


async def test_so_does_the_tools_time_limit(servers, witness):
    leash = Leash(lambda: call(servers, uuid4(), "resist", port=witness.port))
    resisting = await asyncio.to_thread(witness.next_call)

    with pytest.raises(ToolError, match="cancelled after 0 s"):
        await leash.result(timeout=0)

    assert (leash.has_ended, leash.doubt) == (True, "")
    await asyncio.to_thread(resisting.wait_for_hang_up)


async def test_so_does_the_servers_removal(servers, witness):
    calling = asyncio.create_task(call(servers, uuid4(), "resist", port=witness.port))
    resisting = await asyncio.to_thread(witness.next_call)

    servers.keep_only([])

    resisting.wait_for_hang_up()  # It blocks the loop, so the SDK's slow ending has no part.
    with pytest.raises(ToolError, match="effects of this call are unknown"):
        await calling


def test_so_does_the_workers_own_death(stdio, equip, alice, start_server, using):
    equip("assistant", "mcp:box", "block")
    server = start_server()
    held = [using(tool, api=alice.api_at(server))[1] for tool in ("box__resist", "block")]
    family = psutil.Process(server.process.pid).children(recursive=True)

    server.end(signal.SIGKILL)

    for connection in held:
        connection.wait_for_hang_up()
    eventually(lambda: not any(map(is_at_work, family)))


def is_at_work(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_call_that_shared_the_killed_process_is_repeated_only_if_it_reads(
    stdio, alice, chat, provider, witness
):
    run = alice.api.say(chat)
    provider.next_call().use(
        *((f"box__{n}", {"port": witness.port}) for n in ("hold", "ask", "look"))
    )
    for _ in range(3):
        witness.next_call()
    skipped = alice.api.step_in(run, "running", "box__hold")["id"]

    alice.api.ok("POST", f"/api/runs/{run}/steps/{skipped}/skip")

    witness.next_call().drop()
    _, asked, looked = provider.next_call().results
    assert ("restarted, to end another call" in asked, looked) == (True, "Answered")


def test_a_shared_server_is_killed_only_when_no_other_call_is_in_flight(
    stdio, alice, provider, using, result_of
):
    McpServer.objects.update(is_shared=True)
    other, waiting = using("box__ask")
    run, cooperating = using("box__hold")

    step = alice.api.stop(run)["run"]["steps"][-1]

    cooperating.wait_for_hang_up()
    assert (step["state"], step["note"]) == ("unconfirmed", mcp_session.IN_OTHER_USE)
    waiting.drop()
    last = provider.next_call()
    assert last.results == ["Answered"]
    last.say("Done").finish()
    alice.api.ended(other)
    assert result_of(TICKET) == "1"

    run, resisting = using("box__resist")
    assert alice.api.stop(run)["run"]["steps"][-1]["state"] == "stopped"
    resisting.wait_for_hang_up()
    assert result_of(TICKET) == "1"


async def test_processes_are_bounded_in_number_and_idle_time(servers, witness, monkeypatch):
    monkeypatch.setattr(mcp_servers, "MAX_CHAT_PROCESSES", 1)
    first, second = uuid4(), uuid4()
    busy = asyncio.create_task(call(servers, first, "ask", port=witness.port))
    waiting = await asyncio.to_thread(witness.next_call)
    with pytest.raises(ToolError, match="1 MCP processes are busy"):
        await call(servers, second, "take_ticket")
    waiting.drop()
    await busy

    pids = [int((await call(servers, chat, "whoami")).split()[0]) for chat in (first, second)]
    await asyncio.to_thread(eventually, lambda: not psutil.pid_exists(pids[0]))
    servers.end_idle()
    assert (await call(servers, second, "whoami")).startswith(f"{pids[1]} ")

    monkeypatch.setattr(mcp_servers, "IDLE_SECONDS", 0)
    servers.end_idle()
    await asyncio.to_thread(eventually, lambda: not psutil.pid_exists(pids[1]))


@pytest.mark.parametrize(
    ("command", "is_elsewhere"),
    [
        ("/usr/bin/docker run -i image", True),
        ("npx -y mcp-remote@latest https://example.org", True),
        ("env DOCKER_CONTEXT=build /usr/bin/docker run -i image", True),
        ("sh -c 'cd /srv && docker run -i image'", True),
        ("uv tool run mcp-proxy==1.0 https://example.org", True),
        ("uvx mcp-server-git --repository /srv/docker", False),
        ("mcp-server-filesystem /srv/docker", False),
    ],
)
def test_killing_a_go_between_confirms_nothing(command, is_elsewhere):
    assert McpAddress("box", tuple(shlex.split(command))).runs_elsewhere == is_elsewhere


def test_a_python_tool_that_succeeds_may_leave_a_daemon_and_nothing_else(equip, result_of):
    equip("assistant", "launch")

    daemon, child = json.loads(result_of(("launch", {})))

    assert (is_at_work(psutil.Process(daemon)), psutil.pid_exists(child)) == (True, False)
    os.kill(daemon, signal.SIGKILL)


async def cancel_during_the_spawn(cancel):
    """Holds the loop between a keeper's birth and its pipes' hook-up. Gives its command."""
    me = psutil.Process()
    earlier = set(me.children())
    while not (keepers := set(me.children()) - earlier):  # noqa: ASYNC110
        await asyncio.sleep(0)
    [command] = eventually(keepers.pop().children)
    cancel()
    return command


async def test_a_server_that_is_closed_as_it_starts_leaves_no_process():
    session = mcp_session.Session(McpAddress("box", ("cat",)))

    command = await cancel_during_the_spawn(session.close)
    await session.task

    assert not is_at_work(command)


async def test_nor_does_a_child_whose_request_is_dropped_as_it_starts():
    request = asyncio.create_task(run_in_child(signal.pause))

    command = await cancel_during_the_spawn(request.cancel)
    await asyncio.wait([request], timeout=30)

    assert (request.cancelled(), is_at_work(command)) == (True, False)
