"""What the model and the workspace get of each kind of content."""

import base64
import json

import pytest
from mcp import types

from agents.tools.definition import MAX_RESULT_LENGTH
from agents.tools.mcp_address import McpAddress
from agents.tools.mcp_results import MAX_FILES, MAX_QUOTED_LENGTH, whole_result

BINARY = bytes(range(256))
ENCODED = base64.b64encode(BINARY).decode()
SECRET = 'se"cret'


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def image(data=ENCODED, kind="image/png"):
    return {"type": kind.partition("/")[0], "data": data, "mimeType": kind}


def resource(uri="file:///notes.md", audience=None, **contents):
    annotations = {"audience": audience}
    return {"type": "resource", "resource": {"uri": uri, **contents}, "annotations": annotations}


def read(*content, schema=None, **fields):
    tool = types.Tool(name="draw", input_schema={}, output_schema=schema)
    result = types.CallToolResult.model_validate({"content": content, **fields})
    return whole_result(tool, result, {}, McpAddress("box", secrets={"TOKEN": SECRET}).redact)


@pytest.mark.parametrize("is_error", [False, True])
def test_structured_content_follows_a_summary(is_error):
    result = read(text("One town"), structuredContent={"town": "北京"}, isError=is_error)

    assert (
        result.text == "Error: " * is_error + 'One town\n\n[Structured content]\n{"town": "北京"}'
    )
    assert result.is_error == is_error


@pytest.mark.parametrize(
    ("texts", "structured"),
    [
        (['{\n  "b": 2,\n  "a": "\\u00e9"\n}'], {"a": "é", "b": 2}),
        (["Found it", '{"a": 1}'], {"a": 1}),
        (["[1, 2]"], [1, 2]),
        (["5"], {"result": 5}),
        (["5"], {"result": "5"}),
        (["A file's text"], {"content": "A file's text"}),
        (['{"a": 1}', '{"a": 2}'], {"result": [{"a": 1}, {"a": 2}]}),
    ],
)
def test_structured_content_that_the_text_spells_out_is_not_doubled(texts, structured):
    assert read(*map(text, texts), structuredContent=structured).text == "\n\n".join(texts)


@pytest.mark.parametrize("structured", [{"a": 1}, {}, {"result": []}, 0, False])
def test_structured_content_alone_is_the_result(structured):
    assert read(structuredContent=structured).text == json.dumps(structured)


def test_a_result_that_departs_from_its_schema_is_given_with_a_warning():
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}

    warning, given = read(structuredContent={"n": "x"}, schema=schema).text.split("\n\n")

    assert "output schema: at $.n, 'x' is not of type 'integer'" in warning
    assert given.endswith('{"n": "x"}')
    assert read(structuredContent={"n": 1}, schema=schema).text == '{"n": 1}'
    assert read(structuredContent={"n": 1}, schema={"$ref": "other.json"}).text == '{"n": 1}'


def test_checks_whose_time_has_no_bound_are_left_out():
    names = {"uniqueItems": True, "items": {"type": "string", "pattern": r"^(\w+\s?)*$"}}
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "properties": {"names": names, "next": {"$ref": "#"}},
    }

    def is_warned_of(*names):
        return "schema" in read(structuredContent={"next": {"names": [*names]}}, schema=schema).text

    assert (is_warned_of("a!", "a!"), is_warned_of(1)) == (False, True)


@pytest.mark.parametrize(
    ("block", "name"),
    [
        (image(), "draw-40aff2.png"),
        (image(base64.encodebytes(BINARY).decode(), "image/webp"), "draw-40aff2.webp"),
        (image(base64.urlsafe_b64encode(BINARY).decode().rstrip("=")), "draw-40aff2.png"),
        (image(kind="audio/wav"), "draw-40aff2.wav"),
        (image(kind="audio/unheard-of"), "draw-40aff2.bin"),
        (resource("file:///a/Q3%20sales.xlsx?v=2", blob=ENCODED), "Q3 sales.xlsx"),
        (resource("file:///a/..%2F..%2Fb%0A.zip", blob=ENCODED), "b_.zip"),
        (resource("db://reports/7", blob=ENCODED, mimeType="application/pdf"), "draw-7.pdf"),
        (resource("urn:x", blob=ENCODED), "draw.bin"),
    ],
)
def test_bytes_become_a_file_with_a_fitting_name(block, name):
    assert [(file.name, file.data) for file in read(block).files] == [(name, BINARY)]


def test_a_damaged_file_is_named_and_the_rest_is_kept():
    result = read(image("not base64!"), text("Drawn"), image())

    assert result.text.split("\n\n") == [
        "[Image, left out because its base64 is damaged]",
        "Drawn",
        "[Image: draw-40aff2.png]",
    ]
    assert len(result.files) == 1


def test_base64_is_not_repeated_in_structured_content():
    result = read(image(), structuredContent={"content": [image()]})

    assert '"data": "[saved as a file]"' in result.text


@pytest.mark.parametrize(
    ("words", "audience", "is_quoted", "is_saved"),
    [
        ("Short", None, True, True),
        ("Short", ["user", "assistant"], True, True),
        ("Short", ["assistant"], True, False),
        ("Short", ["user"], False, True),
        ("Long" * MAX_QUOTED_LENGTH, ["assistant"], False, True),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_text_resource_is_quoted_and_saved_as_suits_it(words, audience, is_quoted, is_saved):
    result = read(resource(text=words, audience=audience))

    assert (words in result.text, "file:///notes.md" in result.text) == (is_quoted, True)
    assert [(f.name, f.data) for f in result.files] == [("notes.md", words.encode())] * is_saved


def test_the_model_is_told_what_is_meant_for_the_user():
    assert read(text("Done", annotations={"audience": ["user"]})).text == "[For the user] Done"


def test_a_long_result_is_whole_in_a_file():
    words = "é" * MAX_RESULT_LENGTH

    result = read(text(words), text("The end"))

    [file] = result.files
    assert file.data.decode() == f"{words}\n\nThe end"
    assert result.text.startswith(
        f"[The result has 20,009 characters, and is whole in the file {file.name}"
    )
    assert len(result.text) <= MAX_RESULT_LENGTH
    assert read(text(words)).files == []


def test_files_beyond_the_limit_are_named():
    result = read(*(resource(f"file:///{n}.bin", blob=ENCODED) for n in range(MAX_FILES + 1)))

    assert len(result.files) == MAX_FILES
    assert result.text.endswith("50.bin, not saved because a result may have only 50 files]")


def test_no_part_gives_a_secret_away():
    blob = base64.b64encode(SECRET.encode()).decode()
    parts = text(SECRET), resource(text=SECRET), resource(f"x://h/{SECRET}.txt", blob=blob)

    result = read(*parts, structuredContent={"token": SECRET})

    everything = result.text + str([(file.name, file.data) for file in result.files])
    assert "cret" not in everything.replace("[secret]", "")
    assert [file.data for file in result.files] == [b"[secret]"] * 2
