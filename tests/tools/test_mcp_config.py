"""What people paste: each program's way of listing servers, and the slips made in copying it."""

import json

import pytest

from agents.errors import Refusal
from agents.tools.mcp_config import read_config
from agents.tools.mcp_masking import masked, masked_command

KEY = "very-secret"
TIME = {"command": "uvx", "args": ["mcp-server-time", "--zone", "A B"], "env": {"KEY": KEY}}
WORDS = ["uvx", *TIME["args"]]
URL = "https://mcp.linear.test/mcp"
ENTRY, DESKTOP = json.dumps(TIME), json.dumps({"mcpServers": {"time": TIME}}, indent=2)


@pytest.mark.parametrize(
    "text",
    [
        DESKTOP,
        "\ufeff" + DESKTOP.replace("\n", "\r\n").replace("  ", "\xa0\xa0"),
        f"```json\n{DESKTOP}\n```\n",
        DESKTOP[1:-1],
        ENTRY,
        f'"time": {ENTRY},',
        f'// Mine\n"time": {ENTRY} // Its end',
        f'/* {{ */ {{"time": {ENTRY},}}',
        f"{{mcpServers: {{'time': {ENTRY}, // A comment\n}},}}",
        json.dumps({"servers": {"time": TIME | {"type": "stdio"}}}),
        json.dumps({"mcp": {"servers": {"time": TIME}}}),
        json.dumps({"mcpServers": [TIME | {"name": "time"}]}),
        json.dumps({"mcpServers": {"time": TIME | {"disabled": False, "autoApprove": []}}}),
        json.dumps(
            {"mcp": {"time": {"type": "local", "command": WORDS, "environment": TIME["env"]}}}
        ),
        json.dumps(
            {
                "context_servers": {
                    "time": {"command": {"path": "uvx", "args": WORDS[1:], "env": TIME["env"]}}
                }
            }
        ),
        json.dumps({"time": {"command": "uvx mcp-server-time --zone 'A B'", "env": TIME["env"]}}),
    ],
)
def test_each_way_of_writing_a_command_reads_alike(text):
    config = read_config(text)

    [entry] = config.entries
    assert (entry.name, [*entry.command], entry.secrets) == ("time", WORDS, {"KEY": KEY})
    assert (entry.fault, entry.notes, config.notes) == ("", [], [])


@pytest.mark.parametrize(
    "text",
    [
        f" {URL}\n",
        json.dumps({"url": URL}),
        json.dumps({"servers": {"linear": {"type": "http", "url": URL}}}),
        json.dumps({"mcpServers": {"linear": {"serverUrl": URL}}}),
        json.dumps({"mcpServers": {"linear": {"httpUrl": URL}}}),
        json.dumps({"mcpServers": {"linear": {"transport": "streamable-http", "url": URL}}}),
    ],
)
def test_each_way_of_writing_an_address_reads_alike(text):
    [entry] = read_config(text).entries

    assert (entry.name, entry.url, entry.fault, entry.notes) == ("linear", URL, "", [])


def test_values_stay_as_they_were_written():
    text = """{"url": {"command": "/opt/My App/run", "args": [1.10, "--header", "A: ${B}"],
               "env": {"PORT": 8080, "ON": true, "B": "a\\\\d\\nb"}}}"""

    [entry] = read_config(text).entries

    assert (entry.name, entry.command) == (
        "url",
        ("/opt/My App/run", "1.10", "--header", "A: ${B}"),
    )
    assert entry.secrets == {"PORT": "8080", "ON": "true", "B": "a\\d\nb"}


def test_whatever_is_left_out_is_named():
    entry = {"command": "cmd", "args": ["/c", "npx", "/path/to/x"], "timeout": 60, "trust": False}

    config = read_config(json.dumps({"inputs": [1], "servers": {"a": entry}}))

    assert config.entries[0].command == ("npx", "/path/to/x")
    said = " ".join([*config.notes, *config.entries[0].notes])
    assert [
        word for word in ("inputs", "cmd /c", "example", "timeout", "trust") if word not in said
    ] == []


@pytest.mark.parametrize(
    ("entry", "fault"),
    [
        ({"type": "sse", "url": URL}, "old SSE"),
        ({"url": "https://a.test/sse"}, "old SSE"),
        ({"type": "ws", "url": URL}, "Its type must be"),
        ({"url": URL, "command": "a"}, "only one"),
        ({"args": [KEY]}, "needs either"),
        (KEY, "needs a “command”"),
        (
            {"url": URL, "headers": {"A": KEY + " ${input:token}"}},
            "“A” holds the placeholder “input:token”",
        ),
        ({"command": "a", "env": {"A": "${A:-" + KEY + "}"}}, "the placeholder “A”"),
        ({"command": "a", "args": ["${workspaceFolder}"]}, "“args” holds the placeholder"),
        ({"command": "a", "args": KEY}, "must be a list"),
        ({"command": "a", "env": [KEY]}, "names and values"),
        ({"command": "a", "env": {"A": {"b": KEY}}}, "not text"),
        ({"command": "a", "args": ["\0"]}, "not text"),
        ({"command": f"a '{KEY}"}, "not closed"),
        ({"command": "C:\\node.exe", "args": ["a"]}, "Windows"),
        ({"command": "a", "cwd": "/srv"}, "“cwd”"),
        ({"command": "a", "envFile": ".env"}, "“envFile”"),
    ],
)
def test_a_faulty_server_is_told_of_without_its_values(entry, fault):
    [found] = read_config(json.dumps({"mcpServers": {"a": entry}})).entries

    assert fault in found.fault
    assert KEY not in found.fault


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("", "No server"),
        ('{"mcpServers": {}}', "No server"),
        ('{"theme": "dark"}', "No server"),
        (f"npx server --key {KEY}", "neither JSON nor an address"),
        (DESKTOP[:-1], "ends too soon"),
        (DESKTOP.replace('"uvx",', '"uvx"'), "line 5, column 7"),
        (DESKTOP.replace('"uvx"', "“uvx”"), "Line 4 has curly"),
        (DESKTOP.replace(KEY, KEY + "\\d"), "Line 11 has a single backslash"),
        (f'"a": {ENTRY}, "a": {ENTRY}', "“a” is there twice"),
        ("[" * 5000, "nested too deeply"),
        (" " * 20_001, "at most 20,000 characters"),
        (f"{URL}\n" * 51, "at most 50 servers"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_text_is_told_of_without_being_quoted(text, fault):
    with pytest.raises(Refusal, match=fault) as refused:
        read_config(text)

    assert KEY not in refused.value.message


@pytest.mark.parametrize(
    "command",
    [
        f"run --api-key {KEY}",
        f"run --token={KEY}",
        f"run postgresql://me:{KEY}@db/sales",
        f"run --header 'Authorization: Bearer {KEY}'",
        f"""run --config '{{"apiKey": "{KEY}"}}'""",
        f"run {KEY}-a1b2c3d4e5f6a7b8c9d0e1",
    ],
)
def test_a_secret_in_a_command_is_hidden(command):
    assert KEY not in masked_command(command)
    assert "[secret]" in masked_command(command)


def test_ordinary_words_are_not_hidden():
    command = 'npx -y @modelcontextprotocol/server-sequential-thinking@2025.7.1 "/srv/a b"'

    assert (masked_command(command), masked(URL)) == (command, URL)
