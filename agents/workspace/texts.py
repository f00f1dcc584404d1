"""The text of a workspace's file: what was read when it was attached, or else is read now."""

import asyncio
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from django.conf import settings

from agents.documents.bounds import MADE_FILES, run_reader
from agents.documents.checks import HEAD_BYTES, image_type_of, names_a_table
from agents.documents.plain import read_plain
from agents.documents.readers import NOT_READ, READERS, kind_of, read_attachment
from agents.errors import Refusal, ToolError
from agents.models.attachment import PART_LENGTH
from agents.sizes import MEGABYTE
from agents.workspace.listing import WorkspaceFile
from agents.workspace.live import Workspace

# A run keeps the texts that it read last, up to this many characters.
MAX_KEPT_LENGTH = 30_000_000

_IS_IMAGE = "It is an image."


class Text(Protocol):
    """An Attachment, or a MadeText."""

    @property
    def name(self) -> str: ...
    @property
    def notes(self) -> list[str]: ...
    @property
    def text_length(self) -> int: ...
    @property
    def is_table(self) -> bool: ...
    def read_text(self, start: int, length: int) -> str: ...


@dataclass(eq=False)
class MadeText:
    name: str
    # The text is cut into a part every PART_LENGTH characters.
    parts: list[str]
    notes: list[str] = field(default_factory=list)

    @property
    def text_length(self) -> int:
        return sum(map(len, self.parts))

    @property
    def is_table(self) -> bool:
        return names_a_table(self.name)

    def read_text(self, start: int, length: int) -> str:
        first, skipped = divmod(start, PART_LENGTH)
        parts = self.parts[first : (start + length) // PART_LENGTH + 1]
        return "".join(parts)[skipped : skipped + length]


class Texts:
    """Reads one run's files, and remembers the latest, so that reading on parses nothing again."""

    def __init__(self) -> None:
        self._kept: dict[WorkspaceFile, MadeText] = {}
        self._length = 0

    async def of(self, file: WorkspaceFile, workspace: Workspace) -> Text:
        """Raises ToolError for a file that holds no text."""
        if file.attachment and file.attachment.text_length:
            return file.attachment
        if file.attachment:
            raise _not_text(file, *file.attachment.notes or [_IS_IMAGE])
        text = self._kept.get(file) or await _read(file, workspace)
        if file not in self._kept:
            self._kept[file] = text
            self._length += text.text_length
        while self._length > MAX_KEPT_LENGTH:
            self._length -= self._kept.pop(next(iter(self._kept))).text_length
        return text


async def _read(file: WorkspaceFile, workspace: Workspace) -> MadeText:
    if file.size > settings.MAX_UPLOAD_BYTES:
        limit = settings.MAX_UPLOAD_BYTES // MEGABYTE
        raise ToolError(f"{file.path} is over {limit:,} MB, which is too large to read as text.")
    # A search may meet a gigabyte of files that are not text. Their beginnings suffice to say so.
    data = await workspace.read(file, PART_LENGTH + 1)
    if text := await asyncio.to_thread(_if_plain, file, data):
        return text
    data = await workspace.read(file) if len(data) < file.size else data
    reader = partial(read_attachment, name=file.path, part_length=PART_LENGTH)
    try:
        parts, notes = await run_reader(reader, data, MADE_FILES)
    except Refusal as refusal:
        raise _not_text(file, refusal.message) from None
    if not parts:
        raise _not_text(file, *notes)
    return MadeText(file.path, parts, notes)


def _if_plain(file: WorkspaceFile, data: bytes) -> MadeText | None:
    """Short UTF-8 needs no parser, and so no process. Nor does it take one to refuse a file."""
    try:
        reader = READERS[kind_of(data[:HEAD_BYTES], file.path)]
    except Refusal:
        raise _not_text(file, _IS_IMAGE if image_type_of(data) else NOT_READ) from None
    if reader not in {read_plain, READERS["html"]} or len(data) > PART_LENGTH or b"\0" in data:
        return None
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None
    return MadeText(file.path, [text.replace("\r\n", "\n")])


def _not_text(file: WorkspaceFile, *reasons: str) -> ToolError:
    return ToolError(
        " ".join([f"{file.path} ({file.size:,} bytes) cannot be read as text.", *reasons])
    )
