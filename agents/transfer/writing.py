"""Makes the stored chat hold all that a chat from a file holds, and takes nothing from it."""

import math
from contextlib import suppress
from typing import NamedTuple
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Value
from django.db.models.functions import Greatest

from agents.errors import Refusal
from agents.models import Blob, Conversation, Filing, ImportNotice, Message, Run
from agents.models.project import hold_project
from agents.models.run import IMPORT_WORKER
from agents.runs.versions import publish_change, redrawn
from agents.sizes import MEGABYTE
from agents.transfer.formats import own
from agents.transfer.matching import Here, Match, match_turns, stored_turns
from agents.transfer.outcome import Outcome as Outcome
from agents.transfer.rows import Importer, Rows
from agents.transfer.short_transactions import briefly, check_room, write
from agents.transfer.staged_chat import Staged
from agents.workspace.contents import stored_names
from agents.workspace.quota import room_for

# An earlier release put this before the origin of a chat that was not all there yet.
UNFINISHED = "unfinished:"


class Stored(NamedTuple):
    id: UUID
    is_new: bool
    new_messages: int


class Move(NamedTuple):
    """A change in the last message on show."""

    old_id: UUID | None
    new_id: UUID


def store(chat: Staged, importer: Importer) -> Stored:
    found = _find(chat, importer)
    stored = stored_turns(found.pk) if found else []
    matches = match_turns(chat.turns, stored)
    lacking = _lacking(chat, matches, found)
    _check_quota(importer, sum(map(chat.contents.size_of, lacking)))
    into = found or _create(chat, importer)
    # A chat that a crash left half imported has no thread on show yet.
    is_new = not found or (not into.leaf_id and bool(chat.turns and into.origin))
    followed = {turn.parent_id for turn in chat.turns if turn.id not in matches}
    if any(match.here.is_live for id, match in matches.items() if id in followed):
        raise Refusal(
            409, "conversation_busy", "It is being answered here. Import the file again afterwards."
        )
    rows = Rows(chat, into, importer, matches, lacking)
    write(into.pk, rows)
    move = _move_of_leaf(chat, into, rows, stored)
    has_succession = any(match.first_new_run is not None for match in matches.values())
    if is_new or move or rows.new_turns or has_succession:
        _finish(chat, into, move, is_new=is_new)
    return Stored(into.pk, is_new, rows.new_messages)


def _find(chat: Staged, importer: Importer) -> Conversation | None:
    owned = Conversation.objects.undeleted().filter(owner=importer.user_id).defer("preamble")
    names = [chat.origin, f"{own.NAME}:{chat.head.id}"]
    for name in names:
        with suppress(ValueError, Conversation.DoesNotExist):
            return owned.get(pk=UUID(name.removeprefix(f"{own.NAME}:")))
    # The second condition lets the database use the index of origins.
    imported = owned.filter(origin__in=[*names, UNFINISHED + chat.origin]).exclude(origin="")
    return min(imported.order_by(), key=lambda each: each.origin not in names, default=None)


def _lacking(chat: Staged, matches: dict[str, Match], found: Conversation | None) -> set[str]:
    """Returns the digests that new runs name, and that neither the chat nor a new file has."""
    named: set[str] = set()
    new_files, old_files = set[str](), set[str]()
    for turn in chat.turns:
        match = matches.get(turn.id)
        (old_files if match else new_files).update(turn.attachment_ids)
        if not match or match.first_new_run is not None:
            named.update(digest for digest in turn.digests if digest in chat.contents)
    named -= {file.digest for id in new_files - old_files if (file := chat.attachments[id])}
    return named - _held_for_good(found.pk, named) if found and named else named


def _held_for_good(chat_id: UUID, digests: set[str]) -> set[str]:
    """Returns those that the chat holds, which the sweep will then leave alone."""
    blobs = Blob.objects.filter(conversation=chat_id, is_whole=True)
    unswept = blobs.filter(is_kept=False).values_list("digest", flat=True)
    if wanted := digests.intersection(unswept):
        with briefly(chat_id):
            blobs.filter(digest__in=wanted).update(is_kept=True)
    return set(stored_names(chat_id))


def _check_quota(importer: Importer, needed: int) -> None:
    if needed and needed > (room := room_for(importer.user_id)):
        raise Refusal(
            413,
            "too_large",
            "Its files need {needed:,} MB, and you have room for {room:,} MB more. "
            "Delete some chats that have files, and import it again.",
            needed=math.ceil(needed / MEGABYTE),
            room=room // MEGABYTE,
        )


@transaction.atomic
def _create(chat: Staged, importer: Importer) -> Conversation:
    check_room(0)
    head = chat.head
    columns = head.model_dump(include={"title", "effort", "preamble", "created_at", "updated_at"})
    if picked := importer.models.get(head.model):
        columns["chosen_provider_id"], columns["chosen_model"] = picked
    chat.left_out["models"] += bool(head.model and not picked)
    is_usable = head.agent_id in importer.agent_ids
    columns["agent_id"] = head.agent_id if is_usable else importer.fallback_agent_id
    if head.project_id:
        with suppress(Refusal):  # It is not here, or the importer is outside it.
            columns["project"] = hold_project(User(pk=importer.user_id), head.project_id)
    conversation, is_made = Conversation.objects.get_or_create(
        owner_id=importer.user_id, origin=chat.origin, defaults=columns | {"version": 1}
    )
    if is_made and head.place:
        Filing.objects.create(conversation=conversation, user_id=importer.user_id, place=head.place)
    return conversation


def _move_of_leaf(chat: Staged, into: Conversation, rows: Rows, stored: list[Here]) -> Move | None:
    """The thread on show only grows longer.

    It goes over to the file's branch only if that is new, and nobody has written in the chat here.
    """
    theirs = rows.turns.get(chat.head.leaf_id)
    leaf = Message.objects.filter(pk__in=[into.leaf_id])
    asked = leaf.values_list("run__question", flat=True).first()
    if not (shown := next((turn for turn in stored if turn.question_id == asked), None)):
        return Move(None, theirs.end_id) if theirs else None
    ancestor = theirs
    while ancestor and ancestor is not shown:
        ancestor = ancestor.parent
    may_turn = theirs in rows.new_turns and not into.runs.exclude(worker=IMPORT_WORKER).exists()
    end = theirs if theirs and (ancestor or may_turn) else shown
    newest_after = {turn.parent: turn for turn in [*stored, *rows.new_turns]}
    while end in newest_after:
        end = newest_after[end]
    return None if end is shown else Move(shown.end_id, end.end_id)


def _finish(chat: Staged, into: Conversation, move: Move | None, *, is_new: bool) -> None:
    conversation = Conversation.objects.filter(pk=into.pk)
    with briefly(into.pk):
        if move and not Run.objects.filter(conversation=into.pk, ended_at=None).exists():
            # The filter spares a chat in which somebody has talked or turned meanwhile.
            conversation.filter(leaf=move.old_id).update(leaf=move.new_id)
        conversation.filter(origin=UNFINISHED + chat.origin).update(origin=chat.origin)
        updated_at = Greatest("updated_at", Value(chat.head.updated_at))
        publish_change(into.pk, updated_at=updated_at, **redrawn())
        ImportNotice.objects.create(conversation=into, is_new=is_new)
