"""One person's list of conversations."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from heapq import nlargest
from itertools import islice
from typing import Any, NamedTuple, Self
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery, Window
from django.db.models.functions import RowNumber

from agents import broadcast
from agents.chats.matches import chats_matching, matches_in
from agents.chats.paging import rows_of_page
from agents.errors import Refusal
from agents.models import Conversation, Filing, Notification, Project, Run
from agents.models.conversation import ConversationQuerySet, lock_conversation, shared_with
from agents.runs.text import check_text
from agents.runs.versions import publish_change
from agents.searching.query import Query

MAX_PINNED = 50
MAX_QUERY_LENGTH = 500
PAGE_SIZE = 50
RECENT = 30
MAX_PROJECTS = 5
CHATS_A_PROJECT = 3


@dataclass(frozen=True)
class Page:
    # Each has `place`, `is_live` and, if a search found one of its messages, the fields of a Match.
    chats: list[Conversation]
    number: int
    has_next: bool
    # Whether a search came before all messages had been indexed.
    is_partial: bool = False


def page_of(
    user: User,
    number: int = 1,
    *,
    query: str = "",
    archived: bool = False,
    project_id: object = "",
    unread: bool = False,
) -> Page:
    """Returns a page of the user's chats. A search, and `unread`, look in the archive too."""
    on_page = rows_of_page(number, PAGE_SIZE)
    listed = Conversation.objects.listed_for(user).order_by("-updated_at", "pk")
    if project_id:
        listed = listed.filter(project=Project.objects.listed_for(user).find(project_id))
    if query.strip():
        asked = Query(check_text(query, "The search", MAX_QUERY_LENGTH))
        found = list(islice(chats_matching(asked, listed), on_page.start, on_page.stop))
        chats = list(_with_details(listed.filter(pk__in=found), user))
        matches = matches_in(asked, chats)
        for chat in (chat for chat in chats if chat.pk in matches):
            chat.message_id, chat.excerpt = matches[chat.pk]  # type: ignore[attr-defined]
    elif unread:
        with_news = Notification.objects.filter(user=user).unread().values("conversation")
        chats = list(_with_details(listed.filter(pk__in=with_news), user)[on_page])
    else:
        in_archive = Q(pk__in=_filed(user, Filing.Place.ARCHIVED))
        listed = listed.filter(in_archive if archived else ~in_archive)
        chats = list(_with_details(listed, user)[on_page])
    return Page(chats[:PAGE_SIZE], number, len(chats) > PAGE_SIZE)


class Entry(NamedTuple):
    """What the sidebar shows of a conversation."""

    pk: UUID
    title: str
    owner_id: int
    is_live: bool
    updated_at: datetime
    agent_id: str
    project_id: UUID | None


class ProjectEntry(NamedTuple):
    pk: UUID
    name: str
    chats: list[Entry]


@dataclass(frozen=True)
class AtHand:
    """The chats in one person's sidebar. Each is in one list, which has the latest first."""

    pinned: list[Entry]
    projects: list[ProjectEntry]
    recent: list[Entry]
    has_more_projects: bool

    @cached_property
    def entries(self) -> dict[UUID, Entry]:
        lists = (self.pinned, self.recent, *(project.chats for project in self.projects))
        return {entry.pk: entry for chats in lists for entry in chats}

    def settled_entry(self, pk: UUID) -> Entry | None:
        """Returns a listed chat, unless a new message in it may bring its project into the list."""
        entry = self.entries.get(pk)
        may_bring = self.has_more_projects and entry and entry.project_id and entry in self.recent
        return None if may_bring else entry

    def with_entry(self, new: Entry) -> Self:
        def put_in(chats: list[Entry]) -> list[Entry]:
            return _latest(len(chats), (new if each.pk == new.pk else each for each in chats))

        if new.pk not in self.entries:
            return replace(self, recent=_latest(RECENT, [new, *self.recent]))
        projects = [each._replace(chats=put_in(each.chats)) for each in self.projects]
        pinned, recent = put_in(self.pinned), put_in(self.recent)
        return replace(self, pinned=pinned, projects=projects, recent=recent)


def chats_at_hand(user: User) -> AtHand:
    projects, has_more = _projects_at_hand(user)
    pinned, recent = at_hand(user, [project.pk for project in projects])
    return AtHand(pinned, projects, recent, has_more)


