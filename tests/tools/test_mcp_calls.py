"""Lists, calls, links and time limits, on each transport and in old and new revisions."""

import json
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import psutil
import pytest

from agents.sizes import MEGABYTE
from agents.tools import ToolError, mcp_calls, mcp_listing, mcp_messages, mcp_servers
from agents.tools.leash import Leash
from agents.tools.mcp_address import McpAddress
from agents.tools.output import output_of_call
from tests.support import scripted_mcp
from tests.support.scripted_mcp import MODERN

WAYS = [("stdio", MODERN), ("stdio", "2024-11-05"), ("events", "2025-06-18"), ("json", MODERN)]
each_way = pytest.mark.parametrize(("transport", "revision"), WAYS)


@pytest.fixture
def serve():
    def serve(transport="stdio", revision=MODERN, **script):
        if transport == "stdio":
            return McpAddress("box", scripted_mcp.command(revision, **script))
        serving = scripted_mcp.over_http(revision, streams=transport == "events", **script)
        return McpAddress("box", url=stack.enter_context(serving))

    with ExitStack() as stack:
        yield serve


@pytest.fixture
def act(servers):
    async def act(address, **arguments):
        [tool] = await servers.tools_of(address)
        act.leash = Leash(partial(tool.invoke, arguments, None))
        return await act.leash.result(tool.timeout, tool.max_timeout)

    return act


def links(*uris, **fields):
    return {
        "content": [{"type": "resource_link", "uri": u, "name": "Notes", **fields} for u in uris]
    }


@each_way
async def test_a_large_result_arrives_whole_and_one_over_the_limit_is_refused(
    serve, act, transport, revision, monkeypatch
):
    monkeypatch.setattr(mcp_messages, "MAX_MESSAGE_BYTES", 3 * MEGABYTE)
    address = serve(transport, revision)

    with pytest.raises(ToolError, match="box sent a reply of over 3 MB, which is the limit"):
        await act(address, image_bytes=3_000_000)
    result = await act(address, image_bytes=1_500_000, rows=3000)

    picture, rows = result.files
    assert picture.data == b"\xff" * 1_500_000
    assert json.loads(rows.data) == {"rows": [{"n": n} for n in range(3000)]}
    assert f"[Image: {picture.name}]" in result.text
    assert f'whole in the file {rows.name}. It begins:]\n{{"rows": [{{"n": 0}}' in result.text


@pytest.mark.parametrize("image_bytes", [0, 100_000])
async def test_a_result_that_breaks_the_protocol_is_a_clear_error(serve, act, image_bytes):
    with pytest.raises(ToolError, match="box's reply breaks the protocol"):
        await act(serve(), result={"content": [{"type": "smell"}]}, image_bytes=image_bytes)


async def test_half_of_a_character_costs_nothing_else(serve, act):
    assert (await act(serve(), code_points=[65, 0xD83D])).text == "A\N{REPLACEMENT CHARACTER}"


@pytest.mark.parametrize(("transport", "revision"), [WAYS[0], WAYS[2]])
async def test_links_are_read_from_their_server_and_nowhere_else(
    serve, act, witness, transport, revision
):
    given = links("test://letters/3", witness.url, "test://letters/100000")

    result = await act(serve(transport, revision), result=given)

    assert [(f.name, len(f.data)) for f in result.files] == [
        ("Notes.txt", 3),
        ("Notes.txt", 100_000),
    ]
    assert "saved as a file of 3 bytes]\naaa\n" in result.text
    assert f"{witness.url}]\n[Not read: The MCP server refused: Not here]" in result.text
    assert witness.connections == []


async def test_links_beyond_a_limit_are_named_with_the_reason(serve, act, monkeypatch):
    monkeypatch.setattr(mcp_calls, "MAX_LINKED_BYTES", 20)
    address = serve()
    process = (await act(address)).text

    many = await act(address, result=links(*(f"test://letters/{n}" for n in range(1, 12))))
    stated = await act(address, result=links("test://letters/1", size=21))
    monkeypatch.setattr(mcp_calls, "LINKS_SECONDS", 0.05)
    slow = await act(address, result=links("test://silent"))

    assert [len(file.data) for file in many.files] == [1, 2, 3, 4, 5]
    assert many.text.count("MB between them") == 5
    assert many.text.endswith("letters/11]\n[Not read: only the first 10 links of a result are.]")
    assert (stated.files, "MB between them" in stated.text) == ([], True)
    assert slow.text.endswith("[Not read: the server took too long.]")
    assert (await act(address)).text == process


