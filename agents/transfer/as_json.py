"""Conversations in our own format, a piece at a time."""

import math
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import IO, Any
from uuid import UUID

from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db.models import Exists, OuterRef
from django.utils import timezone
from pydantic.alias_generators import to_camel
from pydantic_core import to_json

from agents.gateway.images import digests_of_addresses, images_of_questions, open_image
from agents.models import Attachment, Conversation, FileChange, Message, Run, Step
from agents.models.project import project_for
from agents.runs.client_words import in_words
from agents.runs.pieces import add_saved_text
from agents.transfer.formats import own
from agents.workspace.contents import stored_names

Answers = dict[UUID, Message]

TURNS_AT_ONCE = 20
# The size is a multiple of three, so that the pieces join up as Base64.
_PIECE_BYTES = 3 * 2**16
_HAS_CHANGES = Exists(FileChange.objects.filter(run=OuterRef("pk")))


def as_json(conversations: Iterable[Conversation], user: User) -> Iterator[bytes]:
    head = {"format": own.NAME, "version": own.VERSION, "exportedAt": timezone.now()}
    yield _opened(head) + b',"conversations":'
    yield from _array(_conversation(each, user) for each in conversations)
    yield b"}\n"


def _conversation(conversation: Conversation, user: User) -> Iterator[bytes]:
    tree = _Tree(conversation)
    head = {
        "id": conversation.pk,
        "origin": conversation.origin,
        "title": conversation.title,
        "agentId": conversation.agent_id,
        "model": conversation.chosen_model_id,
        "effort": conversation.effort,
        "place": conversation.filings.filter(user=user).values_list("place", flat=True).first(),
        "preamble": in_words(conversation.preamble),
        "createdAt": conversation.created_at,
        "updatedAt": conversation.updated_at,
        "leafId": tree.leaf_id,
    }
    if project := project_for(user, conversation.project_id):
        head["projectId"] = project.pk
    yield _opened(head) + b',"turns":'
    yield from _array([to_json(turn)] for turn in tree.turns())
    yield b',"attachments":'
    files = (file for pk in tree.attachment_ids for file in Attachment.objects.filter(pk=pk))
    images = (_client_image(conversation.pk, digest) for digest in tree.image_digests)
    yield from _array(chain(map(_attachment, files), images))
    if digests := tree.named_digests - tree.attached_digests():
        yield b',"contents":'
        yield from _array([piece] for piece in _pieces(conversation.pk, digests))
    yield b"}"


class _Tree:
    """Only ids are held for the whole chat. Its words are read a few turns at a time."""

    def __init__(self, conversation: Conversation) -> None:
        self.owner = conversation.owner.username
        links = list(conversation.messages.values_list("pk", "parent", "run__question"))
        # Turns are placed by these, since a queued one may be moved while the chat is read.
        self.parent_of = {pk: parent_id for pk, parent_id, asked in links if pk == asked}
        self.turn_of: dict[UUID | None, UUID] = {pk: asked for pk, _, asked in links}
        self.attached: dict[UUID, list[UUID]] = defaultdict(list)
        self.sent = Attachment.objects.filter(message__conversation=conversation)
        for message_id, attachment_id in self.sent.values_list("message", "pk"):
            self.attached[message_id].append(attachment_id)
        self.attachment_ids = dict.fromkeys(pk for id in self.parent_of for pk in self.attached[id])
        self.images = _inline_images(conversation.pk)
        # A client's images go as attachments, whose ids are their digests.
        self.image_digests = dict.fromkeys(d for id in self.parent_of for d in self.images[id])
        # These are the contents that the changes of the turns so far refer to.
        self.named_digests: set[str] = set()
        held = set(conversation.runs.filter(state="held").values_list("question", flat=True))
        # The leaf may have been discarded since the conversation was read.
        latest = next((pk for pk in reversed(self.parent_of) if pk not in held), None)
        self.leaf_id = self.turn_of.get(conversation.leaf_id) or latest

    def attached_digests(self) -> set[str]:
        """A run that is live may have given an attachment its digest since the export began."""
        if not self.named_digests:
            return set()
        return {
            digest
            for pk, digest in self.sent.values_list("pk", "digest")
            if pk in self.attachment_ids
        }

    def turns(self) -> Iterator[dict[str, Any]]:
        ids = list(self.parent_of)
        for start in range(0, len(ids), TURNS_AT_ONCE):
            batch = ids[start : start + TURNS_AT_ONCE]
            # Messages come first, so that all they refer to is found even while an answer arrives.
            messages = Message.objects.filter(run__question__in=batch).in_bulk()
            runs: dict[UUID, list[Run]] = defaultdict(list)
            asked = Run.objects.filter(question__in=batch).select_related("stop__by")
            for run in asked.order_by("created_at").annotate(has_changes=_HAS_CHANGES):
                runs[run.question_id].append(run)
            answers = {each.step_id: each for each in messages.values() if each.step_id}
            for pk in batch:
                if pk in messages and runs[pk]:
                    yield self._turn(messages[pk], runs[pk], answers)

    def _turn(self, question: Message, runs: list[Run], answers: Answers) -> dict[str, Any]:
        runs.sort(key=lambda run: run.pk == question.run_id)
        return {
            "id": question.pk,
            "parentId": self.turn_of.get(self.parent_of[question.pk]),
            "text": question.text,
            **({"isAutomatic": True} if question.is_automatic else {}),
            "author": question.author or self.owner,
            "createdAt": question.created_at,
            "attachmentIds": [*self.attached[question.pk], *self.images[question.pk]],
            "runs": [_run(run, answers, self._changes(run)) for run in runs],
        }

    def _changes(self, run: Any) -> list[dict[str, Any]]:
        rows = run.changes.values_list("path", "digest_before", "digest_after")
        changes = []
        for path, before, after in rows if run.has_changes else ():
            changes.append({"path": path, "before": before or None, "after": after or None})
            self.named_digests.update(filter(None, (before, after)))
        return changes


