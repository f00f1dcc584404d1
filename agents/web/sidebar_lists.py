"""Reads the chats and agents of a person's sidebar, and keeps them current with few queries."""

from collections.abc import Mapping
from datetime import datetime
from operator import attrgetter
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User

from agents.broadcast import Chat
from agents.chats import agent_list
from agents.chats.listing import AtHand, chats_at_hand, loose_entries
from agents.chats.unread import Unread, marks_of, unread_chats
from agents.models import Conversation, Run
from agents.models.profile import time_zone_of
from agents.runs.pause import is_paused
from agents.runs.status import ComputeStatus, Work, statuses_of, work_in
from agents.web.date_groups import HEADINGS, Calendar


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