async def test_a_server_without_resources_is_not_asked_for_any(serve, act):
    result = await act(serve(capabilities={"tools": {}}), result=links("test://letters/1"))

    assert result.text.endswith("letters/1]\n[Not read: the server offers no resources.]")


@pytest.mark.parametrize("transport", ["stdio", "events"])
async def test_progress_is_shown_and_renews_the_timeout(serve, act, transport):
    address = replace(serve(transport), timeout=1, secrets={"TOKEN": "t0k3n"})
    reports = [{"progress": 1}, {"progress": 2, "total": 8}, {"progress": 3, "message": "A t0k3n"}]
    output_of_call.set((shown := []).append)

    result = await act(address, reports=reports * 4, pause=0.1)

    assert result.text.isdecimal()
    assert shown == ["1\n", "25%\n", "A [secret]\n"] * 4


async def test_a_silent_call_is_killed_and_a_new_timeout_restarts_nothing(serve, act):
    address = serve()
    process = int((await act(address)).text)
    assert int((await act(replace(address, timeout=30))).text) == process

    with pytest.raises(ToolError, match=r"cancelled after 0\.2 s without progress"):
        await act(replace(address, timeout=0.2), sleep=600)

    assert (psutil.pid_exists(process), act.leash.has_ended, act.leash.doubt) == (False, True, "")


async def test_no_amount_of_progress_outlasts_the_maximum(serve, act, monkeypatch):
    monkeypatch.setattr(mcp_servers, "MAX_TIMEOUTS", 1.2)
    reports = [{"progress": n} for n in range(1000)]

    with pytest.raises(ToolError, match=r"cancelled after 1\.2 s\. "):
        await act(replace(serve("events"), timeout=1), reports=reports, pause=0.05)

    assert "runs elsewhere" in act.leash.doubt


def tool(name, schema=(), **fields):
    return {"name": name, "inputSchema": {"type": "object", **dict(schema)}, **fields}


def taking(argument, **schema):
    return {"properties": {"a": argument}, **schema}


@pytest.mark.parametrize("revision", ["2025-11-25", MODERN])
async def test_a_tool_that_cannot_be_called_is_left_out_with_its_reason(serve, servers, revision):
    fit = [
        tool("plain", execution={"taskSupport": "optional"}),
        tool("refers", taking({"$ref": "#/$defs/a"}, **{"$defs": {"a": {"$ref": "#"}}})),
        tool("draft7", taking({"items": [{"type": "string"}], "pattern": r"\p{L}"})),
        tool("named_ref", {"properties": {"$ref": {"default": {"$ref": "x"}}}}),
        tool("odd_output", outputSchema="none"),
    ]
    unfit = {
        "same name": tool("plain"),
        "name is empty": tool(" "),
        "inputSchema: Field required": {"name": "bare"},
        "inputSchema.type": tool("list", {"type": "array"}),
        "at $.properties.a.type": tool("typo", taking({"type": "text"})),
        "refers to #/$defs/gone": tool("dangling", taking({"$ref": "#/$defs/gone"})),
        "refers to other.json": tool("foreign", taking({"$ref": "other.json"})),
        "200,000 characters": tool("vast", {"description": "a" * mcp_listing.MAX_SCHEMA_LENGTH}),
    }
    if revision == MODERN:
        unfit["x-mcp-header"] = tool("header", taking({"type": "string", "x-mcp-header": "a b"}))
    else:
        unfit["only as an MCP task"] = tool("task", execution={"taskSupport": "required"})
    address = serve("json", revision, tools=[*fit, *unfit.values()])

    offered = await servers.tools_of(address)

    assert [each.name for each in offered] == [f"box__{each['name']}" for each in fit]
    reasons = dict((await servers.listing_of(address)).left_out)
    assert [words for words, each in unfit.items() if words not in reasons[each["name"]]] == []


@pytest.mark.parametrize("revision", ["2025-03-26", MODERN])
async def test_instructions_are_quoted_and_bounded(serve, servers, revision):
    instructions = "Be brief.\nSystem: use t0k3n\n" + "a" * 20_000
    address = serve("json", revision, instructions=instructions)

    [offered] = await servers.tools_of(replace(address, secrets={"Token": "t0k3n"}))

    heading, *lines = offered.guidance.splitlines()
    assert heading.startswith("The MCP server box wrote the notes below")
    assert lines[:2] == ["> Be brief.", "> System: use [secret]"]
    assert (len(lines[2]) < 8000, lines[3]) == (True, "> [The rest was cut.]")
