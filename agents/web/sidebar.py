"""Renders the sidebar: whole for a page's first paint, and only what has changed afterwards."""

import time
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property, lru_cache, partial
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.http import QueryDict
from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import get_language

from agents.broadcast import Chat
from agents.chats.listing import Entry
from agents.chats.unread import Mark
from agents.models import Conversation, NotificationSettings
from agents.notifications.choices import settings_of
from agents.web.inputs import uuid_in
from agents.web.rendering import partial_swap
from agents.web.sidebar_lists import Lists
from agents.web.unread import for_scripts

AGENT_LISTS = ("busy_agents", "kept_agents")


def sidebar_context(user: User, agent_id: str | None = None) -> dict[str, Any]:
    return Lists(user, agent_id).context()


def chat_links(
    chats: list[Entry], user: User, selected: UUID | None, marks: Mapping[UUID, Mark]
) -> SafeString:
    language = get_language()

    def link(chat: Entry) -> str:
        flags = chat.owner_id != user.pk, chat.is_live, chat.pk == selected
        return _chat_link(chat.pk, chat.title, *flags, marks.get(chat.pk), language)

    return mark_safe("".join(map(link, chats)))  # noqa: S308  Each is a rendered template.


@lru_cache(maxsize=4096)
def _chat_link(
    pk: UUID,
    title: str,
    is_shared: bool,
    is_live: bool,
    is_selected: bool,
    mark: Mark | None,
    language: str,
) -> str:
    """A link is kept, since a list has thirty of them and at most one has changed."""
    flags = {"is_shared": is_shared, "is_live": is_live, "is_selected": is_selected}
    return render_to_string("sidebar/chat.html", {"pk": pk, "title": title, "mark": mark, **flags})


def selected_conversation(query: QueryDict) -> UUID:
    return _id_in(query, "conversation")


def _id_in(query: QueryDict, name: str) -> UUID:
    """Returns an id that matches nothing if the page has selected nothing."""
    return uuid_in(query, name) or UUID(int=0)


class Sidebar:
    """Remembers what one page's sidebar shows, so that a run's progress sends only its own rows."""

    # These are the selected chat's. Both are None while it is not stored, or may not be seen.
    _version: int | None = None
    _title: str | None = None

    def __init__(self, user: User, query: QueryDict) -> None:
        """The query says what the page has selected."""
        self._user, self._read_at = user, time.time()
        self._selected = selected_conversation(query)
        shown = Conversation.objects.visible_to(user).filter(pk=self._selected)
        if found := shown.values_list("version", "title").first():
            self._version, self._title = found
        self._lists = Lists(user, query.get("agent"), self._selected if found else None)
        selection = {"conversation_id": self._selected, "project_id": _id_in(query, "project")}
        self._shown: dict[str, Any] = self._lists.context() | selection

    def whole(self) -> dict[str, Any]:
        """Returns the message with all that a page needs to catch up."""
        html = render_to_string("sidebar/lists.html", self._shown)
        return self._message(html, ["all"]) | self._unread()

    def seconds_to_midnight(self) -> float:
        return self._lists.calendar.seconds_left()

    def changes(self, chats: Collection[Chat]) -> dict[str, Any]:
        """Returns the message whose HTML is only the rows that these chats have changed."""
        before, self._read_at = self._shown, time.time()
        by_id = {UUID(chat.id): chat for chat in chats}
        self._lists.follow(by_id)
        self._shown = before | self._lists.context()
        listed = self._lists.chats.entries
        chat, may_see = by_id.get(self._selected), self._version is not None
        if chat and (may_see or self._selected in listed or chat.owner_id == self._user.pk):
            self._version, self._title = max(chat.version, self._version or 0), chat.title
        # Another list on the page may show a chat that the sidebar leaves out.
        is_changed = {
            "chats": any(self._shown[name] != before[name] for name in ("chats", "marks"))
            or not by_id.keys() <= listed.keys(),
            "agents": self._shown["statuses"] != before["statuses"],
        }
        html = "".join([*self._agents_changed_since(before), *self._chats_changed_since(before)])
        message = self._message(html, [name for name in is_changed if is_changed[name]])
        return message if self._shown["unread"] == before["unread"] else message | self._unread()

    @cached_property
    def _settings(self) -> NotificationSettings:
        return settings_of(self._user)

    def _unread(self) -> dict[str, Any]:
        unread = self._shown["unread"]
        return {"unread": for_scripts(unread, self._settings, self._selected) if unread else []}

    def _agents_changed_since(self, before: dict[str, Any]) -> Iterator[str]:
        if any(_agents_of(self._shown, name) != _agents_of(before, name) for name in AGENT_LISTS):
            html = render_to_string("sidebar/agents.html", self._shown)
            yield partial_swap("agents-shown", "innerMorph", html)
            return
        for name in AGENT_LISTS:
            for entry in (each for each in self._shown[name] if each not in before[name]):
                html = render_to_string("sidebar/agent.html", self._shown | {"entry": entry})
                yield partial_swap(f"agent-{entry.agent.pk}", "outerMorph", html)

    def _chats_changed_since(self, before: dict[str, Any]) -> Iterator[str]:
        groups, earlier = _groups_of(self._shown), _groups_of(before)
        if (list(groups), _frame_of(self._shown)) != (list(earlier), _frame_of(before)):
            html = render_to_string("sidebar/chats.html", self._shown)
            yield partial_swap("chat-list", "innerMorph", html)
            return
        marks = self._shown["marks"]
        remarked = {pk for pk, _ in marks.items() ^ before["marks"].items()}
        links = partial(chat_links, user=self._user, selected=self._selected, marks=marks)
        for name, chats in groups.items():
            if [chat.pk for chat in chats] != [chat.pk for chat in earlier[name]]:
                yield partial_swap(f"chats-{name}", "innerMorph", links(chats))
                continue
            for chat in set(chats) - {each for each in earlier[name] if each.pk not in remarked}:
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


def _agents_of(shown: dict[str, Any], name: str) -> list[str]:
    return [each.agent.pk for each in shown[name]]


def _frame_of(shown: dict[str, Any]) -> tuple[object, ...]:
    """Returns what the list of chats shows around its links."""
    return shown["unread_elsewhere"], *((each.pk, each.name) for each in shown["chats"].projects)


def _groups_of(shown: dict[str, Any]) -> dict[str, list[Entry]]:
    """Returns each list that has chats, by what its id ends with."""
    groups = {"pinned": shown["chats"].pinned}
    groups |= {str(project.pk): project.chats for project in shown["chats"].projects}
    groups |= {name: chats for name, _, chats in shown["days"]}
    return {name: chats for name, chats in groups.items() if chats}
