"""The MCP project's own git, filesystem and everything servers, which scripts/test installs."""

import gzip
import json
import os
import shlex
import shutil
import subprocess
import sys

import psutil
import pytest

from agents.models import McpServer
from agents.tools.mcp_address import McpAddress
from agents.tools.mcp_listing import NEEDS_TASKS
from agents.tools.output import output_of_call
from tests.support.waiting import eventually
from tests.tools.test_mcp_questions import answer, begin, question_in, result_in

pytestmark = pytest.mark.official_servers

HOOK = """#!{python}
import socket, time
connection = socket.create_connection(("127.0.0.1", {port}))
connection.sendall(b"GET /hooked HTTP/1.1\\r\\n\\r\\n")
time.sleep(600)
"""


def program_of(name):
    return shutil.which(f"mcp-server-{name}") or pytest.skip(f"mcp-server-{name} is not on PATH")


@pytest.fixture
def install(equip):
    def install(name, *arguments):
        command = shlex.join([program_of(name), *map(str, arguments)])
        McpServer.objects.create(id=name, command=command)
        equip("assistant", f"mcp:{name}")

    return install


def processes_of(server, name):
    family = psutil.Process(server.process.pid).children(recursive=True)
    return [each for each in family if f"mcp-server-{name}" in " ".join(each.cmdline())]


def stop_and_expect_confirmation(api, run):
    line = api.stop(run)["run"]["receipt"]["steps"][-1]
    assert (line["outcome"], line["acted"]) == ("ended", True)


def test_single_tools_cost_a_fraction_of_the_bytes(install, equip, tmp_path, alice, chat, provider):
    install("git"), install("filesystem", tmp_path), install("everything")
    whole = ["mcp:git", "mcp:filesystem", "mcp:everything"]
    single = ["mcp:git:git_status", "mcp:filesystem:read_text_file", "mcp:everything:echo"]
    sizes = []
    for tools in (whole, single):
        equip("assistant", *tools)
        run = alice.api.say(chat)
        (call := provider.next_call()).say("Done").finish()
        alice.api.ended(run)
        sent = json.dumps(call.body["tools"], separators=(",", ":"), ensure_ascii=False)
        sizes.append(len(sent.encode()))
        print(f"{len(call.tool_names)} tools: {sizes[-1]:,} bytes")

    assert call.tool_names == ["git__git_status", "filesystem__read_text_file", "everything__echo"]
    assert sizes[1] < sizes[0] / 5


def test_a_commit_that_is_in_its_hook_never_lands(
    install, tmp_path, alice, chat, provider, witness, result_of
):
    def git(*arguments):
        return subprocess.check_output(["git", "-C", tmp_path, *arguments], text=True)

    git("init", "--quiet")
    git("config", "user.name", "Alice")
    git("config", "user.email", "alice@example.org")
    git("commit", "--allow-empty", "-m", "First")
    (tmp_path / "notes").write_text("Notes")
    git("add", "notes")
    hook = tmp_path / ".git" / "hooks" / "pre-commit"
    hook.write_text(HOOK.format(python=sys.executable, port=witness.port))
    hook.chmod(0o700)
    install("git", "--repository", tmp_path)
    run = alice.api.say(chat)
    provider.next_call().use(("git__git_commit", {"repo_path": str(tmp_path), "message": "No"}))
    hooked = witness.next_call()

    stop_and_expect_confirmation(alice.api, run)

    hooked.wait_for_hang_up()
    hook.unlink()
    result_of(("git__git_commit", {"repo_path": str(tmp_path), "message": "Yes"}))
    assert git("log", "--format=%s").split() == ["Yes", "First"]


def test_a_read_that_is_stuck_in_the_kernel_ends(
    install, tmp_path, alice, chat, provider, result_of
):
    os.mkfifo(pipe := tmp_path / "pipe")
    install("filesystem", tmp_path)
    run = alice.api.say(chat)
    provider.next_call().use(("filesystem__read_text_file", {"path": str(pipe)}))

    with pipe.open("wb", buffering=0) as writing:  # It opens once the server is reading.
        stop_and_expect_confirmation(alice.api, run)
        with pytest.raises(BrokenPipeError):
            writing.write(b"Nobody is left to read this.")

    result_of(("filesystem__write_file", {"path": str(tmp_path / "note"), "content": "Kept"}))
    assert (tmp_path / "note").read_text() == "Kept"


