"""Real MCP servers, on both transports."""

import os
import signal
import subprocess

import psutil
import pytest

from agents.models import McpServer
from agents.tools import ToolError, mcp_servers, mcp_session
from tests.support.services import accepts_connections, free_port
from tests.support.waiting import eventually
from tests.tools.conftest import COMMAND


@pytest.fixture(scope="module")
def http_url():
    port = free_port()
    with subprocess.Popen([*COMMAND, str(port)]) as process:
        eventually(lambda: accepts_connections(port))
        yield f"http://127.0.0.1:{port}/mcp"
        process.kill()


@pytest.fixture(params=["stdio", "http"])
def either(request, equip):
    if request.param == "stdio":
        return request.getfixturevalue("stdio")
    equip("assistant", "mcp:box")
    McpServer.objects.create(id="box", url=request.getfixturevalue("http_url"))


def test_tools_are_offered_and_called(either, provider, result_of):
    assert result_of(("box__take_ticket", {})).isdecimal()
    refuse = next(name for name in provider.calls[0].tool_names if "files_refuse" in name)
    assert "Not today" in result_of((refuse, {}))


def test_a_remote_server_sees_the_cancel_and_stays_unconfirmed(
    equip, http_url, alice, chat, provider, witness, result_of
):
    equip("assistant", "mcp:box")
    McpServer.objects.create(id="box", url=http_url)
    run = alice.api.say(chat)
    provider.next_call().use(("box__hold", {"port": witness.port}))
    held = witness.next_call()

    step = alice.api.stop(run)["run"]["steps"][-1]

    held.wait_for_hang_up()
    assert (step["state"], step["note"]) == ("unconfirmed", mcp_session.RUNS_ELSEWHERE)
    assert result_of(("box__take_ticket", {})).isdecimal()


def test_a_dead_server_gives_a_clear_error_and_is_restarted(stdio, result_of):
    first, *environment = result_of(("box__whoami", {})).split()
    assert environment == ["hello", "[secret]"]

    assert "MCP server box died" in result_of(("box__die", {}))
    second = result_of(("box__whoami", {})).split()[0]
    os.kill(int(second), signal.SIGKILL)  # While idle, this time.

    assert result_of(("box__whoami", {})).split()[0] not in {first, second}


@pytest.mark.parametrize(
    "fields", [{"command": "no-such-program"}, {"command": "false"}, {"url": "closed"}]
)
def test_a_server_that_cannot_start_is_named_and_the_agent_goes_on(equip, result_of, fields):
    equip("assistant", "mcp:box", "echo")
    url = f"http://127.0.0.1:{free_port()}/mcp" if "url" in fields else ""
    McpServer.objects.create(id="box", **fields | {"url": url})

    assert result_of(("echo", {"text": "a"})) == "a"

    assert "The MCP server box is unavailable" in result_of.run["steps"][0]["note"]


@pytest.mark.parametrize(
    ("command", "told"),
    [
        ("no-such-program", "it exited, saying: no-such-program: No such file or directory"),
        ("false", "it exited without a word."),
        (
            """sh -c 'echo "Bad $0 $2 $API_TOKEN" >&2; echo " at x" >&2' db://u:pw1@h --key k2""",
            "it exited, saying: Bad db://u:[secret]@h [secret] [secret]",
        ),
    ],
)
def test_a_command_that_dies_at_its_start_shows_its_last_words(stdio, server, root, command, told):
    McpServer.objects.update(command=command)

    root.site.submit("/admin/agents/mcpserver/", action="list_tools", _selected_action="box")

    assert f"box is unavailable: {told}<" in root.site.get("/admin/").text
    assert "very-secret-token" not in server.log


@pytest.mark.parametrize(
    ("argument", "variables", "said", "shown"),
    [
        ("Authorization: Bearer t0k3n", {}, "Using Bearer t0k3n", "Using Bearer [secret]"),
        ("https://h/?team=a&token=t0k3n&b=c", {}, "Bad t0k3n for a", "Bad [secret] for a"),
        ("", {"PASSWORD": "an owl"}, "Bad: an owl", "Bad: [secret]"),
        ("", {"GITHUB_PAT": "ghp_12345", "MODE": "on"}, "ghp_12345 is gone", "[secret] is gone"),
    ],
)
def test_a_servers_own_words_give_no_secret_away(argument, variables, said, shown):
    address = mcp_servers.McpAddress("box", ("server", argument), secrets=variables)

    assert address.redact_own_words(said) == shown


def test_a_server_ends_with_the_app(stdio, start_server, alice, result_of):
    server = start_server()
    pid = int(result_of(("box__whoami", {}), api=alice.api_at(server)).split()[0])

    assert server.end() == 0

    assert not psutil.pid_exists(pid)


def test_only_a_superuser_configures_servers_and_secrets_are_never_shown(sam, root, http_url):
    add = "/admin/agents/mcpserver/add/"
    assert sam.site.get(add).status_code == 403
    secrets = "X-Token: very-secret-token"

    both = root.site.submit(add, id="box", url=http_url, command="x", secrets=secrets).text
    root.site.submit(add, id="box", url=http_url, secrets=secrets)
    root.site.submit("/admin/agents/mcpserver/", action="list_tools", _selected_action="box")

    page = root.site.get("/admin/agents/mcpserver/box/change/").text
    assert "either a command or a URL" in both
    assert "box__whoami" in page
    assert McpServer.objects.get().address().secrets == {"X-Token": "very-secret-token"}
    assert "very-secret" not in both + page + str(McpServer.objects.values())


def test_a_busy_server_is_not_taken_for_dead_by_another_run(stdio, alice, chat, provider, witness):
    McpServer.objects.update(is_shared=True)
    alice.api.say(chat)
    provider.next_call().use(("box__freeze", {"port": witness.port}))
    frozen = witness.next_call()

    alice.api.say(alice.api.new_conversation())
    assert "box__freeze" in provider.next_call().tool_names
    frozen.drop()

    assert provider.next_call().results == ["Thawed"]


async def test_a_server_that_hangs_at_its_start_is_waited_for_once(monkeypatch):
    monkeypatch.setattr(mcp_session, "START_SECONDS", 0)
    servers, address = mcp_servers.McpServers(), mcp_servers.McpAddress("box", ("sleep", "60"))
    sessions = set()

    for _ in range(2):
        with pytest.raises(ToolError, match="did not start"):
            await servers.tools_of(address)
        sessions |= set(servers._sessions.values())

    assert len(sessions) == 1
    await servers.close()


@pytest.mark.parametrize("state", ["unchecked", "working"])
def test_stop_does_not_wait_for_a_server_that_is_starting(
    alice, chat, provider, witness, equip, state
):
    equip("assistant", "mcp:box")
    McpServer.objects.create(id="box", url=witness.url, state=state)
    run = alice.api.say(chat)
    witness.next_call()

    assert alice.api.stop(run)["run"]["state"] == "stopped"

    assert provider.connections == []
