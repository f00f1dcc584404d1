"""Finds the runs whose replies a client's history holds, and so the run that it goes on from."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple
from uuid import UUID

from django.utils import timezone

from agents.gateway.digests import history_digests, reply_digest
from agents.gateway.replies import step_named_by
from agents.llm.dialect import ChatMessage
from agents.models import Run, statements
from agents.models.statements import places_for

# The same opening request is another version of the first turn for this long, and then a new chat.
REPEATS_WITHIN = timedelta(hours=1)
# How many more exchanges are read than a history has replies, since some may have equal digests.
SPARE_ROWS = 100
# How far from a history's end a reply is looked for that its client has changed or dropped.
MAX_LOOSE_MESSAGES = 50


class Known(NamedTuple):
    """An earlier request of the same token."""

    run_id: UUID
    history_digest: str
    reply_digest: str
    handed: list[int]
    has_unsent_parts: bool
    system_pieces: list[str]
    conversation_id: UUID
    agent_id: str
    loop_id: UUID
    state: str

    @classmethod
    def of(cls, row: tuple[Any, ...]) -> "Known":
        run, history, reply, handed, has_unsent, pieces, chat, agent, loop, state = row
        run, chat, loop = (UUID(str(pk)) for pk in (run, chat, loop))
        handed, pieces = json.loads(handed), json.loads(pieces)
        return cls(run, history, reply, handed, bool(has_unsent), pieces, chat, agent, loop, state)


@dataclass(frozen=True)
class Match:
    known: Known
    # The history's messages from `start` up to `end` are the run's reply and its calls' results.
    start: int
    end: int
    # False if the client has changed or dropped the reply.
    is_exact: bool = True


class Matcher:
    def __init__(self, token_id: UUID, messages: Sequence[ChatMessage]) -> None:
        """The messages are without their instructions."""
        self._token_id, self._messages = token_id, messages
        self.digests = history_digests(token_id, messages)
        self._replies = [at for at, each in enumerate(messages) if each["role"] == "assistant"]

    def matches(self, named: UUID | None) -> list[Match]:
        """Returns them in the history's order. `named` is the run that the client says is last."""
        found = self._exact(named)
        loose = self._loose(found[-1].end if found else 0, named)
        return [*found, loose] if loose else found

    def repeated_opening(self, details_digest: str) -> Known | None:
        """Returns the latest request that opened a chat with the very same messages."""
        same = "history_digest = %s AND details_digest = %s AND exchange.created_at > %s"
        values = [self.digests[-1], details_digest, timezone.now() - REPEATS_WITHIN]
        return next(iter(self._read(same, values, 1)), None)

    def _exact(self, named: UUID | None) -> list[Match]:
        ids = {at: run_id for at in self._replies if (run_id := _run_named_by(self._messages[at]))}
        digests = {
            at: reply_digest(self._token_id, self.digests[at], self._messages[at])
            for at in self._replies
            if at not in ids
        }
        run_ids, said = {*ids.values(), *filter(None, [named])}, {*digests.values()}
        either = f"run_id IN {places_for(run_ids)} OR reply_digest IN {places_for(said)}"
        rows = self._read(either, [*run_ids, *said], len(self._replies))
        by_id = {row.run_id: row for row in rows}
        alike = defaultdict(list)
        for row in sorted(rows, key=lambda row: row.run_id != named):
            alike[row.reply_digest].append(row)
        found = {at: by_id.get(run_id) for at, run_id in ids.items()}
        found |= {at: self._best(alike[digest], at) for at, digest in digests.items()}
        last = by_id.get(named) if named else None
        if last and last.state == Run.State.DONE and last not in found.values() and self._replies:
            found[self._replies[-1]] = last
        return [Match(each, at, self._end_of(at)) for at in self._replies if (each := found[at])]

    def _best(self, alike: list[Known], at: int) -> Known | None:
        """A reply alone names its run only if no other run has said the same."""
        with_same_past = (row for row in alike if row.history_digest == self.digests[at])
        return next(with_same_past, alike[0] if len(alike) == 1 else None)

    def _loose(self, after: int, named: UUID | None) -> Match | None:
        """Looks for a later request that the history begins with, whatever became of its reply."""
        count = len(self._messages)
        places = range(max(after, 1, count - MAX_LOOSE_MESSAGES), count)
        ends = [at for at in reversed(places) if self._could_end_request(at)]
        pasts = [self.digests[at] for at in ends]
        rows = self._read(f"history_digest IN {places_for(pasts)}", pasts, len(ends))
        rows.sort(key=lambda row: row.run_id != named)
        for at in ends:
            for row in rows:
                if row.history_digest == self.digests[at] and self._may_follow(row, at):
                    return Match(row, at, self._end_of(at), is_exact=False)
        return None

    def _could_end_request(self, at: int) -> bool:
        """If only reminders follow, the request is a retry of that one, and not its sequel."""
        last, following = self._messages[at - 1], self._messages[at]
        is_boundary = last["role"] != "assistant" and following["role"] != "tool"
        return is_boundary and self.digests[at] != self.digests[-1]

    def _may_follow(self, row: Known, at: int) -> bool:
        """Many chats open with the same words, so a first question alone does not name one."""
        if row.state != Run.State.DONE:
            return True
        following = self._messages[at]
        if following["role"] != "assistant":
            return False
        return at > self._replies[0] or bool(row.handed and "tool_calls" in following)

    def _end_of(self, at: int) -> int:
        if self._messages[at]["role"] != "assistant":
            return at
        end = at + 1
        while end < len(self._messages) and self._messages[end]["role"] == "tool":
            end += 1
        return end

    def _read(self, wanted: str, values: Sequence[object], expected: int) -> list[Known]:
        if not expected:
            return []
        statement = statements.EXCHANGES.format(wanted=wanted)
        rows = statements.rows(statement, *values, self._token_id, expected + SPARE_ROWS)
        return [*map(Known.of, rows)]


def _run_named_by(reply: ChatMessage) -> UUID | None:
    named = (step_named_by(call["id"]) for call in reply.get("tool_calls", ()))
    return next((run_id for run_id, _ in filter(None, named)), None)


def positions_of(calls: Sequence[ChatMessage], known: Known) -> dict[str, int]:
    """Returns the position of each call's step, by the client's id. Rewritten ids go by order."""
    named = {call["id"]: step_named_by(call["id"]) for call in calls}
    if any(named.values()):
        ours = {(known.run_id, position) for position in known.handed}
        return {call_id: step[1] for call_id, step in named.items() if step and step in ours}
    return dict(zip(named, known.handed, strict=True)) if len(named) == len(known.handed) else {}