def _run(run: Run, answers: Answers, changes: list[dict[str, Any]]) -> dict[str, Any]:
    steps = list(run.steps.all())
    if run.is_live:
        add_saved_text(steps, answers.values())
    stop = getattr(run, "stop", None)
    stop = stop and _columns(stop, own.Stop, by=stop.by and stop.by.username)
    parts = [_step(step, answers.get(step.pk)) for step in steps]
    unread = _in_camel_case(run.unread_notes)
    return _columns(run, own.Run, stop=stop, steps=parts, changes=changes, unread_notes=unread)


def _step(step: Step, answer: Message | None) -> dict[str, Any]:
    lists = {name: _in_camel_case(getattr(step, name)) for name in ("sources", "read_notes")}
    # Earlier releases read format 1 too, and know no state for a call that a client has.
    state = Step.State.UNCONFIRMED if step.state == Step.State.HANDED else step.state
    written = answer and _columns(answer, own.Answer)
    return _columns(step, own.Step, **lists, state=state, answer=written)


def _in_camel_case(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{to_camel(key): value for key, value in each.items()} for each in records]


def _attachment(attachment: Attachment) -> Iterator[bytes]:
    head = {"id": attachment.pk, "name": attachment.name, "imageType": attachment.image_type}
    yield _opened(head | {"notes": attachment.notes}) + b',"text":"'
    for piece in attachment.text_pieces():
        yield to_json(piece)[1:-1]
    yield b'"'
    try:
        file = attachment.file.open("rb")
    except FileNotFoundError:
        yield b',"data":null}'
        return
    yield from _closing_data(file)


def _inline_images(conversation_id: UUID) -> dict[UUID, list[str]]:
    """Leaves out the images that were given by address, since an attachment holds bytes."""
    images = images_of_questions(conversation_id)
    addresses = digests_of_addresses(conversation_id) if images else set()
    inline = {pk: [d for d in dict.fromkeys(images[pk]) if d not in addresses] for pk in images}
    return defaultdict(list, inline)


def _client_image(conversation_id: UUID, digest: str) -> Iterator[bytes]:
    head = {"id": digest, "name": "image", "imageType": "", "notes": [], "text": ""}
    if image := open_image(conversation_id, digest):
        yield _opened(head | {"name": image.name, "imageType": image.media_type})
        yield from _closing_data(image.content)
    else:
        yield to_json(head | {"data": None})


def _closing_data(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        yield b',"data":"'
        while data := file.read(_PIECE_BYTES):
            yield b64encode(data)
    yield b'"}'


def _pieces(conversation_id: UUID, digests: set[str]) -> Iterator[bytes]:
    """Each is a record of its own, so that an import holds little of a large file at a time."""
    for digest, name in sorted(stored_names(conversation_id).items()):
        if digest in digests:
            with suppress(FileNotFoundError), default_storage.open(name) as file:
                for _ in range(math.ceil(file.size / _PIECE_BYTES) or 1):
                    data = b64encode(file.read(_PIECE_BYTES))
                    yield b'{"digest":"%b","data":"%b"}' % (digest.encode(), data)


def _columns(row: object, part: type[own.Part], **given: object) -> dict[str, Any]:
    """Each field of the part, as it is given or else as the row has it."""
    columns = {}
    for name, field in part.model_fields.items():
        value = given[name] if name in given else getattr(row, name)
        if not (field.exclude_if and field.exclude_if(value)):
            columns[str(field.alias)] = value
    return columns


def _opened(fields: dict[str, Any]) -> bytes:
    return to_json(fields).removesuffix(b"}")


def _array(items: Iterable[Iterable[bytes]]) -> Iterator[bytes]:
    yield b"["
    for number, item in enumerate(items):
        yield b",\n" if number else b"\n"
        yield from item
    yield b"]"
