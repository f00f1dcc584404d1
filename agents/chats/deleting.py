"""Deleting chats and people. They vanish at once, and their rows go in short transactions.

One long transaction would hold up the record of every Stop. What is left to do is itself in the
database, so any worker carries on after a crash.
"""

from contextlib import suppress
from typing import Any
from uuid import UUID

import anyio
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from agents import broadcast, db
from agents.models import (
    Allowance,
    Attachment,
    Blob,
    Conversation,
    DeletedPerson,
    FileChange,
    GroupShare,
    Member,
    Message,
    Run,
    Step,
    TextPart,
    Token,
)
from agents.models.conversation import ConversationQuerySet
from agents.models.run import lock_runs
from agents.models.users import people_in
from agents.runs.stopping import StopRequest, request_stop
from agents.workspace.sweeping import BLOBS_AT_ONCE, delete_blobs

MESSAGES_AT_ONCE = 50
STEPS_AT_ONCE = 200
CHANGES_AT_ONCE = 500
FILES_AT_ONCE = 5
WAIT_SECONDS = 1


@transaction.atomic
def hide_chats(chats: QuerySet[Conversation], by: User) -> None:
    doomed = Conversation.objects.filter(pk__in=chats.values("pk"))
    doomed.lock()
    runs = Run.objects.filter(conversation__in=doomed)
    runs.filter(state=Run.State.HELD).delete()
    request_stop(list(runs.live().values_list("pk", flat=True)), StopRequest(by=by))
    teammates = Member.objects.filter(conversation__in=doomed).values_list("user", flat=True)
    groups = GroupShare.objects.filter(conversation__in=doomed).values("group")
    for user_id in {*doomed.values_list("owner", flat=True), *teammates, *people_in(groups)}:
        broadcast.status_changed(user_id)
    # Without its origin, a chat can be imported again at once.
    doomed.update(deleted_at=timezone.now(), origin="")


@transaction.atomic
def hide_person(person: User, by: User) -> None:
    person.is_active = False
    person.save(update_fields=["is_active"])
    DeletedPerson.objects.get_or_create(user=person)
    # These rows are few, and each would go on showing the person in some list.
    person.groups.clear()
    person.shared_agents.clear()
    for model in (Allowance, Member):
        model.objects.filter(user=person).delete()
    for token in Token.objects.of(person):
        token.revoke()
    theirs = Run.objects.filter(user=person, state=Run.State.HELD)
    lock_runs(theirs.values_list("pk", flat=True))
    theirs.delete()
    hide_chats(Conversation.objects.owned_by(person), by)


async def clear_away() -> None:
    """The chat that was deleted last goes first, so that a short one need not wait."""
    is_live = Exists(Run.objects.live().filter(conversation=OuterRef("pk")))
    settled = _hidden().filter(~is_live).order_by("-deleted_at").values_list("pk", flat=True)
    while chat_id := await db.read(settled.first):
        blobs = Blob.objects.filter(conversation=chat_id)[:BLOBS_AT_ONCE]
        if some := await db.read(list, blobs):
            await delete_blobs(some)
        else:
            await db.write(remove_some, chat_id)
    leaving = DeletedPerson.objects.exclude(user__in=_hidden().values("owner"))
    for user_id in await db.read(list, leaving.values_list("user", flat=True)):
        await db.write(User.objects.filter(pk=user_id).delete)


async def clear_away_briefly() -> None:
    """Clears away for a moment, which finishes most deletions. A chore finishes the rest."""
    with anyio.move_on_after(WAIT_SECONDS), suppress(*db.OUTAGE):
        await clear_away()


@transaction.atomic
def remove_some(chat_id: UUID) -> bool:
    """Returns whether more is left. The order is such that no batch cascades far."""
    chat = Conversation.objects.filter(pk=chat_id)
    chat.lock()
    messages = Message.objects.filter(conversation=chat_id)
    stages: list[tuple[QuerySet[Any], int]] = [
        (messages.filter(role=Message.Role.ASSISTANT), MESSAGES_AT_ONCE),
        (Step.objects.filter(run__conversation=chat_id), STEPS_AT_ONCE),
        (FileChange.objects.filter(run__conversation=chat_id), CHANGES_AT_ONCE),
        (messages, MESSAGES_AT_ONCE),
        (TextPart.objects.filter(attachment__conversation=chat_id), FILES_AT_ONCE),
        (Attachment.objects.filter(conversation=chat_id), FILES_AT_ONCE),
    ]
    for rows, size in stages:
        if ids := list(rows.order_by().values_list("pk", flat=True)[:size]):
            if rows.model is Message:
                Message.objects.filter(parent__in=ids).update(parent=None)
            rows.model.objects.filter(pk__in=ids).delete()
            return True
    chat.delete()
    return False


def _hidden() -> ConversationQuerySet:
    return Conversation.objects.filter(deleted_at__isnull=False)