def at_hand(user: User, apart_from: Collection[UUID] = ()) -> tuple[list[Entry], list[Entry]]:
    """Returns the pinned chats, and the most recent others outside these projects.

    Own and shared chats are read apart, so that each query uses an index.
    """
    others = _unfiled(user).exclude(project__in=apart_from)
    own = _entries(others.filter(owner=user), RECENT)
    shared = _entries(others.filter(pk__in=shared_with(user)).exclude(owner=user), RECENT)
    pinned = Conversation.objects.listed_for(user).filter(pk__in=_filed(user, Filing.Place.PINNED))
    return _entries(pinned, MAX_PINNED), _latest(RECENT, [*own, *shared])


def loose_entries(user: User, pks: Collection[UUID]) -> list[Entry]:
    """Returns those of these chats that are the user's own, and in no place or project."""
    return _entries(_unfiled(user).filter(pk__in=pks, owner=user, project=None), None)


def _projects_at_hand(user: User) -> tuple[list[ProjectEntry], bool]:
    """Returns by name those that were last used or made, and whether there are more."""
    usable = Project.objects.listed_for(user)
    if not (projects := list(usable.values_list("pk", "name", "created_at"))):
        return [], False
    rank = Window(RowNumber(), partition_by="project", order_by="-updated_at")
    within = _unfiled(user).listed_for(user).filter(project__in=usable)
    firsts = within.annotate(rank=rank).filter(rank__lte=CHATS_A_PROJECT).order_by().values("pk")
    chats: dict[UUID | None, list[Entry]] = defaultdict(list)
    for entry in _entries(Conversation.objects.filter(pk__in=firsts), None):
        chats[entry.project_id].append(entry)
    used_at = {pk: max([made, *(c.updated_at for c in chats[pk])]) for pk, _, made in projects}
    latest = nlargest(MAX_PROJECTS, projects, key=lambda project: used_at[project[0]])
    latest.sort(key=lambda project: (project[1].casefold(), project[0]))
    return [ProjectEntry(pk, name, chats[pk]) for pk, name, _ in latest], len(latest) < len(used_at)


def _latest(most: int, chats: Iterable[Entry]) -> list[Entry]:
    return nlargest(most, chats, key=lambda chat: chat.updated_at)


def place_of(user: User, conversation: Conversation) -> Filing.Place | None:
    filing = conversation.filings.filter(user=user).first()
    return Filing.Place(filing.place) if filing else None


@transaction.atomic
def file(user: User, conversation_id: object, place: str | None) -> None:
    """Pins or archives a chat for this user. None puts it back among the others."""
    conversation = Conversation.objects.listed_for(user).find(conversation_id)
    lock_conversation(conversation.pk)
    pinned = Conversation.objects.listed_for(user).filter(pk__in=_filed(user, Filing.Place.PINNED))
    others_pinned = pinned.exclude(pk=conversation.pk)
    if not place:
        Filing.objects.filter(user=user, conversation=conversation).delete()
    elif place not in Filing.Place.values:
        raise Refusal(422, "invalid_request", "place must be pinned, archived or null.")
    elif place == Filing.Place.PINNED and others_pinned.count() >= MAX_PINNED:
        raise Refusal(409, "too_many", "You can pin {limit} chats.", limit=MAX_PINNED)
    else:
        Filing.objects.update_or_create({"place": place}, user=user, conversation=conversation)
    publish_change(conversation.pk)  # Its other tabs say whether it is archived.
    broadcast.status_changed(user.pk)


def _with_details(chats: ConversationQuerySet, user: User) -> QuerySet[Conversation]:
    place = Filing.objects.filter(user=user, conversation=OuterRef("pk")).values("place")
    related = chats.defer("preamble", "agent__instructions").select_related("agent", "owner")
    return related.annotate(place=Subquery(place), is_live=_has_live_run())


def _filed(user: User, place: Filing.Place) -> "QuerySet[Filing, Any]":
    return Filing.objects.filter(user=user, place=place).values("conversation")


def _unfiled(user: User) -> ConversationQuerySet:
    filed = Filing.objects.filter(user=user, conversation=OuterRef("pk"))
    return Conversation.objects.undeleted().filter(~Exists(filed), is_trial=False)


def _entries(chats: ConversationQuerySet, most: int | None) -> list[Entry]:
    rows = chats.annotate(is_live=_has_live_run()).values_list(*Entry._fields)
    return [Entry(*row) for row in rows[:most]]


def _has_live_run() -> Exists:
    return Exists(Run.objects.live().filter(conversation=OuterRef("pk"), is_answered=False))
