"""What the sidebar shows, for a page's first paint and for each later push."""

import time
from collections.abc import Collection, Iterator
from datetime import datetime
from functools import lru_cache, partial
from heapq import nlargest
from operator import attrgetter
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.http import QueryDict
from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import get_language

from agents.broadcast import Chat
from agents.chats.listing import MAX_PINNED, RECENT, Entry, at_hand
from agents.models import Agent, Conversation, Run
from agents.runs.pause import is_paused
from agents.runs.status import statuses_of, work_in
from agents.web.rendering import partial_swap

LISTS = ("pinned", "recent")


def sidebar_context(user: User) -> dict[str, Any]:
    pinned, recent = at_hand(user)
    work = work_in(Run.objects.joined_by(user))
    return {
        "work": work,
        "statuses": statuses_of(Agent.objects.usable_by(user), work),
        "pinned": pinned,
        "recent": recent,
        "user": user,
        "is_paused": is_paused(),
    }


def chat_links(chats: list[Entry], user: User, selected: UUID | None) -> SafeString:
    language = get_language()
    links = (
        _chat_link(c.pk, c.title, c.owner_id != user.pk, c.is_live, c.pk == selected, language)
        for c in chats
    )
    return mark_safe("".join(links))  # noqa: S308  Each is a rendered template.


@lru_cache(maxsize=4096)
def _chat_link(
    pk: UUID, title: str, is_shared: bool, is_live: bool, is_selected: bool, language: str
) -> str:
    """A link is kept, since a list has thirty of them and at most one has changed."""
    flags = {"is_shared": is_shared, "is_live": is_live, "is_selected": is_selected}
    return render_to_string("sidebar/chat.html", {"pk": pk, "title": title, **flags})


def selected_conversation(query: QueryDict) -> UUID:
    try:
        return UUID(query.get("conversation", ""))
    except ValueError:
        return UUID(int=0)


class Sidebar:
    """Remembers what one page's sidebar shows, so that a run's progress sends only its own rows."""

    # The selected chat's. Both are None while it is not stored, or may not be seen.
    _version: int | None = None
    _title: str | None = None

    def __init__(self, user: User, query: QueryDict) -> None:
        """The query says what the page has selected."""
        self._user, self._read_at = user, time.time()
        self._selected = selected_conversation(query)
        shown = Conversation.objects.visible_to(user).filter(pk=self._selected)
        if found := shown.values_list("version", "title").first():
            self._version, self._title = found
        selection = {"conversation_id": self._selected, "agent_id": query.get("agent")}
        self._shown: dict[str, Any] = sidebar_context(user) | selection

    def whole(self) -> dict[str, Any]:
        """All that a page needs to catch up."""
        return self._message(render_to_string("sidebar/lists.html", self._shown), ["all"])

    def changes(self, chats: Collection[Chat]) -> dict[str, Any]:
        """The message whose HTML is only the rows that these chats have changed."""
        before, self._read_at = self._shown, time.time()
        self._shown = before | self._read_again({UUID(chat.id): chat for chat in chats})
        agents = [each.agent for each in before["statuses"]]
        self._shown["statuses"] = statuses_of(agents, self._shown["work"])
        for chat in chats:
            may_see = self._version is not None or self._selected in self._listed
            if UUID(chat.id) == self._selected and may_see:
                self._version, self._title = max(chat.version, self._version or 0), chat.title
        if bool(self._shown["pinned"]) != bool(before["pinned"]):
            return self.whole()
        return self._message("".join(self._rows_changed_since(before)), ["chats", "agents"])

    @property
    def _listed(self) -> set[UUID]:
        return {entry.pk for name in LISTS for entry in self._shown[name]}

    def _read_again(self, chats: dict[UUID, Chat]) -> dict[str, Any]:
        """Reads only the work in these chats, if they are the user's own and known to belong."""
        known = self._listed | ({self._selected} if self._version is None else set())
        if any(pk not in known or chat.owner_id != self._user.pk for pk, chat in chats.items()):
            lists = dict(zip(LISTS, at_hand(self._user), strict=True))
            return lists | {"work": work_in(Run.objects.joined_by(self._user))}
        work = work_in(Run.objects.filter(conversation__in=chats))
        pinned, recent = ({e.pk: e for e in self._shown[name]} for name in LISTS)
        for pk, chat in chats.items():
            is_live = any(each.conversation == pk for each in work)
            updated_at = datetime.fromisoformat(chat.updated_at)
            entry = Entry(pk, chat.title, chat.owner_id, is_live, updated_at)
            (pinned if pk in pinned else recent)[pk] = entry
        return {
            "work": work + [each for each in self._shown["work"] if each.conversation not in chats],
            "pinned": nlargest(MAX_PINNED, pinned.values(), attrgetter("updated_at")),
            "recent": nlargest(RECENT, recent.values(), attrgetter("updated_at")),
        }

    def _rows_changed_since(self, before: dict[str, Any]) -> Iterator[str]:
        for entry, earlier in zip(self._shown["statuses"], before["statuses"], strict=True):
            if entry != earlier:
                html = render_to_string("sidebar/agent.html", self._shown | {"entry": entry})
                yield partial_swap(f"agent-{entry.agent.pk}", "outerMorph", html)
        links = partial(chat_links, user=self._user, selected=self._selected)
        for name in LISTS:
            chats, shown = self._shown[name], before[name]
            if [chat.pk for chat in chats] != [chat.pk for chat in shown]:
                yield partial_swap(f"{name}-chats", "innerMorph", links(chats))
                continue
            for chat in set(chats) - set(shown):
                yield partial_swap(f"chat-{chat.pk}", "outerMorph", links([chat]))

    def _message(self, html: str, changed: list[str]) -> dict[str, Any]:
        statuses = self._shown["statuses"]
        return {
            "type": "status",
            "readAt": self._read_at,
            "agents": [{"id": s.agent.pk, "computeStatus": s.status} for s in statuses],
            "html": html,
            "changed": changed,
            "version": self._version,
            "title": self._title,
        }
