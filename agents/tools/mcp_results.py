"""Turns all that an MCP tool returned into text for the model and files for the workspace.

Its cost grows with the result, so it is work for a thread.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias

from agents.llm import bulk
from agents.llm.events import storable
from agents.tools import mcp_files, mcp_schemas
from agents.tools.definition import MAX_RESULT_LENGTH, ToolFile, ToolResult

if TYPE_CHECKING:
    from mcp import types

MAX_FILES = 50
MAX_QUOTED_LENGTH = 8000
MAX_CHECKED_LENGTH = 1_000_000
LABEL_LENGTH = 500

Contents: TypeAlias = "types.TextResourceContents | types.BlobResourceContents"
# For the URI of each link, what it holds, or why it was not read.
Linked: TypeAlias = Mapping[str, Sequence[Contents] | str]

# The SDKs and the official servers put a result that is not an object under one of these.
_WRAPPERS = (["result"], ["content"])


def whole_result(
    tool: "types.Tool", result: "types.CallToolResult", linked: Linked, redact: Callable[[str], str]
) -> ToolResult:
    reading = _Reading(tool.name, linked, redact)
    parts = [reading.words_for(block) for block in result.content]
    if (structured := result.structured_content) is not None:
        texts = [block.text for block in result.content if block.type == "text"]
        written = bulk.as_json(structured).decode()
        if tool.output_schema and not result.is_error and len(written) <= MAX_CHECKED_LENGTH:
            parts.insert(0, reading.warning(mcp_schemas.mismatch(tool.output_schema, structured)))
        if not _is_said_by(texts, structured):
            parts.append(reading.structured(written, beside=sum(map(len, parts))))
    text = "\n\n".join(filter(None, parts))
    text = reading.fitted(f"Error: {text or 'It did not say why.'}" if result.is_error else text)
    return ToolResult(text, files=reading.files, is_error=result.is_error)


class _Reading:
    def __init__(self, tool: str, linked: Linked, redact: Callable[[str], str]) -> None:
        self.files: list[ToolFile] = []
        self._tool, self._linked, self._redact = tool, dict(linked), redact
        # The base64 of each file, which structured content may repeat.
        self._encoded: list[str] = []

    def words_for(self, block: "types.ContentBlock") -> str:
        audience = set((block.annotations and block.annotations.audience) or ())
        if block.type == "text":
            words = self._clean(block.text)
        elif block.type == "resource":
            words = self._resource(block.resource, audience)
        elif block.type == "resource_link":
            words = self._link(block, audience)
        else:
            words = self._media(block)
        # People hear of a result through the model, so it is told, and told whom this is for.
        return f"[For the user] {words}" if audience == {"user"} else words

    def warning(self, mismatch: str) -> str:
        said = self._clean(mismatch)
        return said and f"[The result does not match the tool's own output schema: {said}]"

    def structured(self, written: str, *, beside: int) -> str:
        """What is too long to stand beside the rest is a file of its own, for code to load."""
        for encoded in self._encoded:
            written = written.replace(f'"{encoded}"', '"[saved as a file]"')
        written = self._clean(written)
        if beside + len(written) < MAX_RESULT_LENGTH - LABEL_LENGTH:
            return f"[Structured content]\n{written}" if beside else written
        name = self._keep_text(written, ".json")
        beginning = written[:MAX_QUOTED_LENGTH]
        return f"[The structured content is whole in the file {name}. It begins:]\n{beginning}"

    def fitted(self, text: str) -> str:
        if len(text) <= MAX_RESULT_LENGTH:
            return text
        name = self._keep_text(text, ".json" if isinstance(_parsed(text), dict | list) else ".txt")
        # The note comes first, since the text is cut shorter still for a small model.
        note = f"[The result has {len(text):,} characters, and is whole in the file {name}.]\n"
        return note + text[: MAX_RESULT_LENGTH - len(note)]

    def _media(self, block: "types.ImageContent | types.AudioContent") -> str:
        label = block.type.title()
        if (data := self._decoded(block.data)) is None:
            return f"[{label}, left out because its base64 is damaged]"
        extension = mcp_files.extension_of(block.mime_type, ".bin")
        name = mcp_files.name_for_content(self._tool, data, extension)
        return f"[{label}: {name}{self._keep(name, data)}]"

    def _link(self, link: "types.ResourceLink", audience: set[Any]) -> str:
        said = [link.title or link.name, link.uri, link.mime_type, link.description]
        label = f"Link: {' | '.join(self._label(each) for each in said if each)}"
        found = self._linked.pop(link.uri, ())  # A second link to it is only named.
        if isinstance(found, str):
            return f"[{label}]\n[Not read: {self._label(found)}]"
        return "\n".join([f"[{label}]", *(self._resource(c, audience, link.name) for c in found)])

    def _resource(self, contents: Contents, audience: set[Any], given: str = "") -> str:
        label, text = f"Resource: {self._label(contents.uri)}", ""
        if hasattr(contents, "text"):
            data = (text := self._clean(contents.text)).encode()
        elif (decoded := self._decoded(contents.blob)) is None:
            return f"[{label}, left out because its base64 is damaged]"
        else:
            data = decoded
            with suppress(UnicodeDecodeError):
                if b"\0" not in data:
                    data = (text := self._redact(data.decode())).encode()
        is_quoted = 0 < len(text) <= MAX_QUOTED_LENGTH and audience != {"user"}
        if not (is_quoted and audience == {"assistant"}):
            extension = mcp_files.extension_of(contents.mime_type, ".txt" if text else ".bin")
            uri, given = self._redact(contents.uri), self._redact(given)
            name = mcp_files.name_for_resource(self._tool, uri, given, extension)
            label += self._keep(name, data) or f", saved as a file of {len(data):,} bytes"
        return f"[{label}]\n{text}" if is_quoted else f"[{label}]"

    def _keep(self, name: str, data: bytes) -> str:
        """Returns words on why the file was not kept, if it was not."""
        if len(self.files) >= MAX_FILES:
            return f", not saved because a result may have only {MAX_FILES} files"
        if (file := ToolFile(name, data)) not in self.files:
            self.files.append(file)
        return ""

    def _keep_text(self, text: str, extension: str) -> str:
        name = mcp_files.name_for_content(self._tool, data := text.encode(), extension)
        self.files.append(ToolFile(name, data))
        return name

    def _decoded(self, encoded: str) -> bytes | None:
        try:
            data = mcp_files.decode(encoded)
        except ValueError:
            return None
        if data and len(self.files) < MAX_FILES:
            self._encoded.append(encoded)
        return data

    def _clean(self, text: str) -> str:
        return storable(self._redact(text))

    def _label(self, text: str) -> str:
        return " ".join(self._clean(text)[:LABEL_LENGTH].split())


def _is_said_by(texts: list[str], structured: object) -> bool:
    """Whether the text is the structured content's serialisation, as the protocol advises."""
    values = [_parsed(text) for text in texts]
    if isinstance(structured, dict) and [*structured] in _WRAPPERS:
        [inner] = structured.values()
        if texts and inner in (*texts, *values, texts, values):
            return True
    return structured in values


def _parsed(text: str) -> object:
    try:
        return bulk.parse_json(text)
    except (ValueError, RecursionError):
        return text
