"""ChatGPT's canvas. An export holds only the calls that wrote and changed a document."""

import json
import re
import signal
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from pydantic import BaseModel

from agents.documents.fences import fenced
from agents.transfer.limits import within

MAX_LENGTH = 5_000_000
# The patterns come from the file, and one could run for ever.
PATTERN_SECONDS = 1

_GROUP = re.compile(r"\\(?:\d|g<)")
_FAILURES = (ValueError, IndexError, OverflowError, RecursionError, TimeoutError, re.error)
_EVERYTHING = {".*", "(?s).*", r"[\s\S]*", "^.*$"}


class Update(BaseModel):
    pattern: str
    replacement: str
    multiple: bool | None = False


class Comment(BaseModel):
    comment: str


class Call(BaseModel):
    name: str | None = None
    type: str | None = None
    content: str | None = None
    updates: list[Update] = []
    comments: list[Comment] = []


class Document(NamedTuple):
    name: str = "Untitled"
    type: str = "document"
    text: str = ""
    # False once a change could not be applied, since later ones would then mislead.
    is_known: bool = False

    def __str__(self) -> str:
        is_code = self.type.startswith("code")
        body = _fenced(self.text, self.type.partition("/")[2]) if is_code else self.text
        return f"**Canvas: {self.name}**\n\n{body}"


@dataclass(frozen=True)
class Canvas:
    """The documents of one branch, as they stand after a message."""

    documents: dict[str, Document] = field(default_factory=dict)
    current_id: str = ""

    def holding(self, id: str, document: Document) -> Self:
        return replace(self, documents=self.documents | {id: document}, current_id=id)


class Change(NamedTuple):
    canvas: Canvas
    # What the answer shows for it.
    text: str
    is_applied: bool = True


class Editor:
    """Replays the calls of one chat."""

    def __init__(self) -> None:
        self.has_timed_out = False

    def follow(self, canvas: Canvas, arguments: str, document_id: str) -> Change:
        id = document_id if document_id in canvas.documents else canvas.current_id
        document = canvas.documents.get(id, Document())
        try:
            call = Call.model_validate(json.loads(arguments, strict=False))
        except (ValueError, RecursionError):
            return _unapplied(canvas, id, document, arguments)
        if call.content is not None:
            name = " ".join((call.name or document.name).split())
            document = Document(name, call.type or "document", call.content, is_known=True)
            return Change(canvas.holding(document_id or name, document), str(document))
        if call.comments:
            comments = "\n".join(f"- {each.comment}" for each in call.comments)
            return Change(canvas, f"**Comments on the canvas {document.name}**\n\n{comments}")
        if not call.updates:
            return Change(canvas, "")
        try:
            changed = self._updated(document, call.updates)
        except _FAILURES as error:
            self.has_timed_out |= isinstance(error, TimeoutError)
            texts = "\n\n".join(update.replacement for update in call.updates)
            return _unapplied(canvas, id, document, texts)
        return Change(canvas.holding(id, changed), str(changed))

    def _updated(self, document: Document, updates: list[Update]) -> Document:
        with within(PATTERN_SECONDS, TimeoutError(), signal.SIGVTALRM):
            for update in updates:
                if update.pattern in _EVERYTHING:
                    document = document._replace(text=update.replacement, is_known=True)
                elif document.is_known and not self.has_timed_out:
                    document = document._replace(text=_substituted(document.text, update))
                else:
                    raise ValueError
        return document


def _substituted(text: str, update: Update) -> str:
    length, groups = len(text), len(_GROUP.findall(update.replacement))

    def expand(match: re.Match[str]) -> str:
        nonlocal length
        longest = max(match.end(n) - match.start(n) for n in range(match.re.groups + 1))
        length += len(update.replacement) + groups * longest
        if length > MAX_LENGTH:
            raise ValueError
        return match.expand(update.replacement)

    count = 0 if update.multiple else 1
    changed, matches = re.subn(update.pattern, expand, text, count=count, flags=re.DOTALL)
    if not matches:
        raise ValueError
    return changed


def _unapplied(canvas: Canvas, id: str, document: Document, text: str) -> Change:
    note = f"[A change to the canvas {document.name} could not be applied. This was its text.]"
    unknown = canvas.holding(id, document._replace(is_known=False))
    return Change(unknown, f"{note}\n\n{_fenced(text)}", is_applied=False)


def _fenced(text: str, language: str = "") -> str:
    return fenced(text.rstrip(), re.sub("[^a-z0-9+#-]", "", language))
