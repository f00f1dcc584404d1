"""A conversation as JSON, read and written a few turns at a time, however long it is."""

from collections.abc import AsyncIterator
from uuid import UUID

from django.contrib.auth.models import User
from django.http import StreamingHttpResponse

from agents import db
from agents.api import schemas
from agents.chats.listing import place_of
from agents.chats.staff_access import note_read
from agents.models import Conversation
from agents.models.project import project_for
from agents.runner.feed import add_unsaved_text
from agents.runner.lifecycle import current_runner
from agents.runs.branching import add_versions
from agents.runs.holding import queue_of
from agents.runs.turns import turns_of

TURNS_AT_ONCE = 50


async def read_conversation(
    user: User, pk: object, limit: int | None = None, before: UUID | None = None
) -> StreamingHttpResponse:
    conversation, described = await db.read_for(user.username, _describe, user, pk)
    batches: list[bytes] = []
    while not batches or (before and (limit is None or limit > 0)):
        count = min(limit or TURNS_AT_ONCE, TURNS_AT_ONCE)
        batch, before = await db.read_for(user.username, _messages, conversation, count, before)
        batches.append(batch)
        limit = None if limit is None else limit - count
    described.earlier = before
    rest = described.model_dump_json(by_alias=True, exclude={"messages"}).removeprefix("{")

    async def pieces() -> AsyncIterator[bytes]:
        yield b'{"messages":['
        for number, batch in enumerate(filter(None, reversed(batches))):
            yield b"," + batch if number else batch
        yield f"],{rest}".encode()

    return StreamingHttpResponse(pieces(), content_type="application/json")


def _describe(user: User, pk: object) -> tuple[Conversation, schemas.Conversation]:
    chat = Conversation.objects.visible_to(user).select_related("owner").find(pk)
    note_read(user, chat.pk)
    queue = [{"run_id": run.pk, "text": run.question.text} for run in queue_of(chat.pk)]
    members, place = list(chat.members.select_related("user")), place_of(user, chat)
    groups = [
        {"group": name, "role": role}
        for name, role in chat.group_shares.values_list("group__name", "role")
    ]
    project_id = chat.project_id if project_for(user, chat.project_id) else None
    return chat, schemas.Conversation.of(
        chat, queue=queue, members=members, groups=groups, place=place, project_id=project_id
    )


def _messages(chat: Conversation, count: int, before: UUID | None) -> tuple[bytes, UUID | None]:
    """Returns them without brackets, and the question before which there are more."""
    turns = turns_of(chat, last=count, before=before)
    add_versions(chat, turns)
    add_unsaved_text(current_runner(), turns)
    messages = (m for turn in turns for m in schemas.Message.all_in(turn, chat.owner.username))
    earlier = turns[0].question.pk if turns and turns[0].question.parent_id else None
    return ",".join(m.model_dump_json(by_alias=True) for m in messages).encode(), earlier
