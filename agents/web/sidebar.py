"""What the sidebar shows, for a page's first paint and for each later push."""

import time
from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from functools import cached_property, lru_cache, partial
from operator import attrgetter
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.http import QueryDict
from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import get_language

from agents.broadcast import Chat
from agents.chats import agent_list
from agents.chats.listing import AtHand, Entry, chats_at_hand, loose_entries
from agents.chats.unread import Mark, Unread, marks_of, unread_chats
from agents.models import Conversation, NotificationSettings, Run
from agents.models.profile import time_zone_of
from agents.notifications.choices import settings_of
from agents.runs.pause import is_paused
from agents.runs.status import ComputeStatus, Work, statuses_of, work_in
from agents.web.date_groups import HEADINGS, Calendar
from agents.web.rendering import partial_swap
from agents.web.unread import for_scripts

AGENT_LISTS = ("busy_agents", "kept_agents")


class Lists:
    """What has been read for one person's sidebar."""

    chats: AtHand
    work: list[Work]
    unread: dict[UUID, Unread]
    recent_agents: list[str]

    def __init__(
        self, user: User, agent_id: str | None = None, selected: UUID | None = None
    ) -> None:
        self.user, self.agent_id, self._selected = user, agent_id, selected
        self.calendar = Calendar(time_zone_of(user))
        self.is_paused = is_paused()
        self.agents = list(agent_list.listed_agents(user))
        self._read_chats()

    def follow(self, chats: Mapping[UUID, Chat]) -> None:
        """Reads only these chats and their work, if they plainly belong where they are."""
        shared = {pk for pk, chat in chats.items() if chat.owner_id != self.user.pk}
        known = list(filter(None, map(self.chats.settled_entry, chats)))
        if unlisted := chats.keys() - self.chats.entries.keys() - shared:
            known += loose_entries(self.user, unlisted)
        if len(known) < len(chats) or (watched := self._only_watched(shared)) is None:
            self._read_chats()
            return
        work = work_in(Run.objects.filter(conversation__in=chats))
        others = [each for each in self.work if each.conversation not in chats]
        self.work = [each for each in work if each.conversation not in watched] + others
        earlier = {pk: each for pk, each in self.unread.items() if pk not in chats}
        self.unread = earlier | unread_chats(self.user, list(chats))
        for entry in known:
            updated_at = datetime.fromisoformat(chats[entry.pk].updated_at)
            is_latest = all(updated_at >= each.updated_at for each in self.chats.entries.values())
            if is_latest and entry.pk not in shared:
                self.recent_agents = list(dict.fromkeys([entry.agent_id, *self.recent_agents]))
            is_live = any(each.conversation == entry.pk for each in work)
            title = chats[entry.pk].title
            changed = entry._replace(title=title, is_live=is_live, updated_at=updated_at)
            self.chats = self.chats.with_entry(changed)

    def context(self) -> dict[str, Any]:
        statuses = {each.agent.pk: each for each in statuses_of(self.agents, self.work)}
        kept = agent_list.kept_at_hand(self.agents, [self.agent_id or "", *self.recent_agents])
        at_work = (s for s in statuses.values() if s.chat_count or s.status != ComputeStatus.IDLE)
        days = self.calendar.grouped(self.chats.recent)
        return {
            "user": self.user,
            "agent_id": self.agent_id,
            "is_paused": self.is_paused,
            "statuses": list(statuses.values()),
            "busy_agents": [each for each in at_work if each.agent not in kept],
            "kept_agents": [statuses[agent.pk] for agent in kept],
            "chats": self.chats,
            "unread": sorted(self.unread.values(), key=attrgetter("created_at"), reverse=True),
            "marks": marks_of(self.unread, self.work),
            "unread_elsewhere": not self.unread.keys() <= self.chats.entries.keys(),
            "days": [(name, HEADINGS[name], chats) for name, chats in days.items()],
        }

    def _only_watched(self, shared: set[UUID]) -> set[UUID] | None:
        """Returns those in which the user takes no part, or None if they have lost any."""
        if not shared:
            return shared
        chats = Conversation.objects.filter(pk__in=shared)
        watched = shared.difference(chats.joined_by(self.user).values_list("pk", flat=True))
        is_lost = watched and chats.listed_for(self.user).count() < len(shared)
        return None if is_lost else watched

    def _read_chats(self) -> None:
        self.chats = chats_at_hand(self.user)
        self.work = work_in(Run.objects.joined_by(self.user))
        self.unread = unread_chats(self.user)
        if self.unread and self._selected and self._selected not in self.unread:
            self.unread |= unread_chats(self.user, [self._selected])  # It may be an old one.
        has_many = len(self.agents) > agent_list.FEW
        self.recent_agents = agent_list.recently_used(self.user) if has_many else []


def sidebar_context(user: User, agent_id: str | None = None) -> dict[str, Any]:
    return Lists(user, agent_id).context()


def chat_links(
    chats: list[Entry], user: User, selected: UUID | None, marks: Mapping[UUID, Mark]
) -> SafeString:
    language = get_language()

    def link(chat: Entry) -> str:
        flags = chat.owner_id != user.pk, chat.is_live, chat.pk == selected
        return _chat_link(chat.pk, chat.title, *flags, marks.get(chat.pk), language)

    links = map(link, chats)
    return mark_safe("".join(links))  # noqa: S308  Each is a rendered template.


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
    try:
        return UUID(query.get(name, ""))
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
        self._lists = Lists(user, query.get("agent"), self._selected if found else None)
        selection = {"conversation_id": self._selected, "project_id": _id_in(query, "project")}
        self._shown: dict[str, Any] = self._lists.context() | selection

    def whole(self) -> dict[str, Any]:
        """All that a page needs to catch up."""
        html = render_to_string("sidebar/lists.html", self._shown)
        return self._message(html, ["all"]) | self._unread()

    def seconds_to_midnight(self) -> float:
        return self._lists.calendar.seconds_left()

    def changes(self, chats: Collection[Chat]) -> dict[str, Any]:
        """The message whose HTML is only the rows that these chats have changed."""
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
