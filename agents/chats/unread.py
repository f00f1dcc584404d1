"""What a person has yet to see in their chats, and which chats wait for them."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import TextChoices

from agents import broadcast
from agents.chats.paging import rows_of_page
from agents.models import Conversation, Notification, Run
from agents.models.notification import NotificationQuerySet
from agents.runs.status import Wait, Work, work_in
from agents.runs.versions import tell_members
from agents.wording import Wording

Kind = Notification.Kind

# A program may leave thousands unread, and a sidebar must not cost more for that.
MAX_UNREAD = 500
PAGE_SIZE = 100
READ_KEPT_FOR = timedelta(days=30)


class Mark(TextChoices):
    """What a list says beside a chat."""

    APPROVAL = Wait.APPROVAL.value, Wording("Needs approval")
    ANSWER = Wait.ANSWER.value, Wording("Needs an answer")
    NEAR_LIMIT = "near_limit", Wording("Asks to go on")
    AT_LIMIT = "at_limit", Wording("Reached a limit")
    FAILED = "failed", Wording("Failed")
    DONE = "done", Wording("Unread")


class Unread(NamedTuple):
    """A chat's latest unread notification."""

    pk: UUID
    conversation_id: UUID
    kind: str
    is_open: bool
    created_at: datetime
    agent_name: str
    title: str

    @property
    def mark(self) -> Mark:
        if self.kind == Kind.LIMIT:
            return Mark.NEAR_LIMIT if self.is_open else Mark.AT_LIMIT
        return Mark.FAILED if self.kind == Kind.FAILED else Mark.DONE


def heading_of(kind: str, is_open: bool, agent_name: str) -> Wording:
    """Says what has happened, in words that hold nothing of the chat."""
    agent = " ".join(agent_name.split())
    if kind == Kind.NEEDS_APPROVAL:
        return Wording("{agent} needs your approval or answer", agent=agent)
    if kind == Kind.LIMIT and is_open:
        return Wording("{agent} asks whether to go on", agent=agent)
    if kind == Kind.LIMIT:
        return Wording("{agent} was stopped at a limit", agent=agent)
    if kind == Kind.FAILED:
        return Wording("{agent} could not finish", agent=agent)
    return Wording("{agent} has finished", agent=agent)


def unread_chats(user: User, among: Collection[UUID] | None = None) -> dict[UUID, Unread]:
    """Returns the chats that have unread notifications, with the latest first."""
    rows = Notification.objects.shown_to(user).unread()
    if among is not None:
        rows = rows.filter(conversation__in=among)
    own = ("pk", "conversation", "kind", "is_open", "created_at")
    latest: dict[UUID, Unread] = {}
    for row in rows.values_list(*own, "run__agent__name", "conversation__title")[:MAX_UNREAD]:
        latest.setdefault(row[1], Unread(*row))
    return latest


def marks_of(unread: Mapping[UUID, Unread], work: Iterable[Work]) -> dict[UUID, Mark]:
    """A chat that waits says so until it is answered, whether or not it has been seen."""
    waiting = {each.conversation: Mark(each.wait) for each in work if each.wait}
    return {pk: each.mark for pk, each in unread.items()} | waiting


def add_marks(user: User, chats: Collection[Conversation]) -> None:
    ids = [chat.pk for chat in chats]
    work = work_in(Run.objects.joined_by(user).filter(conversation__in=ids))
    marks = marks_of(unread_chats(user, ids), work)
    for chat in chats:
        chat.mark = marks.get(chat.pk)  # type: ignore[attr-defined]


def page_of(user: User, number: int, *, only_unread: bool) -> tuple[list[Notification], bool]:
    """Returns a page of the user's notifications, and whether there is another."""
    on_page = rows_of_page(number, PAGE_SIZE)
    rows = Notification.objects.shown_to(user)
    rows = rows.unread() if only_unread else rows
    found = list(rows[on_page])
    return found[:PAGE_SIZE], len(found) > PAGE_SIZE


@transaction.atomic
def read_one(user: User, notification_id: object) -> Notification:
    notification = Notification.objects.shown_to(user).find(notification_id)
    _read_in(notification.conversation_id, Notification.objects.filter(pk=notification.pk))
    notification.is_read = True
    return notification


@transaction.atomic
def read_chat(user: User, conversation_id: object) -> None:
    chat = Conversation.objects.listed_for(user).only("pk").find(conversation_id)
    _read_in(chat.pk, Notification.objects.filter(user=user, conversation=chat))


@transaction.atomic
def read_all(user: User) -> None:
    if Notification.objects.filter(user=user).unread().update(is_read=True):
        broadcast.status_changed(user.pk)


def _read_in(conversation_id: UUID, notifications: NotificationQuerySet) -> None:
    Conversation.objects.filter(pk=conversation_id).lock()
    if notifications.unread().update(is_read=True):
        tell_members(conversation_id)
