"""Reads an upload one chat at a time. A fault in a chat is that chat's alone."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from pydantic import ValidationError

from agents.errors import Refusal
from agents.llm.events import storable
from agents.transfer import limits
from agents.transfer.formats import chatgpt, librechat, open_webui, own
from agents.transfer.formats.foreign import as_ours
from agents.transfer.json_records import Broken, Records, RecordTally
from agents.transfer.limits import BadFile, growth_budget, within
from agents.transfer.staged_chat import Staged
from agents.transfer.unpacking import DAMAGE, DAMAGED, UnpackedFile, Upload, documents_in, size_of
from agents.wording import Wording, edited

SPOOL_IN_MEMORY_BYTES = 8 * 2**20

_READERS = {"chatgpt": chatgpt.read, "open-webui": open_webui.read, "librechat": librechat.read}
_TELLING_KEYS = {
    "turns": own.NAME,
    "mapping": "chatgpt",
    "conversation_id": "chatgpt",
    "chat": "open-webui",
    "history": "open-webui",
    "conversationId": "librechat",
}
UNKNOWN = Wording("It is not an export from stopproject, ChatGPT, Open WebUI or LibreChat.")


@dataclass
class Found:
    """A chat in the file. It can be stored until the next is read, unless it has a fault."""

    chat: Staged
    fields: dict[str, Any] = field(default_factory=dict)
    source: str = ""
    fault: str = ""
    # How much of the upload has been read, as a fraction.
    progress: float = 0

    @property
    def title(self) -> str:
        title = self.fields.get("title")
        return storable(title[:60]) if isinstance(title, str) else ""

    @contextmanager
    def noting_fault(self, *place: object) -> Iterator[None]:
        try:
            yield
        except ValidationError as error:
            self._note(_first_fault(error, place))
        except Refusal as refusal:
            self._note(refusal.message)

    def _note(self, fault: str) -> None:
        self.fault = self.fault or edited(fault, lambda text: storable(text)[:400])


def chats_in(upload: Upload) -> Iterator[Found | Refusal]:
    """A Refusal says why the rest of a file cannot be read. A ZIP's other files may follow it."""
    budget = growth_budget(size_of(upload))
    with SpooledTemporaryFile(SPOOL_IN_MEMORY_BYTES) as spool:
        try:
            for document in documents_in(upload):
                for found in _chats_in_document(document, spool):
                    budget.spend(found.chat.size if isinstance(found, Found) else 0)
                    yield found
        except Refusal as refusal:
            yield refusal


def _chats_in_document(document: UnpackedFile, spool: IO[bytes]) -> Iterator[Found | Refusal]:
    name = edited(document.name, lambda text: storable(text)[:100])
    try:
        records, source = Records(document.file), ""
        if not records.peek():
            raise BadFile("{name} is empty.", name=name)
        if records.peek() not in b"[{":
            raise BadFile("{name} is neither a ZIP nor JSON in UTF-8.", name=name)
        for found in _chats(records, spool):
            found.source = source = _source_of(found.fields) or source
            found.progress = document.progress_at(records.position)
            with found.noting_fault():
                _stage(found)
            yield found
    except Broken as broken:
        if broken.is_cut_short:
            yield BadFile("{name} is cut short. Download or export it again.", name=name)
        else:
            yield BadFile(
                "{name} is not valid JSON from byte {position:,} on.",
                name=name,
                position=broken.position,
            )
    except DAMAGE:
        yield BadFile(DAMAGED)
    except Refusal as refusal:
        yield refusal


def _chats(records: Records, spool: IO[bytes]) -> Iterator[Found]:
    """The file may hold a list of chats, an object with such a list, or chats one after another."""
    while mark := records.peek():
        if mark == b"[":
            yield from _listed(records, spool)
            continue
        found, tally, is_envelope = Found(Staged(spool)), RecordTally(), False
        for key in records.keys():  # noqa: SIM118  It is no dict.
            if key == "conversations" and records.peek() == b"[":
                is_envelope = True
                yield from _listed(records, spool)
            else:
                _read_field(records, key, found, tally)
            if {"format", "version"} <= found.fields.keys():
                _check_version(found.fields)
        if found.fields.get("format") == own.NAME and not is_envelope:
            raise BadFile("It has no list of conversations.")
        if not is_envelope:
            yield found


def _listed(records: Records, spool: IO[bytes]) -> Iterator[Found]:
    for _ in records.items():
        found, tally = Found(Staged(spool)), RecordTally()
        if records.peek() == b"{":
            for key in records.keys():  # noqa: SIM118
                _read_field(records, key, found, tally)
        else:
            with found.noting_fault():
                records.value()
                raise BadFile("It is not a chat, but some other value.")
        yield found


def _read_field(records: Records, key: str, found: Found, tally: RecordTally) -> None:
    """Our own chats have no limit on their size, so their turns and files are read one by one."""
    chat = found.chat
    adders = {
        "turns": chat.add_turn,
        "attachments": chat.add_attachment,
        "contents": chat.add_piece,
    }
    add = adders.get(key)
    if add and records.peek() == b"[" and _source_of(found.fields) in {"", own.NAME}:
        found.fields[key] = []
        for number, _ in enumerate(records.items()):
            with found.noting_fault(key, number):
                record = records.value()
                if not found.fault:
                    add(record)
    else:
        tally.bytes += len(key)
        with found.noting_fault():
            found.fields[key] = records.value(tally)


def _check_version(envelope: dict[str, Any]) -> None:
    if envelope["format"] == own.NAME and envelope["version"] != own.VERSION:
        raise BadFile(
            "Its format is version {found}, and this server reads {known}.",
            found=repr(envelope["version"])[:50],
            known=own.VERSION,
        )


def _source_of(fields: dict[str, Any]) -> str:
    return next((_TELLING_KEYS[key] for key in fields if key in _TELLING_KEYS), "")


def _stage(found: Found) -> None:
    chat, head = found.chat, found.fields
    if found.fault:
        return
    if not found.source:
        raise BadFile(UNKNOWN)
    if found.source != own.NAME:
        too_slow = BadFile("It took too long to read.")
        with within(limits.MAX_READING_SECONDS, too_slow, signal.SIGPROF):
            theirs = _READERS[found.source](head, chat.left_out)
            head, turns = as_ours(found.source, theirs, chat.left_out)
        for turn, former in turns:
            chat.add_turn(turn, former)
    chat.close(head)


def _first_fault(error: ValidationError, place: tuple[Any, ...]) -> str:
    fault = error.errors(include_input=False)[0]
    if not (field := ".".join(map(str, (*place, *fault["loc"])))):
        return Wording("It is not laid out as a chat.")
    if fault["type"] == "missing":
        return Wording("It lacks the field “{field}”.", field=field)
    if fault["type"].endswith("_type"):
        return Wording("Its field “{field}” holds the wrong kind of value.", field=field)
    if fault["type"] == "string_too_long":
        limit = fault["ctx"]["max_length"]
        return Wording(
            "Its field “{field}” is over {limit:,} characters.", field=field, limit=limit
        )
    if fault["type"] == "value_error":  # The message is from a check of ours.
        why = str(fault["ctx"]["error"]).removesuffix(".")
        return Wording("Its field “{field}” cannot be used: {why}.", field=field, why=why)
    return Wording("Its field “{field}” holds a value that cannot be used.", field=field)
