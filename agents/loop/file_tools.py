"""The tools that list, read and search the workspace's files, and can name no others."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Annotated

from pydantic import Field

from agents import db
from agents.chats.file_search import Found, find_places, first_line_of
from agents.errors import ToolError
from agents.llm.window import BYTES_PER_TOKEN
from agents.loop.files import documents_in, named, no_such_file
from agents.loop.saving import Call, current_call
from agents.runs.attaching import notes_on
from agents.runs.excerpts import stretch_of
from agents.tools import Tool, tool
from agents.workspace.listing import WorkspaceFile
from agents.workspace.live import Snapshot
from agents.workspace.paths import path_from, some_of
from agents.workspace.texts import MAX_KEPT_LENGTH, Text

# One result takes this share of the room for a question, and stays under a result's limit.
RESULT_SHARE = 0.25
MAX_RESULT_TOKENS = 4000
MAX_LISTED_LENGTH = 18_000
NOT_SEARCHED = "[Not searched, being not text, or more than one search takes: {paths}]"

Offset = Annotated[int, Field(ge=0)]


@tool(read_only=True)
async def list_files() -> str:
    """List the files in this conversation's workspace: those attached, and those made."""
    files = (await current_call.get().workspace.snapshot()).files
    # If they are too many, a deep folder does not hide those at the top.
    paths = sorted(files, key=lambda path: (path.count("/"), path))
    lines = [f"{path} ({files[path].size:,} bytes)" for path in paths]
    count = sum(total <= MAX_LISTED_LENGTH for total in accumulate(len(n) + 1 for n in lines))
    more = [f"[And {len(lines) - count:,} more.]"] if lines[count:] else []
    return "\n".join([*sorted(lines[:count]), *more]) or "There are no files."


@tool(read_only=True)
async def read_file(path: str, offset: Offset = 0) -> str:
    """Read part of a file of this conversation, as text.
    `path` is its name, and `offset` the character to start at."""
    call = current_call.get()
    now = await call.workspace.snapshot()
    file = await _text_of(call, _find(path, now))
    call.context.files.learn_of([file.name], now)
    if not file.text_length:
        return f"[{file.name} is empty.]"
    if offset >= file.text_length:
        raise ToolError(f"{file.name} ends at offset {file.text_length}.")
    text = await db.read(stretch_of, file, offset, _result_tokens(call))
    if not text:  # It was a project's, and has been removed since the run began.
        raise ToolError(f"{file.name} is no longer on this server.")
    end = offset + len(text)
    first_line = await db.read(first_line_of, file) if offset else ""
    lines = [
        f"[{file.name}, characters {offset} to {end} of {file.text_length}]",
        *([] if offset else notes_on(file)),
        *([f"[Its first line: {first_line}]"] if first_line else []),
        text.removesuffix("\n"),
        f"[It goes on at offset {end}.]" if end < file.text_length else f"[End of {file.name}]",
    ]
    return "\n".join(lines)


@tool(read_only=True)
async def search_files(
    query: Annotated[str, Field(min_length=1, max_length=200)], path: str = "", offset: Offset = 0
) -> str:
    """Find a phrase or a few words in the files of this conversation, or in the one named
    `path`, from `offset` on. Returns the matching lines with their offsets."""
    call = current_call.get()
    now = await call.workspace.snapshot()
    files = [_find(path, now)] if path else list(documents_in(now))
    texts = {files[0]: await _text_of(call, files[0])} if path else await _texts_of(call, files)
    found = await find_places(list(texts.values()), query, offset)
    passed_over = [file.path for file in files if file not in texts]
    gaps = [NOT_SEARCHED.format(paths=some_of(passed_over))] if passed_over else []
    if not found.places:
        notes = (note for text in texts.values() for note in notes_on(text))
        return "\n".join([f"Nothing matches in {named(list(texts))}.", *gaps, *notes])
    entries, tokens = list(_entries(found)), _result_tokens(call)
    sizes = accumulate(len(entry.encode()) / BYTES_PER_TOKEN for entry in entries)
    count = max(sum(size <= tokens for size in sizes), 1)
    return "\n".join([_heading(found, count), *gaps, *entries[:count]])


def reading_tools(taken: Collection[str]) -> list[Tool]:
    """Returns the one that reads, and the one that searches. A team's own tool keeps its name."""
    tools = []
    for each in (read_file, search_files):
        name = each.name
        while name in taken:
            name = name.replace("_", "_attached_", 1)
        tools.append(replace(each, name=name))
    return tools


def _find(path: str, now: Snapshot) -> WorkspaceFile:
    """Models put a folder before an attachment's name, or change its case."""
    with suppress(ToolError, KeyError):
        return now.files[path_from(path)]
    name = path.rpartition("/")[2].strip().casefold()
    for file in now.files.values():
        if file.attachment and file.path.casefold() == name:
            return file
    raise no_such_file(path, now)


async def _text_of(call: Call, file: WorkspaceFile) -> Text:
    return await call.context.execution.texts.of(file, call.workspace)


async def _texts_of(call: Call, files: list[WorkspaceFile]) -> dict[WorkspaceFile, Text]:
    """Passes over those that are not text, and those made that memory has no more room for."""
    texts, room = {}, MAX_KEPT_LENGTH
    for file in files:
        with suppress(ToolError):
            if file.attachment or room > 0:
                texts[file] = await _text_of(call, file)
                room -= 0 if file.attachment else texts[file].text_length
    return texts


def _result_tokens(call: Call) -> float:
    return min(call.context.files.room.tokens * RESULT_SHARE, MAX_RESULT_TOKENS)


def _heading(found: Found, shown: int) -> str:
    if not found.is_exact:
        return "No place has the whole phrase. Those with the most of its words come first."
    if shown == found.count:
        return f"Places that match: {found.count}."
    return (
        f"Places that match: {found.count}, of which {shown} are shown. For others, narrow the "
        "query, or search one file from a later offset."
    )


def _entries(found: Found) -> Iterator[str]:
    """A table's head comes before the first of its rows."""
    for before, place in pairwise([None, *found.places]):
        assert place
        is_new = not before or (before.file, before.columns) != (place.file, place.columns)
        head = f"[Its table begins: {place.columns}]\n" if is_new and place.columns else ""
        yield f"\n[{place.file.name}, offset {place.offset}]\n{head}{place.text}"
