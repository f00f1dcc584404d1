"""What a chat from a file adds to the stored one, as rows, each after those that it refers to.

A row's id follows from its place and its words. Storing it twice therefore changes nothing, be it
after a crash or by two imports at once.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any, NamedTuple, Self
from uuid import UUID, uuid5

from django.contrib.auth.models import User
from django.core.files import File as StoredFile
from django.db.models import Model

from agents.documents.checks import HEAD_BYTES, image_type_of
from agents.errors import Refusal
from agents.models import Agent, Attachment, Conversation, FileChange, Message, Run, Step, Stop
from agents.models.run import IMPORT_WORKER
from agents.models.workspace import Content
from agents.runs.choosing import offered_models
from agents.transfer.formats import own
from agents.transfer.matching import UNFINISHED, Here, Match
from agents.transfer.staged_chat import NO_TEXT, Outline, Staged

# No username has a space, so a file cannot put words in a teammate's mouth.
IMPORTED = " (imported)"

_TICK = timedelta(microseconds=1)


@dataclass(frozen=True)
class Importer:
    user_id: int
    username: str
    agent_ids: frozenset[str]
    fallback_agent_id: str
    # The provider's id and the name of each model that the importer may pick, by its id.
    models: Mapping[str, tuple[UUID, str]] = field(default_factory=dict)

    @classmethod
    def of(cls, user: User, agent_id: str = "") -> Self:
        usable = Agent.objects.usable_by(user)
        # A member's agent gets other agents' chats only when it is named.
        fallback = (
            usable.find(agent_id) if agent_id and usable.exists() else usable.of_team().first()
        )
        if not fallback:
            raise Refusal(
                409, "no_agents", "There is no agent that you may use. Ask an admin for one."
            )
        ids = usable.values_list("pk", flat=True)
        models = {id: (row.provider_id, row.name) for id, row in offered_models(user).items()}
        return cls(user.pk, user.username, frozenset(ids), fallback.pk, models)


class File(NamedTuple):
    row: Attachment
    data: "StoredFile[Any]"


class Made(NamedTuple):
    """A content that a run made. The first change that names it follows at once."""

    content: Content
    data: "StoredFile[Any]"


class Whole(NamedTuple):
    """Says that all rows of these runs have come."""

    run_ids: list[UUID]


class Succession(NamedTuple):
    """A new run takes over a stored turn, as a retry does."""

    question_id: UUID
    old_run_id: UUID
    new_run_id: UUID
    old_end_id: UUID
    new_end_id: UUID


Row = Model | File | Made | Whole | Succession


class Rows:
    def __init__(
        self,
        chat: Staged,
        into: Conversation,
        importer: Importer,
        matches: dict[str, Match],
        lacking: set[str],
    ) -> None:
        """`lacking` has the digests of the contents that are yet to be stored as blobs."""
        self.lacking = lacking
        self.chat, self.into, self.importer, self.matches = chat, into, importer, matches
        self.lost_agents = {chat.head.agent_id} - importer.agent_ids
        self.file_ids: dict[str, UUID] = {}
        self.run_ids: dict[str | None, UUID] = {}
        # Each turn as it will be stored, by its id in the file.
        self.turns: dict[str | None, Here] = {}
        self.new_turns: list[Here] = []
        self.new_messages = 0

    def __iter__(self) -> Iterator[Row]:
        latest_version: dict[str | None, datetime] = {}
        for outline in self.chat.turns:
            if match := self.matches.get(outline.id):
                yield from self._stored_turn(outline, match)
            else:
                parent = self.turns.get(outline.parent_id)
                # Turns and versions are listed by time, and a file's may tie or run backwards.
                after = latest_version.get(outline.parent_id) or (parent and parent.end_at)
                at = max(outline.created_at, (after or own.EPOCH) + _TICK)
                latest_version[outline.parent_id] = at
                yield from self._new_turn(outline, parent, at)
        self.chat.left_out["agents"] += bool(self.lost_agents - {""})

    def _stored_turn(self, outline: Outline, match: Match) -> Iterator[Row]:
        self.turns[outline.id] = here = match.here
        self.run_ids[outline.run_id] = here.run_id
        if match.first_new_run is None:
            return
        turn: own.Turn = self.chat.load(outline.offset)
        if match.first_new_run:
            self.run_ids[turn.runs[match.first_new_run - 1].id] = here.run_id
        old_run_id, old_end_id = here.run_id, here.end_id
        seed = uuid5(old_run_id, outline.answers[-1].digest)
        yield from self._runs(turn.runs[match.first_new_run :], here, seed)
        yield Succession(here.question_id, old_run_id, here.run_id, old_end_id, here.end_id)

    def _new_turn(self, outline: Outline, parent: Here | None, at: datetime) -> Iterator[Row]:
        turn: own.Turn = self.chat.load(outline.offset)
        for file_id in turn.attachment_ids:
            yield from self._attachment(file_id)
        attached = {self.file_ids[id] for id in turn.attachment_ids if id in self.file_ids}
        words = outline.question.digest + outline.answers[-1].digest
        pk = uuid5(parent.question_id if parent else self.into.pk, outline.id + words)
        run_id = _run_id(pk, len(turn.runs) - 1)
        self.turns[outline.id] = here = Here(pk, run_id, outline.question, pk, at, parent)
        self.new_turns.append(here)
        self.new_messages += 1
        is_automatic = turn.is_automatic and bool(parent) and not (turn.text or attached)
        yield Message(
            id=pk,
            conversation_id=self.into.pk,
            parent_id=parent.end_id if parent else None,
            run_id=run_id,
            role=Message.Role.USER,
            text=turn.text if turn.text.strip() or attached or is_automatic else NO_TEXT,
            is_automatic=is_automatic,
            author=self._author(turn.author),
            created_at=at,
        )
        links = [Message.attachments.through(message_id=pk, attachment_id=id) for id in attached]
        yield from self._runs(turn.runs, here, pk, links)

    def _attachment(self, file_id: str) -> Iterator[Row]:
        if file_id in self.file_ids or not (attached := self.chat.attachments[file_id]):
            return
        self.file_ids[file_id] = pk = uuid5(self.into.pk, f"file {file_id}")
        file: own.Attachment = self.chat.load(attached.offset)
        data = self.chat.contents.open(attached.digest)
        row = Attachment(
            id=pk,
            conversation_id=self.into.pk,
            uploader_id=self.importer.user_id,
            name=_plain_name(file.name),
            size=data.size,
            digest=attached.digest,
            # It is served as this type, so the file's word is not taken for it.
            image_type=file.image_type and image_type_of(data.read(HEAD_BYTES)),
            notes=file.notes,
        )
        parts = row.set_text(file.text)
        yield File(row, data)
        yield from parts

    def _runs(
        self, runs: list[own.Run], here: Here, seed: UUID, links: list[Any] | None = None
    ) -> Iterator[Row]:
        ids = [_run_id(seed, number) for number in range(len(runs))]
        earlier = {here.run_id} if links is None else set()
        rows = []
        for run, pk in zip(runs, ids, strict=True):
            continued = self.run_ids.get(run.continues_id)
            ours = {
                "id": pk,
                "question_id": here.question_id,
                "continues_id": continued if continued in earlier else None,
                "conversation_id": self.into.pk,
                "agent_id": self._agent(run.agent_id),
                "user_id": self.importer.user_id,
                "worker": IMPORT_WORKER,
                "version": UNFINISHED,
                "awaits_client": run.awaits_client,
                "unread_notes": self._notes(run.unread_notes),
            }
            rows.append(Run(**run.model_dump(exclude={"stop", "steps", "changes"}) | ours))
            self.run_ids[run.id] = pk
            earlier.add(pk)
        for before, after in pairwise(rows):
            if after.is_resumption and after.continues_id == before.pk:
                before.resumed_by_id = after.pk
        # The question refers to the last run, so that comes first.
        yield from reversed(rows)
        yield from links or ()
        asked_at = here.end_at
        for run, pk in zip(runs, ids, strict=True):
            here.run_id, here.end_id, here.end_at = pk, here.question_id, asked_at
            yield from self._work(run, here)
            yield from self._changes(run, pk)
        self.new_messages += here.end_id != here.question_id
        yield Whole(ids)

    def _work(self, run: own.Run, here: Here) -> Iterator[Row]:
        if run.stop:
            by = self.importer.user_id if run.stop.by == self.importer.username else None
            yield Stop(**run.stop.model_dump(exclude={"by"}), run_id=here.run_id, by_id=by)
        step_ids: dict[str | None, UUID] = {s.id: uuid5(here.run_id, s.id) for s in run.steps}
        for position, step in enumerate(run.steps):
            ours = {
                "id": step_ids[step.id],
                "run_id": here.run_id,
                "position": position,
                "parent_id": step_ids.get(step.parent_id),
                "summarised_run": self.run_ids.get(step.summarised_run),
                "agent_id": self._agent(step.agent_id),
                "delegate_id": self._agent(step.delegate_id) if step.delegate_id else None,
                "read_notes": self._notes(step.read_notes),
            }
            yield Step(**step.model_dump(exclude={"answer"}) | ours)
            if step.answer:
                answer = Message(
                    **step.answer.model_dump(exclude={"created_at"}),
                    id=uuid5(step_ids[step.id], "answer"),
                    conversation_id=self.into.pk,
                    parent_id=here.end_id,
                    run_id=here.run_id,
                    step_id=step_ids[step.id],
                    role=Message.Role.ASSISTANT,
                    created_at=max(step.answer.created_at, here.end_at + _TICK),
                )
                here.end_id, here.end_at = answer.pk, answer.created_at
                yield answer

    def _changes(self, run: own.Run, run_id: UUID) -> Iterator[Row]:
        contents = self.chat.contents
        for change in run.changes:
            before, after = change.before or "", change.after or ""
            # If the export lacks the new bytes, the file is deleted rather than left as it was.
            if after and after not in contents:
                self.chat.left_out["files"] += 1
                after = ""
            if before != after:
                row = FileChange(run_id=run_id, path=change.path)
                row.digest_before, row.size_before = before, contents.size_of(before)
                row.digest_after, row.size_after = after, contents.size_of(after)
                for content in (row.before, row.after):
                    if content and content.digest in self.lacking:
                        self.lacking.remove(content.digest)
                        yield Made(content, contents.open(content.digest))
                yield row

    def _agent(self, agent_id: str) -> str:
        if agent_id in self.importer.agent_ids:
            return agent_id
        self.lost_agents.add(agent_id)
        return self.into.agent_id

    def _notes(self, notes: list[own.Note]) -> list[dict[str, Any]]:
        return [
            note.model_dump() | {"author": self._author(note.author) or self.importer.username}
            for note in notes
        ]

    def _author(self, name: str) -> str:
        name = name.removesuffix(IMPORTED)
        return "" if name in {"", self.importer.username} else name[:130] + IMPORTED


def _plain_name(given: str) -> str:
    """A name that an upload could have stays as it is, since it is the file's path for runs too."""
    name = re.split(r"[/\\]", given)[-1]
    return name if name.isprintable() and name.strip() else " ".join(name.split()) or "file"


def _run_id(seed: UUID, number: int) -> UUID:
    return uuid5(seed, f"run {number}")