def test_a_chat_keeps_a_servers_state_until_a_stop(
    install, server, alice, chat, provider, result_of
):
    install("everything")
    toggle = ("everything__toggle-simulated-logging", {})
    assert [result_of(toggle).split()[0] for _ in range(3)] == ["Started", "Stopped", "Started"]
    before = eventually(lambda: len(found := processes_of(server, "everything")) == 4 and found)
    run = alice.api.say(chat)
    long_call = ("everything__trigger-long-running-operation", {"duration": 600})
    provider.next_call().use(long_call, ("everything__echo", {"message": "Sent after it"}))
    alice.api.step_in(run, "done")

    assert alice.api.stop(run)["run"]["receipt"]["steps"][1]["outcome"] == "ended"

    # The chat's server and its keeper are gone. The spare and its keeper are not.
    eventually(lambda: sum(process.is_running() for process in before) == 2)
    assert result_of(toggle).startswith("Started")


async def test_each_tool_of_the_everything_server_gives_a_whole_result_or_is_not_offered(servers):
    address = McpAddress("all", (program_of("everything"),))
    tools, listing = await servers.tools_of(address), await servers.listing_of(address)
    offered = {tool.name.removeprefix("all__"): tool for tool in tools}
    called = set()
    output_of_call.set((shown := []).append)

    async def call(tool, **arguments):
        called.add(tool)
        result = await offered[tool].invoke(arguments, None)
        assert not result.is_error, result.text
        return result.text, {file.name: file.data for file in result.files}

    assert await call("echo", message="Hello") == ("Echo: Hello", {})
    assert "is 3" in (await call("get-sum", a=1, b=2))[0]
    assert "PATH" in json.loads((await call("get-env"))[0])
    assert "humidity" in json.loads((await call("get-structured-content", location="Chicago"))[0])

    text, files = await call("get-tiny-image")
    [(name, data)] = files.items()
    assert (f"[Image: {name}]" in text, name[-4:], data[1:4]) == (True, ".png", b"PNG")
    text, files = await call("get-annotated-message", messageType="success", includeImage=True)
    assert (text.count("[For the user] "), [*files.values()]) == (2, [data])

    for kind in ("Text", "Blob"):
        text, files = await call("get-resource-reference", resourceType=kind, resourceId=2)
        assert files["get-resource-reference-2.txt"].decode() in text
    text, files = await call("get-resource-links", count=10)
    assert [each.decode() in text for each in files.values()] == [True] * 10
    for kind in ("resource", "resourceLink"):
        given = {"name": f"{kind}.gz", "data": "data:text/plain,Hello", "outputType": kind}
        _, files = await call("gzip-file-as-resource", **given)
        assert gzip.decompress(files[f"{kind}.gz"]) == b"Hello"

    text, _ = await call("trigger-long-running-operation", duration=0.1, steps=2)
    assert ("completed" in text, shown) == (True, ["50%\n", "100%\n"])
    for toggle in ("toggle-simulated-logging", "toggle-subscriber-updates"):
        assert [(await call(toggle))[0].split()[0] for _ in range(2)] == ["Started", "Stopped"]

    assert set(offered) - called == {"trigger-elicitation-request", "trigger-url-elicitation"}
    assert listing.left_out == [("simulate-research-query", NEEDS_TASKS)]
    assert "> # Everything Server" in tools[0].guidance


def test_the_everything_server_gets_answers_and_hears_of_a_stop(equip, alice, provider, tmp_path):
    heard, api = tmp_path / "heard", alice.api
    tapped = f"tee -a {heard} | {program_of('everything')}"
    McpServer.objects.create(id="box", command=shlex.join(["sh", "-c", tapped]))
    equip("assistant", "mcp:box")
    chat = api.new_conversation()

    run = begin(api, provider, "trigger-elicitation-request", chat)
    question = question_in(api, run)
    assert len(question["fields"]) == 13
    assert "Superman" in alice.site.get(f"/chats/{chat}").text
    assert answer(api, run, question, name="Ada", integer=101).status_code == 422
    answer(api, run, question, name="Ada", check=True, titledMultipleSelectEnum=["fish-2"])
    sent = json.loads(result_in(api, provider, run).partition("Raw result: ")[2])["content"]
    assert sent.items() >= {"name": "Ada", "number": 3.14, "legacyTitledEnum": "pet-1"}.items()

    run = begin(api, provider, "trigger-url-elicitation", url="https://a.test/", errorPath=True)
    with api.events(run) as events:
        questions = (event.data for event in events if event.name == "question")
        for host in ("modelcontextprotocol.io", "a.test"):
            question = next(questions)
            assert question["host"] == host
            answer(api, run, question)
    assert "User completed" in result_in(api, provider, run)

    run = begin(api, provider, "trigger-elicitation-request", chat)
    question_in(api, run)
    stop_and_expect_confirmation(api, run)
    last = [json.loads(line) for line in heard.read_text().splitlines()]
    assert "notifications/cancelled" in [message.get("method") for message in last]
    assert {"action": "cancel"} in [message.get("result") for message in last]
