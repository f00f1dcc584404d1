"""The tools that search and read a thread's documents. They are given those and no others."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Annotated

from pydantic import Field

from agents import db
from agents.chats.file_search import Found, find_places, first_line_of
from agents.errors import ToolError
from agents.llm.window import BYTES_PER_TOKEN
from agents.loop.files import named
from agents.models import Attachment
from agents.runs.attaching import notes_on
from agents.runs.excerpts import stretch_of
from agents.tools import Tool, tool

# One result takes this share of the room for a question, and stays under a result's limit.
RESULT_SHARE = 0.25
MAX_RESULT_TOKENS = 4000

Offset = Annotated[int, Field(ge=0)]


@dataclass
class _Shelf:
    documents: Sequence[Attachment]
    result_tokens: float

    async def read_file(self, path: str, offset: Offset = 0) -> str:
        """Read part of a file attached to this conversation. `path` is its name, and `offset` the
        character to start at."""
        file = self._find(path)
        if offset >= file.text_length:
            raise ToolError(f"{file.name} ends at offset {file.text_length}.")
        text = await db.read(stretch_of, file, offset, self.result_tokens)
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

    async def search_files(
        self,
        query: Annotated[str, Field(min_length=1, max_length=200)],
        path: str = "",
        offset: Offset = 0,
    ) -> str:
        """Find a phrase or a few words in the files attached to this conversation, or in the one
        named `path`, from `offset` on. Returns the matching lines with their offsets."""
        files = [self._find(path)] if path else self.documents
        found = await find_places(files, query, offset)
        if not found.places:
            notes = (note for file in files for note in notes_on(file))
            return "\n".join([f"Nothing matches in {named(files)}.", *notes])
        entries = list(_entries(found))
        sizes = accumulate(len(entry.encode()) / BYTES_PER_TOKEN for entry in entries)
        count = max(sum(size <= self.result_tokens for size in sizes), 1)
        return "\n".join([_heading(found, count), *entries[:count]])

    def _find(self, path: str) -> Attachment:
        """Models put a folder before a name, or change its case."""
        name = path.rpartition("/")[2].strip()
        alike = [file for file in self.documents if file.name.casefold() == name.casefold()]
        if not alike:
            raise ToolError(f"No file is named {path!r}. The files: {named(self.documents)}.")
        return alike[0]


def file_tools(documents: Sequence[Attachment], room: float, taken: Collection[str]) -> list[Tool]:
    """Returns the one that reads, and the one that searches. A team's own tool keeps its name."""
    shelf = _Shelf(documents, min(room * RESULT_SHARE, MAX_RESULT_TOKENS))
    tools = []
    for function in (shelf.read_file, shelf.search_files):
        name = function.__name__
        while name in taken:
            name = name.replace("_", "_attached_", 1)
        tools.append(tool(function, name=name, read_only=True))
    return tools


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
